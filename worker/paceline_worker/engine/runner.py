"""The way into the engine."""

import contextlib
import itertools
import math
import platform
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from paceline_core.config.project_file import Measure
from paceline_core.config.tree import Tree
from paceline_core.git.mirror import Mirror
from paceline_core.metrics.throughput import SPEED
from paceline_core.model.cases import Case, Size
from paceline_core.results import CaseResult, Comparison, Machine, SideName, Surroundings
from paceline_core.settings import Settings
from paceline_core.statistics.verdicts import Rule
from paceline_worker.builds.environments import Build
from paceline_worker.engine.affected import EveryCaseError, NotRun, unaffected
from paceline_worker.engine.listing import list_cases
from paceline_worker.engine.long_rounds import Horizon
from paceline_worker.engine.process_group import Resources
from paceline_worker.engine.provenance import Provenance
from paceline_worker.engine.records import Records
from paceline_worker.engine.scheduler import RoundScheduler, time_on_top
from paceline_worker.engine.symbols import explaining_symbols
from paceline_worker.engine.verdict import left_out
from paceline_worker.engine.withheld import withheld_notes
from paceline_worker.host import hardware
from paceline_worker.host.cores import Host
from paceline_worker.host.gpus import Gpu, claim_gpu
from paceline_worker.watcher import Watcher

# "affected" leaves out the cases that run no changed code. "bare" doesn't ask what any case runs.
Scope = Literal["all", "affected", "bare"]


@dataclass(frozen=True)
class Runner:
    """Measures cases on one pool's share of this host, as a project file asks."""

    measure: Measure
    machines: list[Machine]  # One for each thread count.
    gpu: Gpu | None
    host: Host
    watcher: Watcher
    records: Path  # The folder of what cases run.
    report_cases: int = 0  # In the whole report, when other pools add to it.
    finished: Container[tuple[str, str]] = ()  # Machine and case key of results already in hand.

    def surroundings(self) -> Surroundings:
        tenants = self.gpu.tenants() if self.gpu else {}
        return Surroundings(
            kernel=platform.release(),
            driver=self.gpu.driver if self.gpu else None,
            gpu_memory_bytes=self.gpu.memory_bytes if self.gpu else None,
            gpu_tenants=len(tenants),
            gpu_tenant_bytes=sum(tenants.values()),
        )

    def compare(
        self,
        builds: Mapping[SideName, Build],
        mirror: Mirror,
        cases: Sequence[Case],
        scope: Scope = "all",
    ) -> Comparison:
        """Measures head against base on every machine."""
        provenance, tenants = Provenance(builds, mirror), self.surroundings().gpu_tenants
        count = max(self.report_cases, len(cases) * len(self.machines))
        rule = Rule(self.measure.margin, self.measure.resolution, count)
        results: list[CaseResult] = []
        not_run, notes = NotRun(provenance.changes), []
        for machine in self.machines:
            records = {name: self._records(name, b, mirror, machine) for name, b in builds.items()}
            spared: set[str] = set()
            if scope == "affected":
                try:
                    spared = unaffected(cases, provenance.changes, builds, records)
                except EveryCaseError as error:
                    notes = [f"Every case was timed, as {error}."]
            decided = self._decide(provenance, machine, self.wanted(machine, cases), rule, spared)
            results += [decided[case.key] for case in cases if case.key in decided]
            if scope != "bare":
                # The changed cases are the likeliest to end the search.
                moved = {key for key, r in decided.items() if r.verdict in ("slower", "faster")}
                timed = sorted(cases, key=lambda case: case.key not in moved)
                timed = [case for case in timed if case.key not in spared]
                not_run.look_at(records["head"].of(timed, time_on_top(self._budget)))
        notes = (not_run.notes() if scope != "bare" else []) + notes
        notes += withheld_notes(builds["head"], cases, results)
        crowding = [f"Other processes were using the GPU: {tenants}."] if tenants else []
        read = {SPEED, *(name for result in results for name in result.metrics)}
        unread = {
            name: f"No case has a reading of {name}, which `gate` names."
            for name in self.measure.gate
            if name not in read and (self.gpu or name != "gpu_memory")
            if any(result.verdict != "unaffected" for result in results) or not results
        }
        return Comparison(
            no_verdict=unread.get("gpu_memory"),  # Some drivers don't say what a process uses.
            base=builds["base"].commit,
            head=builds["head"].commit,
            cases=results,
            notes=notes + provenance.notes() + crowding + list(unread.values()),
            loaded=provenance.loaded(),
        )

    def wanted(self, machine: Machine, cases: Sequence[Case]) -> list[Case]:
        return [case for case in cases if (machine.name, case.key) not in self.finished]

    def run(
        self,
        provenance: Provenance,
        machine: Machine,
        cases: Sequence[Case],
        rule: Rule,
        share: float = 1,
    ) -> Iterator[CaseResult]:
        """`share` is how much of this machine's budget these cases may use."""
        resources, gate = self._resources(machine), self.measure.gate
        budget = self._budget * share
        horizon = Horizon.of(self.measure.horizon, budget / max(len(cases), 1))
        scheduler = RoundScheduler(provenance, resources, machine, rule, budget, horizon, gate)
        return explaining_symbols(scheduler.run(cases), provenance.builds)

    def list_cases(
        self, builds: Mapping[SideName, Build], cases: Sequence[Case], snapshot: Tree
    ) -> list[Case]:
        """Those within the suites among `cases`."""
        return list_cases(self._resources(self.machines[0]), builds, cases, snapshot)

    @property
    def _budget(self) -> float:
        """For each machine."""
        return (self.measure.budget or math.inf) / len(self.machines)

    def _decide(
        self,
        provenance: Provenance,
        machine: Machine,
        cases: Sequence[Case],
        rule: Rule,
        spared: Container[str],
    ) -> dict[str, CaseResult]:
        untimed = (left_out(case, machine) for case in cases if case.key in spared)
        timed = self.run(provenance, machine, [c for c in cases if c.key not in spared], rule)
        decided = {}
        for result in itertools.chain(untimed, timed):
            self.watcher.result(result)
            decided[result.key] = result
        return decided

    def _records(self, side: SideName, build: Build, mirror: Mirror, machine: Machine) -> Records:
        horizon = Horizon.of(self.measure.horizon, math.inf)
        return Records(side, build, mirror, self._resources(machine), horizon, self.records)

    def _resources(self, machine: Machine) -> Resources:
        memory = int(min(self.measure.memory or math.inf, hardware.usable_memory()))
        return Resources(
            self.host, machine.threads, self.gpu, self.measure.timeout, memory, self.watcher
        )


@contextlib.contextmanager
def open_runner(
    settings: Settings, measure: Measure, pool: str, size: Size, watcher: Watcher
) -> Iterator[Runner]:
    host = Host(settings.lock_dir)
    # One thread is steady beside neighbours, but only several show lost parallelism.
    counts = measure.thread_counts(pool) or [1 if size == "quick" else hardware.socket_cores()]
    host.check_threads(max(counts))
    on_gpu = measure.device(pool) == "gpu"
    with claim_gpu(host, watcher) if on_gpu else contextlib.nullcontext() as gpu:
        cpu, model = hardware.cpu_model(), gpu.model if gpu else None
        machines = [Machine(cpu=cpu, threads=count, gpu=model) for count in dict.fromkeys(counts)]
        yield Runner(measure, machines, gpu, host, watcher, settings.folder("records"))
