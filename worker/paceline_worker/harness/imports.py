"""Keeps what the harness imports out of the way of a project's own modules, and the reverse."""

from __future__ import annotations

import contextlib
import importlib.machinery
import os
import sys
from typing import Any, Iterable, Iterator

STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep

_OWN_PATH = list(sys.path)
_hidden: dict[str, Any] = {}  # The standard modules that a project has its own of.


class _Finder:
    """Finds some top-level modules in one folder, before anywhere else."""

    def __init__(self, folder: str, names: Iterable[str]) -> None:
        self._folder, self._names = folder, set(names)

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        found = name in self._names
        return importlib.machinery.PathFinder.find_spec(name, [self._folder]) if found else None


def modules_in(folder: str) -> list[str]:
    names = os.listdir(folder) if os.path.isdir(folder) else []
    packages = [name for name in names if os.path.isfile(f"{folder}/{name}/__init__.py")]
    return packages + [name[: -len(".py")] for name in names if name.endswith(".py")]


def is_standard(name: str) -> bool:
    """Whether it is a module of the standard library that a script's neighbour would hide."""
    if name in sys.builtin_module_names or importlib.machinery.FrozenImporter.find_spec(name):
        return False
    return any(os.path.isfile(STANDARD_LIBRARY + name + end) for end in (".py", "/__init__.py"))


def let_win(folder: str, names: Iterable[str]) -> None:
    """Has these be imported from a folder. The harness keeps the ones that it has loaded."""
    wanted = [name for name in names if name not in _hidden]
    for name in wanted:
        _hidden[name] = sys.modules.get(name)
        for loaded in [each for each in sys.modules if each.partition(".")[0] == name]:
            del sys.modules[loaded]
    if wanted:
        sys.meta_path.insert(0, _Finder(folder, wanted))


def let_hooks_win() -> None:
    """An editable install's import hook is otherwise asked after every folder of `sys.path`."""
    sys.meta_path.sort(key=lambda finder: finder is importlib.machinery.PathFinder)


@contextlib.contextmanager
def without_the_project(*folders: str) -> Iterator[None]:
    """For importing a tool from `folders`, which must get the standard modules that it asks for."""
    path, finders = sys.path[:], [each for each in sys.meta_path if isinstance(each, _Finder)]
    own = {name: sys.modules.pop(name) for name in _hidden if name in sys.modules}
    sys.path[:] = [*folders, *_OWN_PATH]
    sys.meta_path[:] = [each for each in sys.meta_path if each not in finders]
    try:
        yield
    finally:
        for name in _hidden:
            sys.modules.pop(name, None)
        sys.modules.update(own)
        sys.path[:], sys.meta_path[:0] = path, finders
