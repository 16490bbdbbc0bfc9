"""The cores and GPU that a thread holds, and what follows when a freeze has let two hold them."""

import contextlib
import threading
from collections.abc import Iterator

from paceline_core.errors import UnreachableError
from paceline_core.locks import FileLock


class BreachError(UnreachableError):
    """Two processes may have used the same cores or GPU. No commit is at fault."""

    def __init__(self) -> None:
        super().__init__(
            "A process of Paceline's on this host was frozen, lost its cores or GPU to another, "
            "and woke up. Timings that may have overlapped are dropped. Run it again."
        )


class _Held(threading.local):
    def __init__(self) -> None:
        self.locks: list[FileLock] = []


_held = _Held()


@contextlib.contextmanager
def holding(*locks: FileLock) -> Iterator[None]:
    """Commands started in the block are ended if these are passed over, which is no failure."""
    held = _held.locks
    held += locks
    try:
        yield
    except Exception:
        marks()
        raise
    finally:
        for lock in locks:
            held.remove(lock)


def marks() -> list[str]:
    """For a command's supervisor, which ends it if one of these files appears."""
    if any(lock.mark.exists() for lock in _held.locks):
        raise BreachError
    return [str(lock.mark) for lock in _held.locks]


def check_undisturbed() -> None:
    """No timing may be used before this has been called."""
    if any(lock.was_breached() for lock in _held.locks):
        raise BreachError
