from collections.abc import Callable, Sequence

from paceline_core.model.cases import Case
from paceline_core.results import CaseResult, Comparison, Machine, Reference, SideName
from paceline_core.statistics.verdicts import TREND_PRECISION, Rule
from paceline_worker.builds.builder import Builder, BuildError
from paceline_worker.builds.environments import Build
from paceline_worker.engine.provenance import Provenance
from paceline_worker.engine.runner import Runner
from paceline_worker.engine.withheld import withheld_notes

# The commits that could serve as a case's reference on a machine, best first.
Candidates = Callable[[Machine, Case], Sequence[str]]


class ReferenceRunner:
    """Times a commit against reference builds, and tries the next if a case fails on one."""

    def __init__(self, runner: Runner, builder: Builder, head: Build) -> None:
        self._runner, self._watcher = runner, runner.watcher
        self._builder, self._head = builder, head
        self._builds: dict[str, Build | None] = {}  # None for one that failed.
        self._untried: dict[str, list[str]] = {}  # By the key of each unfinished case.
        self._offered: set[str] = set()  # Cases that should have had a reference.
        self._reference: str | None = None
        self._comparison = Comparison(base=None, head=head.commit, cases=[])

    def measure(self, cases: Sequence[Case], candidates: Candidates) -> Comparison:
        for machine in self._runner.machines:
            wanted = self._runner.wanted(machine, cases)
            self._untried = {case.key: list(candidates(machine, case)) for case in wanted}
            head = self._head.commit
            self._offered = {key for key, own in self._untried.items() if own and head not in own}
            while left := [case for case in wanted if case.key in self._untried]:
                self._reference = self._next_reference(left[0].key)
                group = [case for case in left if self._next_reference(case.key) == self._reference]
                self._run(machine, group, len(group) / len(wanted))
        self._comparison.notes += withheld_notes(self._head, cases, self._comparison.cases)
        return self._comparison

    def _take(self, result: CaseResult) -> None:
        untried = self._untried[result.key]
        if result.head and not result.base and not result.base_figures and len(untried) > 1:
            self._watcher.log(
                f"{untried.pop(0)[:10]} can't be the reference of {result.label} any more.\n"
            )
            return
        del self._untried[result.key]
        point = _as_point(result, self._reference)
        if point.head and not point.reference and result.key in self._offered:
            point.reference_lost = True
            if point.verdict != "failed":
                point.reason = "no earlier build can run this case, so it was timed alone"
        self._comparison.cases.append(point)
        self._watcher.result(point)

    def _run(self, machine: Machine, cases: Sequence[Case], share: float) -> None:
        builds: dict[SideName, Build] = {"head": self._head}
        if self._reference and (reference := self._builds[self._reference]):
            builds = {"base": reference, "head": self._head}
        provenance = Provenance(builds, self._builder.mirror)
        rule = Rule(precision=TREND_PRECISION)
        for result in self._runner.run(provenance, machine, cases, rule, share):
            self._take(result)
        self._comparison.loaded = {"head": provenance.loaded()["head"]}

    def _next_reference(self, key: str) -> str | None:
        untried = self._untried[key]
        while untried and untried[0] != self._head.commit and not self._build(untried[0]):
            untried.pop(0)
        return untried[0] if untried and untried[0] != self._head.commit else None

    def _build(self, commit: str) -> Build | None:
        if commit not in self._builds:
            try:
                self._builds[commit] = self._builder.build(commit)
            except BuildError as error:
                self._watcher.log(f"{commit[:10]} can't be a reference any more. {error}\n")
                self._builds[commit] = None
        return self._builds[commit]


def _as_point(result: CaseResult, reference: str | None) -> CaseResult:
    """The reference is a measuring aid, so nothing is reported as a change from it."""
    point = result.model_copy(update={"base": None, "base_figures": None, "base_failed": False})
    no_comparison = {"base": None, "change": None, "interval": None, "verdict": "measured"}
    point.metrics = {name: m.model_copy(update=no_comparison) for name, m in result.metrics.items()}
    if result.verdict == "slower" and result.change is None:
        point.verdict = "failed"  # At zero there is no ratio, in which a step could be found.
        return point
    if result.head is None:
        point.verdict = "failed" if result.verdict == "failed" else "skipped"
        return point
    if reference and result.base:
        own = {name: m.base for name, m in result.metrics.items() if m.base is not None}
        point.reference = Reference(
            commit=reference, raw=result.base, metrics=own, standard_error=result.standard_error
        )
    point.verdict, point.output, point.fidelity_dropped = "measured", "unchecked", False
    point.change = point.typical_change = point.interval = point.reason = None
    return point
