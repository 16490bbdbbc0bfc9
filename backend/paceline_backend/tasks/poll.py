"""Follows each project's repository and forge: by deliveries, and by polling since those get lost.

One task does both, so nothing about a pull request is ever decided twice at once.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from sqlalchemy import ColumnElement, and_, or_, select

from paceline_backend.backend import Backend, Start, in_turn
from paceline_backend.db.base import now, retry_time
from paceline_backend.db.models import Project
from paceline_backend.db.models.pulls import Delivery, DeliveryState
from paceline_backend.projects.commits import sync
from paceline_backend.projects.lookup import update_project
from paceline_backend.projects.mirrors import UnfetchableError
from paceline_backend.pulls.deliveries import read_delivery
from paceline_backend.pulls.forge import describe_failure, not_paused, using_forge
from paceline_backend.pulls.merge_queue import follow_queue
from paceline_backend.pulls.poll import poll_pulls, refresh_pull
from paceline_backend.pulls.reports import send_refused_again
from paceline_backend.runs.new_commits import track
from paceline_core.errors import UnreachableError
from paceline_core.forges.protocol import Event, IrrelevantError, RateLimitedError
from paceline_core.text import plural

_MOST_FAILURES = 12  # After that the poll will make up for it.
_DELIVERY_SECONDS = 10  # At a stretch. Then the poll gets its turn, and shows what is wrong.


def watch(backend: Backend, start: Start = in_turn) -> None:
    due = select(Project.id).where(or_(_has_deliveries(), _needs_polling()))
    for project_id in backend.db.fetch(due.order_by(Project.poll_at)):
        start(project_id, partial(_watch_project, backend, project_id))


def _has_deliveries() -> ColumnElement[bool]:
    waiting = select(Delivery.project_id).filter_by(state="waiting").where(Delivery.try_at <= now())
    return and_(Project.id.in_(waiting), not_paused())


def _needs_polling() -> ColumnElement[bool]:
    return and_(Project.url.is_not(None), Project.poll_at <= now())


def _watch_project(backend: Backend, project_id: int) -> None:
    own = select(Project).filter_by(id=project_id)
    for project in backend.db.fetch(own.where(_has_deliveries())):
        _work_off_deliveries(backend, project)
    for project in backend.db.fetch(own.where(_needs_polling())):
        poll(backend, project)


def poll(backend: Backend, project: Project) -> None:
    problems = []
    for look in (_follow_branch, poll_pulls):
        try:
            look(backend, project)
        except Exception as error:
            problems.append(describe_failure(error))
    if project.problem and not problems:
        send_refused_again(backend, project)
    later = now() + timedelta(seconds=backend.settings.poll_seconds)
    update_project(backend, project, poll_at=later, problem=problems[0] if problems else None)


def _follow_branch(backend: Backend, project: Project) -> str:
    mirror = sync(backend, project)
    follow_queue(backend, project, mirror)
    runs = track(backend, project, mirror)
    return f"Asked for {plural(runs, 'run')} of the branch."


def _waiting_deliveries(
    backend: Backend, project: Project
) -> dict[int | None, dict[Delivery, Event]]:
    """By pull request, or None for the branch. Those that ask for nothing are settled here."""
    waiting = select(Delivery).filter_by(project_id=project.id, state="waiting")
    subjects: dict[int | None, dict[Delivery, Event]] = defaultdict(dict)
    for delivery in backend.db.fetch(waiting.order_by(Delivery.try_at, Delivery.id).limit(500)):
        with backend.db.read() as session:
            body = session.scalar(select(Delivery.body).where(Delivery.id == delivery.id)) or b""
        try:
            event = read_delivery(project, delivery.event, body)
            subjects[event.pull][delivery] = event
        except IrrelevantError as error:
            _settle(backend, [delivery], "ignored", str(error))
        except Exception as error:
            _settle(backend, [delivery], "failed", describe_failure(error))
    return subjects


def _work_off_deliveries(backend: Backend, project: Project) -> None:
    """A burst about one pull request costs one look at the forge."""
    subjects, end = _waiting_deliveries(backend, project), time.monotonic() + _DELIVERY_SECONDS
    for number, events in subjects.items():
        if time.monotonic() > end:
            return
        if all(delivery.try_at > now() for delivery in events):
            continue
        try:
            if number is None:
                outcome = _follow_branch(backend, project)
            else:
                with using_forge(backend, project) as forge:
                    outcome = refresh_pull(backend, project, forge, number, list(events.values()))
            _settle(backend, list(events), "done", outcome)
        except RateLimitedError:
            return
        except Exception as error:
            passing = isinstance(error, UnreachableError | UnfetchableError)
            _settle(
                backend, list(events), "waiting" if passing else "failed", describe_failure(error)
            )


def _settle(
    backend: Backend, deliveries: Sequence[Delivery], state: DeliveryState, outcome: str
) -> None:
    with backend.db.write() as session:
        for delivery in deliveries:
            session.add(delivery)
            delivery.state, delivery.outcome = state, outcome
            if state == "waiting":
                delivery.try_at = retry_time(delivery.failures)
                delivery.failures += 1
                delivery.state = "failed" if delivery.failures > _MOST_FAILURES else state
