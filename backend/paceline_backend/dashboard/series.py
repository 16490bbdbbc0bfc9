"""A series' page: what happened here?"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from paceline_backend.alerts.queries import change_view
from paceline_backend.dashboard.downloads import Format, change_rows, download
from paceline_backend.dashboard.trends import METRICS, Metric, Scope, trend_chart
from paceline_backend.db.models.alerts import WITHDRAWN, Change
from paceline_backend.db.models.history import Point, Series
from paceline_backend.db.models.projects import Commit, Project
from paceline_backend.history.queries import series_points
from paceline_backend.history.series import get_series
from paceline_backend.web.dependencies import BackendDep, Number
from paceline_backend.web.templates import render
from paceline_core.model.fields import Text

router = APIRouter()

_MOST_OVERLAID = 8
_OFFERED = 100
_LISTED = 15


@dataclass(frozen=True)
class Look:
    metric: Metric = "value"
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


def _metrics(points: list[Point], chosen: Metric) -> dict[Metric, str]:
    """Those that this series has."""
    keys = {key for point in points for key in point.details or ()}
    offered: list[Metric] = ["value", "raw", "median", "p95", "memory"] if keys else []
    offered += ["fidelity", "speedup"] if "fidelity" in keys else []
    return {
        metric: METRICS[metric][0]
        for metric in METRICS
        if metric in offered or metric == chosen != "value"
    }


def _rows(session: Session, series: Series) -> list[dict[str, Any]]:
    case = {
        "name": series.name,
        "params": series.params,
        "machine": series.machine,
        "unit": series.unit,
    }
    rows = []
    for point in series_points(session, series).points:
        details = point.get("details", {})
        extras = {
            key: details[key]
            for key in ("median_ms", "p95_ms", "peak_memory_bytes", "speedup")
            if key in details
        }
        measured = {key: point[key] for key in ("commit", "time", "value", "raw")}
        rows.append(case | measured | extras | details.get("fidelity", {}))
    return rows
