"""Whether "no alerts" means anything: what the home page, a project's page and its badge share."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import Select, func, or_, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from paceline_backend.alerts.notify import silence
from paceline_backend.alerts.queries import open_alerts
from paceline_backend.db.base import now
from paceline_backend.db.models import Job, Project, Run, Series
from paceline_backend.db.models.alerts import STANDING, Alert, Change
from paceline_backend.runs.branch_failure import BranchFailure, branch_failure
from paceline_backend.runs.workers import live_pools
from paceline_core.settings import Settings
from paceline_core.text import plural

_OVERDUE = timedelta(minutes=15)  # Detection takes seconds, and pooling waits ten minutes at most.
_CONFIRMED = or_(
    Change.confirmation == "confirmed", Change.details["compared"].as_string().is_not(None)
)


@dataclass(frozen=True)
class Health:
    """A project's open alerts, and what keeps it from raising more."""

    open_alerts: int
    unconfirmed: int  # Of those. With no repository there is no confirming to wait for.
    failure: BranchFailure | None
    silence: str | None
    problem: str | None
    unserved: list[str]  # Pools that the branch's commits wait for, with no live worker.
    unexamined: int  # Series whose newest points detection should long have looked at.

    @property
    def trouble(self) -> str | None:
        """In a few words."""
        if self.failure:
            return "doesn't build" if self.failure.unbuilt else "failing"
        if self.silence:
            return "no recent data"
        if self.problem:
            return "not tracked"
        return "no worker" if self.unserved else "not examined" if self.unexamined else None

    def alerts_in_words(self, noun: str) -> str:
        if self.unconfirmed == self.open_alerts:
            return plural(self.open_alerts, "unconfirmed alert")
        doubt = f", {self.unconfirmed} unconfirmed" if self.unconfirmed else ""
        return plural(self.open_alerts, noun) + doubt


def health_of(session: Session, settings: Settings, project: Project) -> Health:
    count = open_alerts(session, project)
    return Health(
        count,
        _unconfirmed(session, project) if count and project.url else 0,
        branch_failure(session, project) if project.url else None,
        silence(session, settings, project),
        project.problem,
        _unserved(session, project) if project.url else [],
        _unexamined(session, project),
    )


def alerted_series(session: Session, project: Project) -> dict[int, bool]:
    """The series that an open alert is about, and whether a comparison has confirmed that."""
    query = _of_open_alerts(project, Change.series_id).where(Change.state == "open")
    return dict(session.execute(query.order_by(_CONFIRMED)).all())


def _unconfirmed(session: Session, project: Project) -> int:
    """An alert goes by its largest open change, as in lists."""
    size = func.abs(Change.after / func.nullif(Change.before, 0) - 1)
    query = _of_open_alerts(project, Change.alert_id)
    query = query.order_by(Change.state == "open", func.coalesce(size, 0))
    return list(dict(session.execute(query).all()).values()).count(False)


def _of_open_alerts(project: Project, key: InstrumentedAttribute[Any]) -> Select[int, bool]:
    query = select(key, _CONFIRMED).join(Alert, Alert.id == Change.alert_id)
    return query.where(Alert.project_id == project.id, Alert.state == "open", STANDING)


def _unexamined(session: Session, project: Project) -> int:
    since = now() - _OVERDUE
    stale = Series.stale_from.is_not(None) & (Series.updated_at < since)
    own = select(func.count(Series.id)).filter_by(project_id=project.id, merged_into_id=None)
    return session.scalars(own.where(stale | (Series.unpooled_since < since))).one()


def _unserved(session: Session, project: Project) -> list[str]:
    waiting = select(Job.pool).join(Run).where(Job.state == "queued").distinct()
    pools = set(session.scalars(waiting.where(Run.project_id == project.id, Run.kind == "history")))
    return sorted(pools - live_pools(session)) if pools else []
