"""A project's own benchmark: `file.py:function`, which sets up and returns the step."""

from __future__ import annotations

import functools
import importlib.util
import inspect
import os
import re
import sys
from types import ModuleType
from typing import Any, Callable

from .. import frameworks, imports
from ..options import Case, Hold, Options


def preload(case: Case, options: Options) -> None:
    _import(options.root, case["run"].rpartition(":")[0])


def use(case: Case, options: Options, hold: Hold) -> None:
    import_file = functools.partial(_import, options.root)
    hold(lambda: call_function(case, import_file, device=options.device), case["fresh"])


def call_function(case: Case, import_place: Callable[[str], ModuleType], **offers: str) -> Any:
    """Calls the `place:function` that a case runs, with those of the offers that it takes."""
    place, _, name = case["run"].rpartition(":")
    function = getattr(import_place(place), name, None)
    if not callable(function):
        raise AttributeError(f"{place} has no function {name!r}")
    accepted = inspect.signature(function).parameters
    if offers["device"] == "gpu" and "device" not in accepted and not case["builtin"]:
        raise NotImplementedError(f"{case['run']} takes no `device`, so it can't be sent to a GPU")
    extras = {key: value for key, value in offers.items() if key in accepted}
    frameworks.seed()
    return function(**{**extras, **case["params"], **case["arguments"]})


@functools.lru_cache(maxsize=None)
def _import(root: str, file: str) -> ModuleType:
    path = os.path.join(root, file)
    folder, name = os.path.split(path[: -len(".py")])
    if os.path.exists(os.path.join(folder, "__init__.py")):
        while folder != root and os.path.exists(os.path.join(folder, "__init__.py")):
            folder, package = os.path.split(folder)
            name = f"{package}.{name}"
    elif name in sys.modules or _is_elsewhere(name, path):
        name = f"{name}_benchmark"  # A file called numpy.py still has to import NumPy.
    # Last, so that a package installed from the checkout wins over its source folder.
    sys.path += [folder, os.path.dirname(path)]
    imports.let_win(folder, _standard_namesakes(path, folder))
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _standard_namesakes(path: str, folder: str) -> list[str]:
    """Modules beside a file, and imported by it, that are named like standard ones."""
    with open(path, "rb") as stream:
        imported = re.findall(rb"^\s*(?:import|from)\s+(\w+)", stream.read(), re.MULTILINE)
    beside = [name for name in imports.modules_in(folder) if f"{folder}/{name}.py" != path]
    return [name for name in beside if name.encode() in imported and imports.is_standard(name)]


def _is_elsewhere(name: str, path: str) -> bool:
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    return spec is not None and spec.origin != path
