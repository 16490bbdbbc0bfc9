"""Notices that the clock was set, and mends the stored times that work waits for.

Mending twice does no harm, so each server of a database does it when its own clock jumps.
"""

import logging
import time
from datetime import timedelta

from sqlalchemy import func, select, update

from paceline_backend.backend import Backend
from paceline_backend.db.base import now
from paceline_backend.db.models import Job, Notice, Project, Series, TaskLease, WorkerRow
from paceline_backend.db.models.pulls import Delivery, Report
from paceline_backend.runs.leases import extend_leases

logger = logging.getLogger(__name__)

_LEAST_JUMP = 5  # Seconds.
# None may be left in the future. At worst, something is then tried early for once.
_WAITED_FOR = (
    Project.poll_at,
    Project.forge_paused_until,
    Delivery.try_at,
    Report.send_at,
    Notice.send_at,
    Job.not_before,
    WorkerRow.seen_at,
    Series.updated_at,
    Series.unpooled_since,
    TaskLease.succeeded_at,  # Last, as it tells the next start that the others aren't done.
)


class ClockWatch:
    """Compares the time of day with a clock that can't be set."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._offset = backend, _offset()
        # It may have been set back while no server ran. Set forward, it looks like an outage.
        if last := backend.db.fetch(select(func.max(TaskLease.succeeded_at)))[0]:
            self._offset += max((last - now()).total_seconds(), 0)

    def has_jumped(self) -> bool:
        """Until `mend` has succeeded."""
        return abs(_offset() - self._offset) > _LEAST_JUMP

    def mend(self, pauses: dict[str, timedelta]) -> None:
        """Each task is next due after its pause, and each running job gets a whole lease."""
        offset = _offset()
        extend_leases(self._backend)
        for name, pause in pauses.items():
            lease = update(TaskLease).filter_by(name=name)
            self._backend.db.change(lease.values(free_at=now() + pause))
        for column in _WAITED_FOR:
            ahead = update(column.class_).where(column > now())
            self._backend.db.change(ahead.values({column: now()}))
        logger.warning("The clock has jumped by %+.0f s", offset - self._offset)
        self._offset = offset


def _offset() -> float:
    return now().timestamp() - time.monotonic()
