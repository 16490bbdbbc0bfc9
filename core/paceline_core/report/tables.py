"""Results as tables of plain text. Each renderer escapes the cells for its own medium."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from paceline_core.errors import PacelineError, did_you_mean
from paceline_core.model.cases import label, spell
from paceline_core.report import figures
from paceline_core.report.summary import worst_first
from paceline_core.results import CaseResult, Figures

SYMBOLS = {
    "slower": "▼",
    "faster": "▲",
    "unchanged": "=",
    "inconclusive": "?",
    "failed": "✕",
    "skipped": "○",
    "new": "+",
    "measured": "●",
}


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]]
    numeric: range = range(0)  # Columns to align right.


@dataclass(frozen=True)
class Grouping:
    group_by: Sequence[str] = ()  # Parameters, or "name": a table for each combination.
    sweep: str | None = None  # A parameter that gets a column, its values in order under each case.

    def check(self, parameters: set[str]) -> None:
        known = parameters | {"name"}
        for key in [*self.group_by, *filter(None, [self.sweep])]:
            if key not in known:
                hint = did_you_mean(key, known) or f" There are {', '.join(sorted(known))}."
                raise PacelineError(f"No case has a parameter {key!r}.{hint}")


def throughput_tables(
    results: Sequence[CaseResult], grouping: Grouping | None = None
) -> list[Table]:
    """The table that engineers paste: one for each machine, unit and group."""
    grouping = grouping or Grouping()
    groups: dict[tuple[str, str, str], list[CaseResult]] = {}
    for result in results:
        values = {"name": result.name} | result.params
        group = ", ".join(f"{k} = {spell(values[k])}" for k in grouping.group_by if k in values)
        groups.setdefault((result.machine, group, result.unit), []).append(result)
    return [
        _throughput_table(" · ".join(filter(None, [group, machine])), unit, members, grouping)
        for (machine, group, unit), members in groups.items()
    ]


def _throughput_table(
    title: str, unit: str, results: list[CaseResult], grouping: Grouping
) -> Table:
    hidden = {*grouping.group_by, grouping.sweep}
    if grouping.group_by or grouping.sweep:
        # What all rows share is said once, in the title.
        shared = {k: v for k, v in results[0].params.items() if k not in hidden}
        shared = {k: v for k, v in shared.items() if all(r.params.get(k) == v for r in results)}
        title = " · ".join(filter(None, [title, label("", shared)[1:-1].replace(",", ", ")]))
        hidden |= set(shared)

    def name(result: CaseResult) -> str:
        return label(result.name, {k: v for k, v in result.params.items() if k not in hidden})

    if grouping.sweep:
        rows = _sweep_rows(results, name, grouping.sweep)
    else:
        rows = [([name(result)], result) for result in worst_first(results)]
    lead = ["Case", *filter(None, [grouping.sweep])]
    if not any(result.base or result.verdict == "new" for result in results):
        cells = [[*first, figures.number(r.head), verdict_text(r)] for first, r in rows]
        return Table(title, [*lead, unit, "Result"], cells, range(1, len(lead) + 1))
    heads = [f"PR ({unit})", f"Master ({unit})", "Diff", "Relative diff", "95% interval", "Verdict"]
    cells = [[*first, *compared_cells(result)] for first, result in rows]
    return Table(title, lead + heads, cells, range(1, len(lead) + 5))


def _sweep_rows(
    results: list[CaseResult], name: Callable[[CaseResult], str], sweep: str
) -> list[tuple[list[str], CaseResult]]:
    by_name: dict[str, list[CaseResult]] = {}
    for result in results:
        by_name.setdefault(name(result), []).append(result)
    return [
        (["" if index else text, spell(result.params.get(sweep, figures.MISSING))], result)
        for text, members in by_name.items()
        for index, result in enumerate(members)
    ]


def compared_cells(result: CaseResult) -> list[str]:
    difference = result.head - result.base if result.head and result.base else None
    return [
        figures.number(result.head),
        figures.number(result.base),
        figures.number(difference, like=result.base, signed=True),
        figures.percent(result.change),
        figures.interval(result.interval),
        verdict_text(result),
    ]


def verdict_text(result: CaseResult) -> str:
    flags = ["output changed"] * (result.output == "changed")
    flags += ["fidelity dropped"] * result.fidelity_dropped
    return ", ".join([f"{SYMBOLS[result.verdict]} {result.verdict}", *flags])


def result_line(result: CaseResult) -> str:
    """A finished case, for a log."""
    facts = [
        verdict_text(result),
        f"{figures.number(result.head)} {result.unit}" if result.head else None,
        figures.percent(result.change) if result.change is not None else None,
        result.reason,
    ]
    return f"{result.label}: {', '.join(filter(None, facts))}"


def explaining_tables(results: Sequence[CaseResult]) -> list[Table]:
    """Reasons, operators and int8 against fp32, where there is anything to say."""
    ordered, name = worst_first(results), _namer(results)
    reasons = [[name(r), verdict_text(r), r.reason] for r in ordered if r.reason]
    operators = [
        [
            "" if index else name(result),
            operator.name,
            figures.milliseconds(operator.head_ms),
            figures.milliseconds(operator.base_ms),
            f"{operator.share:.0%}",
        ]
        for result in ordered
        for index, operator in enumerate(result.operators)
    ]
    tables = [
        Table("Why", ["Case", "Operator", "PR", "Master", "Share"], operators, range(2, 5)),
        Table("Reasons", ["Case", "Verdict", "Reason"], reasons),
        quantized_table(results),
    ]
    return [table for table in tables if table.rows]


def quantized_table(results: Sequence[CaseResult]) -> Table:
    name = _namer(results)
    rows = [
        [
            name(result),
            _both(result, lambda f: f"{f.speedup:.2f}×" if f.speedup else None),
            _both(result, lambda f: f"{f.fidelity.top1_agreement:.2f}" if f.fidelity else None),
            _both(result, lambda f: f"{f.fidelity.centred_cosine:.3f}" if f.fidelity else None),
        ]
        for result in results
        if result.head_figures and result.head_figures.fidelity
    ]
    columns = ["Case", "Speed-up", "Top-1 agreement", "Centred cosine"]
    return Table(f"int8 against fp32{_sides(results)}", columns, rows, range(1, 4))


def latency_table(results: Sequence[CaseResult]) -> Table:
    name = _namer(results)
    rows = [
        [
            name(result),
            _both(result, lambda f: figures.milliseconds(f.median_ms)),
            _both(result, lambda f: figures.milliseconds(f.p95_ms)),
            _both(result, lambda f: figures.size(f.peak_memory_bytes)),
            result.output,
            str(result.rounds),
        ]
        for result in worst_first(results)
        if result.head_figures or result.base_figures
    ]
    columns = ["Case", "Median", "95th percentile", "Peak memory", "Output", "Rounds"]
    return Table(f"Latency and memory{_sides(results)}", columns, rows, range(1, 4))


def _namer(results: Sequence[CaseResult]) -> Callable[[CaseResult], str]:
    if len({result.machine for result in results}) > 1:
        return lambda result: f"{result.label} on {result.machine}"
    return lambda result: result.label


def _sides(results: Sequence[CaseResult]) -> str:
    return " (PR / master)" if any(result.base_figures for result in results) else ""


def _both(result: CaseResult, show: Callable[[Figures], str | None]) -> str:
    sides = [result.head_figures, *filter(None, [result.base_figures])]
    return " / ".join((side and show(side)) or figures.MISSING for side in sides)
