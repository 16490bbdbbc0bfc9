"""The report as one HTML file that needs no network."""

import html
from pathlib import Path
from typing import Any

import jinja2

from paceline_core import figures
from paceline_core.bundled import plotly_script
from paceline_core.report.html import table as html_table
from paceline_core.text import plural
from paceline_worker.search import tables
from paceline_worker.search.candidates import short_provider
from paceline_worker.search.report import Entry, Report


def render(report: Report) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    return templates.get_template("page.html").render(
        report=report,
        draw=html_table,
        sentence=tables.sentence(report),
        side_by_side=tables.side_by_side(report),
        every_candidate=tables.every_candidate(report),
        points=[_point(each, report) for each in report.candidates if _has_point(each)],
        plotly=plotly_script().read_text(encoding="utf-8"),
    )


def _has_point(entry: Entry) -> bool:
    return entry.throughput is not None and entry.fidelity is not None


def _point(entry: Entry, report: Report) -> dict[str, Any]:
    lines = [
        entry.label,
        f"batch {entry.batch}, {plural(entry.threads or 0, 'thread')}",
        f"{figures.number(entry.throughput)} samples/sec, {figures.milliseconds(entry.latency_ms)}",
        f"fidelity {entry.fidelity:.4f}",
        tables.outcome(entry)[:100],
    ]
    return {
        "group": html.escape(f"{entry.backend} {short_provider(entry.provider)}"),
        "x": entry.fidelity,
        "y": entry.throughput if report.goal == "throughput" else entry.latency_ms,
        "int8": entry.precision == "int8",
        "state": entry.state,
        # Plotly reads tags in hover text.
        "text": "<br>".join(html.escape(line, quote=False) for line in lines),
    }
