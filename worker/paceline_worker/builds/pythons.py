"""Finds the interpreter that a project asks for."""

import contextlib
import json
import os
import platform
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from paceline_core.errors import PacelineError
from paceline_worker.host.user import User


def python_request(version: str | None, user: User | None = None) -> str:
    """What to tell uv. It may be unable to download a Python, so an installed one comes first."""
    version = version or ".".join(platform.python_version_tuple()[:2])
    own = [os.path.realpath(sys.executable)] if _fits(platform.python_version(), version) else []
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    others = sorted(pyenv.glob("versions/*/bin/python"))
    found = own + [str(python) for python in others if _fits(python.parents[1].name, version)]
    if user:
        # uv's own search would stop at a link to a Python that this user can't reach.
        named = (Path(folder, f"python{version}") for folder in os.get_exec_path())
        found += [os.path.realpath(python) for python in named if python.is_file()]
    return next((python for python in found if not user or user.may("x", python)), version)


def existing_python(given: Path) -> Path:
    """An interpreter or its environment's folder. Links stay: they make it that environment's."""
    python = given.expanduser().absolute()
    if python.is_dir():
        python = python / "bin" / "python"
    if not python.is_file() or not os.access(python, os.X_OK):
        raise PacelineError(
            f"{given} isn't a Python. Give an interpreter or a virtual environment."
        )
    return python


def python_folders(python: Path | str) -> list[Path]:
    """The environment and the installation of an interpreter. Never for one that a commit made."""
    path, found = Path(python), []
    while path.is_absolute() and path.exists():
        prefix = path.parent.parent
        is_whole = (prefix / "pyvenv.cfg").exists() or any(prefix.glob("lib*/*/os.py"))
        found += [prefix] if is_whole and prefix != prefix.parent else []
        if not path.is_symlink():
            return [*found, path]
        path = Path(os.path.normpath(path.parent / path.readlink()))
    return found


def given_python_folders(python: Path) -> list[Path]:
    """With its editable installs. Without them, the checkout would be imported in their place."""
    own = python_folders(python)
    patterns = ("lib*/*/*-packages", "local/lib/*/dist-packages")
    sites = (site for prefix in own for pattern in patterns for site in prefix.glob(pattern))
    named = {Path(os.path.normpath(path)) for site in sites for path in _named_in(site)}
    return own + sorted(filter(os.path.exists, named))


def _named_in(site: Path) -> Iterator[Path]:
    for file in site.glob("*.pth"):
        with contextlib.suppress(OSError):
            lines = map(str.rstrip, os.fsdecode(file.read_bytes()).splitlines())
            yield from (site / line for line in lines if line)  # Those that are code name nothing.
    for file in site.glob("*.dist-info/direct_url.json"):  # For those that use an import hook.
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            origin = json.loads(file.read_bytes())
            if origin["dir_info"]["editable"]:
                yield site / unquote(str(origin["url"])).removeprefix("file://")


def _fits(have: str, wanted: str) -> bool:
    return f"{have}.".startswith(f"{wanted}.")
