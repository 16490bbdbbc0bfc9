"""Lets the harness act on a module's import, without importing the module itself."""

from __future__ import annotations

import importlib.util
from importlib.machinery import ModuleSpec
from typing import Any, Callable, ContextManager

Around = Callable[[Any], ContextManager[None]]


class ImportHook:
    """A finder that runs one module's code inside a context manager, which is given the module."""

    def __init__(self, name: str, around: Around) -> None:
        self._name, self._around = name, around
        self._finding = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != self._name or self._finding:
            return None
        self._finding = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._finding = False
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader, self._around)  # type: ignore[assignment]
        return spec


class _Loader:
    """A stand-in for a module's own loader, until the module is run."""

    def __init__(self, loader: Any, around: Around) -> None:
        self._loader, self._around = loader, around

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        with self._around(module):
            self._loader.exec_module(module)
