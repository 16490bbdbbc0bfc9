"""Workers say hello every few seconds; those that did lately are alive."""

from datetime import timedelta

from sqlalchemy import ColumnElement, and_, select
from sqlalchemy.orm import Session

from paceline_backend.access.tokens import digest
from paceline_backend.backend import Backend
from paceline_backend.db.base import now
from paceline_backend.db.models import Job, Token, WorkerRow
from paceline_backend.db.statements import insert
from paceline_core.wire import HELLO_SECONDS, Hello

_SILENCE = timedelta(seconds=5 * HELLO_SECONDS)


def public_id(secret: str) -> str:
    """Anyone may see it, so it mustn't let one worker speak for another that shares its token."""
    return digest(secret)[:32]


def hear_from(backend: Backend, token: Token, hello: Hello) -> bool:
    """Returns whether there is work for it."""
    news = {"seen_at": now(), "leaving": hello.leaving}
    row = hello.model_dump(exclude={"busy"}) | news | {"id": public_id(hello.id)}
    row["token_id"] = token.id
    with backend.db.write() as session:
        adding, own = insert(session, WorkerRow).values(row), WorkerRow.token_id == token.id
        session.execute(adding.on_conflict_do_update(index_elements=["id"], set_=news, where=own))
        waiting = session.scalar(select(Job.id).filter_by(state="queued", pool=hello.pool).limit(1))
    # This is what makes up for a lost message, or a broker that was flushed.
    if wanted := bool(waiting and hello.busy < hello.slots and not hello.leaving):
        backend.queue.wake([hello.pool])
    return wanted


def is_alive() -> ColumnElement[bool]:
    return and_(WorkerRow.seen_at > now() - _SILENCE, ~WorkerRow.leaving)


def live_pools(session: Session) -> set[str]:
    return set(session.scalars(select(WorkerRow.pool).where(is_alive())))
