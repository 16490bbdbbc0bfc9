"""Notifications wait in the database, so that a restart or a service that is down loses none."""

import logging
from functools import partial

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from paceline_backend.backend import Backend, Start, in_turn
from paceline_backend.db.base import now, retry_time
from paceline_backend.db.models import Notice, Project

logger = logging.getLogger(__name__)
logging.getLogger("apprise").setLevel(logging.CRITICAL)  # Its messages quote the secret addresses.

_MOST_FAILURES = 100


def add_notice(session: Session, project: Project, title: str, body: str) -> None:
    session.add_all(
        Notice(project_id=project.id, address=a, title=title, body=body) for a in project.notify
    )


def send_notices(backend: Backend, start: Start = in_turn) -> None:
    due = select(Notice.address).where(Notice.send_at <= now()).distinct()
    for address in backend.db.fetch(due):
        start(address, partial(_send_to, backend, address))


def _send_to(backend: Backend, address: str) -> None:
    due = select(Notice).where(Notice.address == address, Notice.send_at <= now())
    for notice in backend.db.fetch(due.order_by(Notice.id)):
        from apprise import Apprise, NotifyFormat  # Slow to import, and seldom needed.

        service, kind = Apprise(notice.address), notice.address.partition(":")[0]
        if not (sent := service.notify(notice.body, notice.title, body_format=NotifyFormat.TEXT)):
            logger.warning("Couldn't send %r to a %s address", notice.title, kind)
        if sent or notice.failures >= _MOST_FAILURES:
            backend.db.change(delete(Notice).filter_by(id=notice.id))
        else:
            later = {"failures": notice.failures + 1, "send_at": retry_time(notice.failures)}
            backend.db.change(update(Notice).filter_by(id=notice.id).values(later))
