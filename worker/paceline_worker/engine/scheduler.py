import random
import time
from collections.abc import Iterator, Sequence

from paceline_core.model.cases import Case
from paceline_core.results import CaseResult, Machine
from paceline_core.statistics.verdicts import Rule
from paceline_core.text import plural
from paceline_worker.engine.process import LaunchOptions, Problem
from paceline_worker.engine.process_group import CaseError, Resources
from paceline_worker.engine.provenance import Provenance
from paceline_worker.engine.rounds import ComparisonRound
from paceline_worker.engine.samples import CaseSamples, SideSamples

# Cases that share a round's processes. More would save few imports and hold back every result.
CHUNK_SIZE = 16


class RoundScheduler:
    """Runs rounds on one machine until every case is decided or the budget is spent."""

    def __init__(
        self, provenance: Provenance, resources: Resources, machine: Machine, rule: Rule
    ) -> None:
        self._provenance, self._resources, self._watcher = provenance, resources, resources.watcher
        self._machine, self._rule = machine, rule
        self._spent = 0.0  # In rounds; waiting for the host doesn't count.

    def run(self, cases: Sequence[Case], budget: float) -> Iterator[CaseResult]:
        """Each result as it is decided. A chunk of cases gets its share of the budget left."""
        end = self._spent + budget
        for start in range(0, len(cases), CHUNK_SIZE):
            chunk = [self._samples(case) for case in cases[start : start + CHUNK_SIZE]]
            share = len(chunk) / (len(cases) - start)
            yield from self._run_chunk(chunk, self._spent + (end - self._spent) * share)

    def _samples(self, case: Case) -> CaseSamples:
        need, cap = case.memory or 0, self._resources.memory
        reason = f"needs about {need / 1e9:.1f} GB of memory, and {cap / 1e9:.1f} GB is available"
        problem = Problem("skipped", reason) if need > cap else None
        sides = {name: SideSamples(problem=problem) for name in self._provenance.builds}
        return CaseSamples(case, sides, alternating=need * len(sides) > cap)

    def _run_chunk(self, chunk: list[CaseSamples], end: float) -> Iterator[CaseResult]:
        rule, open_cases, number = self._rule, chunk, 0
        while open_cases:
            number += 1
            self._round([samples for samples in open_cases if samples.running], number, end)
            decided = [each for each in open_cases if self._spent >= end or each.is_settled(rule)]
            self._profile([samples for samples in decided if samples.has_changed(rule)])
            yield from (samples.result(rule, self._machine) for samples in decided)
            open_cases = [samples for samples in open_cases if samples not in decided]

    def _round(self, cases: list[CaseSamples], number: int, end: float) -> None:
        if not cases:
            return
        # In a new order each time, so that what one case leaves behind is noise and not bias.
        shuffled = random.sample(cases, len(cases))
        launch = LaunchOptions(self._resources.threads, self._resources.gpu)
        with self._resources.process_group() as group:
            this_round = ComparisonRound(group, self._provenance, launch)
            self._watcher.activity(f"Round {number}: {plural(len(cases), 'case')}")
            # Cases that need the same processes go together.
            for samples in sorted(shuffled, key=lambda each: (each.alternating, each.running)):
                if self._spent >= end:
                    break
                started = time.monotonic()
                this_round.time(samples)
                self._spent += time.monotonic() - started

    def _profile(self, cases: list[CaseSamples]) -> None:
        if not cases:
            return
        launch = LaunchOptions(self._resources.threads, self._resources.gpu, profiling=True)
        with self._resources.process_group() as group:
            this_round = ComparisonRound(group, self._provenance, launch)
            self._watcher.activity(f"Profiling {plural(len(cases), 'changed case')}")
            for samples in cases:
                try:
                    this_round.profile(samples)
                except CaseError as error:  # The verdict stands without its operators.
                    reasons = "; ".join(problem.reason for problem in error.problems.values())
                    self._watcher.log(f"Couldn't profile {samples.case.label}: {reasons}\n")
