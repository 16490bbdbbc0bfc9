"""Keeps the table of commits in step with the repository."""

import contextlib
import re
from collections.abc import Collection, Sequence
from dataclasses import asdict

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from paceline_backend.backend import Backend
from paceline_backend.db.events import CommitsMoved, announce
from paceline_backend.db.locks import lock_history
from paceline_backend.db.models import Commit, Project
from paceline_backend.db.statements import chunks, insert
from paceline_backend.projects.mirrors import ProjectMirror, UnfetchableError
from paceline_core.git.command import check_wanted
from paceline_core.git.repository import CommitInfo
from paceline_core.locks import locked


def sync(backend: Backend, project: Project) -> ProjectMirror:
    """Fetches, and records the tracked branch as it is now."""
    mirror = ProjectMirror(backend.settings, project)
    # Else a slower sync could record an older tip over a newer one.
    with locked(mirror.path.with_name("sync.lock"), check_wanted):
        tip = mirror.update()
        with backend.db.read() as session:
            recorded = session.scalar(select(Project.tip).where(Project.id == project.id))
        if tip != recorded:
            _record_branch(backend, project, mirror, tip)
        _record_tags(backend, project, mirror)
    project.tip = tip
    return mirror


def sync_if_possible(backend: Backend, project: Project) -> ProjectMirror:
    """For work that what was fetched earlier will do for."""
    with contextlib.suppress(UnfetchableError):
        return sync(backend, project)
    return ProjectMirror(backend.settings, project)


def sync_for(backend: Backend, project: Project, revisions: Collection[str]) -> ProjectMirror:
    """While the repository is away, hashes fetched earlier still do. A name may have moved."""
    try:
        return sync(backend, project)
    except UnfetchableError:
        mirror = ProjectMirror(backend.settings, project)
        if not all(map(mirror.has_hash, revisions)):
            raise
        return mirror


def record(
    backend: Backend, project: Project, mirror: ProjectMirror, shas: Collection[str]
) -> dict[str, Commit]:
    """The rows of these commits, adding those that are off the branch."""
    with backend.db.read() as session:
        known = by_sha(session, project.id, shas)
    new = mirror.describe([sha for sha in shas if sha not in known])
    tags = mirror.tags() if new else {}
    for info in new:
        ancestors = mirror.run("rev-list", "--first-parent", "-1000", info.sha, "--").split()
        with backend.db.write() as session:
            positions = [c.position for c in by_sha(session, project.id, ancestors).values()]
            fork = max((position for position in positions if position is not None), default=None)
            row = asdict(info) | {"project_id": project.id, "fork_position": fork}
            row["tag"] = tags.get(info.sha)
            session.execute(insert(session, Commit).on_conflict_do_nothing(), row)
            known |= by_sha(session, project.id, [info.sha])
    return known


def named(text: str) -> ColumnElement[bool]:
    """The commit of that name or, for what looks like a short hash, those that start with it."""
    return Commit.sha.startswith(text) if re.fullmatch("[0-9a-f]{7,}", text) else Commit.sha == text


def by_sha(session: Session, project_id: int, shas: Collection[str]) -> dict[str, Commit]:
    query = select(Commit).where(Commit.project_id == project_id)
    return {
        commit.sha: commit
        for chunk in chunks(list(shas))
        for commit in session.scalars(query.where(Commit.sha.in_(chunk)))
    }


def _record_branch(backend: Backend, project: Project, mirror: ProjectMirror, tip: str) -> None:
    shas = mirror.first_parents(tip)
    on_branch = (Commit.project_id == project.id, Commit.position.is_not(None))
    stored = backend.db.fetch(select(Commit.sha).where(*on_branch).order_by(Commit.position))
    pairs = enumerate(zip(shas, stored, strict=False))
    kept = next((index for index, (new, old) in pairs if new != old), min(len(shas), len(stored)))
    added = mirror.describe(shas[kept:])
    with backend.db.write() as session:
        lock_history(session, project.id)
        dropped = update(Commit).where(*on_branch, Commit.position >= kept)
        session.execute(dropped.values(position=None, fork_position=kept - 1 if kept else None))
        _place(session, project, added, kept)
        announce(session, CommitsMoved(project.id, [*stored[kept:], *shas[kept:]], kept))
        session.execute(update(Project).where(Project.id == project.id).values(tip=tip))


def _place(session: Session, project: Project, commits: Sequence[CommitInfo], start: int) -> None:
    own, statement = {"project_id": project.id}, insert(session, Commit)
    moved = {"position": statement.excluded.position}
    upsert = statement.on_conflict_do_update(index_elements=["project_id", "sha"], set_=moved)
    if rows := [asdict(info) | own | {"position": at} for at, info in enumerate(commits, start)]:
        session.execute(upsert, rows)


def _record_tags(backend: Backend, project: Project, mirror: ProjectMirror) -> None:
    tagged = select(Commit.sha, Commit.tag).filter_by(project_id=project.id)
    wanted = mirror.tags()
    with backend.db.read() as session:
        stored = dict(session.execute(tagged.where(Commit.tag.is_not(None))).all())
        differing = [sha for sha in wanted | stored if wanted.get(sha) != stored.get(sha)]
        stale = by_sha(session, project.id, differing)
    if stale:
        rows = [{"id": commit.id, "tag": wanted.get(sha)} for sha, commit in stale.items()]
        with backend.db.write() as session:
            session.execute(update(Commit), rows)
