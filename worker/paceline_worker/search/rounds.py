"""Times candidates in turns: all at a glance, then the close ones round after round."""

import math
import time
from collections.abc import Iterator, Sequence

from paceline_core.errors import PacelineError
from paceline_core.statistics import race
from paceline_core.statistics.verdicts import round_log_ratio
from paceline_core.text import plural
from paceline_worker.engine.process_group import LEFTOVER_BYTES, OUT_OF_TIME, CaseError, Turns
from paceline_worker.search.candidates import Candidate
from paceline_worker.search.context import CandidateProcesses, SearchContext, TrialError
from paceline_worker.search.request import Request

# Longer than a comparison's: candidates differ in how much a cold cache costs them.
TURN_SECONDS = 0.04
TURNS = 7
MOST_ROUNDS = 6
EXHAUSTIVE_ROUNDS = 3
_HEAT_SIZE = 8
_PACER = "pacer"


class Rounds:
    def __init__(self, track: SearchContext, request: Request) -> None:
        self._track, self._request, self._watcher = track, request, track.watcher
        self._number = race.GLANCE
        self._footprints: dict[Candidate, int] = {}

    def glance(self, candidates: Sequence[Candidate], pacer: Candidate, deadline: float) -> None:
        """A few turns each against the pacer. Its standing, if it has one, sets the scale."""
        self._watcher.expect(len(candidates))
        with self._track.heat() as heat:
            try:
                pace = heat.set_up(_PACER, pacer)
            except TrialError as error:
                raise _lost_pace(str(error)) from error
            level = pacer.seconds(self._request) if pacer.scores else pace
            best = -math.inf
            for candidate in candidates:
                if candidate is not pacer and time.monotonic() > deadline:
                    candidate.pruned = OUT_OF_TIME
                    continue
                self._watcher.activity(f"Timing {candidate.label}")
                try:
                    self._glance_at(heat, candidate, pace, level, best)
                except TrialError as error:
                    candidate.pruned = str(error)
                if not candidate.pruned:
                    best = max(best, candidate.scores[race.GLANCE])
                self._watcher.advance()

    def race(self, candidates: Sequence[Candidate], deadline: float) -> Candidate | None:
        """The winner among those that meet the constraints, if any does."""
        exhaustive = self._request.exhaustive
        last = EXHAUSTIVE_ROUNDS if exhaustive else self._number + MOST_ROUNDS
        while True:
            records = {each: each.scores for each in candidates if not each.pruned}
            close = race.contenders(records)
            field = close + [each for each in records if exhaustive and each not in close]
            if len(field) < 2 or self._number >= last or time.monotonic() > deadline:
                return field[0] if field else None
            self._number += 1
            self._watcher.activity(f"Round {self._number}: {plural(len(field), 'candidate')}")
            self._watcher.expect(len(field))
            self._round(field, deadline)

    def together(self, members: Sequence[Candidate]) -> dict[Candidate, Turns]:
        """One round in fresh processes. Whoever fails is pruned, and left out of the answer."""
        sides, seconds = {each.label: each for each in members}, {}
        with self._track.heat() as heat:
            for side, candidate in sides.items():
                try:
                    seconds[side] = heat.set_up(side, candidate)
                except TrialError as error:
                    candidate.pruned = str(error)
            while seconds:
                try:
                    turns = heat.take_turns(seconds, TURNS, TURN_SECONDS)
                    ends = heat.ask({side: {"do": "finish"} for side in seconds})
                except CaseError as error:
                    for side, problem in error.problems.items():
                        sides[side].pruned = problem.reason
                        heat.leave(side)
                        del seconds[side]
                    continue
                for side in seconds:
                    sides[side].latencies += turns[side].latencies
                    sides[side].peak = max(sides[side].peak or 0, ends[side]["peak"])
                return {sides[side]: turns[side] for side in seconds}
        return {}

    def _glance_at(
        self, heat: CandidateProcesses, candidate: Candidate, pace: float, level: float, best: float
    ) -> None:
        environment = candidate.variant.environment
        # Sharing a process spares an import, but hides how much memory each takes.
        fresh = self._request.max_memory or environment.device == "gpu"
        side = environment.name
        seconds = {side: heat.set_up(side, candidate), _PACER: pace}
        own: list[float] = []
        paces: list[float] = []
        for count in (1, 2):
            try:
                turns = heat.take_turns(seconds, count, TURN_SECONDS)
            except CaseError as error:
                (problem,) = error.problems.values()
                if heat.members[_PACER].has_ended():
                    raise _lost_pace(problem.reason) from error
                heat.leave(side)
                raise TrialError(problem.reason) from error
            own, paces = own + turns[side].means, paces + turns[_PACER].means
            candidate.latencies += turns[side].latencies
            score = candidate.score(level, self._request) + round_log_ratio(paces, own)
            if best - score > race.HOPELESS:
                break
        candidate.scores[race.GLANCE] = score
        self._footprints[candidate] = heat.ask_one(side, {"do": "finish"})["peak"]
        candidate.peak = self._footprints[candidate] if fresh else None
        candidate.pruned = candidate.missed(self._request)
        heat.ask_one(side, {"do": "release"})
        if fresh or heat.members[side].memory() > LEFTOVER_BYTES:
            heat.leave(side)

    def _round(self, field: Sequence[Candidate], deadline: float) -> None:
        """The leader rides in every heat, which is what makes heats comparable."""
        leader, relative = field[0], {field[0]: field[0].score(1, self._request)}
        for members in self._heats(field):
            turns = self.together([leader, *members])
            if leader not in turns:
                return
            for each in members:
                if each in turns:
                    ratio = round_log_ratio(turns[leader].means, turns[each].means)
                    relative[each] = each.score(1, self._request) + ratio
                self._watcher.advance()
            if time.monotonic() > deadline:
                break
        before = {each: each.scores for each in relative}
        for each, score in race.anchored(relative, before).items():
            each.scores[self._number] = score
            each.pruned = each.missed(self._request)

    def _heats(self, field: Sequence[Candidate]) -> Iterator[list[Candidate]]:
        members: list[Candidate] = []
        for candidate in field[1:]:
            riders = [field[0], *members, candidate]
            need = sum(self._footprints[each] for each in riders)
            if members and (len(riders) > _HEAT_SIZE or need > self._track.limits.memory / 2):
                yield members
                members = []
            members.append(candidate)
        yield members


def _lost_pace(reason: str) -> PacelineError:
    return PacelineError(
        f"The model that others are timed against failed: {reason}. `--verbose` shows its output."
    )
