from typing import Annotated

from fastapi import APIRouter, Query

from paceline_backend.db.models import State, Token
from paceline_backend.pulls import again
from paceline_backend.runs import requests, states
from paceline_backend.runs.from_ci import CiComparison, store_comparison
from paceline_backend.runs.logs import LogView, read_log
from paceline_backend.runs.queries import RunView, get_run, list_runs, run_view, timings
from paceline_backend.schemas import Page, View
from paceline_backend.web.apart import apart
from paceline_backend.web.dependencies import BackendDep, Number, PagingDep, ProjectDep
from paceline_backend.web.guards import READ, WRITE
from paceline_core.results import Round

router = APIRouter(prefix="/api", tags=["runs"])


Offset = Annotated[int, Query(ge=0, lt=2**63)]


class Accepted(View):
    """A run that was asked for."""

    id: int


class Backfilled(Page[Accepted]):
    """The runs of a backfill."""

    notes: list[str]


@router.post("/projects/{name}/runs", status_code=202, dependencies=[WRITE])
@apart
def start_run(backend: BackendDep, project: ProjectDep, body: requests.NewRun) -> Accepted:
    """An identical run that is still waiting is reused."""
    return Accepted.of(requests.request_run(backend, project, body))


@router.post("/projects/{name}/backfill", status_code=202, dependencies=[WRITE])
@apart
def backfill(backend: BackendDep, project: ProjectDep, body: requests.Backfill) -> Backfilled:
    """Measures past commits, coarse to fine, behind all other work."""
    runs, notes = requests.request_backfill(backend, project, body)
    return Backfilled(items=[Accepted.of(run) for run in runs], next=None, notes=notes)


@router.post("/projects/{name}/comparisons", status_code=201, dependencies=[WRITE])
@apart
def add_comparison(backend: BackendDep, project: ProjectDep, body: CiComparison) -> Accepted:
    """Stores what a CI job measured by itself, as a run."""
    return Accepted.of(store_comparison(backend, project, body))


@router.get("/projects/{name}/runs", dependencies=[READ])
def read_runs(
    backend: BackendDep,
    project: ProjectDep,
    paging: PagingDep,
    state: State | None = None,
    cases: bool = True,
) -> Page[RunView]:
    """Newest first. With `cases=false` each run's `cases` is left empty."""
    with backend.db.read() as session:
        return list_runs(session, project, paging, state, cases=cases)


@router.get("/runs/{id}", dependencies=[READ])
def read_run(backend: BackendDep, id: Number) -> RunView:
    with backend.db.read() as session:
        return run_view(session, get_run(session, id))


@router.get("/results/{id}/rounds", dependencies=[READ])
def read_rounds(backend: BackendDep, id: Number) -> Page[Round]:
    """The timings of every turn. `id` is that of a case of a run."""
    with backend.db.read() as session:
        return Page(items=timings(session, id), next=None)


@router.post("/runs/{id}/cancel")
def cancel_run(backend: BackendDep, id: Number, token: Annotated[Token, WRITE]) -> RunView:
    with backend.db.write() as session:
        return run_view(session, states.cancel(session, id, f"Cancelled by {token.name}."))


@router.post("/runs/{id}/again", status_code=202, dependencies=[WRITE])
@apart
def run_again(backend: BackendDep, id: Number) -> Accepted:
    return Accepted.of(again.run_again(backend, id))


@router.get("/jobs/{id}/log", dependencies=[READ])
def read_job_log(backend: BackendDep, id: Number, after: Offset = 0) -> LogView:
    """`after` is `end` of an earlier reply."""
    with backend.db.read() as session:
        return read_log(session, id, after)
