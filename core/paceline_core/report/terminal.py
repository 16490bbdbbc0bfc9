"""Tables on a terminal, narrowed to fit it."""

import re
import sys
from collections.abc import Sequence
from dataclasses import replace

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from paceline_core.report.table import Table, VerdictCell
from paceline_core.text import printable

_PIPE_WIDTH = 1000
_UNIT = re.compile(r" \((.+)\)$")
_BEFORE_PARAMETER = re.compile(r"(?=\[\w+=)|(?<=,)(?=\w+=)")
_STYLES = {"slower": "bold red", "failed": "red", "faster": "green", "inconclusive": "yellow"}


def print_tables(tables: Sequence[Table]) -> None:
    screen = console()
    unbounded = screen.options.update_width(_PIPE_WIDTH)
    for wide in tables:
        fits = screen.measure(_draw(wide), options=unbounded).maximum <= screen.width
        table = wide if fits else _narrowed(wide)
        if table.title:
            screen.print(Text(printable(table.title), "bold"))
        screen.print(_draw(table, wrapping=not fits))
        screen.print()


def _draw(table: Table, *, wrapping: bool = False) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(table.columns):
        numeric = index in table.numeric
        drawn.add_column(Text(column), justify="right" if numeric else "left", overflow="fold")
    for row in table.rows:
        drawn.add_row(*(_cell(cell, wrapping) for cell in row))
    return drawn


def _cell(cell: object, wrapping: bool) -> Text:
    text = _BEFORE_PARAMETER.sub(" ", str(cell)) if wrapping else str(cell)
    style = _STYLES.get(cell.verdict, "") if isinstance(cell, VerdictCell) else ""
    return Text(printable(text), style)


def _narrowed(table: Table) -> Table:
    """Units move from the headings to the title."""
    units = dict.fromkeys(unit for column in table.columns for unit in _UNIT.findall(column))
    title = " · ".join(filter(None, [table.title, *units]))
    return replace(table, title=title, columns=[_UNIT.sub("", name) for name in table.columns])


def console() -> Console:
    return Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)
