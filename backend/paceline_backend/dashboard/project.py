"""The list of projects, and a project's page: is anything wrong?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from paceline_backend.alerts.notify import silence
from paceline_backend.alerts.queries import alert_view, open_alerts
from paceline_backend.dashboard.catalogue import Entry, catalogue_of
from paceline_backend.dashboard.downloads import Format, download
from paceline_backend.dashboard.rows import Listing, ListingDep
from paceline_backend.dashboard.trends import Dot, Scope, read_dots, trend_chart
from paceline_backend.db.models.alerts import Alert, Change
from paceline_backend.db.models.history import Point, Series
from paceline_backend.db.models.projects import Project
from paceline_backend.db.models.pulls import Pull
from paceline_backend.db.models.runs import UNFINISHED, Run
from paceline_backend.history.queries import in_trend
from paceline_backend.projects.schemas import ProjectView
from paceline_backend.pulls.status import pull_view
from paceline_backend.runs.queries import list_runs, run_view
from paceline_backend.runs.workers import live_pools
from paceline_backend.web.dependencies import BackendDep, PagingDep, ProjectDep
from paceline_backend.web.templates import render

router = APIRouter()

_CARDS = 24
_LINES = 8
_LISTED = 6
_RECENT = Scope(last=50, annotated=False)
_MOST_CHOICES = 300


@dataclass(frozen=True)
class Card:
    series: Series
    latest: float | None
    path: str  # Of its small trend, in a box 100 wide and 30 high.
    end: tuple[float, float] | None
    alerted: bool


@router.get("/")
def projects_page(request: Request, backend: BackendDep, format_name: Format = None) -> Response:
    with backend.db.read() as session:
        projects = session.scalars(select(Project).order_by(Project.name)).all()
        rows = [
            ProjectView.of(p).model_dump(exclude={"forge"})
            | {"open_alerts": open_alerts(session, p)}
            for p in projects
        ]
    if format_name:
        return download(format_name, "projects", rows)
    return render(request, "projects.html", {"projects": rows, "server": backend.public_url})


@router.get("/projects/{name}")
def project_page(
    request: Request,
    backend: BackendDep,
    project: ProjectDep,
    listing: ListingDep,
    suite: str = "",
    machine: str = "",
    param: Annotated[list[str], Query()] = [],  # noqa: B006
    format_name: Format = None,
) -> Response:
    with backend.db.read() as session:
        catalogue = catalogue_of(session, project)
        chosen = [
            e
            for e in catalogue.narrowed(suite, machine, param)
            if listing.matches(e.label, e.machine)
        ]
        if format_name:
            return download(format_name, "series", _latest(session, project, chosen))
        context = _trends(session, project, chosen, listing) | _news(session, project)
        context["silence"] = silence(session, backend.settings, project)
    context["filters"] = {
        "suite": ("All suites", suite, catalogue.suites),
        "machine": ("All machines", machine, catalogue.machines),
        "param": ("Any parameter", next(iter(param), ""), catalogue.pairs[:_MOST_CHOICES]),
    }
    extra = {
        "project": ProjectView.of(project),
        "listing": listing,
        "has_series": bool(catalogue.entries),
        "server": backend.public_url,
    }
    return render(request, "project.html", context | extra)


@router.get("/projects/{name}/runs")
def runs_page(
    request: Request,
    backend: BackendDep,
    project: ProjectDep,
    paging: PagingDep,
    format_name: Format = None,
) -> Response:
    with backend.db.read() as session:
        page = list_runs(session, project, paging, cases=False)
    if format_name:
        return download(
            format_name, "runs", (run.model_dump(exclude={"jobs", "cases"}) for run in page.items)
        )
    return render(request, "runs.html", {"project": project, "page": page})


def _trends(
    session: Session, project: Project, chosen: list[Entry], listing: Listing
) -> dict[str, Any]:
    troubled = (
        select(Change.series_id)
        .join(Alert)
        .where(Alert.project_id == project.id, Alert.state == "open", Change.state == "open")
    )
    alerted = set(session.scalars(troubled))
    page = listing.slice(
        sorted(chosen, key=lambda row: row.id not in alerted),
        _CARDS,
    )
    found = {
        s.id: s
        for s in session.scalars(select(Series).where(Series.id.in_([row.id for row in page.rows])))
    }
    series = [found[row.id] for row in page.rows]
    dots = read_dots(session, series, _RECENT)
    lines = [each for each in series if each.unit == series[0].unit][:_LINES]
    return {
        "page": page,
        "cards": [_card(each, dots[each.id], each.id in alerted) for each in series],
        "chart": trend_chart(session, project, lines, _RECENT, dots),
    }


def _card(series: Series, dots: Sequence[Dot], alerted: bool) -> Card:
    logs = [math.log(dot.y) if dot.y and not dot.excluded else None for dot in dots]
    known = [value for value in logs if value is not None]
    if not known:
        return Card(series, None, "", None, alerted)
    # At least a tenth high, so that noise on a steady series looks like no more than it is.
    middle, span = (max(known) + min(known)) / 2, max(max(known) - min(known), 0.1)
    path, pen, end = "", "M", None
    for index, value in enumerate(logs):
        if value is not None:
            end = (
                round(2 + 96 * index / max(len(logs) - 1, 1), 1),
                round(15 - 24 * (value - middle) / span, 1),
            )
            path += f"{pen}{end[0]},{end[1]}"
        pen = "M" if value is None else "L"
    return Card(series, math.exp(known[-1]), path, end, alerted)


def _news(session: Session, project: Project) -> dict[str, Any]:
    alerts = select(Alert).filter_by(project_id=project.id, state="open").order_by(Alert.id.desc())
    pulls = (
        select(Pull).filter_by(project_id=project.id, state="open").order_by(Pull.updated_at.desc())
    )
    runs, pools = select(Run).filter_by(project_id=project.id), live_pools(session)
    running = session.scalars(runs.filter_by(state="running").limit(_LISTED)).all()
    latest = dict.fromkeys(
        [*running, *session.scalars(runs.order_by(Run.id.desc()).limit(_LISTED))]
    )
    return {
        "alerts": [alert_view(session, alert) for alert in session.scalars(alerts.limit(_LISTED))],
        "open_alerts": open_alerts(session, project),
        "pulls": [pull_view(session, pull) for pull in session.scalars(pulls.limit(_LISTED))],
        "runs": [run_view(session, run, cases=False, pools=pools) for run in latest],
        "unfinished": session.scalar(
            select(func.count()).where(Run.project_id == project.id, Run.state.in_(UNFINISHED))
        ),
    }


def _latest(session: Session, project: Project, chosen: list[Entry]) -> list[dict[str, Any]]:
    latest = (
        select(Point.value)
        .where(*in_trend(Series.id))
        .order_by(Point.position.desc())
        .limit(1)
        .scalar_subquery()
    )
    query = select(
        Series.id.label("series"),
        Series.name,
        Series.params,
        Series.machine,
        Series.unit,
        latest.label("latest"),
    )
    ids = {row.id for row in chosen}
    return [
        row._asdict()
        for row in session.execute(query.where(Series.project_id == project.id).order_by(Series.id))
        if row.series in ids
    ]
