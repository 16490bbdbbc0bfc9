"""Notifications wait in the database, so that a restart or a service that is down loses none."""

import logging

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from paceline_backend.backend import Backend
from paceline_backend.db.base import now, retry_time
from paceline_backend.db.models.notifications import Notice
from paceline_backend.db.models.projects import Project

logger = logging.getLogger(__name__)
logging.getLogger("apprise").setLevel(logging.CRITICAL)  # Its messages quote the secret addresses.

_MOST_FAILURES = 100


def add_notice(session: Session, project: Project, title: str, body: str) -> None:
    session.add_all(
        Notice(project_id=project.id, address=a, title=title, body=body) for a in project.notify
    )


def send_notices(backend: Backend) -> None:
    with backend.db.read() as session:
        due = session.scalars(
            select(Notice).where(Notice.send_at <= now()).order_by(Notice.id)
        ).all()
    for notice in due:
        from apprise import Apprise, NotifyFormat

        sent = Apprise(notice.address).notify(
            notice.body, notice.title, body_format=NotifyFormat.TEXT
        )
        if not sent:
            logger.warning(
                "Couldn't send %r to a %s address", notice.title, notice.address.partition(":")[0]
            )
        with backend.db.write() as session:
            if sent or notice.failures >= _MOST_FAILURES:
                session.execute(delete(Notice).where(Notice.id == notice.id))
            else:
                later = {"failures": notice.failures + 1, "send_at": retry_time(notice.failures)}
                session.execute(update(Notice).where(Notice.id == notice.id).values(later))
