"""Files of a build: copying them for a job, and laying another commit's files over them."""

import filecmp
import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from paceline_core.git import lfs
from paceline_core.git.mirror import Mirror
from paceline_core.git.repository import (
    SUBMODULE_MODE,
    SYMLINK_MODE,
    Entry,
    Submodules,
    wanted_within,
)


def copy_tree(source: Path, target: Path, *, linking: bool) -> None:
    """Hard links are quick, but keep out of the cache only what a job adds or replaces."""
    ignore = shutil.ignore_patterns("__pycache__")
    copy = _link if linking else _copy
    shutil.copytree(source, target, symlinks=True, ignore=ignore, copy_function=copy)


def differences(mirror: Mirror, old: str, new: str) -> dict[str, Entry | None]:
    """What `new` has at each path where it differs from `old`."""
    before, after = mirror.entries(old), mirror.entries(new)
    return {path: after.get(path) for path in before | after if before.get(path) != after.get(path)}


def overlay(
    mirror: Mirror, top: Path, entries: Mapping[str, Entry | None], submodules: Submodules = True
) -> None:
    """Puts each entry in place of what is at its path in a checkout. None removes."""
    for name, entry in sorted(entries.items(), key=lambda item: item[1] is not None):
        path = clear(top, mirror.from_top(name))
        if entry is None:
            continue
        if entry.mode == SUBMODULE_MODE:
            if (inner := wanted_within(submodules, mirror.from_top(name))) is not False:
                mirror.check_out(entry.sha, path, inner, tags=False)
        elif entry.mode == SYMLINK_MODE:
            path.symlink_to(os.fsdecode(mirror.content(entry)))
        else:
            path.write_bytes(content := mirror.content(entry))
            if (oid := lfs.oid_in(content)) and lfs.stored(mirror, oid).exists():
                shutil.copyfile(lfs.stored(mirror, oid), path)
            path.chmod(int(entry.mode[-3:], 8))


def clear(root: Path, name: str) -> Path:
    """Makes room for a file, never writing through a link that the commit put on the way."""
    if ".." in PurePosixPath(name).parts:
        raise ValueError(f"{name!r} leaves its folder")
    path = real_folder(root, str(PurePosixPath(name).parent)) / PurePosixPath(name).name
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    return path


def real_folder(root: Path, name: str) -> Path:
    """Made if need be, in place of any link or file."""
    path = root
    for part in PurePosixPath(name).parts:
        path = path / part
        if path.is_symlink() or path.is_file():
            path.unlink()
        path.mkdir(exist_ok=True)
    return path


def is_editable(checkout: Path, environment: Path) -> bool:
    """Whether the environment imports from the checkout itself."""
    kinds = ("*.pth", "*.egg-link", "__editable__*.py")
    pointers = (file for kind in kinds for file in environment.glob(f"lib/*/site-packages/{kind}"))
    own = (file for file in pointers if _is_within(file, environment))
    return any(os.fsencode(checkout) in file.read_bytes() for file in own)


def stale_install(checkout: Path, environment: Path, changed: Collection[str]) -> str | None:
    """A changed file that the environment would go on serving in its old form."""
    editable = is_editable(checkout, environment)
    for site in environment.glob("lib/*/site-packages"):
        for name in changed:
            if (editable and name.endswith(".py")) or _belongs_in(site, checkout, name):
                return name
    return None


def _belongs_in(site: Path, checkout: Path, name: str) -> bool:
    """Whether a file was installed or, if it is new, whether its package was."""
    if not (checkout / name).exists():
        name = str(PurePosixPath(name).with_name("__init__.py"))
    parts = PurePosixPath(name).parts
    return _is_within(checkout / name, checkout) and any(
        copy.is_file() and filecmp.cmp(checkout / name, copy, shallow=False)
        for copy in (site.joinpath(*parts[skip:]) for skip in range(len(parts)))
    )


def _is_within(file: Path, folder: Path) -> bool:
    """A build may leave links to anything."""
    return file.is_file() and file.resolve().is_relative_to(folder.resolve())


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        _copy(source, target)


def _copy(source: str, target: str) -> None:
    if os.path.isfile(source):  # A build may leave a pipe or a socket.
        shutil.copy2(source, target)
