"""Builds and environments on disk, under a size cap."""

import contextlib
import json
import shutil
import subprocess
import uuid
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from paceline_core.locks import FileLock, locked, remove_lock
from paceline_worker.builds.sharing import share, sweep

_MARKER = "complete.json"


@dataclass(frozen=True)
class Cached:
    """A complete entry of the cache."""

    folder: Path
    commit: str  # The commit that it was made for.
    reused: bool


class Cache:
    """A folder of entries by key, shared between processes through file locks."""

    def __init__(self, folder: Path, cap_bytes: float) -> None:
        self._folder, self._cap = folder, cap_bytes
        self._pool = folder / "shared"
        (folder / "locks").mkdir(parents=True, exist_ok=True)

    @contextlib.contextmanager
    def use(
        self, key: str, commit: str, make: Callable[[Path], None], waiting: Callable[[], None]
    ) -> Iterator[Cached]:
        """The entry for a key, made first if need be. It can't be evicted while in use."""
        while True:
            with self._in_use(key) as using:
                using.take(shared=True, waiting=waiting)
                with locked(self._folder / "locks" / f"{key}.make", waiting) as making:
                    if using.is_beside_frozen() or making.is_beside_frozen():
                        key += "-2"  # Once awake, it would go on writing to this entry.
                        continue
                    cached = self._entry(self._folder / key, commit, make)
                yield cached
                return

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for one job. It is never marked complete, so a crash's leftovers get evicted."""
        key = f"job-{uuid.uuid4().hex[:12]}"
        with self._in_use(key) as lock:
            lock.take(shared=True)
            (self._folder / key).mkdir()
            try:
                yield self._folder / key
            finally:
                self._discard(self._folder / key)

    def evict(self, keep: Collection[str] = ()) -> None:
        """Removes what is half-made, then the least recently used. What serves `keep` stays."""
        folders = [path for path in self._folder.iterdir() if path.name not in ("locks", "shared")]
        markers = {folder: _read_marker(folder) for folder in folders}
        own = sum(marker.size for marker in markers.values() if marker)
        shared = sweep(self._pool)
        for folder, marker in sorted(
            markers.items(), key=lambda item: item[1].used if item[1] else 0
        ):
            if marker and (own + shared <= self._cap or not set(keep).isdisjoint(marker.serves)):
                continue
            # A job may remove its folder's lock at this very moment.
            with contextlib.suppress(FileNotFoundError), self._in_use(folder.name) as lock:
                unused = lock.try_take() and not lock.is_beside_frozen()
                if unused and _read_marker(folder) == marker:
                    self._discard(folder)
                    own, shared = own - (marker.size if marker else 0), sweep(self._pool)

    def _in_use(self, key: str) -> FileLock:
        return FileLock(self._folder / "locks" / f"{key}.use")

    def _entry(self, folder: Path, commit: str, make: Callable[[Path], None]) -> Cached:
        marker = None if _lost_its_python(folder) else _read_marker(folder)
        reused = marker is not None
        marker = marker or self._make(folder, commit, make)
        if commit not in marker.serves:
            marker.serves.append(commit)
        _write_marker(folder, marker)
        return Cached(folder, marker.serves[0], reused)

    def _make(self, folder: Path, commit: str, make: Callable[[Path], None]) -> "_Marker":
        _remove(folder)
        folder.mkdir()
        try:
            make(folder)
        except BaseException:
            _remove(folder)
            raise
        return _Marker(share(folder, self._pool), [commit])

    def _discard(self, folder: Path) -> None:
        _remove(folder)
        # Any other key may be asked for again, and its waiters must meet at the same lock file.
        if folder.name.startswith("job-"):
            remove_lock(self._folder / "locks" / f"{folder.name}.use")


@dataclass
class _Marker:
    """The file that marks an entry complete, and tells eviction what it needs."""

    size: int  # Without what it shares.
    serves: list[str]  # Commits; the first is the one it was made for.
    used: float = 0


def _read_marker(folder: Path) -> _Marker | None:
    try:
        path = folder / _MARKER
        return _Marker(**json.loads(path.read_bytes()), used=path.stat().st_mtime)
    except (OSError, ValueError, TypeError):
        return None


def _lost_its_python(folder: Path) -> bool:
    """As after an upgrade of the system, or when CI has restored it on another runner."""
    python = folder / "env/bin/python"
    return python.is_symlink() and not python.exists()


def _write_marker(folder: Path, marker: _Marker) -> None:
    draft = folder / f"{_MARKER}.new"
    draft.write_text(json.dumps({"size": marker.size, "serves": marker.serves}))
    draft.replace(folder / _MARKER)


def _remove(folder: Path) -> None:
    with contextlib.suppress(OSError):
        (folder / _MARKER).unlink()  # First, so that a half-removed entry is never reused.
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # Some build tools leave read-only folders, or very deep ones.
        subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
        subprocess.run(["rm", "-rf", folder], capture_output=True)
