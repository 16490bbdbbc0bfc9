"""A page's table as a download."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from fastapi import Query, Response
from pydantic_core import to_json

from paceline_backend.alerts.queries import ChangeView
from paceline_core.report import csv
from paceline_core.report.table import Table

Format = Annotated[Literal["csv", "json"] | None, Query(alias="format")]


def download(format_name: str, name: str, rows: Iterable[Mapping[str, Any]]) -> Response:
    if format_name == "json":
        return Response(to_json({"items": list(rows)}), media_type="application/json")
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(csv.table(Table.of_records(name, rows)), 200, headers, "text/csv")


def change_rows(changes: Iterable[ChangeView]) -> Iterable[Mapping[str, Any]]:
    return (change.model_dump(exclude={"details"}) for change in changes)
