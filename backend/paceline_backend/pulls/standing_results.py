"""Which results of a head's runs still count, against what its newest run requires."""

from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy.orm import Session

from paceline_backend.db.models import Run
from paceline_backend.pulls.required import Requirement, Slot, requirement_of
from paceline_backend.runs.queries import CaseView, stored_results
from paceline_core.report.gaps import gap_of
from paceline_core.results import CaseResult

Standing = Mapping[Slot, Sequence[CaseView]]  # One result for each kind of machine.


def standing_results(session: Session, runs: Sequence[Run], now: Requirement) -> Standing:
    """`runs` are oldest first."""
    found = [pair for run in runs for pair in _still_valid(session, run, runs[-1], now)]
    slots: dict[Slot, dict[str, CaseView]] = {}
    for slot, result in sorted(found, key=lambda pair: pair[1].id):
        machines = slots.setdefault(slot, {})
        if result.machine not in machines or _replaces(result, machines[result.machine]):
            machines[result.machine] = result
    return {slot: _telling(list(machines.values())) for slot, machines in slots.items()}


def _still_valid(
    session: Session, run: Run, newest: Run, now: Requirement
) -> Iterator[tuple[Slot, CaseView]]:
    then = requirement_of(session, [run])
    if run.size != now.size or then.size != now.size:
        return
    for result in stored_results(session, run.id):
        slot = then.slot_of(result.pool, result)
        if slot not in then.cases or slot not in now.cases:
            continue
        dropped = slot in then.required and slot not in now.required
        dropped |= result.verdict == "unaffected" and not now.project.pull_requests.affected
        benchmark = now.cases[slot].defined_by
        same_case = (
            run.definitions.get(benchmark) == newest.definitions.get(benchmark)
            and then.project.measure.gate == now.project.measure.gate
            and then.cases[slot].terms == now.cases[slot].terms
            and then.project.measure.horizon == now.project.measure.horizon
            and then.cases[slot].arguments == now.cases[slot].arguments
            and then.project.measure.device(slot.pool) == now.project.measure.device(slot.pool)
        )
        if same_case and not dropped:
            yield slot, result


def _replaces(later: CaseResult, earlier: CaseResult) -> bool:
    """Only a result that says as much does, so running again can't wash a regression out."""
    if earlier.output == "changed" and later.output == "unchecked":
        return False
    worse = (later.metrics.get(name) for name in earlier.worse_metrics if name in earlier.gate)
    if any(not metric or metric.verdict == "inconclusive" for metric in worse):
        return False
    return _weight(later) >= _weight(earlier)


def _weight(result: CaseResult) -> int:
    gap = gap_of(result)
    if result.is_regression or (result.is_decided and not gap):
        return 4
    if gap in ("doubtful", "open gate"):
        return 2
    return 0 if gap else 3 if result.verdict == "inconclusive" else 1


def _telling(results: list[CaseView]) -> list[CaseView]:
    """What one machine of a pool left open, another may have answered."""
    best = max(map(_weight, results))
    return [result for result in results if not gap_of(result) or _weight(result) == best]
