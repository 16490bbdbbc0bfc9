"""Turns a working tree into a commit of a mirror, leaving the user's repository untouched."""

import contextlib
import functools
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from paceline_core.git.command import git
from paceline_core.git.mirror import Mirror
from paceline_core.git.repository import SUBMODULE_MODE, Repository, UnknownRevisionError

# Fixed, so that the same files give the same hash and their build is reused.
_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in {"NAME": "Paceline", "EMAIL": "", "DATE": "2000-01-01T00:00:00Z"}.items()
}


def snapshot(root: Path, mirror: Mirror, also: Sequence[str] = (), skip: Path | None = None) -> str:
    """The commit that holds the working tree's files: HEAD itself when nothing differs.

    Ignored files are left out, except for the paths in `also`. So is the folder `skip`.
    """
    repository = Repository(root)
    parents = []
    with contextlib.suppress(UnknownRevisionError):
        parents.append(repository.resolve("HEAD"))
        mirror.fetch_commit(str(root), parents[0])

    files, submodules = [], _staged_submodules(repository)
    listed = repository.run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in dict.fromkeys([*filter(None, listed.split("\0")), *also]):
        path = root / name
        if "__pycache__" in path.parts or (skip and skip != root and path.is_relative_to(skip)):
            continue
        if name in submodules and (path / ".git").exists():
            submodules[name] = snapshot(path, mirror)
        elif path.is_symlink() or path.is_file():
            files.append(name)

    tree = _write_tree(root, mirror, files, submodules)
    if parents and tree == mirror.run("rev-parse", f"{parents[0]}^{{tree}}"):
        return parents[0]
    arguments = ["commit-tree", tree, "-m", "Uncommitted work", *(f"-p{p}" for p in parents)]
    commit = git(mirror.path, *arguments, variables=_IDENTITY).decode().strip()
    mirror.keep(commit)
    return commit


def _staged_submodules(repository: Repository) -> dict[str, str]:
    lines = repository.run("ls-files", "-z", "--stage").split("\0")
    links = (line.partition("\t") for line in lines if line.startswith(SUBMODULE_MODE))
    return {path: facts.split()[1] for facts, _, path in links}


def _write_tree(root: Path, mirror: Mirror, files: list[str], submodules: dict[str, str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        variables = {
            "GIT_DIR": str(mirror.path),
            "GIT_WORK_TREE": str(root),
            "GIT_INDEX_FILE": f"{folder}/index",
        }
        names = os.fsencode("".join(f"{name}\0" for name in files))
        links = "".join(f"{SUBMODULE_MODE} {sha}\t{path}\0" for path, sha in submodules.items())
        run = functools.partial(git, root, variables=variables)
        run("update-index", "--add", "-z", "--stdin", stdin=names)
        run("update-index", "-z", "--index-info", stdin=os.fsencode(links))
        return run("write-tree").decode().strip()
