"""What workers call. It is no public interface: it changes with the protocol's number."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.responses import FileResponse, JSONResponse, StreamingResponse

from paceline_backend.backend import Backend
from paceline_backend.db.models import Project, Token
from paceline_backend.projects import git_http
from paceline_backend.projects.mirrors import ProjectMirror
from paceline_backend.runs import leases, workers
from paceline_backend.runs.giving_way import must_give_way
from paceline_backend.runs.job_specs import with_listing
from paceline_backend.runs.uploads import store_upload
from paceline_backend.web.apart import apart
from paceline_backend.web.dependencies import BackendDep, Number, RawBody
from paceline_backend.web.guards import WORKER
from paceline_core import wire
from paceline_core.errors import NotFoundError, PacelineError
from paceline_core.git import lfs
from paceline_core.git.command import stoppable
from paceline_core.git.mirror import Mirror
from paceline_core.model.fields import Slug

Worker = Annotated[Token, WORKER]

_AS_IT_IS = {"Content-Encoding": "identity"}  # Keeps a reply from being compressed a second time.


async def _same_protocol(request: Request) -> None:
    theirs = request.headers.get(wire.PROTOCOL_HEADER, "unknown")
    if theirs != str(wire.PROTOCOL):
        ahead = theirs[:10].isdecimal() and int(theirs[:10]) > wire.PROTOCOL
        raise PacelineError(
            f"This worker speaks protocol {theirs[:10]} and the server protocol {wire.PROTOCOL}. "
            f"Upgrade the {'server' if ahead else 'worker'}, so that both are of the same release."
        )


async def _hold(request: Request, token: Worker, id: Number, attempt: Number) -> leases.Hold:
    return leases.Hold(token, id, attempt, request.headers.get(wire.KEY_HEADER, ""))


HoldDep = Annotated[leases.Hold, Depends(_hold)]


def _project_of_job(backend: Backend, hold: leases.Hold) -> Project:
    with backend.db.read() as session:
        return leases.held_job(session, hold, lock=False).run.project


def _mirror(backend: BackendDep, hold: HoldDep) -> ProjectMirror:
    return ProjectMirror(backend.settings, _project_of_job(backend, hold))


MirrorDep = Annotated[ProjectMirror, Depends(_mirror)]


def _repository(mirror: MirrorDep, which: Literal["project", "submodules"]) -> Mirror:
    return mirror if which == "project" else mirror.submodule_mirror()


RepositoryDep = Annotated[Mirror, Depends(_repository)]

router = APIRouter(
    prefix="/api/worker", dependencies=[WORKER, Depends(_same_protocol)], include_in_schema=False
)


@router.post("/hello")
def hello(backend: BackendDep, token: Worker, body: wire.Hello) -> wire.Welcome:
    work_waits = workers.hear_from(backend, token, body)
    return wire.Welcome(broker_url=backend.queue.url, work_waits=work_waits)


@router.post("/claim")
def claim(backend: BackendDep, token: Worker, body: wire.Claim) -> wire.JobSpec | None:
    return leases.claim(backend, token, body)


@router.post("/jobs/{id}/{attempt}/heartbeat", status_code=204)
def heartbeat(backend: BackendDep, hold: HoldDep, body: wire.Heartbeat) -> Response:
    with backend.db.write() as session:
        job = leases.held_job(session, hold)
        leases.heartbeat(backend, session, job, body)
        if must_give_way(session, job):
            return JSONResponse(wire.Instruction(give_way=True).model_dump())
    return Response(status_code=204)


@router.post("/jobs/{id}/{attempt}/cases")
def listed(backend: BackendDep, hold: HoldDep, body: wire.Listing) -> wire.JobSpec:
    with backend.db.write() as session:
        return with_listing(session, leases.held_job(session, hold), body)


@router.post("/jobs/{id}/{attempt}/results", status_code=204)
def upload(backend: BackendDep, hold: HoldDep, body: wire.Upload) -> None:
    with backend.db.write() as session:
        job = leases.held_job(session, hold)
        leases.renew(backend, job)  # A backlog of results can take longer to send than a lease.
        store_upload(session, job, body)


@router.post("/jobs/{id}/{attempt}/end", status_code=204)
def end(backend: BackendDep, hold: HoldDep, body: wire.JobOutcome) -> None:
    with backend.db.write() as session:
        leases.end(session, leases.held_job(session, hold), body)


@router.post("/jobs/{id}/{attempt}/commits/{commit}")
@apart
def prepare_commit(
    backend: BackendDep,
    hold: HoldDep,
    mirror: MirrorDep,
    commit: Slug,
    body: wire.Parts | None = None,
) -> list[str]:
    """Makes sure that the mirror has a commit and its parts, and lists its submodules."""
    with stoppable(partial(_project_of_job, backend, hold)):
        mirror.obtain(commit)
        return mirror.gather(mirror.resolve(commit), body or wire.Parts())


@router.get("/jobs/{id}/{attempt}/git/{which}/lfs/{oid}")
def large_file(
    repository: RepositoryDep, oid: Annotated[str, Path(pattern="^[0-9a-f]{64}$")]
) -> Response:
    if not (file := lfs.stored(repository, oid)).is_file():
        raise NotFoundError(f"The server doesn't have {oid}.")
    return FileResponse(file, headers=_AS_IT_IS)


@router.get("/jobs/{id}/{attempt}/git/{which}/info/refs")
def advertise(repository: RepositoryDep) -> Response:
    return Response(
        git_http.advertise(repository.path),
        media_type="application/x-git-upload-pack-advertisement",
    )


@router.post("/jobs/{id}/{attempt}/git/{which}/git-upload-pack")
def upload_pack(repository: RepositoryDep, request: Request, body: RawBody) -> Response:
    pack = git_http.upload_pack(
        repository.path, body, request.headers.get("content-encoding") == "gzip"
    )
    return StreamingResponse(
        pack, media_type="application/x-git-upload-pack-result", headers=_AS_IT_IS
    )
