"""The page for uploading a file of results."""

from fastapi import APIRouter, Response

from paceline_backend.dashboard.visit import VisitDep
from paceline_backend.history.series import machines_of
from paceline_backend.web.dependencies import ProjectDep
from paceline_core import limits

router = APIRouter()


@router.get("/projects/{name}/import")
def import_page(visit: VisitDep, project: ProjectDep) -> Response:
    with visit.backend.db.read() as session:
        machines = machines_of(session, project.id)
    return visit.page("import.html", project=project, machines=machines, limit=limits.IMPORT_BYTES)
