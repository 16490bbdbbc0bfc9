"""Which functions account for a change, from the stacks of each side."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from paceline_core.results import Operator
from paceline_core.statistics.operators import LEAST_SHARE, SHOWN
from paceline_core.statistics.stacks import Frame, Place, Stack, Stacks

Key = TypeVar("Key")

_LEAST_BLAME = 0.25  # Of the difference between the sides.
_STANDARD_ERRORS = 2.5


def functions_behind(stacks: Stacks) -> list[Operator]:
    """The changed functions to blame, with all that they call. Then others, by their own time."""
    culprits = _culprits(stacks)

    def charged(stack: Stack) -> tuple[Place, int]:
        frame = next(filter(None, (_frame_of(each, stack) for each in culprits)), stack[-1])
        return frame.changed or frame.place, frame.line

    slow, fast = _sums(stacks, lambda stack: charged(stack)[0])
    slow_lines, fast_lines = _sums(stacks, charged)
    moved = {place: slow[place] - fast[place] for place in slow if slow[place] > fast[place]}
    total = sum(moved.values())
    ranked = sorted(moved, key=lambda place: (place in culprits, moved[place]), reverse=True)
    clear = [p for p in ranked if p in culprits or _is_clear(stacks, slow[p], fast[p])]
    rows = []
    for place in [p for p in clear if moved[p] > LEAST_SHARE * total][:SHOWN] or ranked[:1]:
        lines = [key for key in slow_lines if key[0] == place]
        _, line = max(lines, key=lambda key: slow_lines[key] - fast_lines[key])
        rows.append(
            Operator(
                name=place.name,
                **stacks.by_side(slow[place], fast[place]),
                share=moved[place] / total,
                file=place.file or None,
                line=line or None,
                changed=place in culprits,
            )
        )
    return rows


def _culprits(stacks: Stacks) -> list[Place]:
    """Innermost first. What one accounts for is no evidence against its callers."""
    least = _LEAST_BLAME * (sum(stacks.slow.values()) - sum(stacks.fast.values()))
    depths: dict[Place, list[int]] = defaultdict(list)
    for stack in stacks.slow:
        for depth, (function, _) in enumerate(_suspects(stack)):
            depths[function].append(depth)
    found = []
    for function in sorted(depths, key=lambda each: statistics.fmean(depths[each]), reverse=True):
        if _cost_of_edit(function, stacks) > least:
            found.append(function)
            slow, fast = (_outside(function, side) for side in (stacks.slow, stacks.fast))
            stacks = stacks._replace(slow=slow, fast=fast)
    return found


def _cost_of_edit(function: Place, stacks: Stacks) -> float:
    """The time gained on the lines that its edit affects, or 0 if chance could explain it."""

    def is_affected(stack: Stack) -> bool | None:
        frame = _frame_of(function, stack)
        return frame.edit != "elsewhere" if frame else None

    slow, fast = _sums(stacks, is_affected)
    expected = fast[True]
    if fast[False] and _is_clear(stacks, slow[False], fast[False]):
        expected *= slow[False] / fast[False]  # Its other lines show that it is called more often.
    return slow[True] - expected if _is_clear(stacks, slow[True], expected) else 0


def _suspects(stack: Stack) -> Iterator[tuple[Place, Frame]]:
    """A function that only one side has is part of the changed function that calls it."""
    for caller, frame in zip((None, *stack), stack, strict=False):
        if frame.changed and not (frame.edit == "whole" and caller and caller.changed):
            yield frame.changed, frame


def _frame_of(function: Place, stack: Stack) -> Frame | None:
    """Its innermost frame on an affected line, or else its innermost."""
    own = [frame for each, frame in _suspects(stack) if each == function]
    return max(reversed(own), key=lambda frame: frame.edit != "elsewhere", default=None)


def _outside(function: Place, times: Mapping[Stack, float]) -> dict[Stack, float]:
    return {stack: ms for stack, ms in times.items() if not _frame_of(function, stack)}


def _sums(stacks: Stacks, key: Callable[[Stack], Key]) -> list[dict[Key, float]]:
    sums: list[dict[Key, float]] = [defaultdict(float), defaultdict(float)]
    for totals, times in zip(sums, (stacks.slow, stacks.fast), strict=True):
        for stack, milliseconds in times.items():
            totals[key(stack)] += milliseconds
    return sums


def _is_clear(stacks: Stacks, slow_ms: float, fast_ms: float) -> bool:
    """Whether a gain is beyond the binomial error of the two counts of samples."""
    sides = ((slow_ms, sum(stacks.slow.values())), (fast_ms, sum(stacks.fast.values())))
    variance = sum(stacks.tick * ms * max(0, 1 - ms / whole) for ms, whole in sides if whole)
    return slow_ms - fast_ms > _STANDARD_ERRORS * math.sqrt(variance)
