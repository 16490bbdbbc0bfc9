from contextlib import closing
from typing import Annotated

from fastapi import APIRouter, HTTPException, Request
from pydantic import Field
from sqlalchemy import select

from paceline_backend.backend import Backend
from paceline_backend.db.models import Project, Token
from paceline_backend.db.models.pulls import Delivery, Pull, PullState
from paceline_backend.projects.lookup import find_project, get_project
from paceline_backend.projects.schemas import NewForge
from paceline_backend.projects.service import connect_forge
from paceline_backend.pulls import again, reconcile
from paceline_backend.pulls.deliveries import store_delivery
from paceline_backend.pulls.forge import forge_of
from paceline_backend.pulls.reports import send_refused_again
from paceline_backend.pulls.runs import cancel_pull_runs
from paceline_backend.pulls.status import PullView, get_pull, list_pulls, pull_view
from paceline_backend.pulls.webhook import DeliveryView, webhook_url
from paceline_backend.schemas import Body, Page, View
from paceline_backend.web.apart import apart
from paceline_backend.web.dependencies import BackendDep, Number, PagingDep, ProjectDep, RawBody
from paceline_backend.web.guards import ADMIN, READ, WRITE
from paceline_core.errors import ConflictError
from paceline_core.model.fields import Note, Text

router = APIRouter(tags=["pull requests"])


class ForgeCheck(View):
    """The webhook's address, and the rights that the token lacks."""

    webhook_url: str
    problems: list[str]


class ConnectedForge(ForgeCheck):
    """With the webhook's new secret, which is in this reply and nowhere else."""

    webhook_secret: str


class Accepting(Body):
    """Why a regression is accepted."""

    reason: Note
    head: str | None = Field(
        None, description="The full hash meant. Refused if no longer the head."
    )


@router.post("/webhooks/{name}", status_code=202)
def receive_delivery(
    backend: BackendDep, name: Text, request: Request, body: RawBody
) -> dict[str, str]:
    """A delivery from the forge, signed with the project's `webhook_secret`."""
    # Anyone can call this, so a private server doesn't let on which projects it has.
    project = (find_project if backend.settings.private else get_project)(backend, name)
    if not (project and project.forge and store_delivery(backend, project, body, request.headers)):
        raise HTTPException(
            401,
            "The signature is wrong. Give the webhook its project's address and secret, and "
            "send JSON.",
        )
    return {"detail": "Stored."}


@router.get("/api/projects/{name}/deliveries", dependencies=[ADMIN])
def list_deliveries(
    backend: BackendDep, project: ProjectDep, paging: PagingDep
) -> Page[DeliveryView]:
    query = select(Delivery).where(Delivery.project_id == project.id)
    with backend.db.read() as session:
        return paging.page(session, query, Delivery.id, DeliveryView.of, newest_first=True)


@router.post("/api/projects/{name}/forge/check", dependencies=[ADMIN])
async def check_forge(backend: BackendDep, project: ProjectDep) -> ForgeCheck:
    """Asks the forge what the project's token may do. Reports that it refused are sent again."""
    return await _check_forge(project, backend=backend)


@apart  # Not in the project's threads, where each check would wait for those before it.
def _check_forge(project: Project, /, backend: Backend) -> ForgeCheck:
    send_refused_again(backend, project)
    with closing(forge_of(project)) as forge:
        url = webhook_url(backend, project)
        return ForgeCheck(webhook_url=url, problems=forge.missing_rights())


@router.put("/api/projects/{name}/forge", dependencies=[ADMIN])
async def set_forge(backend: BackendDep, project: ProjectDep, body: NewForge) -> ConnectedForge:
    """Replaces any forge that the project has, makes a webhook secret, and checks the token."""
    secret = await apart(connect_forge)(backend=backend, project=project, given=body)
    return ConnectedForge.of(await check_forge(backend, project), webhook_secret=secret)


@router.get("/api/projects/{name}/pulls", dependencies=[READ])
def read_pulls(
    backend: BackendDep, project: ProjectDep, paging: PagingDep, state: PullState = "open"
) -> Page[PullView]:
    """Each one's `cases` is left empty."""
    with backend.db.read() as session:
        return list_pulls(session, project, state, paging)


@router.get("/api/projects/{name}/pulls/{number}", dependencies=[READ])
def read_pull(backend: BackendDep, project: ProjectDep, number: Number) -> PullView:
    with backend.db.read() as session:
        return pull_view(session, get_pull(session, project, number))


@router.post("/api/projects/{name}/pulls/{number}/accept", dependencies=[WRITE])
def accept_regression(
    backend: BackendDep,
    project: ProjectDep,
    number: Number,
    body: Accepting,
    token: Annotated[Token, WRITE],
) -> PullView:
    """Lets the present head's regressions pass. What wasn't measured still doesn't."""
    with backend.db.write() as session:
        pull = get_pull(session, project, number)
        if body.head not in (None, pull.head):
            raise ConflictError(f"The head is now {pull.head[:10]}. Look at its results first.")
        reconcile.accept(pull, token.name, body.reason)
        pull.revision = Pull.revision + 1
        session.flush()
        return pull_view(session, pull)


@router.post("/api/projects/{name}/pulls/{number}/again", status_code=202, dependencies=[WRITE])
@apart
def run_pull_again(backend: BackendDep, project: ProjectDep, number: Number) -> PullView:
    """Measures all that is required now, against the present merge base."""
    with backend.db.read() as session:
        pull = get_pull(session, project, number)
    again.run_pull(backend, project, pull)
    return read_pull(backend, project, number)


@router.post("/api/projects/{name}/pulls/{number}/cancel", dependencies=[WRITE])
def cancel_pull(
    backend: BackendDep, project: ProjectDep, number: Number, token: Annotated[Token, WRITE]
) -> PullView:
    """Cancels all its unfinished runs."""
    with backend.db.write() as session:
        pull = get_pull(session, project, number)
        cancel_pull_runs(session, pull.id, f"Cancelled by {token.name}.")
        return pull_view(session, pull)
