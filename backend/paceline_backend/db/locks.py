"""Row locks, taken in one order: a run, then its project's history."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from paceline_backend.db.models.projects import Project
from paceline_backend.db.models.runs import Run
from paceline_core.errors import NotFoundError


def lock_run(session: Session, run_id: int) -> Run:
    """Every change to a run or its jobs starts here, so they happen one at a time."""
    if not session.scalar(select(Run.id).filter_by(id=run_id).with_for_update(key_share=True)):
        raise NotFoundError(f"There is no run {run_id}.")
    session.expire_all()
    return session.get_one(Run, run_id)


def lock_history(session: Session, project_id: int) -> None:
    """Writers of a project's points take turns, so none deadlocks or sees half a force-push."""
    session.execute(select(Project.id).filter_by(id=project_id).with_for_update(key_share=True))
