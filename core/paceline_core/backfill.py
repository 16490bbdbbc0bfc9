"""Which past commits to measure, and in what order."""

from collections import deque
from collections.abc import Sequence


def every_nth(commits: Sequence[str], step: int) -> list[str]:
    """Always with both ends."""
    return list(dict.fromkeys([*commits[::step], commits[-1]]))


def coarse_to_fine(commits: Sequence[str]) -> list[str]:
    """The ends, the middle, the quarters and so on, so that a chart has its shape early."""
    if not commits:
        return []
    order, spans = [0, len(commits) - 1], deque([(0, len(commits) - 1)])
    while spans:
        first, last = spans.popleft()
        if last - first > 1:
            order.append(middle := (first + last) // 2)
            spans += [(first, middle), (middle, last)]
    return [commits[index] for index in dict.fromkeys(order)]
