"""Notifications wait in the database, so that a restart or a service that is down loses none."""

import logging
from functools import partial

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from paceline_backend.backend import Backend, Start, in_turn
from paceline_backend.db.base import now, retry_time
from paceline_backend.db.models import Notice, Project
from paceline_backend.notifications.sending import send

logger = logging.getLogger(__name__)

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
        _try_to_send(backend, notice)


def _try_to_send(backend: Backend, notice: Notice) -> None:
    own, reached = update(Notice).filter_by(id=notice.id), notice.reached or []

    def note(recipient: str) -> None:
        reached.append(recipient)
        backend.db.change(own.values(reached=reached))

    if not (sent := send(notice.address, notice.title, notice.body, reached, note)):
        kind = notice.address.partition(":")[0]
        logger.warning("Couldn't send %r to a %s address", notice.title, kind)
    if sent or notice.failures >= _MOST_FAILURES:
        backend.db.change(delete(Notice).filter_by(id=notice.id))
    else:
        later = {"failures": notice.failures + 1, "send_at": retry_time(notice.failures)}
        backend.db.change(own.values(later))
