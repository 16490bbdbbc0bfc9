"""Points follow their commits on and off the branch."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from paceline_backend.db.database import chunks
from paceline_backend.db.models.history import Point
from paceline_backend.db.models.projects import Commit
from paceline_backend.history.series import mark_stale


def follow_commits(session: Session, project_id: int, shas: Sequence[str], first: int) -> None:
    """For commits whose positions have changed, all of them at `first` or later."""
    position = select(Commit.position).where(Commit.id == Point.commit_id).scalar_subquery()
    for chunk in chunks(shas):
        moved = Point.commit_id.in_(
            select(Commit.id).where(Commit.project_id == project_id, Commit.sha.in_(chunk))
        )
        if touched := session.scalars(select(Point.series_id).where(moved).distinct()).all():
            statement = update(Point).where(moved).values(position=position)
            session.execute(statement.execution_options(synchronize_session=False))
            mark_stale(session, touched, first, first + len(shas))
