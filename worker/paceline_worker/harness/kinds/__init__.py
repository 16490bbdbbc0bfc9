"""The kinds of benchmark: how a case becomes a step to time."""

from __future__ import annotations

import importlib
from typing import Any, Callable, Protocol

from ..options import Case, Options, Step

# A file here, imported only when needed, and which cases are its own. The first match wins.
KINDS: dict[str, Callable[[Case], bool]] = {
    "suite": lambda case: case["builtin"],
    "function": lambda case: True,
}


class Kind(Protocol):
    """A module that knows one way of writing benchmarks."""

    def load(self, case: Case, options: Options) -> Step:
        """Imports the case, seeds, and sets it up. NotImplementedError skips the case."""


def load(case: Case, options: Options) -> Any:
    name = next(name for name, owns in KINDS.items() if owns(case))
    kind: Kind = importlib.import_module(f".{name}", __name__)
    return kind.load(case, options)
