"""The Workers page: who is alive, what is running, and when will mine start?"""

from typing import Literal

from fastapi import APIRouter, Request, Response

from paceline_backend.dashboard.downloads import Format, download
from paceline_backend.runs.pools import list_pools
from paceline_backend.web.dependencies import BackendDep
from paceline_backend.web.templates import render

router = APIRouter()


@router.get("/workers")
def workers_page(
    request: Request,
    backend: BackendDep,
    format_name: Format = None,
    table: Literal["workers", "jobs"] = "workers",
) -> Response:
    with backend.db.read() as session:
        pools = list_pools(session)
    if format_name:
        return download(
            format_name,
            table,
            (row.model_dump() | {"pool": p.name} for p in pools for row in getattr(p, table)),
        )
    return render(request, "workers.html", {"pools": pools})
