"""Points follow their commits on and off the branch."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from paceline_backend.db.events import CommitsMoved
from paceline_backend.db.models.history import Point
from paceline_backend.db.models.projects import Commit
from paceline_backend.db.statements import chunks
from paceline_backend.history.series import mark_stale


def follow_commits(session: Session, event: CommitsMoved) -> None:
    project_id, shas, first = event.project_id, event.shas, event.first
    position = select(Commit.position).where(Commit.id == Point.commit_id).scalar_subquery()
    for chunk in chunks(shas):
        commits = select(Commit.id).where(Commit.project_id == project_id, Commit.sha.in_(chunk))
        moved = Point.commit_id.in_(commits)
        if touched := session.scalars(select(Point.series_id).where(moved).distinct()).all():
            statement = update(Point).where(moved).values(position=position)
            session.execute(statement.execution_options(synchronize_session=False))
            mark_stale(session, touched, first, first + len(shas))
