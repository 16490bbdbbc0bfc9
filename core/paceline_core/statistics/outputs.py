"""Whether two sides computed the same thing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paceline_core.results import Output

# Relative differences that a reordered sum or another kernel explains.
_FLOAT_TOLERANCE = 1e-4
_HALF_TOLERANCE = 2e-2
# One element may stray further than the array as a whole.
_ELEMENT_ALLOWANCE = 10


@dataclass(frozen=True)
class Part:
    """One array, number or text within what a step returned."""

    form: str  # Its place and shape, or a text's digest. Must be equal exactly.
    kind: str  # "exact", "half" or "float".
    values: NDArray[np.float64]


Capture = Sequence[Part]


@dataclass(frozen=True)
class OutputCheck:
    """Whether the outputs agree, and why not."""

    output: Output
    reason: str | None = None


def check_outputs(
    base: Sequence[Capture], head: Sequence[Capture], tolerance: float | None = None
) -> OutputCheck:
    """Compares the sides, given what each returned in two separate processes."""
    if len(base) < 2 or len(head) < 2 or not (base[0] or head[0]):
        return OutputCheck("unchecked")
    for name, (first, second, *_) in (("base", base), ("head", head)):
        if difference(first, second, tolerance):
            return OutputCheck("unchecked", f"{name} doesn't repeat its own output")
    found = difference(base[0], head[0], tolerance)
    return OutputCheck("changed", found) if found else OutputCheck("same")


def difference(base: Capture, head: Capture, tolerance: float | None = None) -> str | None:
    """How two outputs differ beyond rounding, if they do."""
    if [part.form for part in base] != [part.form for part in head]:
        return "the output's shape or text differs"
    for old, new in zip(base, head, strict=True):
        finite = np.isfinite(old.values) & np.isfinite(new.values)
        if not np.array_equal(old.values[~finite], new.values[~finite], equal_nan=True):
            return "the output has NaN or infinity in other places"
        distance = _distance(old.values[finite], new.values[finite])
        if distance > (_tolerance(old, new) if tolerance is None else tolerance):
            return f"the output differs by {100 * distance:.2g} %"
    return None


def _distance(old: NDArray[np.float64], new: NDArray[np.float64]) -> float:
    scale = max(np.abs(old).max(initial=0), np.abs(new).max(initial=0))
    if scale == 0:
        return 0
    old, new = old / scale, new / scale
    overall = np.linalg.norm(new - old) / max(np.linalg.norm(old), np.linalg.norm(new))
    return float(max(overall, np.abs(new - old).max() / _ELEMENT_ALLOWANCE))


def _tolerance(old: Part, new: Part) -> float:
    kinds = {old.kind, new.kind}
    if kinds == {"exact"}:
        return 0
    return _HALF_TOLERANCE if "half" in kinds else _FLOAT_TOLERANCE
