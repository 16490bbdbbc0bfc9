import hashlib
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from paceline_core.errors import UnreachableError, is_disk_full
from paceline_core.git import lfs
from paceline_core.git.command import GitError, config_variables, stall_limit
from paceline_core.git.mirror import Mirror
from paceline_core.git.repository import Submodules
from paceline_core.wire import Parts
from paceline_worker.client import Client
from paceline_worker.fleet.patience import patiently, request
from paceline_worker.watcher import Watcher

# The server may have to clone submodules first, but the first silences are likelier a lost answer.
_PREPARE_TIMEOUTS = (20, 40, 3600)
_STALL_SECONDS = 120  # A proxy may hold back what the server says while it packs.


class ServerMirror(Mirror):
    """A worker's copy of a project. It is filled from the server's, so needs no forge access."""

    def __init__(
        self,
        path: Path,
        client: Client,
        job_path: str,
        watcher: Watcher,
        object_format: str = "sha1",
        folder: str = ".",
    ) -> None:
        super().__init__(path, object_format, folder)
        self._client, self._job_path, self._watcher = client, job_path, watcher
        headers = client.headers.items()
        settings = [("http.extraHeader", f"{name}: {value}") for name, value in headers]
        self._variables = config_variables([*settings, ("protocol.version", "2")])
        self.fetch_tags(self._url("project"), self._variables)

    def fetch(self, url: str, *refspecs: str, variables: Mapping[str, str] | None = None) -> None:
        with stall_limit(_STALL_SECONDS):
            super().fetch(url, *refspecs, variables=variables)

    def obtain(self, commit: str) -> None:
        if not self.has(f"refs/kept/{commit}"):
            self._prepare(commit, Parts(submodules=False))
            self._download("project", commit)

    def obtain_parts(self, commit: str, submodules: Submodules) -> None:
        if not self.submodules(commit, submodules) and not lfs.missing(self, commit):
            return
        for sha in self._prepare(commit, Parts(submodules=submodules, large_files=True)):
            self._download("submodules", sha)
            self._download_large_files("submodules", sha)
        self._download_large_files("project", commit)

    def _download_large_files(self, which: str, commit: str) -> None:
        for oid in set(lfs.missing(self, commit).values()):
            request(partial(self._download_large_file, which, oid), self._watcher.check)

    def _download_large_file(self, which: str, oid: str) -> None:
        with tempfile.TemporaryDirectory(dir=self.path) as folder:
            draft, path = Path(folder, oid), f"{self._job_path}/git/{which}/lfs/{oid}"
            if self._client.download(path, draft, self._watcher.check):
                with draft.open("rb") as stream:
                    if hashlib.file_digest(stream, "sha256").hexdigest() != oid:
                        raise UnreachableError(f"The server sent a damaged file for {oid[:10]}.")
                lfs.stored(self, oid).parent.mkdir(parents=True, exist_ok=True)
                draft.replace(lfs.stored(self, oid))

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

        patiently(fetch, self._watcher.check)

    def _prepare(self, commit: str, parts: Parts) -> list[str]:
        path = f"{self._job_path}/commits/{commit}"
        timeouts = iter(_PREPARE_TIMEOUTS)

        def ask() -> list[str]:
            timeout = next(timeouts, _PREPARE_TIMEOUTS[-1])
            return list(self._client.call("POST", path, parts, timeout))

        return request(ask, self._watcher.check)

    def _url(self, which: str) -> str:
        return f"{self._client.url}{self._job_path}/git/{which}"
