"""The pages of a run and of a pull request: is it slower, and why?"""

import dataclasses
import itertools
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse
from sqlalchemy import select

from paceline_backend.dashboard.cases import CaseTable, case_rows, cases_context
from paceline_backend.dashboard.downloads import Format, download
from paceline_backend.dashboard.rows import ListingDep
from paceline_backend.dashboard.trends import Scope, trend_chart
from paceline_backend.db.models.pulls import PullState
from paceline_backend.db.models.runs import UNFINISHED, Run
from paceline_backend.history.series import get_series
from paceline_backend.pulls.status import get_pull, list_pulls, pull_view
from paceline_backend.runs.pools import expected_start
from paceline_backend.runs.queries import get_run, run_view, timings
from paceline_backend.web.dependencies import BackendDep, Number, PagingDep, ProjectDep
from paceline_backend.web.templates import project_url, render
from paceline_core.report import markdown
from paceline_core.report.summary import worst_first
from paceline_core.results import Comparison

router = APIRouter()

Opened = Annotated[list[Number], Query(alias="open", default_factory=list)]
_HISTORY = 100
_PUSHES = 30


@router.get("/runs/{id}")
def run_page(
    request: Request,
    backend: BackendDep,
    id: Number,
    listing: ListingDep,
    opened: Opened,
    table: CaseTable = "cases",
    format_name: Format = None,
) -> Response:
    with backend.db.read() as session:
        run = get_run(session, id)
        view = run_view(session, run)
        if format_name:
            return download(format_name, f"run-{id}", case_rows(view.cases, table))
        history = _around(
            run.commit.fork_position if run.commit.position is None else run.commit.position
        )
        context = cases_context(session, run.project, view.cases, listing, opened, history) | {
            "project": run.project,
            "run": view,
            "commit": run.commit,
            "base": run.base,
            "live": view.state in UNFINISHED,
            "starts": {
                job.id: expected_start(session, job) for job in run.jobs if job.state == "queued"
            },
            "markdown_url": f"/runs/{id}/report.md",
        }
        return render(request, "run.html", context)


@router.get("/runs/{id}/report.md")
def run_markdown(backend: BackendDep, id: Number) -> Response:
    with backend.db.read() as session:
        return PlainTextResponse(
            markdown.report(run_view(session, get_run(session, id)).comparison())
        )


@router.get("/results/{id}/turns")
def turns_table(backend: BackendDep, id: Number, format_name: Format = None) -> Response:
    with backend.db.read() as session:
        rows = [
            {"round": number, "turn": turn, "head_ms": head, "base_ms": base}
            for number, each in enumerate(timings(session, id), 1)
            for turn, (head, base) in enumerate(
                itertools.zip_longest(each.head_ms, each.base_ms), 1
            )
        ]
    return download(format_name or "json", f"turns-{id}", rows)


@router.get("/projects/{name}/pulls")
def pulls_page(
    request: Request,
    backend: BackendDep,
    project: ProjectDep,
    paging: PagingDep,
    state: PullState = "open",
    format_name: Format = None,
) -> Response:
    with backend.db.read() as session:
        page = list_pulls(
            session, project, state, dataclasses.replace(paging, limit=min(paging.limit, _PUSHES))
        )
    if format_name:
        return download(
            format_name,
            "pulls",
            (pull.model_dump(exclude={"cases", "statuses"}) for pull in page.items),
        )
    return render(request, "pulls.html", {"project": project, "page": page, "state": state})


@router.get("/projects/{name}/pulls/{number}")
def pull_page(
    request: Request,
    backend: BackendDep,
    project: ProjectDep,
    number: Number,
    listing: ListingDep,
    opened: Opened,
    table: CaseTable = "cases",
    series: Number | None = None,
    format_name: Format = None,
) -> Response:
    with backend.db.read() as session:
        pull = get_pull(session, project, number)
        view = pull_view(session, pull)
        if format_name:
            return download(format_name, f"pull-{number}", case_rows(view.cases, table))
        runs = session.scalars(
            select(Run).where(Run.pull_id == pull.id).order_by(Run.id.desc()).limit(_PUSHES)
        ).all()
        history = _around(runs[0].base.position if runs and runs[0].base else None, pull.id)
        # Until the newest push has results, those of the one before keep the chart filled.
        charted = worst_first(
            view.cases or next(filter(None, (run_view(session, run).cases for run in runs)), [])
        )
        chosen = next(
            (case for case in charted if case.series == series), charted[0] if charted else None
        )
        context = cases_context(session, project, view.cases, listing, opened, history) | {
            "project": project,
            "pull": view,
            "pushes": [run_view(session, run, cases=False) for run in runs],
            "charted": charted[:300],
            "chosen": chosen,
            "chart": chosen
            and trend_chart(session, project, [get_series(session, chosen.series)], history),
            "markdown_url": f"{project_url(project.name)}/pulls/{number}/report.md",
        }
        return render(request, "pull.html", context)


@router.get("/projects/{name}/pulls/{number}/report.md")
def pull_markdown(backend: BackendDep, project: ProjectDep, number: Number) -> Response:
    with backend.db.read() as session:
        view = pull_view(session, get_pull(session, project, number))
    comparison = Comparison(
        base=view.base, head=view.head, cases=list(view.cases), notes=view.notes
    )
    return PlainTextResponse(markdown.report(comparison))


def _around(position: int | None, pull_id: int | None = None) -> Scope:
    return Scope(
        last=_HISTORY, until=None if position is None else position + _HISTORY // 3, pull_id=pull_id
    )
