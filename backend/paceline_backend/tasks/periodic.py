"""Runs periodic tasks. Each is a leased row, so only one server does it at a time."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select, update

from paceline_backend.backend import Backend
from paceline_backend.db.base import now
from paceline_backend.db.models import TaskLease
from paceline_backend.db.outages import outage_cause
from paceline_backend.db.statements import insert
from paceline_backend.tasks.clock import ClockWatch
from paceline_backend.tasks.parts import InParts, Parts

logger = logging.getLogger(__name__)

_LEASE = timedelta(seconds=20)
_OUTAGE = timedelta(seconds=10)
_TICK_SECONDS = 0.5
# After a jump of the clock: time for a server that holds a lease to renew it, and for someone to
# put the clock right before data is deleted for its age.
_SOONEST, _LATEST = 3, 3600


@dataclass(frozen=True)
class PeriodicTask:
    """Work that the server does again after each pause."""

    name: str
    pause_seconds: float
    do: Callable[[Backend], None]
    # Done instead when it is long overdue. No server was up, so no worker could be heard either.
    after_outage: Callable[[Backend], None] | None = None


class TaskRunner:
    """Starts the tasks that are due, each in a thread, so that a slow one holds up no other."""

    def __init__(self, backend: Backend, tasks: Sequence[PeriodicTask]) -> None:
        self._backend, self._tasks = backend, {task.name: task for task in tasks}
        self._running: dict[str, threading.Thread] = {}
        self._held: dict[str, datetime] = {}  # When the leases that this server took end.
        self._stopping = threading.Event()
        self._ticker = threading.Thread(target=self._keep_ticking, daemon=True)
        self._clock = ClockWatch(backend)

    def start(self) -> None:
        with self._backend.db.write() as session:
            rows = [{"name": name, "free_at": now()} for name in self._tasks]
            session.execute(insert(session, TaskLease).on_conflict_do_nothing(), rows)
        self._ticker.start()

    def stop(self) -> None:
        self._stopping.set()
        self._ticker.join()
        end = time.monotonic() + 3
        for thread in self._running.values():
            thread.join(max(end - time.monotonic(), 0))

    def _keep_ticking(self) -> None:
        while not self._stopping.wait(_TICK_SECONDS):
            try:
                self._tick()
            except Exception as error:
                logger.warning("Tasks wait for the database: %s", outage_cause(error) or error)
                self._stopping.wait(2)

    def _tick(self) -> None:
        if self._clock.has_jumped():
            self._clock.mend({name: _pause_after_jump(task) for name, task in self._tasks.items()})
        with self._backend.db.read() as session:
            leases = session.execute(select(TaskLease.name, TaskLease.free_at)).all()
        for name, free_at in leases:
            if self._clock.has_jumped():
                return
            if name in self._running and self._running[name].is_alive():
                self._renew(name, free_at)
            elif name in self._tasks and free_at <= now() and self._take(name, free_at):
                args = [self._tasks[name], now() - free_at > _OUTAGE]
                self._running[name] = threading.Thread(target=self._run, args=args, daemon=True)
                self._running[name].start()

    def _renew(self, name: str, free_at: datetime) -> None:
        """After an outage, another server may have taken a task of which a part still runs here."""
        is_anothers = free_at > now() and free_at != self._held.get(name)
        if is_anothers and isinstance(self._tasks[name].do, InParts):
            self._held.pop(name, None)
        elif free_at < now() + _LEASE / 2:
            self._take(name, free_at)

    def _take(self, name: str, free_at: datetime) -> bool:
        end = now() + _LEASE
        if taken := self._move(name, end, free_at):
            self._held[name] = end
        return taken

    def _run(self, task: PeriodicTask, overdue: bool) -> None:
        make_up = task.after_outage if overdue else None
        try:
            try:
                if isinstance(do := make_up or task.do, InParts):
                    self._run_parts(task, do)
                else:
                    do(self._backend)
            except Exception:
                # A database that comes back only for a moment must leave the outage on record.
                pause = -_OUTAGE if make_up else timedelta(seconds=task.pause_seconds)
                self._move(task.name, now() + pause)
                raise
            due = now() + timedelta(seconds=task.pause_seconds)
            lease = update(TaskLease).filter_by(name=task.name)
            self._backend.db.change(lease.values(succeeded_at=now(), free_at=due))
        except Exception as error:
            _log_failure(task, error)

    def _run_parts(self, task: PeriodicTask, do: InParts) -> None:
        """While one part lasts, the lease is kept, and the others are started as they fall due."""
        parts, lease = Parts(), update(TaskLease).filter_by(name=task.name)
        while not self._stopping.is_set():
            if self._held.get(task.name, now()) <= now():
                self._stopping.wait(_TICK_SECONDS)
                continue
            try:
                do.start_parts(self._backend, parts.start)
                ended = parts.wait(_TICK_SECONDS)
                parts.check()
                if ended:
                    return
                self._backend.db.change(lease.values(succeeded_at=now()))
            except Exception as error:
                if parts.wait(4 * _TICK_SECONDS):
                    raise
                _log_failure(task, error)
        parts.wait(2)

    def _move(self, name: str, to: datetime, expected: datetime | None = None) -> bool:
        statement = update(TaskLease).filter_by(name=name).values(free_at=to)
        if expected:
            statement = statement.filter_by(free_at=expected)
        return self._backend.db.change(statement) == 1


def _pause_after_jump(task: PeriodicTask) -> timedelta:
    return timedelta(seconds=min(max(task.pause_seconds, _SOONEST), _LATEST))


def _log_failure(task: PeriodicTask, error: Exception) -> None:
    if cause := outage_cause(error):
        logger.warning("The task %r waits for the database or disk: %s", task.name, cause)
    else:
        logger.error("The task %r failed, and will be tried again", task.name, exc_info=error)
