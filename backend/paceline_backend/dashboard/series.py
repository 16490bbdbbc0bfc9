"""A series' page: what happened here?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from paceline_backend.alerts.queries import change_view
from paceline_backend.dashboard.downloads import Format, change_rows, download
from paceline_backend.dashboard.trends import Scope, trend_chart
from paceline_backend.db.models.alerts import WITHDRAWN, Change
from paceline_backend.db.models.history import Point, Series
from paceline_backend.db.models.projects import Commit, Project
from paceline_backend.history.queries import series_points
from paceline_backend.history.series import get_series
from paceline_backend.web.dependencies import BackendDep, Number
from paceline_backend.web.templates import render
from paceline_core.metrics import METRICS
from paceline_core.model.fields import Text

router = APIRouter()

_MOST_OVERLAID = 8
_OFFERED = 100
_LISTED = 15
_CHARTED = {name: metric for name, metric in METRICS.items() if metric.charted}


@dataclass(frozen=True)
class Look:
    metric: Literal[tuple(_CHARTED)] = "value"  # type: ignore[valid-type]
    x: Literal["commit", "date"] = "commit"
    y: Literal["linear", "log", "relative"] = "linear"
    zoom: Annotated[str | None, Query(pattern=r"^-?\d{1,15}(\.\d+)?~-?\d{1,15}(\.\d+)?$")] = None
    commit: Text | None = None  # The point that is picked out.

    def scope(self) -> Scope:
        first, _, last = (self.zoom or "").partition("~")
        return Scope(
            self.metric, zoom=(float(first), float(last)) if last and self.x == "commit" else None
        )


@router.get("/series/{id}")
def series_page(
    request: Request,
    backend: BackendDep,
    id: Number,
    look: Annotated[Look, Depends()],
    overlay: Annotated[list[Number], Query(alias="with")] = [],  # noqa: B006
    format_name: Format = None,
    table: Literal["points", "changes"] = "points",
) -> Response:
    with backend.db.read() as session:
        series = get_series(session, id)
        project = session.get_one(Project, series.project_id)
        siblings = (
            select(Series)
            .filter_by(project_id=project.id, unit=series.unit, merged_into_id=None)
            .where(Series.id != series.id)
        )
        overlaid = list(session.scalars(siblings.where(Series.id.in_(overlay[:_MOST_OVERLAID]))))
        changes = select(Change).where(
            Change.series_id == series.id, Change.confirmation.not_in(WITHDRAWN)
        )
        if format_name and table == "changes":
            return download(
                format_name,
                f"changes-{id}",
                change_rows(map(change_view, session.scalars(changes))),
            )
        if format_name:
            return download(
                format_name,
                f"series-{series.id}",
                (row for each in (series, *overlaid) for row in _rows(session, each)),
            )
        nearest = siblings.order_by(
            Series.case_key != series.case_key, Series.name != series.name, Series.label
        )
        points = select(Point, Commit).join(Commit).where(Point.series_id == series.id)
        newest = (
            points.where(Point.position.is_not(None)).order_by(Point.position.desc()).limit(_LISTED)
        )
        picked = (
            session.execute(
                points.where(Commit.project_id == project.id, Commit.sha == look.commit)
            ).all()
            if look.commit
            else []
        )
        listed = list(dict.fromkeys([*picked, *session.execute(newest)]))
        context = {
            "project": project,
            "series": series,
            "look": look,
            "overlaid": overlaid,
            "offered": [
                each for each in session.scalars(nearest.limit(_OFFERED)) if each not in overlaid
            ],
            "metrics": _metrics([point for point, _ in listed], look.metric),
            "points": listed,
            "changes": [
                change_view(c)
                for c in session.scalars(changes.order_by(Change.id.desc()).limit(_OFFERED))
            ],
            "chart": trend_chart(session, project, [series, *overlaid], look.scope())
            | {"look": vars(look)},
        }
    return render(request, "series.html", context)


def _metrics(points: list[Point], chosen: str) -> dict[str, str]:
    """Those that this series has."""
    measured = [point.details for point in points if point.details]
    return {
        name: metric.title
        for name, metric in _CHARTED.items()
        if name == chosen != "value"
        or any(not metric.path or metric.read(details) is not None for details in measured)
    }


def _rows(session: Session, series: Series) -> Iterator[dict[str, Any]]:
    case = {key: getattr(series, key) for key in ("name", "params", "machine", "unit")}
    for point in series_points(session, series).points:
        stored = {m.path[-1]: m.read(point.get("details", {})) for m in METRICS.values() if m.path}
        own = {key: point[key] for key in ("commit", "time", "value", "raw")}
        yield case | own | {key: value for key, value in stored.items() if value is not None}
