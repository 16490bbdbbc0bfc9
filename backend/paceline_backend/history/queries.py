"""Series and their points as the API shows them."""

from datetime import datetime
from typing import Any, NotRequired

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import InstrumentedAttribute, Session, aliased
from typing_extensions import TypedDict

from paceline_backend.db.models.history import Point, Series
from paceline_backend.db.models.projects import Commit
from paceline_backend.schemas import View


class SeriesView(View):
    id: int
    name: str
    params: dict[str, Any]
    label: str
    machine: str
    unit: str
    lower_is_better: bool


# Plain dictionaries: a series has thousands of these.
class PointView(TypedDict):
    commit: str
    time: datetime
    value: float | None
    raw: float | None
    steadied: bool
    run: NotRequired[int]
    reference: NotRequired[str]
    ratio: NotRequired[float]
    details: NotRequired[dict[str, Any]]


class SeriesPoints(SeriesView):
    points: list[PointView]  # On the branch, oldest first.
    compared: list[PointView]  # Off the branch.
    gaps: list[PointView]  # Failed or skipped, with the reason in `details`.
    excluded: list[PointView]


def in_trend(series_id: int | InstrumentedAttribute[int]) -> list[ColumnElement[bool]]:
    """The points that make up a series' line."""
    return [
        Point.series_id == series_id,
        Point.position.is_not(None),
        Point.value.is_not(None),
        ~Point.excluded,
    ]


def series_points(session: Session, series: Series) -> SeriesPoints:
    reference = aliased(Commit)
    query = (
        select(
            Commit.sha,
            Commit.time,
            Point.value,
            Point.raw,
            Point.steadied,
            Point.position,
            Point.excluded,
        )
        .add_columns(Point.run_id, reference.sha, Point.reference_raw, Point.details)
        .join(Commit, Commit.id == Point.commit_id)
        .outerjoin(reference, reference.id == Point.reference_id)
        .where(Point.series_id == series.id)
        .order_by(Point.position, Point.commit_id)
    )
    lists: dict[str, list[PointView]] = {"points": [], "compared": [], "gaps": [], "excluded": []}
    for row in session.connection().execute(query).all():
        sha, time, value, raw, steadied, position, excluded, run, against, against_raw, details = (
            row
        )
        point: PointView = {
            "commit": sha,
            "time": time,
            "value": value,
            "raw": raw,
            "steadied": steadied,
        }
        if run:
            point["run"] = run
        if details:
            point["details"] = details
        if against and raw:
            point["reference"], point["ratio"] = against, raw / against_raw
        kind = (
            "gaps"
            if value is None
            else "excluded"
            if excluded
            else "compared"
            if position is None
            else "points"
        )
        lists[kind].append(point)
    return SeriesPoints.model_construct(**vars(SeriesView.model_validate(series)), **lists)  # type: ignore[arg-type]
