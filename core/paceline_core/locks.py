"""File locks, which the kernel lets go of however their holder ends.

A holder that is frozen hasn't ended, so it is passed over instead. Where two at once could do harm,
the user of a lock looks at `is_beside_frozen` or `was_breached`.
"""

import contextlib
import fcntl
import os
import random
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

from paceline_core.pulses import Pulse, Rival, conflicting

POLL_SECONDS = 0.02


class FileLock:
    """A lock on a path, exclusive or shared. Two exclude each other even within a process."""

    def __init__(self, path: Path) -> None:
        flags = os.O_RDONLY | os.O_NOFOLLOW
        self._holders = _holders_of(path)
        self._pulse: Pulse | None = None
        self._passed: list[Rival] = []
        with contextlib.suppress(FileExistsError):
            self._holders.mkdir()
            # Not sticky, as one user has to mark another's file.
            self._holders.chmod(stat.S_IMODE(path.parent.stat().st_mode) & ~stat.S_ISVTX)
        try:
            # Linux refuses O_CREAT on another user's file in a shared folder.
            self._descriptor = os.open(path, flags)
        except FileNotFoundError:
            self._descriptor = os.open(path, flags | os.O_CREAT, 0o644)

    def try_take(self, *, shared: bool = False) -> bool:
        self.release()
        if self._has_only_frozen_rivals(shared):
            # Of two that come at once, at least one sees the other in its second look.
            self._pulse = Pulse(self._holders, shared=shared)
            if self._has_only_frozen_rivals(shared) and (self._flock(shared) or self._passed):
                return True
        self.release()
        return False

    def take(self, *, shared: bool = False, waiting: Callable[[], None] = lambda: None) -> None:
        """Waits for the lock. `waiting` is called meanwhile, and may raise to give up."""
        while not self.try_take(shared=shared):
            waiting()
            time.sleep(POLL_SECONDS * random.uniform(0.5, 1.5))  # Or two could keep colliding.

    @property
    def mark(self) -> Path:
        """A file that appears if this holder is taken for frozen."""
        assert self._pulse
        return self._pulse.mark

    def is_beside_frozen(self) -> bool:
        """Whether it was taken past a holder that may wake up."""
        return bool(self._passed)

    def was_breached(self) -> bool:
        """Whether another holder may have been at work since it was taken."""
        return self.mark.exists() or any(rival.has_stirred() for rival in self._passed)

    def release(self) -> None:
        if self._pulse:
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)
            self._pulse.close()
            self._pulse = None
        self._forget_rivals()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
        os.close(self._descriptor)

    def _flock(self, shared: bool) -> bool:
        """A process of 0.1.0 has no pulse, and knows only this."""
        try:
            mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
            fcntl.flock(self._descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _has_only_frozen_rivals(self, shared: bool) -> bool:
        self._forget_rivals()
        free = True
        for path in conflicting(self._holders, shared=shared):
            if self._pulse and path == self._pulse.path:
                continue
            try:
                self._passed.append(rival := Rival(path))
                if rival.is_dead():
                    self._passed.pop().close()
                else:
                    free &= rival.can_be_passed()
            except FileNotFoundError:  # It has just left, or just been marked.
                free = False
        return free

    def _forget_rivals(self) -> None:
        while self._passed:
            self._passed.pop().close()


@contextlib.contextmanager
def locked(path: Path, waiting: Callable[[], None] = lambda: None) -> Iterator[FileLock]:
    with FileLock(path) as lock:
        lock.take(waiting=waiting)
        yield lock


def remove_lock(path: Path) -> None:
    """Only for a lock that nobody will ask for again."""
    path.unlink(missing_ok=True)
    shutil.rmtree(_holders_of(path), ignore_errors=True)


def _holders_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.holders")
