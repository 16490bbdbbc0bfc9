"""Who holds a job: claiming it, keeping it, giving it up and losing it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import or_, select, update
from sqlalchemy.orm import Session

from paceline_backend.access.tokens import digest
from paceline_backend.backend import Backend
from paceline_backend.db.base import now
from paceline_backend.db.locks import lock_run
from paceline_backend.db.models import Job, Run, Token, WorkerRow
from paceline_backend.runs.job_specs import job_spec
from paceline_backend.runs.logs import append_log
from paceline_backend.runs.states import end_job, settle
from paceline_backend.runs.uploads import drop_old_verdicts
from paceline_backend.runs.workers import public_id
from paceline_core.errors import ConflictError, PacelineError
from paceline_core.wire import Claim, Heartbeat, JobOutcome, JobSpec

MOST_LOSSES = 3
# A job of a pool that no worker has served for this long stops holding up its run.
DESERTED = timedelta(days=1)
LOOK_AGAIN = timedelta(seconds=30)  # For a wheel that wasn't there.


@dataclass(frozen=True)
class Hold:
    """What a caller says that it holds, with its proof."""

    token: Token
    job_id: int
    attempt: int
    key: str


def claim(backend: Backend, token: Token, asking: Claim) -> JobSpec | None:
    """The most urgent job of the worker's pool, or the one that the same claim took before."""
    key_digest = digest(asking.key)
    while True:
        with backend.db.write() as session:
            # Locked, as a claim may overtake its own earlier copy.
            worker = session.get(WorkerRow, public_id(asking.worker), with_for_update=True)
            if worker is None or worker.token_id != token.id:
                raise ConflictError("This worker hasn't said hello yet.")
            earlier = select(Job).filter_by(key_digest=key_digest, worker_id=worker.id)
            if job := session.scalar(earlier):
                lock_run(session, job.run_id)
                if job.key_digest == key_digest and job.heartbeat:
                    return None  # A late copy of a claim whose answer did arrive.
                if job.key_digest == key_digest and (spec := _repeat(backend, session, job)):
                    return spec
                continue  # Without that run's lock.
            waiting = select(Job.id, Job.run_id).filter_by(state="queued", pool=worker.pool)
            waiting = waiting.where(or_(Job.not_before.is_(None), Job.not_before <= now()))
            first = waiting.join(Run).order_by(Job.priority, Job.id).limit(1)
            # Claimers pass over each other's runs instead of queueing behind one.
            first = first.with_for_update(of=Run, key_share=True, skip_locked=True)
            if not (found := session.execute(first).first()):
                return None
            lock_run(session, found.run_id)
            job = session.get_one(Job, found.id)
            if job.state != "queued":
                continue
            job.state, job.attempt, job.heartbeat = "running", job.attempt + 1, 0
            job.worker_id, job.token_id, job.started_at = worker.id, token.id, now()
            job.key_digest = key_digest
            drop_old_verdicts(session, job)
            renew(backend, job)
            where = f"{worker.name} ({worker.hardware})"
            append_log(session, job, f"Attempt {job.attempt} on {where}\n")
            settle(session, job.run)
            try:
                return job_spec(session, job)
            except PacelineError as error:
                end_job(session, job, "failed", str(error))


def _repeat(backend: Backend, session: Session, job: Job) -> JobSpec | None:
    """For a job whose worker never heard that it had it. None if it has it no longer."""
    if job.state == "running":
        renew(backend, job)
        return job_spec(session, job)
    if job.state == "queued":  # Its lease ran out, though nothing was tried.
        job.losses = max(0, job.losses - 1)
    job.key_digest = None
    return None


def held_job(session: Session, hold: Hold, *, lock: bool = True) -> Job:
    """The job, if the caller claimed this attempt of it."""
    job = session.get(Job, hold.job_id)
    if job and lock:
        lock_run(session, job.run_id)
    said = (hold.token.id, digest(hold.key), hold.attempt, "running")
    if job is None or (job.token_id, job.key_digest, job.attempt, job.state) != said:
        raise ConflictError(f"Job {hold.job_id} has ended, or this worker doesn't hold it.")
    return job


def heartbeat(backend: Backend, session: Session, job: Job, beat: Heartbeat) -> None:
    renew(backend, job)
    if beat.sequence > job.heartbeat:
        job.heartbeat, job.activity = beat.sequence, beat.activity[:300]
        job.expected = beat.expected or job.expected
        append_log(session, job, beat.log)


def end(session: Session, job: Job, outcome: JobOutcome) -> None:
    if outcome.state == "returned":
        if outcome.error:
            _lose(session, job, outcome.error)
        elif outcome.waits_for:
            _requeue(session, job, f"Waiting for {outcome.waits_for}.")
            job.activity, job.not_before = (
                f"Waiting for {outcome.waits_for}"[:300],
                now() + LOOK_AGAIN,
            )
        else:
            _requeue(session, job, "The worker handed the job back.")
        return
    job.notes, job.unbuilt = outcome.notes, outcome.unbuilt
    job.loaded = outcome.model_dump(mode="json")["loaded"]
    if outcome.state == "done" and job.finished < job.expected:
        lost = f"Only {job.finished} of {job.expected} results arrived. See the worker's own log."
        end_job(session, job, "failed", lost)
    else:
        end_job(session, job, outcome.state, outcome.error)


def expire_leases(backend: Backend) -> None:
    """Takes jobs away from workers that are silent, or that can't be heard any more."""
    revoked = select(Token.id).where(Token.revoked_at.is_not(None))
    lapsed = or_(Job.lease_until < now(), Job.token_id.in_(revoked), Job.key_digest.is_(None))
    for found in backend.db.fetch(select(Job).where(Job.state == "running", lapsed)):
        with backend.db.write() as session:
            lock_run(session, found.run_id)
            job = session.get_one(Job, found.id)
            if job.state != "running" or job.lease_until != found.lease_until:
                continue
            if job.key_digest:
                _lose(session, job, "Its worker went silent. Check that worker's log and memory.")
            else:
                _requeue(session, job, "The server was upgraded, and needs newer workers.")
        backend.queue.wake([job.pool])


def extend_leases(backend: Backend) -> None:
    running = update(Job).filter_by(state="running")
    backend.db.change(running.values(lease_until=_lease_end(backend)))


def fail_deserted_jobs(backend: Backend) -> None:
    since = now() - DESERTED
    served = select(WorkerRow.pool).where(WorkerRow.seen_at > since)
    deserted = (Job.state == "queued", Job.pool.not_in(served), Run.created_at < since)
    with backend.db.read() as session:
        jobs = session.execute(select(Job.id, Job.run_id).join(Run).where(*deserted)).all()
    for job_id, run_id in jobs:
        with backend.db.write() as session:
            lock_run(session, run_id)
            if (job := session.get_one(Job, job_id)).state == "queued":
                error = f"Pool {job.pool} had no worker for a day. Start one, and run this again."
                end_job(session, job, "failed", error)


def renew(backend: Backend, job: Job) -> None:
    job.lease_until = _lease_end(backend)


def _lease_end(backend: Backend) -> datetime:
    return now() + timedelta(seconds=backend.settings.lease_seconds)


def _lose(session: Session, job: Job, why: str) -> None:
    job.losses += 1
    if job.losses < MOST_LOSSES:
        _requeue(session, job, why)
    else:
        end_job(session, job, "failed", f"The job was tried {MOST_LOSSES} times. {why}")


def _requeue(session: Session, job: Job, why: str) -> None:
    job.state, job.activity, job.lease_until = "queued", "", None
    append_log(session, job, f"{why}\n")
    settle(session, job.run)
