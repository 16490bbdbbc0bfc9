"""The protocol of a kind of benchmark, and what kinds share."""

from __future__ import annotations

import inspect
from types import ModuleType
from typing import Any, Callable, Dict, Protocol

from .. import frameworks
from ..options import Options, Step

Case = Dict[str, Any]  # The fields of `paceline_core`'s `Case`.


class Kind(Protocol):
    """A module that knows one way of writing benchmarks."""

    def load(self, case: Case, options: Options) -> Step:
        """Imports the case, seeds, and sets it up. NotImplementedError skips the case."""


def call_function(case: Case, import_place: Callable[[str], ModuleType], **offers: str) -> Any:
    """Calls the `place:function` that a case runs, with those of the offers that it takes."""
    place, _, name = case["run"].rpartition(":")
    function = getattr(import_place(place), name, None)
    if not callable(function):
        raise AttributeError(f"{place} has no function {name!r}")
    accepted = inspect.signature(function).parameters
    if offers["device"] == "gpu" and "device" not in accepted:
        raise NotImplementedError(f"{case['run']} takes no `device`, so it can't be sent to a GPU")
    extras = {key: value for key, value in offers.items() if key in accepted}
    frameworks.seed()
    return function(**{**extras, **case["params"], **case["arguments"]})
