"""Finds a project by its name."""

from typing import Annotated

from fastapi import Depends
from sqlalchemy import select

from paceline_backend.context import Backend
from paceline_backend.db.models.projects import Project
from paceline_backend.web.dependencies import BackendDep
from paceline_core.errors import NotFoundError, did_you_mean
from paceline_core.model.fields import Text


def find_project(backend: Backend, name: str) -> Project | None:
    with backend.db.read() as session:
        return session.scalar(select(Project).where(Project.name == name))


def get_project(backend: BackendDep, name: Text) -> Project:
    if project := find_project(backend, name):
        return project
    with backend.db.read() as session:
        hint = did_you_mean(name, session.scalars(select(Project.name)))
    raise NotFoundError(
        f"There is no project {name!r}.{hint or ' `paceline project add` makes one.'}"
    )


ProjectDep = Annotated[Project, Depends(get_project)]
