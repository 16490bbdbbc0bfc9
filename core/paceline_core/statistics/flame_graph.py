"""Both sides' stacks as one tree of calls, small enough to keep with a result."""

from collections import defaultdict

from paceline_core import limits
from paceline_core.results import Call
from paceline_core.statistics.stacks import Place, Stacks

_LEAST_SHARE = 0.01  # Of a step.


def flame_graph(stacks: Stacks) -> list[Call]:
    """The longest calls, each followed by those that it makes."""
    slow: dict[tuple[Place, ...], float] = defaultdict(float)
    fast: dict[tuple[Place, ...], float] = defaultdict(float)
    changed: set[Place] = set()
    for totals, times in ((slow, stacks.slow), (fast, stacks.fast)):
        for stack, milliseconds in times.items():
            path = tuple(frame.place for frame in stack[: limits.FLAME_DEPTH])
            changed.update(frame.place for frame in stack if frame.changed)
            for end in range(len(path)):
                totals[path[: end + 1]] += milliseconds
    least = _LEAST_SHARE * sum(stacks.slow.values())
    longest = {path: max(slow[path], fast[path]) for path in [*slow, *fast]}
    # A caller sorts before its calls, so none is kept without it.
    ranked = sorted(longest, key=lambda path: (-longest[path], len(path)))
    return [
        Call(
            name=path[-1].name,
            file=path[-1].file,
            depth=len(path) - 1,
            **stacks.by_side(slow[path], fast[path]),
            changed=path[-1] in changed,
        )
        for path in sorted(ranked[: limits.FLAME_CALLS])
        if longest[path] >= least
    ]
