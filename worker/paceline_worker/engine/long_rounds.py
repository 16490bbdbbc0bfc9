"""What a long round adds to a case's turns: turns as far as the horizon, and free runs."""

import math
import random
import statistics
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from paceline_core.results import SideName
from paceline_core.statistics.stretches import Block, FreeRun, Stretch
from paceline_core.statistics.sustained import Turns, is_plain
from paceline_worker.engine.process import Reply
from paceline_worker.engine.process_group import CaseError, ProcessGroup, steps_a_turn

USUAL_STEPS = 100
_SHORT_STEP_SECONDS = 0.003  # Shorter steps get as much time as these would, so more are seen.
_STALLS_WANTED = 6
_ROUNDS_IF_REGULAR = 4  # Stalls that take more come at random, and as many as can be are wanted.
_MOST_STRETCH = 3
_BRIEF_BLOCKS, _BRIEF_SECONDS = 12, 0.15
# Steps queued before one is waited for, which costs the overlap of one.
_IN_FLIGHT, _SLOW_IN_FLIGHT, _SLOW_STEP_SECONDS = 32, 16, 0.05
_OVERLAP = 0.05  # The least share of a step that is worth overlapping with the next.
_SETTLING_SECONDS = 5


class ClashError(CaseError):
    """The sides failed while they ran at once, perhaps over a file or a port."""


@dataclass(frozen=True)
class Horizon:
    """How many steps each side is to take, and the seconds after which it stops anyway."""

    steps: float
    seconds: float

    @classmethod
    def of(cls, steps: int | None, budget_a_case: float) -> "Horizon":
        """A horizon that the user chose is never cut short."""
        if steps:
            return cls(steps, math.inf)
        return cls(USUAL_STEPS, min(max(budget_a_case / 8, 1), 5))

    def after(self, first: Sequence[Turns], rounds: int, *, uneven: bool) -> "Horizon":
        """Rounds after the first never end at the same step, and go further to meet slow steps."""
        stalls = max(len(t.stretch.stalls) + len(t.long.stalls) for t in first if t.long)
        wanted = _STALLS_WANTED if rounds < _ROUNDS_IF_REGULAR else math.inf
        stretch = min(max(wanted / stalls, 1), _MOST_STRETCH) if stalls else 1 + uneven
        stretch *= random.uniform(1, 1.3)
        return Horizon(self.steps * stretch, self.seconds * stretch)


@dataclass(frozen=True)
class LongRound:
    """What the sides of a case share in one long round."""

    horizon: Horizon
    long_turns: bool
    free_runs: bool  # Whether they go as far as the horizon. If not, only a first round has any.
    earlier: Mapping[SideName, Sequence[FreeRun]]
    screen: float | None = None  # If set, one is tried first. It passes over changes this small.
    seed: int = field(default_factory=lambda: random.randrange(1, 2**31))

    def extend(
        self,
        group: ProcessGroup[SideName],
        ready: Mapping[SideName, Reply],
        turns: Mapping[SideName, Turns],
    ) -> bool:
        """Adds to each side's turns. Returns whether helpers took part."""
        for name in turns:  # Or stalls that come at random would fall alike in every round.
            group.ask({name: {"do": "seed", "seed": self.seed}})
        pace = {n: statistics.median(turns[n].means) + ready[n]["untimed"] for n in turns}
        sizes = steps_a_turn(pace)
        steps = {n: self.horizon.steps * max(1, _SHORT_STEP_SECONDS / pace[n]) for n in turns}
        count = max(math.ceil(steps[name] / sizes[name]) for name in turns)
        if self._passes_screen(group, turns, sizes, count):
            return False
        if self.long_turns:
            for name, long in group.take_turns(pace, count, most=self.horizon.seconds).items():
                turns[name].long = long.stretch
        queueing = any(_may_overlap(group, name, ready[name], turns[name]) for name in turns)
        if not (self.free_runs or queueing) and any(self.earlier.values()):
            return False
        helped = False
        for name in random.sample(list(turns), len(turns)):
            in_flight = _IN_FLIGHT if max(pace.values()) < _SLOW_STEP_SECONDS else _SLOW_IN_FLIGHT
            size = max(sizes[name], in_flight) if queueing else sizes[name]
            request = self._free_run(name, count * sizes[name], size, queueing=queueing)
            # It may be far slower than in turns, and be run twice.
            patience = (
                20 * request["blocks"] * request["steps"] * pace[name] + 3 * _SETTLING_SECONDS
            )
            reply = group.ask({name: request}, patience=patience)[name]
            helped |= reply.pop("helped")
            blocks, brief = (
                [Block(*b) for b in reply.pop("blocks")],
                not (self.free_runs or queueing),
            )
            turns[name].free = FreeRun(blocks, request["steps"], brief, queueing, **reply)
        return helped

    def _passes_screen(
        self,
        group: ProcessGroup[SideName],
        turns: Mapping[SideName, Turns],
        sizes: Mapping[SideName, int],
        count: int,
    ) -> bool:
        """Both sides run freely at once, in half the time of turns. It can only clear a case."""
        if not (self.screen and group.can_work_apart and len(turns) == 2):
            return False
        if not all(is_plain(side.stretch, self.screen) for side in turns.values()):
            return False
        to_horizon = replace(self, free_runs=True)
        requests = {
            name: to_horizon._free_run(name, count * size, size, queueing=False) | {"settling": 0}
            for name, size in sizes.items()
        }
        patience = 20 * count * max(sizes[name] * max(turns[name].means) for name in turns)
        try:
            replies = group.ask(requests, apart=True, swapping=True, patience=patience)
        except CaseError as error:
            raise ClashError(error.problems) from error
        runs = {n: Stretch([Block(*b) for b in replies[n]["blocks"]], sizes[n]) for n in turns}
        if any(replies[n]["helped"] or not is_plain(runs[n], self.screen) for n in turns):
            return False
        for name, side in turns.items():
            side.long, side.screened = runs[name], True
        return True

    def _free_run(self, name: SideName, steps: int, size: int, *, queueing: bool) -> Reply:
        blocks, seconds = math.ceil(steps / size), min(self.horizon.seconds, sys.maxsize)
        if not (self.free_runs or queueing):
            blocks, seconds = min(blocks, _BRIEF_BLOCKS), _BRIEF_SECONDS
        return {
            "do": "free_run",
            "blocks": max(blocks, 3),
            "steps": size,
            "seconds": seconds,
            "queueing": queueing,
            "settling": 0 if any(run.restless for run in self.earlier[name]) else _SETTLING_SECONDS,
            "from_rest": any(run.debt is not None for run in self.earlier[name]),
        }


def _may_overlap(group: ProcessGroup[SideName], name: SideName, ready: Reply, turns: Turns) -> bool:
    """Whether queued work could go on during the next step: on a GPU, or while that step waits."""
    waits = turns.stretch.usual_waiting > _OVERLAP * statistics.median(turns.means)
    in_part = _OVERLAP < ready["queued"] < 1 - _OVERLAP
    return bool(in_part and (waits or group.members[name].launch.gpu))
