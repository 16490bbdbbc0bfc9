import contextlib
import hashlib
import json
import logging
import math
import os
import shutil
import threading
import time
from pathlib import Path

from pydantic import BaseModel

from paceline_core.errors import ConflictError, PacelineError, UnreachableError
from paceline_core.locks import FileLock
from paceline_worker.client import Client

logger = logging.getLogger(__name__)

_ABANDONED_SECONDS = 30 * 24 * 3600


class Outbox:
    """Requests for the server, kept on disk until it has taken them, and sent oldest first."""

    def __init__(self, root: Path, client: Client) -> None:
        # A folder for each server and token, as only they can accept what is in it.
        name = hashlib.sha256(repr((client.url, client.headers)).encode()).hexdigest()[:12]
        self._folder, self._client = root / name, client
        self._numbering, self._last = threading.Lock(), 0
        _remove_abandoned(root)
        self._folder.mkdir(exist_ok=True)
        with FileLock(self._folder / "lock"):
            pass  # Made now, so that sending needs no room on the disk.

    def put(self, path: str, body: BaseModel) -> None:
        with (
            self._numbering
        ):  # A job's outcome must follow its results even if the clock is set back.
            self._last = max(self._last + 1, time.time_ns())
            draft = self._folder / f"{self._last:020}.draft"
        try:
            with draft.open("w") as file:
                json.dump({"path": path, "body": body.model_dump(mode="json")}, file)
                file.flush()
                os.fsync(file.fileno())
            draft.rename(draft.with_suffix(".json"))
        finally:
            draft.unlink(missing_ok=True)

    def flush(self, seconds: float = math.inf) -> None:
        """Sends for about that long at most. What the server is away for stays for next time."""
        end = time.monotonic() + seconds
        with contextlib.suppress(UnreachableError), FileLock(self._folder / "lock") as lock:
            os.utime(self._folder)
            while not lock.try_take():
                if time.monotonic() > end:
                    return
                time.sleep(0.02)
            for file in sorted(self._folder.glob("*.json")):
                if time.monotonic() > end:
                    return
                self._send(file)

    def _send(self, file: Path) -> None:
        try:
            message = json.loads(file.read_bytes())
            self._client.call("POST", message["path"], message["body"])
        except UnreachableError:
            raise
        except ConflictError:
            pass  # The job has ended, or has gone to another worker.
        except (PacelineError, ValueError) as error:
            logger.error("The server refused %s: %s", file, error)
            file.rename(file.with_suffix(".refused"))
        file.unlink(missing_ok=True)


def _remove_abandoned(root: Path) -> None:
    """Each token leaves a folder behind, and a server's own worker gets a new one each start."""
    for folder in root.iterdir():
        with contextlib.suppress(OSError):
            if time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(folder)
