"""Tables as CSV, in which users' text can't become a formula."""

import csv
import io
from datetime import datetime

from paceline_core.model.cases import spell
from paceline_core.report.table import Table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "'")


def table(source: Table) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([source.columns, *(map(_cell, row) for row in source.rows)])
    return text.getvalue().encode("utf-8-sig")  # The mark is what makes Excel read it as UTF-8.


def _cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value
    if isinstance(value, datetime):
        return value.isoformat()
    return spell(value) if isinstance(value, dict | list | bool) else value
