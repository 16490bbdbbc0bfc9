"""Which of many candidates are still worth timing. `docs/search.md` gives the reasons.

A candidate's scores are the logs of its speed, by round. Round 0 is only a glance.
"""

import math
import statistics
from collections.abc import Mapping
from typing import TypeVar

Key = TypeVar("Key")
Scores = Mapping[int, float]

GLANCE = 0
GLANCE_REACH = math.log(1.3)  # How far behind at a glance a candidate may be, and go on.
HOPELESS = math.log(2)
FEWEST_RACERS = 4  # Short of the hopeless: the leader's glance may have been a lucky one.
TOLERANCE = 0.015  # A gain smaller than this isn't worth more rounds.
# What two candidates' ratio is taken to vary by between rounds, until the rounds say otherwise.
USUAL_DEVIATION = 0.05
ERRORS = 2


def standing(scores: Scores) -> float:
    full = [score for number, score in scores.items() if number != GLANCE]
    return statistics.fmean(full) if full else scores[GLANCE]


def anchored(relative: Mapping[Key, float], before: Mapping[Key, Scores]) -> dict[Key, float]:
    """A round's scores on the scale of earlier ones, whatever the machine's speed is now."""
    shift = statistics.median(standing(before[key]) - score for key, score in relative.items())
    return {key: score + shift for key, score in relative.items()}


def contenders(records: Mapping[Key, Scores]) -> list[Key]:
    """The leader, then those that may yet beat it. One that fell behind a failed leader returns."""
    ranked = sorted(records, key=lambda key: -standing(records[key]))
    return ranked[:1] + [
        key
        for place, key in enumerate(ranked[1:], start=2)
        if _may_beat(records[key], records[ranked[0]], place)
    ]


def _may_beat(scores: Scores, leader: Scores, place: int) -> bool:
    gaps = [leader[n] - scores[n] for n in scores if n != GLANCE and n in leader]
    if not gaps:
        reach = HOPELESS if place <= FEWEST_RACERS and len(leader) == 1 else GLANCE_REACH
        return standing(leader) - standing(scores) < reach
    mean = statistics.fmean(gaps)
    variance = (USUAL_DEVIATION**2 + sum((gap - mean) ** 2 for gap in gaps)) / len(gaps)
    return ERRORS * math.sqrt(variance / len(gaps)) - mean > TOLERANCE
