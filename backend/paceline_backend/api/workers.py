from fastapi import APIRouter

from paceline_backend.access import tokens
from paceline_backend.runs import pools
from paceline_backend.schemas import Body, Page, View
from paceline_backend.web.dependencies import BackendDep
from paceline_backend.web.guards import ADMIN, READ
from paceline_core.broker import SWITCH_TO_REDIS, embedded_folder
from paceline_core.errors import ConflictError
from paceline_core.model.fields import Slug

router = APIRouter(prefix="/api", tags=["workers"])


class NewWorker(Body):
    """The pool that a worker is to join."""

    pool: Slug


class Invitation(View):
    """What a new worker needs to connect."""

    server: str
    broker_url: str
    token: str


@router.get("/pools", dependencies=[READ])
def list_pools(backend: BackendDep) -> Page[pools.PoolView]:
    with backend.db.read() as session:
        return Page(items=pools.list_pools(session), next=None)


@router.post("/workers", status_code=201, dependencies=[ADMIN])
def invite_worker(backend: BackendDep, body: NewWorker) -> Invitation:
    """What another host needs to join a pool, with a new worker token."""
    if embedded_folder(backend.queue.url):
        raise ConflictError(SWITCH_TO_REDIS)
    with backend.db.write() as session:
        _, secret = tokens.create(session, f"worker of pool {body.pool}", "worker")
    return Invitation(server=backend.public_url, broker_url=backend.queue.url, token=secret)
