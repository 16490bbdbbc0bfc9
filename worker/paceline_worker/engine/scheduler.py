import collections
import math
import random
import statistics
import time
from collections.abc import Iterator, Sequence

from paceline_core.model.cases import Case
from paceline_core.results import CaseResult, Machine
from paceline_core.statistics.verdicts import Rule
from paceline_core.text import plural
from paceline_worker.engine.budget import can_afford
from paceline_worker.engine.long_rounds import Horizon
from paceline_worker.engine.process import LaunchOptions, Problem
from paceline_worker.engine.process_group import CaseError, Resources
from paceline_worker.engine.profiling import profile
from paceline_worker.engine.provenance import Provenance
from paceline_worker.engine.rounds import ComparisonRound
from paceline_worker.engine.samples import CaseSamples, SideSamples
from paceline_worker.engine.verdict import case_result

# Cases that share a round's processes. More would save few imports and hold back every result.
OPEN_CASES = 32
_PROFILE_WAIT_SECONDS = 60  # A changed case waits this long for others to share its profile's.
# A case that is being timed as the budget ends has this long to finish its round.
GRACE_SECONDS = 10


def time_on_top(budget: float) -> float:
    """What profiles get beyond the budget, and records again."""
    return max(budget / 4, GRACE_SECONDS)


class RoundScheduler:
    """Runs rounds on one machine until every case is decided or the budget is spent."""

    def __init__(
        self,
        provenance: Provenance,
        resources: Resources,
        machine: Machine,
        rule: Rule,
        budget: float,
        horizon: Horizon,
        gate: Sequence[str],
    ) -> None:
        self._provenance, self._resources, self._watcher = provenance, resources, resources.watcher
        self._machine, self._rule, self._horizon, self._gate = machine, rule, horizon, gate
        self._left = budget  # Only rounds spend it, and not waiting for the host.
        self._profiling_left = time_on_top(budget)
        self._startup = 0.0

    def run(self, cases: Sequence[Case]) -> Iterator[CaseResult]:
        """Each result as it is decided. A waiting case then takes its place in the rounds."""
        waiting, number = collections.deque(cases), 0
        open_cases: list[CaseSamples] = []
        changed: list[CaseSamples] = []
        share = self._left / len(cases) if cases and self._left < math.inf else 0
        while waiting or open_cases:
            while waiting and len(open_cases) < OPEN_CASES:
                open_cases.append(self._samples(waiting.popleft()))
            number, kept = number + 1, share * len(waiting)
            for wide in (False, True):  # A case may turn out to be wide in the first half.
                self._round([each for each in open_cases if each.running], wide, number, kept)
            if not changed:
                due = time.monotonic() + _PROFILE_WAIT_SECONDS
            for samples in [e for e in open_cases if self._left <= kept or e.is_settled()]:
                open_cases.remove(samples)
                if samples.is_worth_a_profile():
                    changed.append(samples)
                else:
                    yield case_result(samples, self._machine)
            if time.monotonic() > due or not (waiting or open_cases):
                self._profile(changed)
                yield from (case_result(samples, self._machine) for samples in changed)
                changed = []

    def _samples(self, case: Case) -> CaseSamples:
        need, cap = case.memory or 0, self._resources.memory
        reason = f"needs about {need / 1e9:.1f} GB of memory, and {cap / 1e9:.1f} GB is available"
        problem = Problem("skipped", reason) if need > cap else None
        sides = {name: SideSamples(problem=problem) for name in self._provenance.builds}
        for name in sides.keys() & case.broken.keys():
            sides[name].problem = Problem("failed", case.broken[name])
        rule = self._rule.overridden(case.terms.margin, case.terms.resolution)
        gpu = self._resources.gpu
        exclusive = bool(gpu and gpu.exclusive and len(sides) > 1)
        alternating = exclusive or need * len(sides) > cap
        return CaseSamples(
            case, sides, rule, self._gate, alternating, case.wide, exclusive=exclusive
        )

    def _round(self, running: list[CaseSamples], wide: bool, number: int, kept: float) -> None:
        """`kept` is the time that waiting cases are to have."""
        cases = [samples for samples in running if samples.wide == wide]
        if not cases:
            return
        # In a new order each time, so that what one case leaves behind is noise and not bias.
        shuffled = random.sample(cases, len(cases))
        launch = LaunchOptions(self._resources.threads, self._resources.gpu)
        with self._resources.process_group(wide=wide) as group:
            this_round = ComparisonRound(group, self._provenance, launch)
            self._watcher.activity(f"Round {number}: {plural(len(cases), 'case')}")
            group.deadline = time.monotonic() + self._left + GRACE_SECONDS
            # Cases that need the same processes go together.
            for samples in sorted(shuffled, key=lambda each: (each.alternating, each.running)):
                if self._can_afford(samples, running, self._left - kept):
                    started, first = time.monotonic(), not this_round.startup
                    own = samples.case.terms.horizon
                    this_round.time(samples, Horizon.of(own, 0) if own else self._horizon)
                    samples.cost = time.monotonic() - started
                    self._left -= samples.cost
                    if first and not wide:  # Later cases find the processes started.
                        self._startup = this_round.startup
                        samples.cost -= self._startup

    def _can_afford(self, samples: CaseSamples, running: list[CaseSamples], left: float) -> bool:
        # Its round has begun already.
        just_widened = samples.wide and not samples.case.wide and not samples.rounds
        if left == math.inf or (just_widened and self._left + GRACE_SECONDS > 0):
            return True
        if left <= 0:
            return False
        usual = statistics.fmean([each.cost for each in running if each.rounds] or [0])
        others = [e.standing(usual) for e in running if e is not samples and not e.is_settled()]
        return can_afford(samples.standing(usual), others, left, self._startup)

    def _profile(self, cases: list[CaseSamples]) -> None:
        if not cases or self._profiling_left <= 0:
            return
        launch = LaunchOptions(self._resources.threads, self._resources.gpu, profiling=True)
        with self._resources.process_group(wide=any(each.wide for each in cases)) as group:
            this_round = ComparisonRound(group, self._provenance, launch)
            self._watcher.activity(f"Profiling {plural(len(cases), 'changed case')}")
            group.deadline = time.monotonic() + self._profiling_left
            for samples in cases:
                try:
                    profile(this_round, group, samples, self._provenance)
                except CaseError as error:  # The verdict stands without its operators.
                    reasons = "; ".join(problem.reason for problem in error.problems.values())
                    self._watcher.log(f"Couldn't profile {samples.case.label}: {reasons}\n")
            self._profiling_left = group.deadline - time.monotonic()
