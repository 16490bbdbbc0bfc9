"""What routes ask FastAPI for."""

from typing import Annotated

from fastapi import Depends, Query, Request
from pydantic import Field

from paceline_backend.backend import Backend
from paceline_backend.db.models import Project
from paceline_backend.projects.lookup import get_project
from paceline_backend.schemas import Paging
from paceline_core.model.fields import Text


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


async def _raw_body(request: Request) -> bytes:
    return await request.body()


RawBody = Annotated[bytes, Depends(_raw_body)]
BackendDep = Annotated[Backend, Depends(_backend)]


def _project(backend: BackendDep, name: Text) -> Project:
    return get_project(backend, name)


async def _paging(
    cursor: Annotated[
        str | None, Query(pattern=r"^[0-9]{1,9}$", description="`next` of the page before.")
    ] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Paging:
    return Paging(cursor, limit)


ProjectDep = Annotated[Project, Depends(_project)]
PagingDep = Annotated[Paging, Depends(_paging)]
Number = Annotated[int, Field(ge=0, lt=2**31)]  # What an integer column can be compared with.
