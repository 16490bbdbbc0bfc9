"""The Workers page: who is alive, what is running, and when will mine start?"""

from typing import Literal

from fastapi import APIRouter, Response

from paceline_backend.dashboard.visit import VisitDep
from paceline_backend.runs.pools import list_pools

router = APIRouter()


@router.get("/workers")
def workers_page(visit: VisitDep, table: Literal["workers", "jobs"] = "workers") -> Response:
    with visit.backend.db.read() as session:
        pools = list_pools(session)
    if visit.format:
        rows = (row.model_dump() | {"pool": p.name} for p in pools for row in getattr(p, table))
        return visit.download(table, rows)
    return visit.page("workers.html", pools=pools)
