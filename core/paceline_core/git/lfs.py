"""Git LFS. A mirror stores the content, so a checkout needs neither git-lfs nor the network."""

import os
import re
import shutil
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from paceline_core.errors import PacelineError
from paceline_core.git.command import GitError, StalledError, config_variables
from paceline_core.git.credentials import move_credentials
from paceline_core.git.repository import Repository

FILTER_OFF = [(f"filter.lfs.{key}", "") for key in ("process", "smudge", "clean")]
FILTER_OFF += [("filter.lfs.required", "false")]
# git-lfs would install its hooks wherever the user's own are.
_NO_HOOKS = ("core.hooksPath", os.devnull)
_POINTER = re.compile(
    rb"version https://git-lfs.github.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize \d+\s*"
)
_POINTER_BYTES = 1024


def is_installed() -> bool:
    return shutil.which("git-lfs") is not None


def clean_filter(mirror: Repository) -> list[tuple[str, str]]:
    """Settings under which adding a file stores its content in the mirror."""
    if not is_installed():
        return FILTER_OFF
    store = ("lfs.storage", str(mirror.path / "lfs"))
    return [("filter.lfs.process", "git-lfs filter-process"), store, _NO_HOOKS]


def oid_in(content: bytes) -> str | None:
    found = _POINTER.fullmatch(content)
    return found[1].decode() if found else None


def stored(mirror: Repository, oid: str) -> Path:
    return _within(mirror.path / "lfs", oid)


def pointers(repository: Repository, commit: str) -> dict[str, str]:
    """The ID of the content of each file of a commit that is in LFS, by path from the top."""
    entries = repository.entries_from_top(commit)
    rules = (entry for path, entry in entries.items() if f"/{path}".endswith("/.gitattributes"))
    if not any(b"filter=lfs" in repository.content(entry) for entry in rules):
        return {}
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        repository.git("read-tree", commit, variables=index)
        asking = ("check-attr", "--cached", "-z", "--stdin", "filter")
        listing = repository.git(*asking, stdin=os.fsencode("\0".join(entries)), variables=index)
    fields = os.fsdecode(listing).split("\0")
    filters = zip(fields[::3], fields[2::3], strict=False)
    blobs = {path: entries[path].sha for path, name in filters if name == "lfs"}
    oids = _oids(repository, set(blobs.values()))
    return {path: oids[sha] for path, sha in blobs.items() if sha in oids}


def missing(mirror: Repository, commit: str) -> dict[str, str]:
    found = pointers(mirror, commit).items()
    return {path: oid for path, oid in found if not stored(mirror, oid).exists()}


def gather(
    mirror: Repository,
    commit: str,
    url: str,
    checkout: Repository | None = None,
    variables: Mapping[str, str] | None = None,
) -> None:
    """Stores a commit's content: from a `checkout` and its remote if there is one, else from `url`.

    Nothing is fetched without git-lfs, nor what it is told to exclude.
    """
    oids = _take(checkout or mirror, mirror, set(missing(mirror, commit).values()))
    if not oids or not is_installed():
        return
    settings = [_NO_HOOKS]
    if checkout and (remotes := checkout.run("remote").split()):
        asker, remote = checkout, "origin" if "origin" in remotes else remotes[0]
    else:
        url, variables = move_credentials(url, variables)
        asker, remote, settings = mirror, "origin", [*settings, ("remote.origin.url", url)]
        if not mirror.has("HEAD"):  # Where git-lfs would look. A mirror of submodules has none.
            settings += _settings_at(mirror, commit)
    try:
        asker.git("lfs", "fetch", remote, commit, variables=config_variables(settings, variables))
    except StalledError as error:
        raise PacelineError(
            f"Can't fetch the Git LFS files of {commit[:10]} from their server. {error} "
            "Check that it is up, and run this again."
        ) from error
    except GitError as error:
        raise PacelineError(
            f"Can't fetch the Git LFS files of {commit[:10]}. Check that they have been pushed, or "
            f"leave them out with `lfs.fetchexclude` in .lfsconfig. git-lfs said: {error}"
        ) from error
    _take(asker, mirror, oids)


def _settings_at(repository: Repository, commit: str) -> list[tuple[str, str]]:
    if ".lfsconfig" not in repository.entries_from_top(commit):
        return []
    listing = repository.run("config", "-z", "--blob", f"{commit}:.lfsconfig", "--list")
    return re.findall(
        r"(?:^|\0)(lfs\.(?:fetch(?:in|ex)clude|url(?=\nhttps?://)))\n([^\0]*)", listing
    )


def _take(source: Repository, mirror: Repository, oids: set[str]) -> set[str]:
    """Copies those that git-lfs has stored for a repository, and returns the others."""
    if not oids:
        return oids
    common = source.path / source.run("rev-parse", "--git-common-dir")
    store = common / source.setting("lfs.storage", "lfs")
    for oid in oids:
        if _within(store, oid).is_file() and not stored(mirror, oid).exists():
            _copy(_within(store, oid), stored(mirror, oid))
    return {oid for oid in oids if not stored(mirror, oid).exists()}


def _within(store: Path, oid: str) -> Path:
    return store / "objects" / oid[:2] / oid[2:4] / oid


def _oids(repository: Repository, blobs: Collection[str]) -> dict[str, str]:
    """A file that was added before its rule is no pointer, and may be huge."""
    sizes = repository.run("cat-file", "--batch-check", stdin="\n".join(blobs).encode())
    rows = (line.split() for line in sizes.splitlines())
    small = [sha for sha, kind, *size in rows if kind == "blob" and int(size[0]) <= _POINTER_BYTES]
    reply = repository.git("cat-file", "--batch", stdin="\n".join(small).encode())
    found, start = {}, 0
    for sha in small:
        body = reply.index(b"\n", start) + 1
        start = body + int(reply[start:body].split()[2]) + 1
        if oid := oid_in(reply[body : start - 1]):
            found[sha] = oid
    return found


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_suffix(f".{os.urandom(4).hex()}")
    shutil.copyfile(source, draft)
    draft.replace(target)
