"""Lays a case's differential flame graph out as bars."""

from collections.abc import Sequence
from typing import NamedTuple

from paceline_core.results import Call

_LEAST_MOVED = 0.1  # Of the whole difference. Less is mostly the chance of sampling.


class Bar(NamedTuple):
    """A call. Its place and width are shares of the slower side's step."""

    call: Call
    left: float
    width: float
    verdict: str
    moved: float  # The share of its own width by which the sides differ.


class FlameGraph(NamedTuple):
    """Drawn to the slower side's times, as only that side is sure to show what moved."""

    bars: list[Bar]
    rows: int
    of_head: bool


def lay_out(calls: Sequence[Call]) -> FlameGraph | None:
    """None if there is nothing to draw."""
    base = sum(call.base_ms for call in calls if not call.depth)
    head = sum(call.head_ms for call in calls if not call.depth)
    if (whole := max(base, head)) <= 0:
        return None
    bars: list[Bar] = []
    free = {0: 0.0}  # Where the next bar of each row starts.
    for call in calls:
        own, left = call.head_ms if head >= base else call.base_ms, free.get(call.depth, 0.0)
        free[call.depth], free[call.depth + 1] = left + own / whole, left
        gained = call.head_ms - call.base_ms
        verdict = "slower" if gained > 0 else "faster"
        if abs(gained) <= _LEAST_MOVED * abs(head - base):
            verdict, gained = "unchanged", 0
        if own > 0:
            bars.append(Bar(call, left, own / whole, verdict, min(1, abs(gained) / own)))
    return FlameGraph(bars, 1 + max(bar.call.depth for bar in bars), head >= base)
