"""What all that talks to a forge shares: waiting when it says to, and wording failures."""

import contextlib
import logging
from collections.abc import Iterator

from sqlalchemy import ColumnElement, or_, update
from sqlalchemy.exc import OperationalError

from paceline_backend.context import Backend
from paceline_backend.db.base import now
from paceline_backend.db.models.projects import Project
from paceline_backend.pulls.forges import open_forge
from paceline_core.errors import PacelineError, is_disk_full
from paceline_core.forges.rest import Forge, RateLimitedError

logger = logging.getLogger(__name__)


def not_paused() -> ColumnElement[bool]:
    return or_(Project.forge_paused_until.is_(None), Project.forge_paused_until <= now())


@contextlib.contextmanager
def using_forge(backend: Backend, project: Project) -> Iterator[Forge]:
    try:
        with contextlib.closing(open_forge(project)) as forge:
            yield forge
    except RateLimitedError as error:
        with backend.db.write() as session:
            session.execute(
                update(Project)
                .where(Project.id == project.id)
                .values(forge_paused_until=error.until)
            )
        raise


def in_words(error: Exception) -> str:
    """One project's trouble, even a bug, must not hold up the others."""
    if isinstance(error, PacelineError):
        return str(error)
    if isinstance(error, OperationalError) or is_disk_full(error):
        cause = getattr(error, "orig", error)
        logger.warning("Following a project has to wait: %s", cause)
        return "The server's database or disk was unavailable. Its log has the cause."
    logger.error("Following a project failed", exc_info=error)
    return f"The server failed with {type(error).__name__}. Its log has the details."
