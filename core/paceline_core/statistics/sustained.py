"""Sustained throughput from a case's turns and free runs. `docs/method.md` gives the reasons."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from paceline_core.statistics.stretches import Block, FreeRun, Stretch
from paceline_core.statistics.verdicts import LOOKS, round_log_ratio

# Why the typical step doesn't tell a plain loop's speed. Only free runs can measure the last four.
Cause = Literal["uneven", "clock", "pauses", "background", "queue"]

_FLATTERY = 0.04  # The share of a step that pauses may save, before turns are given up.
_HICCUP = 4  # Times the least that matters.
_UNKNOWN = 1.0  # As a doubt, it rules nothing out.
_CLOCK_GAP = 1.4  # Between stalls in a free run, over that in turns. The clock makes it about 2.


@dataclass
class Turns:
    """One side's timings of one case in one round."""

    steps: int = 0
    means: list[float] = field(default_factory=list)  # Seconds a step, in each turn.
    blocks: list[Block] = field(default_factory=list)  # The same turns, metered.
    latencies: list[float] = field(default_factory=list)
    peak: int = 0  # Bytes of memory; 0 if it wasn't asked for.
    long: Stretch | None = None  # Further turns, as far as the horizon.
    free: FreeRun | None = None  # After those.
    screened: bool = False  # Whether `long` is instead a run beside the other side's.

    @property
    def stretch(self) -> Stretch:
        return Stretch(self.blocks, self.steps // len(self.blocks))


Round = Sequence[Turns]  # Base's and head's, or those of one side alone.


@dataclass(frozen=True)
class Estimate:
    """What the rounds come to, and what the next one needs besides its short turns."""

    cause: Cause | None  # None if the typical step tells it.
    rounds: list[list[float]]  # Seconds a step on each side, in each round that counts.
    log_ratios: list[float]  # Head's speed over base's in those rounds.
    wants_long_turns: bool = False
    wants_free_runs: bool = False
    doubt: float = 0  # How far all rounds may be off, if the machine was never calm.
    unfinished: bool = False  # Whether only head's helpers never rest, so it may owe any amount.
    slight: bool = False  # Whether the cause may be noise, which a like round will tell.

    @property
    def seconds(self) -> list[float]:
        return [statistics.geometric_mean(side) for side in zip(*self.rounds, strict=True)]


def estimate(rounds: Sequence[Round], least: float) -> Estimate:
    """The first round must be a long one. What changes less than `least` is passed over."""
    ran_freely = [each for each in rounds if all(side.free for side in each)]
    free = [each for each in ran_freely if not any(_free(side).brief for side in each)]
    cause, sure = _cause_outside_turns(ran_freely, max(least, _FLATTERY))
    restless = [any(_free(turns).restless for turns in s) for s in zip(*ran_freely, strict=True)]
    unfinished = restless == [False, True]
    # Helpers that make turns uneven do some of that work between them, where it isn't timed.
    helped = any(_free(side).background for each in ran_freely for side in each)
    uneven = _is_uneven(rounds, least)
    if cause := cause or ("background" if unfinished or (helped and uneven) else None):
        calm = [each for each in free if not _crowding(each)]
        doubt = 0 if len(calm) > 1 or not free else statistics.fmean(map(_crowding, free))
        times = _times((free if doubt else calm) or rounds[:1], lambda side: _free(side).seconds)
        return Estimate(
            cause, *times, not sure, True, _UNKNOWN if unfinished else doubt, unfinished
        )
    if not uneven:
        # Both sides may be uneven alike, which leaves the change as it is, but not the level.
        factor = statistics.geometric_mean(_long(side).unevenness for side in rounds[0])
        typical = [[factor * statistics.median(side.means) for side in each] for each in rounds]
        return Estimate(None, typical, list(map(typical_log_ratio, rounds)))
    both = [each for each in free if each[0].long]
    if any(map(_stalls_by_the_clock, zip(*both, strict=True))):
        times = _times(both, _with_free_stalls)
        return Estimate("clock", *times, wants_long_turns=True, wants_free_runs=True)
    long = [each for each in rounds if each[0].long]
    times = _times(long, lambda side: _long(side).seconds)
    stalls = any(len(_long(side).stalls) for each in long for side in each)
    if (len(long) == 1 or not stalls) and not _is_uneven(rounds, _HICCUP * least):
        return Estimate("uneven", *times, wants_long_turns=True, slight=True)
    return Estimate("uneven", *times, wants_long_turns=True, wants_free_runs=stalls and not both)


def is_plain(run: Stretch, least: float) -> bool:
    """Whether it neither stalls nor waits, so that pauses would change nothing."""
    return run.stall_share <= least and run.waiting <= _FLATTERY * run.seconds


def typical_log_ratio(turns: Round) -> float:
    return round_log_ratio(turns[0].means, turns[-1].means)


def _times(
    rounds: Sequence[Round], seconds: Callable[[Turns], float]
) -> tuple[list[list[float]], list[float]]:
    times = [list(map(seconds, each)) for each in rounds]
    return times, [math.log(each[0] / each[-1]) for each in times]


def _cause_outside_turns(rounds: Sequence[Round], least: float) -> tuple[Cause | None, bool]:
    """From rounds with free runs: whether turns flatter a side, and whether that is beyond doubt.

    What a side waits for may go on while it is paused.
    """
    runs = [_free(side) for each in rounds for side in each]
    if not runs:
        return None, False
    if 2 * sum(run.queueing for run in runs) >= len(runs):
        return "queue", True
    both = [each for each in rounds if each[0].long]
    if not any(run.background for run in runs):
        waits = [[_more(side, lambda own: own.typical_waiting) for side in each] for each in both]
        # Only some steps may wait. One hiccup looks like that too, but not in every round.
        rare = [[_rare_waiting(side) for side in each] for each in both]
        flattered = max(np.median(waits, axis=0).max(), np.min(rare, axis=0).max()) > least
        return "pauses" if flattered else None, _is_sure(waits, least)
    if len(calm := [each for each in both if not _crowding(each)]) < 2:
        return "background", False
    waits = [[_more(side, lambda own: own.waiting) for side in each] for each in calm]
    usual = np.mean(waits, axis=0)  # Turns may also cost one side what they save the other.
    if max(usual.max(), np.ptp(usual)) > least:
        return "background", _is_sure(waits, least)
    # Or it computes more, as when a thread wakes by the clock. So does a core that slows down, but
    # not always on the same side.
    more = [[_more(side, lambda own: own.seconds) for side in each] for each in calm]
    gaps = [each[-1] - each[0] for each in more]
    return "background" if min(gaps) > least or max(gaps) < -least else None, False


def _rare_waiting(side: Turns) -> float:
    """Where turns have stalls too, a free run meets more or fewer of them by chance."""
    return 0 if len(_long(side).stalls) else _more(side, lambda own: own.waiting)


def _is_sure(waits: Sequence[Sequence[float]], least: float) -> bool:
    return bool(len(waits) > 1 and np.min(waits, axis=0).max() > 2 * least)


def _more(side: Turns, seconds: Callable[[Stretch], float]) -> float:
    """What its free run has more of than its turns, as a share of a step."""
    return (seconds(_free(side)) - seconds(_long(side))) / _free(side).seconds


def _is_uneven(rounds: Sequence[Round], least: float) -> bool:
    """Noise sets all steps apart from the typical one in some rounds, a benchmark in every one."""
    for side in zip(*rounds, strict=True):
        seen = [turns.stretch for turns in side] + [turns.long for turns in side if turns.long]
        shares, steps = zip(*((each.stall_share, each.horizon) for each in seen), strict=True)
        if statistics.fmean(shares, steps) > least:
            return True
    if len(rounds[0]) == 1:
        return True  # With no other side to tell the machine's wandering by, all steps count.
    typical = list(map(typical_log_ratio, rounds))
    first = np.concatenate([head.stretch.log_ratios(base.stretch) for base, head in rounds])
    error = first.std() / math.sqrt(len(first))
    long = [(_long(base), _long(head)) for base, head in rounds if base.long and not base.screened]
    if not long:
        base, head = map(_long, rounds[0])
        gap = math.log(base.seconds / head.seconds) - statistics.fmean(typical)
        # Noise is an excuse only until there could be a verdict.
        return bool(abs(gap) > 2 * least + (2 * error if len(rounds) < LOOKS[0] else 0))
    whole = np.log([base.seconds / head.seconds for base, head in long])
    gaps = whole - [np.median(head.log_ratios(base)) for base, head in long]
    if gaps.min() > least or gaps.max() < -least or abs(gaps.mean()) > 2 * least:
        return True
    # A median that lies between two kinds of step jumps from round to round, and may agree by luck.
    if statistics.pstdev(typical) > 2 * max(least, whole.std()):
        return True
    # Or the first steps are unlike the later ones, by more than their few pairs scatter.
    return bool(abs(whole.mean() - statistics.fmean(typical)) > least + max(least, 2 * error))


def _stalls_by_the_clock(side: Sequence[Turns]) -> bool:
    """The clock runs on while a side is paused, so turns meet such stalls twice as often."""
    if not (paused := [gap for turns in side for gap in _long(turns).gaps]):
        return False
    # A run with no two stalls shows only that their gap is longer than about half of it.
    free = [gap for run in map(_free, side) for gap in run.gaps or [run.horizon // 2]]
    return bool(np.median(free) > _CLOCK_GAP * np.median(paused))


def _with_free_stalls(side: Turns) -> float:
    return _long(side).between_stalls * (1 + _free(side).stall_share)


def _crowding(turns: Round) -> float:
    return max(_free(side).crowding for side in turns)


def _long(side: Turns) -> Stretch:
    assert side.long
    return side.long


def _free(side: Turns) -> FreeRun:
    assert side.free
    return side.free
