import collections
import contextlib
import hashlib
import json
import logging
import os
import shutil
import threading
import time
from pathlib import Path

from pydantic import BaseModel

from paceline_core.errors import ConflictError, PacelineError, UnreachableError
from paceline_worker.client import Client

logger = logging.getLogger(__name__)

_ABANDONED_SECONDS = 30 * 24 * 3600
# An hour or more, as the outbox is flushed at most once a second, when the server has answered.
_MOST_TRIES = 3600


class Outbox:
    """Requests for the server, kept on disk until it has taken them, and sent oldest first.

    Workers that share a folder may both send one, which does no harm. A lock between them would:
    it needs room on the disk, and a frozen holder would keep it for longer than a lease.
    """

    def __init__(self, root: Path, client: Client) -> None:
        # A folder for each server and token, as only they can accept what is in it.
        name = hashlib.sha256(repr((client.url, client.headers)).encode()).hexdigest()[:12]
        self._folder, self._client = root / name, client
        self._numbering, self._last = threading.Lock(), 0
        self._sending = threading.Lock()
        self._tries = collections.Counter[Path]()
        _remove_abandoned(root, self._folder)
        self._folder.mkdir(exist_ok=True)

    def put(self, path: str, key: str, body: BaseModel) -> None:
        """`key` is that of the job."""
        # A job's outcome must follow its results even if the clock is set back.
        with self._numbering:
            self._last = max(self._last + 1, time.time_ns())
            draft = self._folder / f"{self._last:020}.draft"
        try:
            with draft.open("w") as file:
                json.dump({"path": path, "key": key, "body": body.model_dump(mode="json")}, file)
                file.flush()
                os.fsync(file.fileno())
            draft.rename(draft.with_suffix(".json"))
        finally:
            draft.unlink(missing_ok=True)

    def flush(self, seconds: float = threading.TIMEOUT_MAX) -> None:
        """Sends for about that long at most. What the server is away for stays for next time."""
        end = time.monotonic() + seconds
        if not self._sending.acquire(timeout=seconds):
            return
        try:
            with contextlib.suppress(OSError):
                os.utime(self._folder)  # It isn't abandoned.
            stuck: set[str] = set()
            for file in sorted(self._folder.glob("*.json")):
                if time.monotonic() > end:
                    return
                with contextlib.suppress(FileNotFoundError):  # Another worker has sent it.
                    self._send(file, stuck)
        finally:
            self._sending.release()

    def _send(self, file: Path, stuck: set[str]) -> None:
        """`stuck` has the keys of jobs whose later requests must wait. Other jobs' needn't."""
        try:
            message = json.loads(file.read_bytes())
            if message["key"] in stuck:
                return
            self._client.with_key(message["key"]).call("POST", message["path"], message["body"])
        except ConflictError:
            pass  # The job has ended, or has gone to another worker.
        except (PacelineError, ValueError) as error:
            self._tries[file] += 1
            if isinstance(error, UnreachableError) and self._tries[file] < _MOST_TRIES:
                stuck.add(message["key"])
                return
            logger.error("The server refused %s: %s", file, error)
            file.rename(file.with_suffix(".refused"))
        del self._tries[file]
        file.unlink(missing_ok=True)


def _remove_abandoned(root: Path, own: Path) -> None:
    """Each token leaves a folder behind, and a server's own worker gets a new one each start."""
    for folder in root.iterdir():
        with contextlib.suppress(OSError):
            if folder != own and time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(folder)
