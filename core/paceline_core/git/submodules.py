"""Gathers the submodules of a commit into a mirror, however deeply they nest."""

import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from paceline_core.errors import PacelineError
from paceline_core.git import lfs
from paceline_core.git.command import GitError, StalledError
from paceline_core.git.mirror import Mirror
from paceline_core.git.repository import Repository, Submodules, wanted_within
from paceline_core.text import hide_credentials


def is_local(url: str) -> bool:
    return url.startswith("file://") or not re.match(r"[^/]+:", url)


def gather_submodules(
    parent: Repository,
    commit: str,
    url: str,
    into: Mirror,
    checkout: Path | None = None,
    variables: Mapping[str, str] | None = None,
    wanted: Submodules = True,
) -> list[str]:
    """Fetches each submodule's commit, with what it has in LFS, and returns their hashes.

    `url` is where the parent came from. A `checkout` of it is tried first, as it needs no network
    and may hold commits that were never pushed.
    """
    submodules = parent.submodules(commit, wanted)
    urls = parent.submodule_urls(commit) if submodules else {}
    gathered = []
    for path, sha in submodules.items():
        if not urls.get(path):
            continue  # A repository added by accident: git leaves its folder empty too.
        source = submodule_url(url, urls[path])
        local = checkout / path if checkout and (checkout / path / ".git").exists() else None
        holder = Repository(local) if local and Repository(local).has(sha) else None
        try:
            if holder:
                into.take_commit(holder, sha)
            else:
                into.fetch_commit(source, sha, variables)
        except StalledError as error:
            raise PacelineError(
                f"Can't fetch submodule {path} from {hide_credentials(source)}. {error} "
                "Check that it is up, and run this again."
            ) from error
        except GitError as error:
            raise PacelineError(
                f"Can't fetch commit {sha[:10]} of submodule {path} from "
                f"{hide_credentials(source)}. Check that it has been pushed or, if the build "
                f"doesn't need it, leave it out of `submodules` in [environment]. git said: {error}"
            ) from error
        lfs.gather(into, sha, source, holder, variables)
        inner = wanted_within(wanted, path)
        gathered += [sha, *gather_submodules(into, sha, source, into, local, variables, inner)]
    return gathered


def submodule_url(parent: str, written: str) -> str:
    """Where to fetch a submodule from, given its parent's URL and what `.gitmodules` says."""
    url = _relative(parent, written) if written.startswith(("./", "../")) else written
    if is_local(url) and not is_local(parent):
        # Otherwise any commit could read any repository on the server's disk.
        raise PacelineError(
            f"The submodule URL {written!r} is a local path, but its parent is remote. "
            "Give it a remote or relative URL."
        )
    try:
        own, inherited = urlsplit(url), urlsplit(parent)
    except ValueError as error:
        raise PacelineError(
            f"The submodule URL {written!r} can't be read. Mend .gitmodules."
        ) from error
    same_server = (own.scheme, own.netloc) == (inherited.scheme, inherited.netloc.split("@")[-1])
    return own._replace(netloc=inherited.netloc).geturl() if own.netloc and same_server else url


def _relative(parent: str, written: str) -> str:
    # The part that names the server is never climbed out of, or its password would be sent on.
    found = re.fullmatch(r"(\w+://[^/]*/|[^/]+:|)(.*)", parent, re.DOTALL)
    assert found
    server, parts = found[1], found[2].rstrip("/").split("/")
    for part in written.split("/"):
        if part == "..":
            parts = parts[:-1]
        elif part != ".":
            parts.append(part)
    return server + "/".join(parts)
