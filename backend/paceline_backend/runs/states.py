"""A run's state follows from its jobs'."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from paceline_backend.db.base import now
from paceline_backend.db.models.pulls import Pull
from paceline_backend.db.models.runs import UNFINISHED, Job, Run
from paceline_backend.runs.queries import stored_results, tally_of
from paceline_core.errors import ConflictError, NotFoundError


def lock_run(session: Session, run_id: int) -> Run:
    """Every change to a run or its jobs starts here, so they happen one at a time."""
    if (
        session.scalar(select(Run.id).where(Run.id == run_id).with_for_update(key_share=True))
        is None
    ):
        raise NotFoundError(f"There is no run {run_id}.")
    session.expire_all()
    return session.get_one(Run, run_id)


def end_job(session: Session, job: Job, state: str, error: str | None = None) -> None:
    job.state, job.error, job.finished_at = state, error, now()
    job.activity, job.lease_until = "", None
    settle(session, job.run)


def settle(session: Session, run: Run) -> None:
    states = {job.state for job in run.jobs}
    if states & set(UNFINISHED):
        run.state = "queued" if states == {"queued"} else "running"
    else:
        run.state = next((state for state in ("cancelled", "failed") if state in states), "done")
        run.finished_at = now()
    if states - set(UNFINISHED):
        run.tally = tally_of(stored_results(session, run.id))
    if run.pull_id:
        session.execute(
            update(Pull).where(Pull.id == run.pull_id).values(revision=Pull.revision + 1)
        )


def cancel(session: Session, run_id: int, reason: str) -> Run:
    """A worker learns of it at its next heartbeat. Finished cases are kept."""
    run = lock_run(session, run_id)
    if run.state in ("done", "failed"):
        raise ConflictError(f"Run {run_id} has ended already, so there is nothing to cancel.")
    for job in run.jobs:
        if job.state in UNFINISHED:
            end_job(session, job, "cancelled", reason)
    return run
