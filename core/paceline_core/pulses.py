"""How the holders of a lock show that they aren't frozen.

Each has an empty file in a folder beside the lock, and counts up in its modification time. That
needs no process IDs and no common clock, so it works between users and containers.
"""

import contextlib
import fcntl
import functools
import os
import re
import threading
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from paceline_core.settings import load_settings

BEAT_SECONDS = 1.0
# From the mark on a frozen holder to the use of its lock. Its supervisors end its commands in it.
GRACE_SECONDS = 3.0

_MARK = ".frozen"
_NAME = re.compile(r"(?P<process>[0-9a-f]{32})-[0-9a-f]{32}\.(?P<mode>shared|sole)(\.frozen)?")


class _Heart:
    """One thread beats for all the locks of a process."""

    def __init__(self) -> None:
        self.process, self.beats = uuid.uuid4().hex, 0
        self.lock = threading.Lock()
        self.files: set[int] = set()
        threading.Thread(target=self._keep_beating, daemon=True).start()

    def beat(self, *files: int) -> None:
        self.beats += 1
        for file in files:
            with contextlib.suppress(OSError):
                os.utime(file, (self.beats, self.beats))

    def _keep_beating(self) -> None:
        while True:
            time.sleep(BEAT_SECONDS)
            with self.lock:
                self.beat(*self.files)


@functools.cache
def _heart_of(_pid: int) -> _Heart:
    """A forked process has none of its parent's threads."""
    return _Heart()


class Pulse:
    """The file of one holder, in this process."""

    def __init__(self, folder: Path, *, shared: bool) -> None:
        self._heart = _heart_of(os.getpid())
        name = f"{self._heart.process}-{uuid.uuid4().hex}"
        self.path = folder / f"{name}.{'shared' if shared else 'sole'}"
        self.mark = Path(f"{self.path}{_MARK}")  # What a waiter renames it to.
        # Under another name until it is locked, or it would be removed as a dead holder's.
        self._file = os.open(folder / name, os.O_RDONLY | os.O_CREAT | os.O_EXCL)
        os.fchmod(self._file, 0o644)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        with self._heart.lock:
            self._heart.files.add(self._file)
            self._heart.beat(self._file)
        (folder / name).rename(self.path)

    def close(self) -> None:
        with self._heart.lock:
            self._heart.files.discard(self._file)
            self._heart.beat(self._file)  # So that whoever passed it over can tell that it woke.
        for path in (self.path, self.mark):
            path.unlink(missing_ok=True)
        os.close(self._file)


@dataclass
class _Silence:
    """For how long a holder has been watched without a beat."""

    beat: float
    looked: float
    seconds: float = 0


_silences: dict[str, _Silence] = {}


@functools.cache
def patience() -> float:
    return load_settings().frozen_seconds


class Rival:
    """The file of another holder. It stays open, as its last beat counts even once it is gone."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        status = os.fstat(self._file)
        self._beat = status.st_mtime
        # It has a date if its count couldn't be written, or if something has touched it.
        self._counts = status.st_mtime_ns != status.st_ctime_ns

    def is_dead(self) -> bool:
        try:
            fcntl.flock(self._file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        self._path.unlink(missing_ok=True)
        return True

    def can_be_passed(self) -> bool:
        """Marks one that has been silent for too long, and says yes after the grace."""
        if not self._counts:
            return False
        if self._path.suffix == _MARK:
            return self._silence(self._path.name) >= GRACE_SECONDS
        if self._silence(self._path.name.partition("-")[0]) >= patience():
            self._path.rename(f"{self._path}{_MARK}")
        return False

    def has_stirred(self) -> bool:
        return os.fstat(self._file).st_mtime != self._beat

    def close(self) -> None:
        os.close(self._file)

    def _silence(self, whose: str) -> float:
        now, known = time.monotonic(), _silences.get(whose)
        if known is None or self._beat > known.beat:
            known = _silences[whose] = _Silence(self._beat, now)
        # A longer gap may be this process's own freeze, which the holder may have shared.
        known.seconds += min(now - known.looked, BEAT_SECONDS)
        known.looked = now
        return known.seconds


def conflicting(folder: Path, *, shared: bool) -> list[Path]:
    """The files of those who hold a lock in a way that excludes this one."""
    found = filter(None, map(_NAME.fullmatch, os.listdir(folder)))
    return [folder / name[0] for name in found if not shared or name["mode"] == "sole"]
