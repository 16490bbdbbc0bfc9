"""Metrics read from the database at each scrape, so every server gives the same ones.

None of them reads results, points or rounds, or more of finished jobs than an index.
"""

import logging
from collections import Counter
from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from paceline_backend.db.base import now
from paceline_backend.db.database import Database
from paceline_backend.db.models import UNFINISHED, Job, Notice, Project, Run, TaskLease, WorkerRow
from paceline_backend.db.models.pulls import Delivery, Report
from paceline_backend.db.outages import DATABASE_ERRORS, outage_cause
from paceline_backend.runs.workers import is_alive

logger = logging.getLogger(__name__)

_OUTCOMES = ("done", "failed", "cancelled")


class StoredMetrics(Collector):
    """Reads the queues, workers, tasks and projects for Prometheus."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def collect(self) -> list[Metric]:
        try:
            with self._db.read() as session:
                parts = (_pools, _tasks, _projects, _retries)
                metrics = [metric for part in parts for metric in part(session)]
        except DATABASE_ERRORS as error:
            logger.warning("The metrics lack the database's: %s", outage_cause(error))
            metrics = []
        up = GaugeMetricFamily("paceline_database_up", "1 if it answered.", int(bool(metrics)))
        return [up, *metrics]


def _pools(session: Session) -> Iterator[Metric]:
    counting = select(Job.state, Job.pool, func.count()).group_by(Job.state, Job.pool)
    counts = Counter[tuple[str, str]](
        {(pool, state): count for state, pool, count in session.execute(counting)}
    )
    waiting = select(Job.pool, func.min(Run.created_at)).join(Run).where(Job.state == "queued")
    since = dict(session.execute(waiting.group_by(Job.pool)).all())
    seeing = select(WorkerRow.pool, func.count().filter(is_alive()), func.max(WorkerRow.seen_at))
    seen = session.execute(seeing.group_by(WorkerRow.pool)).all()
    alive = {pool: count for pool, count, _ in seen}

    jobs = _gauge("jobs", "Jobs that are queued or running.", "pool", "state")
    ended = CounterMetricFamily(
        "paceline_jobs_ended", "Jobs that have ended, ever.", labels=["pool", "state"]
    )
    age = _gauge("oldest_queued_job_age_seconds", "Since its run was asked for; else 0.", "pool")
    workers = _gauge("workers", "Workers that are alive.", "pool")
    # A known pool has every series, as an alert can't fire on one that is absent.
    for pool in sorted({pool for pool, _ in counts} | set(alive)):
        for state in UNFINISHED:
            jobs.add_metric([pool, state], counts[pool, state])
        for state in _OUTCOMES:
            ended.add_metric([pool, state], counts[pool, state])
        waited = (now() - since[pool]).total_seconds() if pool in since else 0
        age.add_metric([pool], max(waited, 0))  # The clock may have been set back.
        workers.add_metric([pool], alive.get(pool, 0))
    last = _gauge("worker_last_seen_timestamp_seconds", "When any was last heard from.", "pool")
    for pool, _, time in seen:
        last.add_metric([pool], time.timestamp())
    yield from (jobs, ended, age, workers, last)


def _tasks(session: Session) -> Iterator[Metric]:
    last = _gauge("chore_last_success_timestamp_seconds", "0 until it has succeeded.", "chore")
    for name, time in session.execute(select(TaskLease.name, TaskLease.succeeded_at)):
        last.add_metric([name], time.timestamp() if time else 0)
    yield last


def _projects(session: Session) -> Iterator[Metric]:
    failing = _gauge("project_poll_failing", "1 if its last poll failed.", "project")
    last = _gauge("project_last_result_timestamp_seconds", "When results last came.", "project")
    projects = select(Project.name, Project.problem, Project.last_data_at)
    for name, problem, time in session.execute(projects.filter_by(removed_at=None)):
        failing.add_metric([name], int(bool(problem)))
        if time:
            last.add_metric([name], time.timestamp())
    yield from (failing, last)


def _retries(session: Session) -> Iterator[Metric]:
    retrying = _gauge("retrying", "What has failed, and will be tried again.", "kind")
    for kind, conditions in {
        "delivery": (Delivery.state == "waiting", Delivery.failures > 0),
        "report": (Report.failures > 0,),
        "notice": (Notice.failures > 0,),
    }.items():
        retrying.add_metric([kind], session.scalar(select(func.count()).where(*conditions)) or 0)
    yield retrying


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"paceline_{name}", meaning, labels=labels)
