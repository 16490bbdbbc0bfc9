import math
import time
from collections.abc import Iterator, Sequence

from paceline_core.errors import PacelineError
from paceline_core.statistics import race
from paceline_core.statistics.verdicts import round_log_ratio
from paceline_core.text import plural
from paceline_worker.engine.process_group import LEFTOVER_BYTES, CaseError
from paceline_worker.engine.samples import OUT_OF_TIME
from paceline_worker.search.candidates import Candidate
from paceline_worker.search.context import TURN_SECONDS, Group, SearchContext

MOST_ROUNDS = 6
EXHAUSTIVE_ROUNDS = 3
_GROUP_SIZE = 8
_BASELINE = "baseline"


class Race:
    """Finds the fastest candidate: all are screened, and the close ones get round after round."""

    def __init__(self, context: SearchContext) -> None:
        self._context, self._request, self._watcher = context, context.request, context.watcher
        self._number = race.SCREEN
        self._footprints: dict[Candidate, int] = {}

    def screen(self, candidates: Sequence[Candidate], baseline: Candidate, deadline: float) -> None:
        """A few turns each against the baseline. Its mean score, if it has one, sets the scale."""
        self._watcher.expect(len(candidates))
        with self._context.process_group() as group:
            try:
                seconds = self._context.set_up(group, _BASELINE, baseline)
            except CaseError as error:
                raise _baseline_failed(error) from error
            level = baseline.seconds(self._request) if baseline.scores else seconds
            best = -math.inf
            for candidate in candidates:
                if candidate is not baseline and time.monotonic() > deadline:
                    candidate.pruned = OUT_OF_TIME
                    continue
                self._watcher.activity(f"Timing {candidate.label}")
                try:
                    self._screen_one(group, candidate, seconds, level, best)
                except CaseError as error:
                    candidate.pruned = error.problem
                if not candidate.pruned:
                    best = max(best, candidate.scores[race.SCREEN])
                self._watcher.advance()

    def leader(self, candidates: Sequence[Candidate], deadline: float) -> Candidate | None:
        """Runs rounds, and returns the fastest of those that meet the constraints, if any does."""
        exhaustive = self._request.exhaustive
        last = EXHAUSTIVE_ROUNDS if exhaustive else self._number + MOST_ROUNDS
        while True:
            records = {each: each.scores for each in candidates if not each.pruned}
            close = race.contenders(records)
            timed = close + [each for each in records if exhaustive and each not in close]
            if len(timed) < 2 or self._number >= last or time.monotonic() > deadline:
                return timed[0] if timed else None
            self._number += 1
            self._watcher.activity(f"Round {self._number}: {plural(len(timed), 'candidate')}")
            self._watcher.expect(len(timed))
            self._round(timed[0], timed[1:], deadline)

    def _screen_one(
        self, group: Group, candidate: Candidate, base_seconds: float, level: float, best: float
    ) -> None:
        environment = candidate.variant.environment
        # Sharing a process spares an import, but hides how much memory each takes.
        fresh = self._request.max_memory or environment.device == "gpu"
        side = environment.name
        seconds = {side: self._context.set_up(group, side, candidate), _BASELINE: base_seconds}
        own: list[float] = []
        base: list[float] = []
        for count in (1, 2):
            try:
                turns = group.take_turns(seconds, count, TURN_SECONDS)
            except CaseError as error:
                if group.members[_BASELINE].has_ended():
                    raise _baseline_failed(error) from error
                group.drop(side)
                raise
            own, base = own + turns[side].means, base + turns[_BASELINE].means
            candidate.samples.rounds.append(turns[side])
            score = candidate.score(level, self._request) + round_log_ratio(base, own)
            if best - score > race.HOPELESS:
                break
        candidate.scores[race.SCREEN] = score
        self._footprints[candidate] = group.ask_one(side, {"do": "finish"})["peak"]
        turns[side].peak = self._footprints[candidate] if fresh else 0
        candidate.pruned = candidate.missed(self._request)
        group.ask_one(side, {"do": "release"})
        if fresh or group.members[side].memory() > LEFTOVER_BYTES:
            group.drop(side)

    def _round(self, leader: Candidate, others: Sequence[Candidate], deadline: float) -> None:
        """The leader is timed with every group, which makes the groups comparable."""
        relative = {leader: leader.score(1, self._request)}
        for members in self._groups(leader, others):
            self._context.run_round([leader, *members])
            if leader.pruned:
                return
            base = leader.samples.rounds[-1]
            for each in members:
                if not each.pruned:
                    ratio = round_log_ratio(base.means, each.samples.rounds[-1].means)
                    relative[each] = each.score(1, self._request) + ratio
                self._watcher.advance()
            if time.monotonic() > deadline:
                break
        before = {each: each.scores for each in relative}
        for each, score in race.anchored(relative, before).items():
            each.scores[self._number] = score
            each.pruned = each.missed(self._request)

    def _groups(self, leader: Candidate, others: Sequence[Candidate]) -> Iterator[list[Candidate]]:
        members: list[Candidate] = []
        for candidate in others:
            loaded = [leader, *members, candidate]
            need = sum(self._footprints[each] for each in loaded)
            if members and (len(loaded) > _GROUP_SIZE or need > self._context.memory / 2):
                yield members
                members = []
            members.append(candidate)
        yield members


def _baseline_failed(error: CaseError) -> PacelineError:
    return PacelineError(
        f"The model that others are timed against failed: {error.problem.reason}. "
        "`--verbose` shows its output."
    )
