"""A search's report in words and tables of plain text."""

import operator
from collections.abc import Callable

from paceline_core import figures
from paceline_core.figures import MISSING
from paceline_core.report.table import Table
from paceline_core.text import plural
from paceline_worker.search.report import Entry, Report


def sentence(report: Report) -> str:
    best = report.best
    if not best:
        return f"No candidate meets the constraints. {_nearest(report.candidates)}".rstrip()
    how = f"{best.label}, batch {best.batch}, {plural(best.threads or 0, 'thread')}"
    if best == report.input:
        return f"Nothing beats the input model as it is: {how}."
    if not best.speedup or not best.interval:
        return f"Best: {how}."
    span = "{:.2f} to {:.2f}".format(*best.interval)
    return f"Best: {how}. It is {best.speedup:.2f}× as fast as the input model ({span})."


def side_by_side(report: Report) -> Table | None:
    if not report.best or not report.input:
        return None
    rows: dict[str, Callable[[Entry], str]] = {
        "Runs as": lambda entry: entry.label,
        "Throughput (samples/sec)": lambda entry: figures.number(entry.throughput),
        "Latency, median": lambda entry: figures.milliseconds(entry.latency_ms),
        "Latency, 95th percentile": lambda entry: figures.milliseconds(entry.p95_ms),
        "Peak memory": lambda entry: figures.size(entry.memory_bytes),
        "Size of files": lambda entry: figures.size(entry.size_bytes),
        "Fidelity": lambda entry: _fidelity(entry.fidelity),
        "Top-1 agreement": lambda entry: _share(entry.top1_agreement),
        "Accuracy": lambda entry: _share(entry.accuracy),
    }
    cells = [[name, show(report.input), show(report.best)] for name, show in rows.items()]
    known = [row for row in cells if row[1:] != [MISSING, MISSING]]
    return Table("Side by side", ["Figure", "Input model", "Winner"], known, range(1, 3))


def every_candidate(report: Report) -> Table:
    columns: dict[str, Callable[[Entry], str]] = {
        "Candidate": lambda entry: entry.label,
        "Batch": lambda entry: str(entry.batch or MISSING),
        "Threads": lambda entry: str(entry.threads or MISSING),
        "Samples/sec": lambda entry: figures.number(entry.throughput),
        "Latency": lambda entry: figures.milliseconds(entry.latency_ms),
        "Speed-up": lambda entry: f"{entry.speedup:.2f}×" if entry.speedup else MISSING,
        "Fidelity": lambda entry: _fidelity(entry.fidelity),
        "Accuracy": lambda entry: _share(entry.accuracy),
        "Outcome": outcome,
    }
    if all(entry.accuracy is None for entry in report.candidates):
        del columns["Accuracy"]
    rows = [[show(entry) for show in columns.values()] for entry in report.candidates]
    return Table("Every candidate", list(columns), rows, range(1, len(columns) - 1))


def outcome(entry: Entry) -> str:
    if entry.state == "pruned":
        return f"pruned: {entry.reason}"
    beaten = f"out after round {entry.rounds}" if entry.rounds else "out after screening"
    return "; ".join(filter(None, ["best" if entry.state == "best" else beaten, entry.reason]))


def _nearest(entries: list[Entry]) -> str:
    """What could be had instead, for each cap that stood in the way."""
    hints = []
    for cause, option, word, field, show in (
        ("max_latency", "--max-latency", "quickest", "latency_ms", figures.milliseconds),
        ("max_memory", "--max-memory", "smallest", "memory_bytes", figures.size),
    ):
        if over := [each for each in entries if each.cause == cause]:
            near = min(over, key=operator.attrgetter(field))
            hints.append(
                f"The {word} over {option} is {near.label} at batch {near.batch}, "
                f"with {show(getattr(near, field))}."
            )
    return " ".join(hints)


def _fidelity(value: float | None) -> str:
    return MISSING if value is None else f"{value:.4f}"


def _share(value: float | None) -> str:
    return MISSING if value is None else f"{value:.1%}"
