"""Markdown tables, as they are pasted into pull requests."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from paceline_core.importers.cells import normalize, param
from paceline_core.importers.findings import Findings
from paceline_core.importers.source import Source
from paceline_core.importers.tables import Row, SourceTable, read_tables
from paceline_core.model.cases import Params

TITLE = "Markdown table"

_BAR = re.compile(r"(?<!\\)\|")
_EMPHASIS = re.compile(r"(\*\*|__|`)(.{1,300}?)\1")
_SETTING = re.compile(
    r"([^\W\d][\w .-]{0,60}?) ?= ?(\([^()]*\)|\[[^\[\]]*\]|[^,;()=]+)(?![^,;()]*=)"
)
_PLAIN_LINE = 7  # Ranks below every level of heading.


@dataclass
class MarkdownTable:
    """A table as it stands in the text."""

    header: list[str]
    has_outer_bars: bool
    captions: list[str]  # The headings that it is under.
    rows: list[Row] = field(default_factory=list)


def fits(source: Source) -> bool:
    return any(map(_is_rule, source.head.split("\n")))


def read(source: Source, found: Findings) -> None:
    drawn = [table for table in find_tables(source) if table.rows]
    # Headings that aren't settings tell tables apart, where they differ.
    titles = [[text for text in table.captions if not _settings(text)][-1:] for table in drawn]
    tables = []
    for table, title in zip(drawn, titles, strict=True):
        params = {key: value for text in table.captions for key, value in _settings(text).items()}
        if title and any(other != title for other in titles):
            params["section"] = title[0]
        tables.append(SourceTable(table.header, table.rows.copy, params, blanks_repeat=True))
    read_tables(source, tables, found)


def find_tables(source: Source) -> Iterator[MarkdownTable]:
    captions: dict[int, str] = {}
    table, previous = None, ""
    for number, line in enumerate(source.lines(), 1):
        line = line.strip().lstrip("\ufeff> ")
        if _is_rule(line) and "|" in previous:
            if table:
                del table.rows[-1:]  # It was this table's header.
                yield table
            table = MarkdownTable(
                _header(previous), previous.startswith("|"), list(captions.values())
            )
        elif table and "|" in line:
            if any(cells := _cells(line, table)):
                table.rows.append((number, cells))
        elif line and "|" not in line:
            if table:
                yield table
            table = None
            captions = _with_caption(captions, line)
        previous = line or previous
    if table:
        yield table


def _is_rule(line: str) -> bool:
    return "|" in line and "-" in line and not line.strip("|-:+> \t\xa0")


def _with_caption(captions: dict[int, str], line: str) -> dict[int, str]:
    level = len(line) - len(line.lstrip("#")) or _PLAIN_LINE
    text = normalize(_plain(line[:1000].strip("#"))).rstrip(":")
    is_caption = line.startswith(("#", "**")) or _SETTING.match(text)
    if not is_caption:
        return captions
    return {rank: above for rank, above in captions.items() if rank < level} | {level: text}


def _settings(caption: str) -> Params:
    return {key.strip().lower(): param(value.strip()) for key, value in _SETTING.findall(caption)}


def _header(line: str) -> list[str]:
    cells = [_plain(cell) for cell in _BAR.split(line)]
    return cells[line.startswith("|") : -1 if line.endswith("|") else None]


def _cells(line: str, table: MarkdownTable) -> list[str]:
    """Either outer bar may be missing. The row is cut or padded to fit the header."""
    width = len(table.header)
    cells = [_plain(cell) for cell in _BAR.split(line.removesuffix("|"))]
    # Under a header without outer bars, a row that starts with one has a blank first cell.
    if line.startswith("|") and (table.has_outer_bars or len(cells) > width):
        del cells[0]
    return (cells + [""] * width)[:width]


def _plain(cell: str) -> str:
    text = re.sub(r"<br ?/?>", " ", _EMPHASIS.sub(r"\2", cell))
    return html.unescape(re.sub(r"\\([^\w\s]|_)", r"\1", text)).strip()
