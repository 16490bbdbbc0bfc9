"""The page for uploading a file of results."""

from fastapi import APIRouter, Request, Response

from paceline_backend.history.series import machines_of
from paceline_backend.web.dependencies import BackendDep, ProjectDep
from paceline_backend.web.templates import render
from paceline_core import limits

router = APIRouter()


@router.get("/projects/{name}/import")
def import_page(request: Request, backend: BackendDep, project: ProjectDep) -> Response:
    with backend.db.read() as session:
        machines = machines_of(session, project.id)
    context = {"project": project, "machines": machines, "limit": limits.IMPORT_BYTES}
    return render(request, "import.html", context)
