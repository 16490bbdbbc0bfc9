"""Looks at a project's pull requests on its forge."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import select, update

from paceline_backend.backend import Backend
from paceline_backend.db.base import now
from paceline_backend.db.models import Project
from paceline_backend.db.models.pulls import Pull
from paceline_backend.projects.lookup import update_project
from paceline_backend.pulls.forge import using_forge
from paceline_backend.pulls.reconcile import Reconciler, find_pull
from paceline_backend.pulls.snapshot import PullSnapshot, read_pull
from paceline_core.errors import NotFoundError, PacelineError, UnreachableError
from paceline_core.forges.payloads import Branch, Head, PullInfo, User
from paceline_core.forges.protocol import Event, Forge, RateLimitedError

_OLD_PULLS = 20  # Of those untouched since before the project was made, only the latest are run.


def poll_pulls(backend: Backend, project: Project) -> None:
    if not project.forge or (project.forge_paused_until and project.forge_paused_until > now()):
        return
    with using_forge(backend, project) as forge:
        failures: list[PacelineError] = []
        for number in _worth_a_look(backend, project, forge.open_pulls()):
            try:
                refresh_pull(backend, project, forge, number, [])
            except RateLimitedError:
                raise
            except PacelineError as error:
                if not failures:  # At once, as each of the others may hang as long.
                    update_project(backend, project, problem=str(error))
                failures.append(error)
        if failures:
            raise failures[0]


def _worth_a_look(backend: Backend, project: Project, listed: Sequence[PullInfo]) -> list[int]:
    rows = backend.db.fetch(select(Pull).filter_by(project_id=project.id, state="open"))
    known, began = {pull.number: pull for pull in rows}, project.created_at.replace(microsecond=0)
    # Times are in whole seconds, so what happened lately may hide behind an equal one.
    lately = now() - timedelta(seconds=2 * backend.settings.poll_seconds + 2)
    numbers = []
    for index, info in enumerate(sorted(listed, key=lambda info: info.updated_at, reverse=True)):
        if pull := known.pop(info.number, None):
            stale = info.updated_at > lately or bool(pull.problem) or _differs(pull, info)
        else:
            stale = index < _OLD_PULLS or info.updated_at >= began
        if stale:
            numbers.append(info.number)
    return [*known, *numbers]  # Those no longer listed have been closed.


def _differs(pull: Pull, info: PullInfo) -> bool:
    stored = (pull.head, pull.target, pull.draft, pull.updated_at)
    return stored != (info.head.sha, info.base.ref, bool(info.draft), info.updated_at)


def refresh_pull(
    backend: Backend, project: Project, forge: Forge, number: int, events: Sequence[Event]
) -> str:
    with backend.db.read() as session:
        known = find_pull(session, project.id, number)
    try:
        seen = read_pull(forge, project, number, known, events)
    except NotFoundError:
        # A token that has lost its rights gets 404 too, but then for the list as well.
        if not known or number in {info.number for info in forge.open_pulls()}:
            raise
        seen = _as_closed(known)
    moved = known and (known.head, known.target) != (seen.info.head.sha, seen.info.base.ref)
    try:
        return Reconciler(backend, project, known, seen).store()
    except UnreachableError:
        if moved and project.problem:  # Not at once: a forge's git may lag behind its API.
            _withdraw_verdict(backend, project, number)
        raise


def _withdraw_verdict(backend: Backend, project: Project, number: int) -> None:
    """The new head isn't stored, or commands that wait would be taken to be about it."""
    measured = update(Pull).filter_by(project_id=project.id, number=number, problem=None)
    problem = "Not measured: it has changed, and the repository can't be fetched."
    backend.db.change(measured.values(base=None, problem=problem, revision=Pull.revision + 1))


def _as_closed(pull: Pull) -> PullSnapshot:
    info = PullInfo(
        number=pull.number,
        title=pull.title,
        user=User(login=pull.author),
        state="closed",
        merged=pull.state == "merged",
        merge_commit_sha=pull.merge_sha or "",
        head=Head(ref="", sha=pull.head),
        base=Branch(ref=pull.target),
        updated_at=pull.updated_at,
    )
    return PullSnapshot(info, "", pull.head_since)
