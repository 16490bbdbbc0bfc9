import tempfile
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from paceline_backend.backend import Backend
from paceline_backend.db.models import Project, Token
from paceline_backend.history import imports, undo
from paceline_backend.history.batches import Receipt
from paceline_backend.history.imports import ImportView, Published, import_view
from paceline_backend.schemas import Body, Page, View
from paceline_backend.web.apart import apart
from paceline_backend.web.dependencies import BackendDep, Number, PagingDep, ProjectDep
from paceline_backend.web.guards import READ, WRITE
from paceline_core.importers.columns import ColumnChoiceError
from paceline_core.importers.read import read
from paceline_core.importers.roles import ROLES, ColumnRole, TableError
from paceline_core.importers.source import DateOrder, Decimal, Options
from paceline_core.model.batches import Batch
from paceline_core.model.cases import Direction
from paceline_core.model.fields import Name, Slug
from paceline_core.text import printable

router = APIRouter(prefix="/api", tags=["imports"])

_PREVIEWED = 100
_BYTES = {"schema": {"type": "string", "format": "binary"}}
_FILE_BODY = {"requestBody": {"content": {"application/octet-stream": _BYTES}}}


class Upload(Body):
    """How to read an uploaded file."""

    file: Name = Field("upload", description="The file's name.")
    dry_run: bool = False
    commit: Name | None = None
    machine: Name | None = None
    column: list[Name] = []
    role: list[str] = Field([], description=f"HEADING=ROLE, with one of {', '.join(ROLES)}.")
    unit: Name | None = None
    better: Direction | None = Field(None, description="For units that don't tell.")
    repeats: bool = Field(False, description="Rows of one case and commit give their median.")
    case: Name | None = Field(None, description="For results that have no name.")
    decimal: Decimal | None = None
    dates: DateOrder | None = None

    def options(self) -> Options:
        return Options(
            self.column,
            self.unit,
            self.commit,
            self.machine,
            self.case,
            self.decimal,
            self.dates,
            self.role,
            self.better,
            self.repeats,
        )


class Imported(View):
    """What was read from a file."""

    format: str
    count: int
    results: list[dict[str, Any]] = Field(description=f"The first {_PREVIEWED}.")
    roles: list[ColumnRole] = Field(description="What each column of a table was taken for.")
    remarks: list[str]
    receipt: Receipt | None = Field(description="None for a dry run.")
    id: int | None = Field(description="To undo it by. None for a dry run.")
    not_stored: str | None = Field(description="Which results storing passed over, and why.")


class Publication(Body):
    """How many batches the import has."""

    batches: Annotated[Number, Field(gt=0)]
    file: Name | None = Field(None, description="The name to list it under.")


@router.get("/projects/{name}/imports", dependencies=[READ])
def list_imports(backend: BackendDep, project: ProjectDep, paging: PagingDep) -> Page[ImportView]:
    """Newest first, with those that were undone."""
    with backend.db.read() as session:
        return imports.list_imports(session, project, paging)


@router.get("/imports/{id}", dependencies=[READ])
def read_import(backend: BackendDep, id: Number) -> ImportView:
    with backend.db.read() as session:
        return import_view(imports.get_import(session, id))


@router.post("/imports/{id}/undo")
def undo_import(backend: BackendDep, id: Number, token: Annotated[Token, WRITE]) -> ImportView:
    """Removes its points, and brings back those that it replaced. Later values stay."""
    with backend.db.write() as session:
        return import_view(undo.undo_import(session, id, token.name))


@router.post("/projects/{name}/imports", response_model=Imported, openapi_extra=_FILE_BODY)
async def import_file(
    request: Request,
    backend: BackendDep,
    token: Annotated[Token, WRITE],
    project: ProjectDep,
    upload: Annotated[Upload, Query()],
) -> Imported | Response:
    """The body is a file of results. A table's refusal lists its `roles`, and the `columns` to
    choose from if it asks for one.
    """
    with tempfile.NamedTemporaryFile(prefix="paceline-import-") as file:
        async for block in request.stream():
            file.write(block)
        file.flush()
        try:
            return await _import(
                backend=backend, project=project, path=Path(file.name), upload=upload, token=token
            )
        except TableError as error:
            answer = {"detail": printable(str(error)), "roles": list(map(vars, error.roles))}
            if isinstance(error, ColumnChoiceError):
                answer["columns"] = error.columns
            return JSONResponse(answer, 422)


@apart
def _import(
    backend: Backend, project: Project, path: Path, upload: Upload, token: Token
) -> Imported:
    found = read(path, upload.options(), upload.file)
    done = None
    if not upload.dry_run:
        done = imports.import_batches(backend, project, found.batches(), upload.file, token.name)
    return Imported(
        format=found.format,
        count=len(found),
        results=list(islice(found.results(), _PREVIEWED)),
        roles=found.roles,
        remarks=[printable(remark) for remark in found.remarks()],
        receipt=Receipt.of(done) if done else None,
        id=done.id if done else None,
        not_stored=printable(done.not_stored) if done and done.not_stored else None,
    )


@router.put(
    "/projects/{name}/imports/{key}/batches/{number}", status_code=204, dependencies=[WRITE]
)
@apart
def stage_batch(
    backend: BackendDep, project: ProjectDep, key: Slug, number: Number, body: Batch
) -> None:
    """Sets a part of an import aside. The sender makes up `key`, and numbers batches from 0."""
    imports.stage(backend, project, key, number, body)


@router.post("/projects/{name}/imports/{key}/publish")
@apart
def publish_import(
    backend: BackendDep,
    token: Annotated[Token, WRITE],
    project: ProjectDep,
    key: Slug,
    body: Publication,
) -> Published:
    """Stores all of an import's batches, or none."""
    return imports.publish(backend, project, key, body.batches, body.file, token.name)


@router.delete("/projects/{name}/imports/{key}", status_code=204, dependencies=[WRITE])
def discard_import(backend: BackendDep, project: ProjectDep, key: Slug) -> None:
    imports.discard(backend, project, key)
