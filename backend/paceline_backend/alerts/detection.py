"""Looks at the series that have new points, and keeps their changes and alerts up to date."""

import time
from collections.abc import Callable, Hashable, Iterator
from datetime import timedelta
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from paceline_backend.alerts.findings import Finding
from paceline_backend.alerts.groups import regroup
from paceline_backend.alerts.pooling import pool_machine, unpooled_machines
from paceline_backend.alerts.reconcile import SPEED_KINDS, changes_of, reconcile
from paceline_backend.alerts.recovery import mark_fixed
from paceline_backend.alerts.window import Window, read_window
from paceline_backend.backend import Backend
from paceline_backend.db.base import now
from paceline_backend.db.locks import lock_history
from paceline_backend.db.models import Series
from paceline_backend.db.models.alerts import Change
from paceline_backend.db.outages import outage_cause

_BATCH_SECONDS = 10
_FIRST_PAUSE, _LONGEST_PAUSE = 2, 900  # Seconds.


class Retries:
    """When the parts that have failed are next tried. A bug seldom goes away in a second."""

    def __init__(self) -> None:
        self._failed: dict[Hashable, tuple[float, float]] = {}  # When, and the pause after it.

    def run_if_due(self, key: Hashable, part: Callable[[], None]) -> None:
        failed_at, pause = self._failed.get(key, (0, 0))
        if time.monotonic() < failed_at + pause:
            return
        try:
            part()
        except Exception as error:
            if not outage_cause(error):
                pause = min(2 * pause or _FIRST_PAUSE, _LONGEST_PAUSE)
                self._failed[key] = (time.monotonic(), pause)
            raise
        self._failed.pop(key, None)


def detect(
    backend: Backend, calm: timedelta = timedelta(0), retries: Retries | None = None
) -> None:
    """It passes over series written to within `calm`: a burst of posts is looked at once.

    A part that fails stays marked, and holds up no other. The first failure is raised at the end.
    """
    failures: list[Exception] = []
    retries = retries or Retries()
    for part in _parts(backend, calm):
        try:
            retries.run_if_due((part.func, part.args[1:]), part)
        except Exception as error:
            if outage_cause(error):
                raise
            failures.append(error)
    if failures:
        raise failures[0]


def _parts(backend: Backend, calm: timedelta) -> Iterator[partial[None]]:
    """Each stage is listed once the one before it is done."""
    until = time.monotonic() + _BATCH_SECONDS
    due = select(Series.id).where(Series.stale_from.is_not(None), Series.updated_at <= now() - calm)
    for series_id in backend.db.fetch(due.order_by(Series.updated_at)):
        if time.monotonic() >= until:
            break
        yield partial(_examine, backend, series_id)
    for project_id, machine in unpooled_machines(backend):
        yield partial(pool_machine, backend, project_id, machine, calm)
    ungrouped = select(Change.project_id).filter_by(grouped=False).distinct()
    for project_id in backend.db.fetch(ungrouped):
        yield partial(_regroup, backend, project_id)


def _regroup(backend: Backend, project_id: int) -> None:
    with backend.db.write() as session:
        lock_history(session, project_id)
        regroup(session, project_id)


def _examine(backend: Backend, series_id: int) -> None:
    with backend.db.read() as session:
        seen = session.get(Series, series_id)
        if not seen or seen.stale_from is None or seen.stale_to is None:
            return
        window = read_window(session, seen, seen.stale_from, seen.stale_to)
    findings = window.findings()
    with backend.db.write() as session:
        lock_history(session, seen.project_id)
        series = session.get(Series, series_id)
        if not series or series.updated_at != seen.updated_at or series.merged_into_id:
            return  # More has come meanwhile, and it is still marked.
        series.stale_from = series.stale_to = None
        series.unpooled_since = series.unpooled_since or now()
        _store(session, series, window, findings)


def _store(session: Session, series: Series, window: Window, findings: list[Finding]) -> None:
    changes = changes_of(session, series)
    for kinds in (SPEED_KINDS, ("fidelity",), ("machine",)):
        found = [f for f in findings if f.kind in kinds and "meaning_changed" not in f.details]
        known = [c for c in changes if c.kind in kinds and not c.is_only_a_seam]
        changes += reconcile(session, series, window, found, known)
    both: list[Finding | Change] = [*findings, *changes]
    for name in sorted({each.details["metric"] for each in both if each.kind == "metric"}):
        found = [finding for finding in findings if finding.details.get("metric") == name]
        changes += reconcile(
            session, series, window, found, [c for c in changes if c.metric == name]
        )
    # Apart, or a seam where nothing was slower would be taken for a later step beside it.
    seams = [finding for finding in findings if "meaning_changed" in finding.details]
    known = [change for change in changes if "meaning_changed" in change.details]
    changes += reconcile(session, series, window, seams, known)
    mark_fixed(changes, window)
