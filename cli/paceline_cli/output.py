"""Prints results to standard output in the format asked for."""

import json
import re
import sys
from collections.abc import Sequence
from dataclasses import replace

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from paceline_cli.options import FormatName
from paceline_core.report import markdown
from paceline_core.report.summary import sentence
from paceline_core.report.tables import (
    SYMBOLS,
    Grouping,
    Table,
    explaining_tables,
    latency_table,
    throughput_tables,
)
from paceline_core.results import Comparison
from paceline_core.text import printable

_PIPE_WIDTH = 1000
_UNIT = re.compile(r" \((.+)\)$")
_BEFORE_PARAMETER = re.compile(r"(?=\[\w+=)|(?<=,)(?=\w+=)")
_STYLES = {"slower": "bold red", "failed": "red", "faster": "green", "inconclusive": "yellow"}


def print_json(data: object) -> None:
    print(json.dumps(data, indent=2))


def print_data(data: object, tables: Sequence[Table], format_name: FormatName) -> None:
    if format_name == "json":
        print_json(data)
    elif format_name == "markdown":
        print("\n\n".join(map(markdown.table, tables)))
    else:
        print_tables(tables)


def print_comparison(
    comparison: Comparison, format_name: FormatName, grouping: Grouping | None = None
) -> None:
    cases = comparison.cases
    if format_name == "json":
        print_json({"summary": sentence(cases)} | comparison.model_dump(mode="json"))
    elif format_name == "markdown":
        print(markdown.report(comparison, grouping), end="")
    else:
        _console().print(Text.assemble((sentence(cases), "bold"), "\n", comparison.sides(), "\n"))
        tables = [
            *throughput_tables(cases, grouping),
            *explaining_tables(cases),
            latency_table(cases),
        ]
        print_tables([table for table in tables if table.rows])
        for note in comparison.notes:
            print(f"Note: {printable(note)}")


def print_tables(tables: Sequence[Table]) -> None:
    console = _console()
    unbounded = console.options.update_width(_PIPE_WIDTH)
    for wide in tables:
        fits = console.measure(_draw(wide), options=unbounded).maximum <= console.width
        table = wide if fits else _narrowed(wide)
        if table.title:
            console.print(Text(printable(table.title), "bold"))
        console.print(_draw(table))
        console.print()


def _draw(table: Table) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(table.columns):
        numeric = index in table.numeric
        drawn.add_column(Text(column), justify="right" if numeric else "left", overflow="fold")
    for row in table.rows:
        drawn.add_row(*(Text(printable(cell), _style(cell)) for cell in row))
    return drawn


def _narrowed(table: Table) -> Table:
    """Units move from the headings to the title, and labels can wrap between their parameters."""
    units = dict.fromkeys(unit for column in table.columns for unit in _UNIT.findall(column))
    return replace(
        table,
        title=" · ".join(filter(None, [table.title, *units])),
        columns=[_UNIT.sub("", column) for column in table.columns],
        rows=[[_BEFORE_PARAMETER.sub(" ", cell) for cell in row] for row in table.rows],
    )


def _style(cell: str) -> str:
    return next((s for v, s in _STYLES.items() if cell.startswith(f"{SYMBOLS[v]} {v}")), "")


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)
