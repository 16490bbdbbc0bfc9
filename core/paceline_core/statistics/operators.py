"""Which operators account for a change, from a profile of each side."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping

from paceline_core.results import Operator

OUTSIDE = "(Python, outside operators)"  # The harness's name for what operators leave of a step.
SHOWN = 5
LEAST_SHARE = 0.03
_PREFIXES = re.compile(r"^(_?(np[ix]?|contrib|elemwise|broadcast)_|_)+")
_SYNONYMS = {"plus": "add", "minus": "subtract", "sub": "subtract", "mul": "multiply"}


def attribute(
    base: Mapping[str, float], head: Mapping[str, float], log_ratio: float
) -> list[Operator]:
    """The operators that moved most in the direction of the change. Times are ms a step.

    A profile is one noisy round. So head's is scaled to differ from base's by what all the timed
    rounds showed, `log_ratio`; else a burst of noise would be blamed on the largest operator.
    """
    if not sum(base.values()) or not sum(head.values()):
        return []
    scale = math.exp(-log_ratio) * sum(base.values()) / sum(head.values())
    names = {_identity(name): name for name in [*base, *head]}
    before = _by_identity(base)
    after = _by_identity({name: scale * time for name, time in head.items()})
    slower = log_ratio < 0
    moved = {key: (after[key] - before[key]) * (1 if slower else -1) for key in names}
    # Shares are of all movement in that direction, so they stay under 1 when others offset it.
    total = sum(amount for amount in moved.values() if amount > 0)
    return [
        Operator(name=names[key], base_ms=before[key], head_ms=after[key], share=moved[key] / total)
        for key in sorted(moved, key=moved.__getitem__, reverse=True)[:SHOWN]
        if moved[key] > LEAST_SHARE * total
    ]


def _by_identity(times: Mapping[str, float]) -> Mapping[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for name, milliseconds in times.items():
        totals[_identity(name)] += milliseconds
    return totals


def _identity(name: str) -> str:
    """One key for an operator across releases: `elemwise_add` is 2.0's `_npi_add`."""
    if not name.isidentifier():
        return name
    backward = name.startswith("_backward")
    core = _PREFIXES.sub("", name.removeprefix("_backward")).replace("_", "").lower()
    core = core.replace("mkldnn", "onednn")
    return ("backward " if backward else "") + _SYNONYMS.get(core, core)
