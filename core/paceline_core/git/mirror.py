import contextlib
import shutil
import time
from collections.abc import Mapping
from pathlib import Path

from paceline_core.git.command import GitError, git
from paceline_core.git.credentials import move_credentials
from paceline_core.git.repository import Repository
from paceline_core.locks import locked

_STALE_SECONDS = 60
# A force-push must not take away a commit that has results or a waiting run.
_CONFIG = "[gc]\npruneExpire = never\nautoDetach = false\n[uploadpack]\nallowAnySHA1InWant = true\n"


class Mirror(Repository):
    """A bare repository of Paceline's own, filled by fetching and checked out from."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._lock = path.with_suffix(".lock")
        if not (path / "complete").exists():
            path.mkdir(parents=True, exist_ok=True)
            with locked(self._lock):
                self.run("init", "--bare", "--quiet", "--template=")
                with (path / "config").open("a") as config:
                    config.write(_CONFIG)
                (path / "complete").touch()

    def fetch(self, url: str, *refspecs: str, variables: Mapping[str, str] | None = None) -> None:
        """The URL is never stored, since it may hold a password."""
        options = ("--quiet", "--prune", "--no-tags", "--update-shallow", "--no-write-fetch-head")
        url, variables = move_credentials(url, variables)
        with locked(self._lock):
            try:
                git(self.path, "fetch", *options, "--", url, *refspecs, variables=variables)
            except GitError as error:
                if ".lock" not in str(error) or not self._remove_stale_locks():
                    raise
                git(self.path, "fetch", *options, "--", url, *refspecs, variables=variables)

    def _remove_stale_locks(self) -> bool:
        """A git that was killed, or lost its power, leaves them for ever."""
        since = time.time() - _STALE_SECONDS
        stale = [path for path in self.path.rglob("*.lock") if path.stat().st_mtime < since]
        for path in stale:
            path.unlink()
        return bool(stale)

    def fetch_commit(
        self, url: str, commit: str, variables: Mapping[str, str] | None = None
    ) -> None:
        kept = f"refs/kept/{commit}"
        if self.has(kept):
            return
        try:
            self.fetch(url, f"+{commit}:{kept}", variables=variables)
        except GitError:
            # Some servers hand out only what a branch or tag leads to.
            self.fetch(url, "+refs/*:refs/seen/*", variables=variables)
            self.keep(commit)

    def fetch_tags(self, url: str, variables: Mapping[str, str] | None = None) -> None:
        """Builds take their version from `git describe`; most can do without."""
        with contextlib.suppress(GitError):
            self.fetch(url, "+refs/tags/*:refs/tags/*", variables=variables)

    def obtain(self, commit: str) -> None:
        """Makes sure of a commit. A mirror that knows where commits come from overrides this."""

    def obtain_submodules(self, commit: str) -> None:
        """Likewise for all submodules of a commit."""

    def keep(self, commit: str) -> None:
        with locked(self._lock):
            self.run("update-ref", f"refs/kept/{commit}", f"{commit}^{{commit}}")

    def check_out(self, commit: str, folder: Path, *, tags: bool = True) -> None:
        """Makes a real checkout, with its submodules, that borrows this mirror's objects."""
        folder.mkdir(parents=True, exist_ok=True)
        git(folder, "init", "--quiet", "--template=")
        (folder / ".git/objects/info/alternates").write_text(f"{self.path / 'objects'}\n")
        if (self.path / "shallow").exists():
            shutil.copy(self.path / "shallow", folder / ".git")
        if tags:
            refs = git(self.path, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
            (folder / ".git/packed-refs").write_bytes(refs)
        git(folder, "-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--detach", commit)
        for path, submodule in self.submodules(commit).items():
            if self.has(submodule):
                self.check_out(submodule, folder / path, tags=False)
