"""A page's table as a download."""

import csv
import io
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import Query, Response
from pydantic_core import to_json

from paceline_backend.alerts.queries import ChangeView
from paceline_core.model.cases import spell

Format = Annotated[Literal["csv", "json"] | None, Query(alias="format")]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "'")


def download(format_name: str, name: str, rows: Iterable[Mapping[str, Any]]) -> Response:
    items = list(rows)
    if format_name == "json":
        return Response(to_json({"items": items}), media_type="application/json")
    columns = list(dict.fromkeys(key for row in items for key in row))
    text = io.StringIO()
    csv.writer(text).writerows(
        [columns, *([_cell(row.get(key)) for key in columns] for row in items)]
    )
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    # The byte-order mark is what makes Excel read it as UTF-8.
    return Response(text.getvalue().encode("utf-8-sig"), 200, headers, "text/csv; charset=utf-8")


def change_rows(changes: Iterable[ChangeView]) -> Iterable[Mapping[str, Any]]:
    return (change.model_dump(exclude={"details"}) for change in changes)


def _cell(value: Any) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value
    if isinstance(value, datetime):
        return value.isoformat()
    return spell(value) if isinstance(value, dict | list | bool) else value
