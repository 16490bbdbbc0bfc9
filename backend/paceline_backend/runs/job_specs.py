"""Writes out all that a worker needs to know about a job."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from paceline_backend.db.base import now
from paceline_backend.db.models import Job, Result, Run
from paceline_backend.history import references
from paceline_backend.runs.cases import cases_of, expected_results
from paceline_backend.runs.listings import store_listing
from paceline_core.config.project_file import parse
from paceline_core.wire import JobSpec, Listing


def with_listing(session: Session, job: Job, listing: Listing) -> JobSpec:
    """The job again, now that a worker has found the cases of its suites."""
    store_listing(session, job, listing)
    job.expected = expected_results(job.run, job.pool, len(cases_of(session, job)))
    return job_spec(session, job)


def job_spec(session: Session, job: Job) -> JobSpec:
    run, project = job.run, job.run.project
    cases = cases_of(session, job)
    finished = select(Result.machine, Result.case_key).where(Result.job_id == job.id)
    spec = JobSpec(
        job=job.id,
        attempt=job.attempt,
        run=run.id,
        project=project.name,
        source=project.key,
        commit=run.commit.sha,
        base=run.base.sha if run.base else None,
        trusted=run.trusted,
        base_trusted=_is_base_trusted(run),
        benchmarks_commit=run.benchmarks_commit,
        project_file=run.project_file,
        pool=job.pool,
        size=run.size,
        threads=run.threads,
        cases=list(cases.values()),
        report_cases=sum(each.expected for each in run.jobs),
        keep=references.in_service(session),
        finished=[(machine, key) for machine, key in session.execute(finished)],
        always_time=run.kind == "investigation",
        affected=_only_affected(run),
        folder=project.folder or ".",
        background=job.priority > 0,
        waited=job.not_before is not None,
        age=max((now() - run.created_at).total_seconds(), 0),
    )
    if run.base is None:
        spec.references = references.candidates(session, run.commit, list(cases))
        spec.first_reference = references.first(session, project, run.commit)
    return spec


def _is_base_trusted(run: Run) -> bool:
    """A pull request's base is its target's. One that someone named may be a fork's commit."""
    on_the_branch = run.base is not None and run.base.position is not None
    return run.trusted or run.pull_id is not None or on_the_branch


def _only_affected(run: Run) -> bool:
    """Cases that a command has named are timed, whatever they run."""
    if run.kind != "pull":
        return False
    wanted = parse(run.project_file).pull_requests
    return wanted.affected and run.filters == wanted.filter
