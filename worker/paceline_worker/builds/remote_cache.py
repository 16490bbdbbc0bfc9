"""ccache's remote storage, through which workers share compiler results."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from paceline_core.text import plural
from paceline_worker.variables import CCACHE_REMOTES
from paceline_worker.watcher import Watcher


@contextlib.contextmanager
def remote_cache(home: Path, watcher: Watcher) -> Iterator[dict[str, str]]:
    """A trusted build's variables. ccache itself says nothing when it can't use the storage."""
    if not (addresses := {name: os.environ[name] for name in CCACHE_REMOTES if name in os.environ}):
        yield {}
        return
    home.mkdir(exist_ok=True)
    yield addresses | {"CCACHE_STATSLOG": str(log := home / "ccache.log")}
    counts = log.read_bytes() if log.is_file() and not log.is_symlink() else b""
    if failures := counts.count(b"_storage_error") + counts.count(b"_storage_timeout"):
        watcher.log(
            f"ccache's remote storage failed {plural(failures, 'time')}. "
            "Check its server, and the address and password in CCACHE_REMOTE_STORAGE.\n"
        )
