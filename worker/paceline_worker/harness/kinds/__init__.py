"""The kinds of benchmark: how a case becomes a step to time."""

from __future__ import annotations

import importlib
from typing import Callable

from .base import Case, Kind

# Each is a file here, imported only when needed. A case is of the first kind that accepts it.
KINDS: dict[str, Callable[[Case], bool]] = {
    "suite": lambda case: case["builtin"],
    "function": lambda case: True,
}


def kind_of(case: Case) -> Kind:
    name = next(name for name, accepts in KINDS.items() if accepts(case))
    return importlib.import_module(f".{name}", __name__)
