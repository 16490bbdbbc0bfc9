from fastapi import APIRouter

from paceline_backend.db.models import Project
from paceline_backend.projects import removal, service
from paceline_backend.projects.lookup import all_projects
from paceline_backend.projects.schemas import (
    NewProject,
    ProjectChanges,
    ProjectView,
    SavedProject,
)
from paceline_backend.schemas import Page
from paceline_backend.web.apart import apart
from paceline_backend.web.dependencies import BackendDep, PagingDep, ProjectDep
from paceline_backend.web.guards import ADMIN, READ
from paceline_backend.web.project_settings import ProjectSettings, settings_of
from paceline_core.errors import ConflictError
from paceline_core.model.fields import Text

router = APIRouter(prefix="/api/projects", tags=["projects"])


@router.post("", status_code=201, dependencies=[ADMIN])
@apart
def create_project(backend: BackendDep, body: NewProject) -> SavedProject:
    """Clones the repository before it answers."""
    return service.saved(backend, service.create_project(backend, body))


@router.get("", dependencies=[READ])
def list_projects(backend: BackendDep, paging: PagingDep) -> Page[ProjectView]:
    with backend.db.read() as session:
        return paging.page(session, all_projects(), Project.id, ProjectView.of)


@router.get("/{name}", dependencies=[READ])
def get_project(project: ProjectDep) -> ProjectView:
    return ProjectView.of(project)


@router.patch("/{name}", dependencies=[ADMIN])
@apart
def change_project(backend: BackendDep, project: ProjectDep, body: ProjectChanges) -> SavedProject:
    return service.saved(backend, service.change_project(backend, project, body))


@router.delete("/{name}", status_code=204, dependencies=[ADMIN])
def remove_project(backend: BackendDep, project: ProjectDep, name: Text) -> None:
    """Deletes it with all its results, for good. A former name won't do for this."""
    if name != project.name:
        raise ConflictError(f"{name!r} is now called {project.name!r}. Remove it by that name.")
    removal.remove_project(backend, project)


@router.get("/{name}/settings", dependencies=[ADMIN])
def read_project_settings(backend: BackendDep, project: ProjectDep) -> ProjectSettings:
    return settings_of(backend, project)
