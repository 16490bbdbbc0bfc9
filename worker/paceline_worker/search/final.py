"""Measures the winner afresh against the input model: luck helped it win, but can't help here."""

import math
import statistics
import time
from dataclasses import dataclass

from paceline_core.statistics import verdicts
from paceline_worker.engine.process import Problem
from paceline_worker.engine.process_group import CaseError
from paceline_worker.search.candidates import Candidate, Variant, below_floor
from paceline_worker.search.context import SearchContext

_RULE = verdicts.Rule(precision=0.02)
_FEWEST_ROUNDS = 2  # That give an interval.


@dataclass
class Confirmation:
    """The winner's fresh timing against the input model."""

    winner: Candidate
    original: Candidate  # The input model at the same batch size and threads; it may be pruned.
    seconds: dict[Candidate, float]  # For a step.
    judgement: verdicts.Judgement | None  # None if there is nothing to compare it with.


def confirm(
    context: SearchContext, leader: Candidate, original: Variant, deadline: float
) -> Confirmation | None:
    """The leader is pruned instead, if it misses a constraint after all or gains nothing."""
    request, winner = context.request, Candidate(leader.variant, leader.batch, leader.threads)
    base = (
        winner if leader.variant is original else Candidate(original, leader.batch, leader.threads)
    )
    _check(context, winner)
    final = None if winner.pruned else _measure(context, winner, base, deadline)
    leader.quality = winner.quality
    leader.pruned = winner.pruned or winner.missed(request)
    if final and final.judgement and final.judgement.change < 0 and not base.missed(request):
        speedup = 1 + final.judgement.change
        reason = f"timed afresh, it was slower than the input model ({speedup:.2f}×)"
        leader.pruned = Problem("failed", reason)
    return None if leader.pruned else final


def _check(context: SearchContext, winner: Candidate) -> None:
    """Other batch sizes take other kernels, and dynamic int8 scales by the whole batch."""
    context.watcher.activity(f"Checking {winner.label}")
    try:
        with context.process_group() as group:
            winner.quality = context.quality(group, winner)
        winner.pruned = below_floor(winner.quality, context.request)
    except CaseError as error:
        winner.pruned = error.problem


def _measure(
    context: SearchContext, winner: Candidate, base: Candidate, deadline: float
) -> Confirmation | None:
    rounds = winner.samples.rounds
    ratios: list[float] = []
    while len(rounds) < _FEWEST_ROUNDS or (
        ratios and time.monotonic() < deadline and not verdicts.is_settled(ratios, _RULE)
    ):
        context.watcher.activity(f"Measuring the winner afresh, round {len(rounds) + 1}")
        context.run_round([each for each in dict.fromkeys([winner, base]) if not each.pruned])
        if winner.pruned:
            return None
        ratios = [] if base.pruned or base is winner else winner.samples.log_ratios(base.samples)
    own = winner.samples.seconds()
    # From one level and the paired ratio, so that the two columns agree with the speed-up.
    seconds = {winner: own} | ({base: own * math.exp(statistics.fmean(ratios))} if ratios else {})
    return Confirmation(winner, base, seconds, verdicts.judge(ratios, _RULE) if ratios else None)
