"""File locks, which the kernel lets go of however their holder ends."""

import contextlib
import fcntl
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

POLL_SECONDS = 0.02


class FileLock:
    """A lock on a path, exclusive or shared. Two exclude each other even within a process."""

    def __init__(self, path: Path) -> None:
        flags = os.O_RDONLY | os.O_NOFOLLOW
        try:
            # Linux refuses O_CREAT on another user's file in a shared folder.
            self._descriptor = os.open(path, flags)
        except FileNotFoundError:
            self._descriptor = os.open(path, flags | os.O_CREAT, 0o644)

    def try_take(self, *, shared: bool = False) -> bool:
        try:
            mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
            fcntl.flock(self._descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def take(self, *, shared: bool = False, waiting: Callable[[], None] = lambda: None) -> None:
        """Waits for the lock. `waiting` is called meanwhile, and may raise to give up."""
        while not self.try_take(shared=shared):
            waiting()
            time.sleep(POLL_SECONDS)

    def release(self) -> None:
        fcntl.flock(self._descriptor, fcntl.LOCK_UN)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)


@contextlib.contextmanager
def locked(path: Path, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    with FileLock(path) as lock:
        lock.take(waiting=waiting)
        yield
