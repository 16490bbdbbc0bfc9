"""Questions about a repository. Nothing here writes to it."""

import fnmatch
import functools
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from paceline_core import limits
from paceline_core.errors import PacelineError
from paceline_core.git.command import GitError, git
from paceline_core.text import decode, printable

SUBMODULE_MODE = "160000"
SYMLINK_MODE = "120000"

_remembered = functools.lru_cache(maxsize=32)(git)


class UnknownRevisionError(PacelineError):
    """No commit goes by that name."""


@dataclass(frozen=True)
class CommitInfo:
    """A commit's hash, subject, author and time."""

    sha: str
    subject: str
    author: str
    time: datetime


@dataclass(frozen=True)
class Entry:
    """A file, link or submodule in a commit."""

    mode: str
    sha: str


class Repository:
    """A git repository, bare or checked out."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def run(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(git(self.path, *arguments, stdin=stdin)).removesuffix("\n")

    def resolve(self, revision: str) -> str:
        """The full hash of the commit that a hash, tag or branch names."""
        if not re.fullmatch(rf"(?!-|\^)[^\s\0:]{{1,{limits.NAME_LENGTH}}}", revision):
            raise PacelineError(f"{revision!r} can't be a revision. Give a hash, tag or branch.")
        try:
            return self.run("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except GitError as error:
            if "is ambiguous" in str(error):
                candidates = ", ".join(re.findall(r"([0-9a-f]{7,}) commit", str(error)))
                raise PacelineError(
                    f"The short hash {revision!r} is ambiguous: it starts {candidates}. "
                    "Give more digits."
                ) from error
            raise UnknownRevisionError(
                f"The repository has no commit, tag or branch {revision!r}. "
                "Check the spelling, and that it has been pushed or fetched."
            ) from error

    def has(self, commit: str) -> bool:
        try:
            self.run("cat-file", "-e", f"{commit}^{{commit}}")
        except GitError:
            return False
        return True

    def entries(self, commit: str) -> dict[str, Entry]:
        """Everything in a commit, by path."""
        found, listing = {}, self._read(commit, "ls-tree", "-rz", "--full-tree", commit)
        for line in filter(None, os.fsdecode(listing).split("\0")):
            facts, _, path = line.partition("\t")
            mode, _, sha = facts.split()
            found[path] = Entry(mode, sha)
        return found

    def content(self, entry: Entry) -> bytes:
        return git(self.path, "cat-file", "blob", entry.sha)

    def read_text(self, commit: str, path: str) -> str | None:
        """A file's text at a commit, or None if it has no such file."""
        request = os.fsencode(f"{commit}:{path}\n")
        arguments = ("cat-file", "--batch", "--follow-symlinks")
        reply = self._read(commit, *arguments, stdin=request)
        if reply.endswith(b" missing\n"):  # Perhaps only until the commit is fetched.
            reply = git(self.path, *arguments, stdin=request)
        header, _, body = reply.partition(b"\n")
        if not re.fullmatch(rb"[0-9a-f]+ blob \d+", header):
            return None
        return decode(body[:-1], f"{path} at {commit[:10]}")

    def first_parents(self, commit: str) -> list[str]:
        """A commit's first-parent line, oldest first."""
        return self.run("rev-list", "--first-parent", "--reverse", commit, "--").split()

    def commits_between(self, good: str, bad: str) -> list[str]:
        """`good`, then the first-parent commits after it up to `bad`."""
        if good == bad or self.run("rev-list", "--max-count=1", f"{bad}..{good}", "--"):
            raise PacelineError(
                f"{good[:10]} isn't an ancestor of {bad[:10]}. Give the older first."
            )
        options = ("--first-parent", "--reverse")
        return [good, *self.run("rev-list", *options, f"{good}..{bad}", "--").split()]

    def describe(self, commits: Sequence[str]) -> list[CommitInfo]:
        if not commits:
            return []
        options = ("--no-walk=unsorted", "--no-show-signature", "--format=%H%n%ct%n%an%n%s")
        listing = self.run("log", "-z", "--stdin", *options, stdin="\n".join(commits).encode())
        records = (record.split("\n", 3) for record in listing.split("\0") if record)
        return [
            CommitInfo(
                sha,
                printable(subject),
                printable(author),
                datetime.fromtimestamp(min(int(time or 0), 2**35), UTC),
            )
            for sha, time, author, subject in records
        ]

    def tags(self, pattern: str = "*") -> dict[str, str]:
        """A tag of each commit that has one which matches."""
        listing = self.run(
            "for-each-ref", "--format=%(objectname) %(*objectname) %(refname:strip=2)", "refs/tags"
        )
        return {
            hashes[-1]: printable(name)
            for *hashes, name in (line.split() for line in listing.splitlines())
            if fnmatch.fnmatchcase(name, pattern)
        }

    def submodules(self, commit: str) -> dict[str, str]:
        """The commit of each direct submodule, by path."""
        entries = self.entries(commit).items()
        return {path: entry.sha for path, entry in entries if entry.mode == SUBMODULE_MODE}

    def bumped_submodules(self, old: str, new: str) -> list[str]:
        before = self.submodules(old)
        return [path for path, sha in self.submodules(new).items() if before.get(path) != sha]

    def submodule_urls(self, commit: str) -> dict[str, str]:
        """What `.gitmodules` says at a commit, by path."""
        if self.read_text(commit, ".gitmodules") is None:
            return {}
        listing = self.run("config", "-z", "--blob", f"{commit}:.gitmodules", "--list")
        values = dict(item.partition("\n")[::2] for item in listing.split("\0"))
        return {
            path.rstrip("/"): values.get(key.removesuffix("path") + "url", "")
            for key, path in values.items()
            if key.endswith(".path")
        }

    def _read(self, commit: str, *arguments: str, stdin: bytes = b"") -> bytes:
        """What lies at a full hash never changes, so git is asked only once."""
        ask = _remembered if re.fullmatch("[0-9a-f]{40}", commit) else git
        return ask(self.path, *arguments, stdin=stdin)


def checkout_root(folder: Path) -> Path:
    if not folder.is_dir():
        raise PacelineError(f"There is no folder {folder}. Check --repo.")
    try:
        return Path(Repository(folder).run("rev-parse", "--show-toplevel"))
    except GitError as error:
        raise PacelineError(
            f"{folder.resolve()} isn't in a git checkout. Run this in one, or name one with "
            f"--repo. git said: {error}"
        ) from error
