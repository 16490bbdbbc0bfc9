"""A project's forge: opening it, waiting when it says to, and wording failures."""

import contextlib
import logging
from collections.abc import Iterator

from sqlalchemy import ColumnElement, or_

from paceline_backend.backend import Backend
from paceline_backend.db.base import now
from paceline_backend.db.models import Project
from paceline_backend.db.outages import outage_cause
from paceline_backend.projects.lookup import update_project
from paceline_core.errors import PacelineError
from paceline_core.forges import open_forge
from paceline_core.forges.protocol import Forge, RateLimitedError
from paceline_core.forges.settings import ForgeSettings

logger = logging.getLogger(__name__)


def not_paused() -> ColumnElement[bool]:
    return or_(Project.forge_paused_until.is_(None), Project.forge_paused_until <= now())


def forge_of(project: Project) -> Forge:
    if not project.forge:
        raise PacelineError(
            f"Project {project.name!r} has no forge. `paceline project set` adds one."
        )
    return open_forge(ForgeSettings(**project.forge))


@contextlib.contextmanager
def using_forge(backend: Backend, project: Project) -> Iterator[Forge]:
    try:
        with contextlib.closing(forge_of(project)) as forge:
            yield forge
    except RateLimitedError as error:
        update_project(backend, project, forge_paused_until=error.until)
        raise


def describe_failure(error: Exception) -> str:
    """One project's trouble, even a bug, must not hold up the others."""
    if isinstance(error, PacelineError):
        return str(error)
    if cause := outage_cause(error):
        logger.warning("Following a project has to wait: %s", cause)
        return "The server's database or disk was unavailable. Its log has the cause."
    logger.error("Following a project failed", exc_info=error)
    return f"The server failed with {type(error).__name__}. Its log has the details."
