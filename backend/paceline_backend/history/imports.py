"""Nothing of an import shows until all of it has arrived, and only that last step holds a lock."""

import uuid
from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import delete, select

from paceline_backend.backend import Backend
from paceline_backend.db.base import now
from paceline_backend.db.locks import lock_history
from paceline_backend.db.models import Project, StagedBatch
from paceline_backend.db.statements import insert
from paceline_backend.history.batches import Receipt, resolve_commits, store
from paceline_core.errors import ConflictError
from paceline_core.model.batches import Batch

_KEPT = timedelta(hours=6)


def stage(backend: Backend, project: Project, key: str, number: int, batch: Batch) -> None:
    data = resolve_commits(backend, project, batch).model_dump_json()
    with backend.db.write() as session:
        replacing = insert(session, StagedBatch).on_conflict_do_update(
            index_elements=["project_id", "key", "number"], set_={"data": data}
        )
        session.execute(replacing.values(project_id=project.id, key=key, number=number, data=data))


def publish(backend: Backend, project: Project, key: str, count: int) -> Receipt:
    own = {"project_id": project.id, "key": key}
    with backend.db.write() as session:
        lock_history(session, project.id)
        numbers = sorted(session.scalars(select(StagedBatch.number).filter_by(**own)))
        if len(numbers) != count or numbers[-1] != count - 1:
            raise ConflictError(
                f"The server holds {len(numbers):,} batches of this import, not those numbered 0 "
                f"to {count - 1:,}. Nothing was stored; import the file again."
            )
        query = select(StagedBatch.data).filter_by(**own)
        texts = (session.scalars(query.filter_by(number=number)).one() for number in numbers)
        receipt = store(session, project, map(Batch.model_validate_json, texts))
        session.execute(delete(StagedBatch).filter_by(**own))
    return receipt


def discard(backend: Backend, project: Project, key: str) -> None:
    backend.db.change(delete(StagedBatch).filter_by(project_id=project.id, key=key))


def import_batches(backend: Backend, project: Project, batches: Iterable[Batch]) -> Receipt:
    key, count = uuid.uuid4().hex, 0
    try:
        for batch in batches:
            stage(backend, project, key, count, batch)
            count += 1
        return publish(backend, project, key, count)
    finally:
        discard(backend, project, key)


def clear_abandoned(backend: Backend) -> None:
    backend.db.change(delete(StagedBatch).where(StagedBatch.created_at < now() - _KEPT))
