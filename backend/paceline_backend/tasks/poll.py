"""Follows each project's repository and forge: by deliveries, and by polling since those get lost.

One chore does both, so nothing about a pull request is ever decided twice at once.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import select, update

from paceline_backend.context import Backend
from paceline_backend.db.base import now, retry_time
from paceline_backend.db.models.projects import Project
from paceline_backend.db.models.pulls import Delivery, Pull
from paceline_backend.projects.commits import sync
from paceline_backend.projects.mirrors import UnfetchableError
from paceline_backend.pulls.deliveries import IrrelevantError, read_delivery
from paceline_backend.pulls.rate_limit import in_words, not_paused, using_forge
from paceline_backend.pulls.reconcile import Reconciler, find_pull
from paceline_backend.pulls.snapshot import read_pull
from paceline_backend.runs.new_commits import track
from paceline_core.errors import PacelineError, UnreachableError
from paceline_core.forges.payloads import Event, PullInfo
from paceline_core.forges.rest import Forge, RateLimitedError
from paceline_core.text import plural

_MOST_FAILURES = 12  # After that the poll will make up for it.
_OLD_PULLS = 20  # Of those untouched since before the project was made, only the latest are run.


def watch(backend: Backend) -> None:
    with backend.db.read() as session:
        waiting = select(Delivery.project_id).where(
            Delivery.state == "waiting", Delivery.try_at <= now()
        )
        delivered = session.scalars(
            select(Project).where(Project.id.in_(waiting), not_paused())
        ).all()
    for project in delivered:
        _work_off_deliveries(backend, project)
    with backend.db.read() as session:
        due = select(Project).where(Project.url.is_not(None), Project.poll_at <= now())
        projects = session.scalars(due.order_by(Project.poll_at).limit(3)).all()
    for project in projects:
        poll(backend, project)


def poll(backend: Backend, project: Project) -> None:
    problems = []
    for look in (_follow_branch, _poll_pulls):
        try:
            look(backend, project)
        except Exception as error:
            problems.append(in_words(error))
    later = now() + timedelta(seconds=backend.settings.poll_seconds)
    with backend.db.write() as session:
        polled = update(Project).where(Project.id == project.id)
        session.execute(polled.values(poll_at=later, problem=problems[0] if problems else None))


def _follow_branch(backend: Backend, project: Project) -> str:
    runs = track(backend, project, sync(backend, project))
    return f"Asked for {plural(runs, 'run')} of the branch."


def _poll_pulls(backend: Backend, project: Project) -> None:
    if not project.forge or (project.forge_paused_until and project.forge_paused_until > now()):
        return
    with using_forge(backend, project) as forge:
        failures = []
        for number in _worth_a_look(backend, project, forge.open_pulls()):
            try:
                _refresh(backend, project, forge, number, [])
            except RateLimitedError:
                raise
            except PacelineError as error:
                failures.append(error)
        if failures:
            raise failures[0]


def _worth_a_look(backend: Backend, project: Project, listed: Sequence[PullInfo]) -> list[int]:
    with backend.db.read() as session:
        rows = session.scalars(select(Pull).filter_by(project_id=project.id, state="open"))
        known = {pull.number: pull for pull in rows}
    # Times are in whole seconds, so what happened lately may hide behind an equal one.
    lately = now() - timedelta(seconds=2 * backend.settings.poll_seconds + 2)
    numbers = []
    for index, info in enumerate(sorted(listed, key=lambda info: info.updated_at, reverse=True)):
        if pull := known.pop(info.number, None):
            stale = info.updated_at > lately or bool(pull.problem) or _differs(pull, info)
        else:
            stale = index < _OLD_PULLS or info.updated_at >= project.created_at.replace(
                microsecond=0
            )
        if stale:
            numbers.append(info.number)
    return [*known, *numbers]  # Those no longer listed have been closed.


def _differs(pull: Pull, info: PullInfo) -> bool:
    stored = (pull.head, pull.target, pull.draft, pull.updated_at)
    return stored != (info.head.sha, info.base.ref, bool(info.draft), info.updated_at)


def _refresh(
    backend: Backend, project: Project, forge: Forge, number: int, events: Sequence[Event]
) -> str:
    with backend.db.read() as session:
        known = find_pull(session, project.id, number)
    return Reconciler(
        backend, project, known, read_pull(forge, project, number, known, events)
    ).store()


def _waiting_deliveries(
    backend: Backend, project: Project
) -> dict[int | None, dict[Delivery, Event]]:
    """By pull request, or None for the branch. Those that ask for nothing are settled here."""
    waiting = select(Delivery).filter_by(project_id=project.id, state="waiting")
    with backend.db.read() as session:
        deliveries = session.scalars(
            waiting.order_by(Delivery.try_at, Delivery.id).limit(500)
        ).all()
    subjects: dict[int | None, dict[Delivery, Event]] = defaultdict(dict)
    for delivery in deliveries:
        with backend.db.read() as session:
            body = session.scalar(select(Delivery.body).where(Delivery.id == delivery.id)) or b""
        try:
            number, event = read_delivery(project, delivery.event, body)
            subjects[number][delivery] = event
        except IrrelevantError as error:
            _settle(backend, [delivery], "ignored", str(error))
        except Exception as error:
            _settle(backend, [delivery], "failed", in_words(error))
    return subjects


def _work_off_deliveries(backend: Backend, project: Project) -> None:
    """A burst about one pull request costs one look at the forge."""
    for number, events in _waiting_deliveries(backend, project).items():
        if all(delivery.try_at > now() for delivery in events):
            continue
        try:
            if number is None:
                outcome = _follow_branch(backend, project)
            else:
                with using_forge(backend, project) as forge:
                    outcome = _refresh(backend, project, forge, number, list(events.values()))
            _settle(backend, list(events), "done", outcome)
        except RateLimitedError:
            return
        except Exception as error:
            passing = isinstance(error, UnreachableError | UnfetchableError)
            _settle(backend, list(events), "waiting" if passing else "failed", in_words(error))


def _settle(backend: Backend, deliveries: Sequence[Delivery], state: str, outcome: str) -> None:
    with backend.db.write() as session:
        for delivery in deliveries:
            session.add(delivery)
            delivery.state, delivery.outcome = state, outcome
            if state == "waiting":
                delivery.try_at = retry_time(delivery.failures)
                delivery.failures += 1
                delivery.state = "failed" if delivery.failures > _MOST_FAILURES else state
