"""Which of many candidates are still worth timing. `docs/search.md` gives the reasons.

A candidate's scores are the logs of its speed, by round. Round 0 is the short screening.
"""

import math
import statistics
from collections.abc import Mapping
from typing import TypeVar

Key = TypeVar("Key")
Scores = Mapping[int, float]

SCREEN = 0
SCREEN_REACH = math.log(1.3)  # How far behind a screened candidate may be, and go on.
HOPELESS = math.log(2)
FEWEST_KEPT = 4  # Unless they are hopeless: the leader's screening may have been lucky.
TOLERANCE = 0.015  # A gain smaller than this isn't worth more rounds.
# What two candidates' ratio is taken to vary by between rounds, until the rounds say otherwise.
USUAL_DEVIATION = 0.05
ERRORS = 2


def mean_score(scores: Scores) -> float:
    """Over the full rounds, or the screening's score until there is one."""
    full = [score for number, score in scores.items() if number != SCREEN]
    return statistics.fmean(full) if full else scores[SCREEN]


def anchored(relative: Mapping[Key, float], before: Mapping[Key, Scores]) -> dict[Key, float]:
    """A round's scores on the scale of earlier ones, whatever the machine's speed is now."""
    shift = statistics.median(mean_score(before[key]) - score for key, score in relative.items())
    return {key: score + shift for key, score in relative.items()}


def contenders(records: Mapping[Key, Scores]) -> list[Key]:
    """The leader, then those that may yet beat it. One that fell behind a failed leader returns."""
    ranked = sorted(records, key=lambda key: -mean_score(records[key]))
    return ranked[:1] + [
        key
        for place, key in enumerate(ranked[1:], start=2)
        if _may_beat(records[key], records[ranked[0]], place)
    ]


def _may_beat(scores: Scores, leader: Scores, place: int) -> bool:
    gaps = [leader[n] - scores[n] for n in scores if n != SCREEN and n in leader]
    if not gaps:
        reach = HOPELESS if place <= FEWEST_KEPT and len(leader) == 1 else SCREEN_REACH
        return mean_score(leader) - mean_score(scores) < reach
    mean = statistics.fmean(gaps)
    variance = (USUAL_DEVIATION**2 + sum((gap - mean) ** 2 for gap in gaps)) / len(gaps)
    return ERRORS * math.sqrt(variance / len(gaps)) - mean > TOLERANCE
