"""Measures the winner afresh against the input model: luck helped it win, but can't help here."""

import math
import statistics
import time
from dataclasses import dataclass

from paceline_core.statistics import verdicts
from paceline_worker.engine.process_group import Turns
from paceline_worker.search.candidates import Candidate, Quality, Variant, below_floor
from paceline_worker.search.context import SearchContext, TrialError
from paceline_worker.search.request import Request
from paceline_worker.search.rounds import Rounds

_RULE = verdicts.Rule(precision=0.02)
_FEWEST_ROUNDS = 2  # That give an interval.


@dataclass
class Confirmation:
    winner: Candidate
    original: Candidate  # The input model at the same batch size and threads; it may be pruned.
    seconds: dict[Candidate, float]  # For a step.
    judgement: verdicts.Judgement | None  # None if there is nothing to compare it with.
    rounds: int


def confirm(
    track: SearchContext, request: Request, leader: Candidate, original: Variant, deadline: float
) -> Confirmation | None:
    """The leader is pruned instead, if it misses a constraint after all or gains nothing."""
    winner = Candidate(leader.variant, leader.batch, leader.threads)
    base = (
        winner if leader.variant is original else Candidate(original, leader.batch, leader.threads)
    )
    _check(track, request, winner)
    final = None if winner.pruned else _measure(track, request, winner, base, deadline)
    leader.quality = winner.quality
    leader.pruned = winner.pruned or winner.missed(request)
    if final and final.judgement and final.judgement.change < 0 and not base.missed(request):
        speedup = 1 + final.judgement.change
        leader.pruned = f"timed afresh, it was slower than the input model ({speedup:.2f}×)"
    return None if leader.pruned else final


def _check(track: SearchContext, request: Request, winner: Candidate) -> None:
    """Other batch sizes take other kernels, and dynamic int8 scales by the whole batch."""
    track.watcher.activity(f"Checking {winner.label}")
    try:
        with track.heat() as heat:
            found = heat.call(winner.variant.environment, "check", **track.arguments(winner))
    except TrialError as error:
        winner.pruned = str(error)
    else:
        winner.quality = Quality(**found)
        winner.pruned = below_floor(winner.quality, request)


def _measure(
    track: SearchContext, request: Request, winner: Candidate, base: Candidate, deadline: float
) -> Confirmation | None:
    rounds: list[dict[Candidate, Turns]] = []
    ratios: list[float] = []
    while len(rounds) < _FEWEST_ROUNDS or (
        ratios and time.monotonic() < deadline and not verdicts.is_settled(ratios, _RULE)
    ):
        track.watcher.activity(f"Measuring the winner afresh, round {len(rounds) + 1}")
        riders = [each for each in dict.fromkeys([winner, base]) if not each.pruned]
        rounds.append(Rounds(track, request).together(riders))
        if winner.pruned:
            return None
        paired = [] if base.pruned or base is winner else rounds
        ratios = [
            verdicts.round_log_ratio(turns[base].means, turns[winner].means) for turns in paired
        ]
    own = statistics.geometric_mean(statistics.median(turns[winner].means) for turns in rounds)
    # From one level and the paired ratio, so that the two columns agree with the speed-up.
    seconds = {winner: own} | ({base: own * math.exp(statistics.fmean(ratios))} if ratios else {})
    return Confirmation(
        winner, base, seconds, verdicts.judge(ratios, _RULE) if ratios else None, len(rounds)
    )
