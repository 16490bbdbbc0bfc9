import contextlib
import os
import shutil
import time
from collections.abc import Mapping
from pathlib import Path

from paceline_core.git import lfs, partial
from paceline_core.git.command import GitError, StalledError, check_wanted, config_variables, git
from paceline_core.git.credentials import move_credentials
from paceline_core.git.repository import Repository, Submodules, wanted_within
from paceline_core.locks import locked

_STALE_SECONDS = 60
# A force-push must not take away a commit that has results or a waiting run.
_CONFIG = "[gc]\npruneExpire = never\nautoDetach = false\n[uploadpack]\nallowAnySHA1InWant = true\n"


class Mirror(Repository):
    """A bare repository of Paceline's own, filled by fetching and checked out from."""

    def __init__(self, path: Path, object_format: str = "sha1", folder: str = ".") -> None:
        super().__init__(path, folder)
        self._own_variables = {"GIT_DIR": str(path)}  # As `safe.bareRepository=explicit` demands.
        self._lock = path.with_suffix(".lock")
        if not self.is_made(path):
            path.mkdir(parents=True, exist_ok=True)
            with locked(self._lock):
                self.run(*_init(object_format), "--bare")
                with (path / "config").open("a") as config:
                    config.write(_CONFIG)
                (path / "complete").touch()

    @staticmethod
    def is_made(path: Path) -> bool:
        return (path / "complete").exists()

    def has(self, commit: str) -> bool:
        """With its files, which the history of a partial clone comes without."""
        try:
            self.run("cat-file", "-e", f"{commit}^{{commit}}^{{tree}}")
        except GitError:
            return False
        return True

    def fetch(self, url: str, *refspecs: str, variables: Mapping[str, str] | None = None) -> None:
        """The URL is never stored, since it may hold a password."""
        options = ("--quiet", "--prune", "--no-tags", "--update-shallow", "--no-write-fetch-head")
        url, variables = move_credentials(url, variables)
        # With --progress, a remote that takes long to pack can be told from one that hangs.
        arguments = ("fetch", "--progress", *options, *reading_options(url), "--", url, *refspecs)
        with locked(self._lock, check_wanted):
            try:
                self.git(*arguments, variables=variables)
            except GitError as error:
                if ".lock" not in str(error) or not self._remove_stale_locks():
                    raise
                self.git(*arguments, variables=variables)

    def _remove_stale_locks(self) -> bool:
        """A git that was killed, or lost its power, leaves them for ever."""
        ages = {path: time.time() - path.stat().st_mtime for path in self.path.rglob("*.lock")}
        # One from the future was made before the clock was set back.
        stale = [path for path, age in ages.items() if abs(age) > _STALE_SECONDS]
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
        except StalledError:
            raise
        except GitError:
            # Some servers hand out only what a branch or tag leads to.
            self.fetch(url, "+refs/*:refs/seen/*", variables=variables)
            self.keep(commit)

    def fetch_tags(self, url: str, variables: Mapping[str, str] | None = None) -> None:
        """Builds take their version from `git describe`; most can do without."""
        with contextlib.suppress(GitError):
            self.fetch(url, "+refs/tags/*:refs/tags/*", variables=variables)

    def take_commit(self, checkout: Repository, commit: str) -> None:
        if self.has(f"refs/kept/{commit}"):
            return
        if checkout.is_partial():
            with locked(self._lock, check_wanted):
                partial.copy_commit(checkout, self, commit)
            self.keep(commit)
        else:
            self.fetch_commit(str(checkout.path), commit)

    def take_tags(self, checkout: Repository) -> None:
        if not checkout.is_partial():
            self.fetch_tags(str(checkout.path))
            return
        theirs, ours = _tag_refs(checkout), _tag_refs(self)
        changes = [f"delete {name}\n" for name in ours.keys() - theirs.keys()]
        changes += [f"update {name} {sha}\n" for name, sha in theirs.items() - ours.items()]
        if changes:
            with locked(self._lock), contextlib.suppress(GitError):
                partial.copy_history(checkout, self, theirs.values())
                self.git("update-ref", "--stdin", stdin=os.fsencode("".join(changes)))

    def obtain(self, commit: str) -> None:
        """Makes sure of a commit. A mirror that knows where commits come from overrides this."""

    def obtain_parts(self, commit: str, submodules: Submodules) -> None:
        """Likewise for a commit's submodules, and for what it and they have in LFS."""

    def keep(self, commit: str) -> None:
        with locked(self._lock, check_wanted):
            self.run("update-ref", f"refs/kept/{commit}", f"{commit}^{{commit}}")

    def large_files(self, commit: str, submodules: Submodules) -> dict[str, bool]:
        """The files in LFS, by path from the top, and whether a checkout will have the content."""
        pointers = lfs.pointers(self, commit).items()
        found = {path: lfs.stored(self, oid).exists() for path, oid in pointers}
        for path, sha in self.submodules(commit, submodules).items():
            inner = self.large_files(sha, wanted_within(submodules, path)) if self.has(sha) else {}
            found |= {f"{path}/{name}": there for name, there in inner.items()}
        return found

    def check_out(
        self, commit: str, folder: Path, submodules: Submodules = True, *, tags: bool = True
    ) -> None:
        """Makes a real checkout, with its submodules, that borrows this mirror's objects."""
        folder.mkdir(parents=True, exist_ok=True)
        git(folder, *_init(object_format_of(commit)))
        (folder / ".git/objects/info/alternates").write_text(f"{self.path / 'objects'}\n")
        if (self.path / "shallow").exists():
            shutil.copy(self.path / "shallow", folder / ".git")
        if tags:
            refs = self.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
            (folder / ".git/packed-refs").write_bytes(refs)
        plainly = config_variables([("core.hooksPath", os.devnull), *lfs.FILTER_OFF])
        git(folder, "checkout", "--quiet", "--detach", commit, variables=plainly)
        self._fill_in_large_files(commit, folder)
        for path, submodule in self.submodules(commit, submodules).items():
            if self.has(submodule):
                self.check_out(
                    submodule, folder / path, wanted_within(submodules, path), tags=False
                )

    def _fill_in_large_files(self, commit: str, folder: Path) -> None:
        filled = []
        for path, oid in lfs.pointers(self, commit).items():
            if lfs.stored(self, oid).exists() and not (folder / path).is_symlink():
                shutil.copyfile(lfs.stored(self, oid), folder / path)
                filled.append(os.fsencode(path))
        if filled:  # Or `git describe --dirty` would mark the build's version.
            git(
                folder,
                "update-index",
                "--assume-unchanged",
                "-z",
                "--stdin",
                stdin=b"\0".join(filled),
            )


def object_format_of(sha: str) -> str:
    return "sha256" if len(sha) == 64 else "sha1"


def reading_options(url: str) -> list[str]:
    """For another owner's checkout, git wants `safe.directory` to name its `.git` as well."""
    with contextlib.suppress(OSError, GitError):
        if os.path.isabs(url) and os.stat(url).st_uid != os.geteuid():
            git(Path(url), "rev-parse")  # It fails unless the user trusts the checkout itself.
            return ["--upload-pack=git -c 'safe.directory=*' upload-pack"]
    return []


def _init(object_format: str) -> list[str]:
    return ["init", "--quiet", "--template=", f"--object-format={object_format}"]


def _tag_refs(repository: Repository) -> dict[str, str]:
    listing = repository.run("for-each-ref", "--format=%(refname) %(objectname)", "refs/tags")
    return dict(line.split(" ") for line in listing.split("\n") if line)
