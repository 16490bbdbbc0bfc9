import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from paceline_core.errors import UnreachableError, is_disk_full
from paceline_core.git.command import GitError, config_variables
from paceline_core.git.mirror import Mirror
from paceline_worker.client import Client
from paceline_worker.watcher import Watcher

Value = TypeVar("Value")

_PREPARE_TIMEOUT = 3600  # The server may have to clone submodules first.
_PATIENCE_SECONDS = 60  # Enough for the server or its database to restart.


class ServerMirror(Mirror):
    """A worker's copy of a project. It is filled from the server's, so needs no forge access."""

    def __init__(self, path: Path, client: Client, job_path: str, watcher: Watcher) -> None:
        super().__init__(path)
        self._client, self._job_path, self._watcher = client, job_path, watcher
        headers = client.headers.items()
        settings = [("http.extraHeader", f"{name}: {value}") for name, value in headers]
        self._variables = config_variables([*settings, ("protocol.version", "2")])
        self.fetch_tags(self._url("project"), self._variables)

    def obtain(self, commit: str) -> None:
        if not self.has(f"refs/kept/{commit}"):
            self._prepare(commit)
            self._download("project", commit)

    def obtain_submodules(self, commit: str) -> None:
        for sha in self._prepare(commit) if self.submodules(commit) else []:
            self._download("submodules", sha)

    def _download(self, which: str, commit: str) -> None:
        def fetch() -> None:
            try:
                self.fetch_commit(self._url(which), commit, self._variables)
            except GitError as error:
                if is_disk_full(error):
                    raise
                # The server has just said that it has the commit, so that isn't at fault.
                raise UnreachableError(
                    f"Fetching {commit[:10]} from the server failed: {error}"
                ) from error

        self._patiently(fetch)

    def _prepare(self, commit: str) -> list[str]:
        path = f"{self._job_path}/commits/{commit}"
        return list(
            self._patiently(lambda: self._client.call("POST", path, timeout=_PREPARE_TIMEOUT))
        )

    def _patiently(self, ask: Callable[[], Value]) -> Value:
        """A restart of the server shouldn't cost the job one of its few attempts."""
        end = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                return ask()
            except UnreachableError:
                if time.monotonic() > end:
                    raise
            self._watcher.check()
            time.sleep(1)

    def _url(self, which: str) -> str:
        return f"{self._client.url}{self._job_path}/git/{which}"
