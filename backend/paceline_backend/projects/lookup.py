"""Finds a project by its name, and updates its row."""

from urllib.parse import quote

from sqlalchemy import select, update

from paceline_backend.backend import Backend
from paceline_backend.db.models import Project
from paceline_core.errors import NotFoundError, did_you_mean


def find_project(backend: Backend, name: str) -> Project | None:
    with backend.db.read() as session:
        return session.scalar(select(Project).where(Project.name == name))


def get_project(backend: Backend, name: str) -> Project:
    if project := find_project(backend, name):
        return project
    hint = did_you_mean(name, backend.db.fetch(select(Project.name)))
    raise NotFoundError(
        f"There is no project {name!r}.{hint or ' `paceline project add` makes one.'}"
    )


def update_project(backend: Backend, project: Project, **values: object) -> None:
    """Sets these columns alone, whatever else has changed since the project was read."""
    backend.db.change(update(Project).filter_by(id=project.id).values(values))


def project_path(name: str) -> str:
    return f"/projects/{quote(name, safe='')}"
