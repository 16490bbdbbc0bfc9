"""Sampled call stacks of both sides, in terms that are the same on each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Self

from paceline_core.results import Call, SideName


class Place(NamedTuple):
    """A function, wherever its file is installed and whichever lines it has."""

    file: str
    name: str


class Frame(NamedTuple):
    """A call in progress."""

    place: Place
    line: int  # As head's version of the file counts them.
    changed: Place | None = None  # The changed function that it is, or is nested in.
    edit: Literal["elsewhere", "here", "whole"] = "elsewhere"  # "whole" if added or removed.


Stack = tuple[Frame, ...]  # From the step inwards.


class Sampled(NamedTuple):
    """What sampling adds to a result besides its table of causes, or why it can't."""

    flame_graph: Sequence[Call] = ()
    problem: str | None = None


class Stacks(NamedTuple):
    """Milliseconds a step by stack, on the slower side and on the faster."""

    slow: Mapping[Stack, float]
    fast: Mapping[Stack, float]
    tick: float  # The milliseconds that one sample stands for.
    head_is_slow: bool

    @classmethod
    def of(
        cls, counts: Mapping[SideName, Counter[Stack]], step_ms: Mapping[SideName, float]
    ) -> Self:
        """Samples give only proportions. The sums are what the timed rounds showed."""
        ticks = {side: step_ms[side] / own.total() for side, own in counts.items()}
        slow, fast = (
            {stack: count * ticks[side] for stack, count in counts[side].items()}
            for side in sorted(counts, key=step_ms.__getitem__, reverse=True)
        )
        return cls(slow, fast, max(ticks.values()), step_ms["head"] > step_ms["base"])

    def by_side(self, slow_ms: float, fast_ms: float) -> dict[str, float]:
        """As the fields of a result."""
        base, head = (fast_ms, slow_ms) if self.head_is_slow else (slow_ms, fast_ms)
        return {"base_ms": float(f"{base:.4g}"), "head_ms": float(f"{head:.4g}")}
