"""Notifications wait in the database, so that a restart or a service that is down loses none."""

import logging

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from paceline_backend.backend import Backend
from paceline_backend.db.base import now, retry_time
from paceline_backend.db.models import Notice, Project

logger = logging.getLogger(__name__)
logging.getLogger("apprise").setLevel(logging.CRITICAL)  # Its messages quote the secret addresses.

_MOST_FAILURES = 100


def add_notice(session: Session, project: Project, title: str, body: str) -> None:
    session.add_all(
        Notice(project_id=project.id, address=a, title=title, body=body) for a in project.notify
    )


def send_notices(backend: Backend) -> None:
    due = select(Notice).where(Notice.send_at <= now()).order_by(Notice.id)
    for notice in backend.db.fetch(due):
        from apprise import Apprise, NotifyFormat  # Slow to import, and seldom needed.

        service, kind = Apprise(notice.address), notice.address.partition(":")[0]
        if not (sent := service.notify(notice.body, notice.title, body_format=NotifyFormat.TEXT)):
            logger.warning("Couldn't send %r to a %s address", notice.title, kind)
        if sent or notice.failures >= _MOST_FAILURES:
            backend.db.change(delete(Notice).filter_by(id=notice.id))
        else:
            later = {"failures": notice.failures + 1, "send_at": retry_time(notice.failures)}
            backend.db.change(update(Notice).filter_by(id=notice.id).values(later))
