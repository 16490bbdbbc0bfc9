"""A project's mirror on the server's disk."""

import base64
import contextlib
import re
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from paceline_backend.db.models import Project
from paceline_core.config.benchmark_snapshot import BenchmarkSnapshot
from paceline_core.config.project_file import FILE_NAME, parse
from paceline_core.errors import PacelineError, UnreachableError
from paceline_core.git import lfs
from paceline_core.git.command import (
    GitError,
    StalledError,
    config_variables,
    git,
    stall_limit,
    stoppable,
)
from paceline_core.git.credentials import move_credentials
from paceline_core.git.mirror import Mirror, object_format_of, reading_options
from paceline_core.git.repository import FULL_HASH, Repository
from paceline_core.git.submodules import gather_submodules
from paceline_core.settings import Settings
from paceline_core.text import hide_credentials
from paceline_core.wire import Parts

_FIRST_CLONE = 10  # Times the usual patience: a remote may be silent while it packs everything.
# By address, until when it is taken to hang still, and what is said meanwhile. Otherwise those
# that had queued behind a fetch would each wait as long again, one after the other.
_hanging: dict[str, tuple[float, str]] = {}
_HANGING_SECONDS = 10


class ProjectMirror(Mirror):
    """The server's bare copy of a project's repository."""

    def __init__(self, settings: Settings, project: Project) -> None:
        if not project.url:
            raise PacelineError(
                f"Project {project.name!r} has no repository, so it only takes posted results. "
                "To measure commits, create a project with a `url`."
            )
        self._project, self._url = project, project.url
        self._patience = settings.git_stall_seconds
        self._variables = _forge_credentials(project)
        path = mirror_folder(settings, project) / "project.git"
        # Only a hash of the repository tells which kind it has.
        sample = project.tip or ("" if self.is_made(path) else self._listing().partition("\t")[0])
        super().__init__(path, object_format_of(sample), project.folder or ".")

    def default_branch(self) -> str:
        if not (found := re.match(r"ref: refs/heads/(\S+)", self._listing("--symref"))):
            raise PacelineError("The repository has no default branch. Push one, or give `branch`.")
        return found[1]

    def update(self) -> str:
        """Fetches branches and tags, and returns the tip of the tracked branch."""
        first = not self._project.tip
        if first:
            self._listing()  # One that doesn't answer at all gets no more time than usual.
        with self._reaching(_FIRST_CLONE if first else 1):
            self._fetch("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        branch = f"refs/heads/{self._project.branch}"
        try:
            # Unlike `resolve`, this takes a name only, and nothing like master~1.
            tip = self.run("show-ref", "--verify", "--hash", branch)
        except GitError:
            known = self.run("branch", "--format=%(refname:short)").split()
            raise PacelineError(
                f"The repository has no branch {self._project.branch!r}. "
                f"It has: {', '.join(known[:10]) or 'none'}."
            ) from None
        if self.run("symbolic-ref", "HEAD") != branch:
            self.run("symbolic-ref", "HEAD", branch)
        return tip

    def fetch_pull(self, ref: str) -> None:
        """From the base repository, which keeps the commits of a fork that is deleted."""
        with self._reaching():
            self._fetch(f"+{ref}:{ref}")

    def find(self, revision: str) -> str:
        """Resolves a revision, asking the repository for a full hash that no branch leads to."""
        if FULL_HASH.fullmatch(revision) and not self.has(revision):
            with contextlib.suppress(GitError), self._unless_it_hangs():
                self._fetch(f"+{revision}:refs/kept/{revision}")
        return self.resolve(revision)

    def find_all(self, revisions: Sequence[str]) -> dict[str, str]:
        """Like `find`, with one call of git for all that resolve plainly."""
        plain = [revision for revision in revisions if re.fullmatch(r"\w[\w./-]*", revision)]
        request = "".join(f"{revision}^{{commit}}\n" for revision in plain).encode()
        answers = self.run("cat-file", "--batch-check=%(objectname)", stdin=request).splitlines()
        found = {r: sha for r, sha in zip(plain, answers, strict=True) if FULL_HASH.fullmatch(sha)}
        return {revision: found.get(revision) or self.find(revision) for revision in revisions}

    def has_hash(self, revision: str) -> bool:
        """Whether it is the hash of a commit here. A branch can be called `cafe` or `2024` too."""
        is_here = re.fullmatch("[0-9a-f]{4,64}", revision) and self.has(revision)
        return bool(is_here) and self.resolve(revision).startswith(revision)

    def may_be_a_forks(self, commit: str) -> bool:
        """A forge hands out its forks' commits too, and no branch or tag leads to those."""
        own = ("for-each-ref", "--count=1", f"--contains={commit}", "refs/heads", "refs/tags")
        return bool(self._project.forge) and not self.run(*own)

    def has_project_file(self, tip: str) -> bool:
        return bool(self._project.config) or self.read_text(tip, FILE_NAME) is not None

    def obtain(self, commit: str) -> None:
        """A second server on the same database starts with an empty mirror."""
        if not self.has(commit):
            self.update()
            self.find(commit)

    def gather(self, commit: str, parts: Parts) -> list[str]:
        """Returns the commits of the submodules."""
        local = self._local()
        into, checkout = self.submodule_mirror(), local.path if local else None
        with stall_limit(self._patience):
            if parts.large_files:
                lfs.gather(self, commit, self._url, local, self._variables)
            return gather_submodules(
                self, commit, self._url, into, checkout, self._variables, parts.submodules
            )

    def submodule_mirror(self) -> Mirror:
        """Apart, so that a short hash can't resolve to a submodule's commit."""
        return Mirror(
            self.path.with_name("submodules.git"), object_format_of(self._project.tip or "")
        )

    def benchmarks(self, tip: str) -> BenchmarkSnapshot:
        text = self._project.config or self.read_text(tip, FILE_NAME)
        if text is None:
            raise PacelineError(
                f"Branch {self._project.branch} has no {self.from_top(FILE_NAME)}. "
                f"{self._ways_to_a_project_file(tip)}"
            )
        origin = "config" if self._project.config else f"{FILE_NAME} on {self._project.branch}"
        return BenchmarkSnapshot(tip, parse(text, origin, self.folder), text)

    def _ways_to_a_project_file(self, tip: str) -> str:
        paths = map(PurePosixPath, self.entries_from_top(tip))
        if folders := [str(path.parent) for path in paths if path.name == FILE_NAME]:
            named = ", ".join(folders[:5])
            return f"It has one in {named}: name the folder with `paceline project set --folder`."
        return (
            "Commit one (`paceline init` writes it), or store one with "
            "`paceline project set --config`."
        )

    def _local(self) -> Repository | None:
        return Repository(Path(self._url)) if Path(self._url).is_absolute() else None

    def _listing(self, *options: str) -> str:
        with self._reaching():
            url, variables = move_credentials(self._url, self._variables)
            arguments = (*options, *reading_options(url), "--", url, "HEAD", "refs/heads/*")
            return git(Path("/"), "ls-remote", *arguments, variables=variables).decode(
                errors="replace"
            )

    def _fetch(self, *refspecs: str) -> None:
        self.fetch(self._url, *refspecs, variables=self._variables)

    @contextlib.contextmanager
    def _unless_it_hangs(self, patience: int = 1) -> Iterator[None]:
        check = partial(_refuse_if_hanging, self._url)
        check()
        try:
            with stoppable(check), stall_limit(patience * self._patience):
                yield
        except StalledError as error:
            said = (
                f"Can't fetch {hide_credentials(self._url)}. {error} Check that it is up, and try "
                "again. If it is only slow, raise the server's PACELINE_GIT_STALL_SECONDS."
            )
            _hanging[self._url] = time.monotonic() + min(_HANGING_SECONDS, self._patience), said
            raise HangingError(said) from error

    @contextlib.contextmanager
    def _reaching(self, patience: int = 1) -> Iterator[None]:
        try:
            with self._unless_it_hangs(patience):
                yield
        except GitError as error:
            with contextlib.suppress(GitError):
                if (local := self._local()) and local.is_partial():
                    raise UnfetchableError(
                        f"{self._url} is a partial clone, which lacks the files of old commits. "
                        "Give the URL that it was cloned from."
                    ) from error
            raise UnfetchableError(
                f"Can't fetch {hide_credentials(self._url)}. Check the address and its "
                f"credentials. git said: {str(error).splitlines()[0] if str(error) else ''}"
            ) from error


class UnfetchableError(PacelineError):
    """The repository can't be reached."""


class HangingError(UnfetchableError, UnreachableError):
    """The repository takes connections, and then sends nothing."""


def _refuse_if_hanging(url: str) -> None:
    until, said = _hanging.get(url, (0, ""))
    if time.monotonic() < until:
        raise HangingError(said)


def mirror_folder(settings: Settings, project: Project) -> Path:
    return settings.folder("mirrors") / project.key


def _forge_credentials(project: Project) -> dict[str, str]:
    """Lets git use the forge's token, for the forge's own host and no other."""
    if not project.forge or not project.forge.get("token"):
        return {}
    url, api = urlsplit(project.url or ""), urlsplit(project.forge["api_url"])
    same_host = url.scheme == api.scheme and api.netloc in (url.netloc, f"api.{url.netloc}")
    if url.username or not same_host:
        return {}
    password = base64.b64encode(f"x-access-token:{project.forge['token']}".encode()).decode()
    return config_variables(
        [(f"http.{url.scheme}://{url.netloc}/.extraHeader", f"Authorization: Basic {password}")]
    )
