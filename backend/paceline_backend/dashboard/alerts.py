"""The pages for triage."""

import dataclasses
from typing import Literal

from fastapi import APIRouter, Request, Response
from sqlalchemy import func, select

from paceline_backend.alerts.groups import get_alert
from paceline_backend.alerts.queries import alert_view
from paceline_backend.dashboard.downloads import Format, change_rows, download
from paceline_backend.dashboard.rows import ListingDep
from paceline_backend.dashboard.trends import Scope, trend_chart
from paceline_backend.db.models.alerts import Alert, Triage
from paceline_backend.db.models.history import Point
from paceline_backend.db.models.projects import Project
from paceline_backend.history.series import get_series
from paceline_backend.web.dependencies import BackendDep, Number, PagingDep, ProjectDep
from paceline_backend.web.templates import render

router = APIRouter()

_ALERTS = 20
_CHANGES = 50
_BEFORE, _AFTER = 100, 50  # Points of the chart.


@router.get("/projects/{name}/alerts")
def alerts_page(
    request: Request,
    backend: BackendDep,
    project: ProjectDep,
    paging: PagingDep,
    state: Triage | Literal["all"] = "open",
    format_name: Format = None,
) -> Response:
    query = select(Alert).where(
        Alert.project_id == project.id, *([] if state == "all" else [Alert.state == state])
    )
    counted = (
        select(Alert.state, func.count())
        .where(Alert.project_id == project.id)
        .group_by(Alert.state)
    )
    paging = paging if format_name else dataclasses.replace(paging, limit=_ALERTS)
    with backend.db.read() as session:
        page = paging.page(
            session, query, Alert.id, lambda alert: alert_view(session, alert), newest_first=True
        )
        counts = {name: count for name, count in session.execute(counted)}  # noqa: C416
    if format_name:
        rows = (
            alert.model_dump(exclude={"changes", "comparisons"}) | {"commit": alert.commit.sha}
            for alert in page.items
        )
        return download(format_name, "alerts", rows)
    return render(
        request, "alerts.html", {"project": project, "page": page, "state": state, "counts": counts}
    )


@router.get("/alerts/{id}")
def alert_page(
    request: Request,
    backend: BackendDep,
    id: Number,
    listing: ListingDep,
    series: Number | None = None,
    table: Literal["changes", "comparisons"] = "changes",
    format_name: Format = None,
) -> Response:
    with backend.db.read() as session:
        alert = get_alert(session, id)
        view, project = alert_view(session, alert), session.get_one(Project, alert.project_id)
        if format_name:
            rows = change_rows(view.changes) if table == "changes" else map(vars, view.comparisons)
            return download(format_name, f"alert-{id}-{table}", rows)
        chosen = next(
            (change for change in view.changes if change.series == series), view.changes[0]
        )
        later = select(Point.position).where(
            Point.series_id == chosen.series, Point.position >= (alert.commit.position or 0)
        )
        until = session.scalar(later.order_by(Point.position).offset(_AFTER).limit(1))
        chart = trend_chart(
            session,
            project,
            [get_series(session, chosen.series)],
            Scope(last=_BEFORE + _AFTER, until=until),
        )
    context = {
        "project": project,
        "alert": view,
        "chosen": chosen,
        "chart": chart,
        "page": listing.slice(view.changes, _CHANGES),
    }
    return render(request, "alert.html", context)
