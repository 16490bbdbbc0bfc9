"""Runs rounds until every case is decided or the budget is spent."""

import contextlib
import math
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from paceline_core.model.cases import Case
from paceline_core.results import CaseResult, Machine, SideName
from paceline_core.statistics.verdicts import Rule
from paceline_core.text import plural
from paceline_worker.builds.environments import Build
from paceline_worker.engine.build_processes import BuildProcesses
from paceline_worker.engine.process import LaunchOptions, Problem
from paceline_worker.engine.process_group import CaseError, Limits
from paceline_worker.engine.provenance import Provenance
from paceline_worker.engine.rounds import profile_case, time_case
from paceline_worker.engine.samples import CaseSamples, SideSamples
from paceline_worker.host.cores import Host
from paceline_worker.host.gpus import Gpu
from paceline_worker.watcher import Watcher

# Cases that share a round's processes. More would save few imports and hold back every result.
GROUP_SIZE = 16


@dataclass(frozen=True)
class Conditions:
    machine: Machine
    gpu: Gpu | None
    rule: Rule
    limits: Limits


class RoundScheduler:
    def __init__(
        self, provenance: Provenance, conditions: Conditions, host: Host, watcher: Watcher
    ) -> None:
        self._builds: Mapping[SideName, Build] = provenance.builds
        self._provenance, self._conditions = provenance, conditions
        self._host, self._watcher = host, watcher
        self._spent = 0.0  # In rounds; waiting for the host doesn't count.

    def run(self, cases: Sequence[Case], budget: float = math.inf) -> list[CaseResult]:
        """Each group gets its share of what is left of the budget."""
        results, end = [], self._spent + budget
        for start in range(0, len(cases), GROUP_SIZE):
            group = [self._samples(case) for case in cases[start : start + GROUP_SIZE]]
            share = len(group) / (len(cases) - start)
            results += self._run_group(group, self._spent + (end - self._spent) * share)
        return results

    def _samples(self, case: Case) -> CaseSamples:
        need, cap = case.memory or 0, self._conditions.limits.memory
        reason = f"needs about {need / 1e9:.1f} GB of memory, and {cap / 1e9:.1f} GB is available"
        problem = Problem("skipped", reason) if need > cap else None
        sides = {name: SideSamples(problem=problem) for name in self._builds}
        return CaseSamples(case, sides, alternating=need * len(sides) > cap)

    def _run_group(self, group: list[CaseSamples], end: float) -> list[CaseResult]:
        rule, results = self._conditions.rule, {}
        open_cases, number = group, 0
        while open_cases:
            number += 1
            self._round([samples for samples in open_cases if samples.running], number, end)
            decided = [t for t in open_cases if self._spent >= end or t.is_settled(rule)]
            self._profile([samples for samples in decided if samples.has_changed(rule)])
            for samples in decided:
                results[samples.case.key] = samples.result(rule, self._conditions.machine)
                self._watcher.result(results[samples.case.key])
            open_cases = [samples for samples in open_cases if samples.case.key not in results]
        return [results[samples.case.key] for samples in group]

    def _round(self, cases: list[CaseSamples], number: int, end: float) -> None:
        if not cases:
            return
        # In a new order each time, so that what one case leaves behind is noise and not bias.
        shuffled = random.sample(cases, len(cases))
        with self._processes() as processes:
            self._watcher.activity(f"Round {number}: {plural(len(cases), 'case')}")
            # Cases that need the same processes go together.
            for samples in sorted(
                shuffled, key=lambda samples: (samples.alternating, samples.running)
            ):
                if self._spent >= end:
                    break
                started = time.monotonic()
                time_case(processes, samples, self._provenance, self._conditions.gpu)
                self._spent += time.monotonic() - started

    def _profile(self, cases: list[CaseSamples]) -> None:
        if not cases:
            return
        with self._processes(profiling=True) as processes:
            self._watcher.activity(f"Profiling {plural(len(cases), 'changed case')}")
            for samples in cases:
                try:
                    profile_case(processes, samples)
                except CaseError as error:  # The verdict stands without its operators.
                    reasons = "; ".join(problem.reason for problem in error.problems.values())
                    self._watcher.log(f"Couldn't profile {samples.case.label}: {reasons}\n")

    @contextlib.contextmanager
    def _processes(self, *, profiling: bool = False) -> Iterator[BuildProcesses[SideName]]:
        conditions, threads = self._conditions, self._conditions.machine.threads
        launch = LaunchOptions(threads, conditions.gpu, random.randrange(1, 2**32), profiling)
        with self._host.reserve(threads, self._watcher) as cpus_reserved:
            processes = BuildProcesses(
                self._builds, launch, cpus_reserved, conditions.limits, self._watcher
            )
            with contextlib.closing(processes):
                yield processes
