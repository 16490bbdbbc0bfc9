"""Drops bulky detail once it is old. Results and points are kept for ever."""

import logging
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import InstrumentedAttribute

from paceline_backend.backend import Backend
from paceline_backend.db.base import now
from paceline_backend.db.database import Database
from paceline_backend.db.models import Job, LogChunk, Result, RoundRow, WorkerRow
from paceline_backend.db.models.pulls import Delivery

logger = logging.getLogger(__name__)

_DELIVERY_DAYS = 14
_WORKER_DAYS = 7
_SOUGHT = 100_000  # Many, as each look may cost a pass over the table.
_DELETED = 200


def delete_expired(backend: Backend) -> None:
    settings, db = backend.settings, backend.db
    logs = select(LogChunk.job_id).join(Job).where(Job.finished_at < _ago(settings.log_days))
    rounds = select(RoundRow.result_id).join(Result).join(Job)
    _drop(db, LogChunk.job_id, logs)
    _drop(db, RoundRow.result_id, rounds.where(Job.finished_at < _ago(settings.round_days)))
    _drop(db, Delivery.id, select(Delivery.id).where(Delivery.received_at < _ago(_DELIVERY_DAYS)))
    _drop(db, WorkerRow.id, select(WorkerRow.id).where(WorkerRow.seen_at < _ago(_WORKER_DAYS)))


def _ago(days: float) -> datetime:
    return now() - timedelta(days)


def _drop(db: Database, key: InstrumentedAttribute[Any], old: Select[Any]) -> None:
    """Looks without a lock and deletes a little at a time, as SQLite's other writers must wait."""
    table, count = key.class_.__table__, 0
    query = first = old.distinct().order_by(key).limit(_SOUGHT)
    while keys := db.fetch(query):
        for start in range(0, len(keys), _DELETED):
            count += db.change(delete(table).where(key.in_(keys[start : start + _DELETED])))
        query = first.where(key > keys[-1])
    if count:
        fields = {"table": table.name, "rows": count}
        logger.info("Removed old rows of %s: %d", table.name, count, extra=fields)
