"""Where a pull request stands: what its comment, its statuses and its page all tell."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from paceline_backend.db.models import UNFINISHED, Commit, Project, Run
from paceline_backend.db.models.pulls import Pull, PullState, Report
from paceline_backend.pulls.reconcile import find_pull, waiting_for
from paceline_backend.runs.queries import CaseView, JobView, RunView, run_view
from paceline_backend.schemas import Page, Paging, View
from paceline_core.config.project_file import parse
from paceline_core.errors import NotFoundError
from paceline_core.forges.protocol import StatusState
from paceline_core.report.summary import outcome, sentence

_WORST_FIRST: tuple[StatusState, ...] = ("failure", "error", "pending", "success")


class Status(View):
    """The commit status of one pool."""

    pool: str
    state: StatusState
    description: str


class Acceptance(View):
    """Who accepted a regression, and why."""

    by: str
    reason: str


class PullView(View):
    """A pull request, with the results of its present head."""

    number: int
    title: str
    author: str
    url: str | None
    state: PullState
    draft: bool
    fork: bool
    target: str
    head: str
    base: str | None
    verdict: StatusState  # The worst of the statuses.
    summary: str
    statuses: list[Status]
    accepted: Acceptance | None
    answer: str | None
    errors: list[str]
    notes: list[str]
    report_error: str | None  # Why the forge hasn't been told yet.
    runs: list[int]  # Those of the present head.
    cases: list[CaseView]


def get_pull(session: Session, project: Project, number: int) -> Pull:
    if pull := find_pull(session, project.id, number):
        return pull
    raise NotFoundError(f"Paceline hasn't seen pull request {number} of {project.name!r}.")


def list_pulls(
    session: Session, project: Project, state: PullState, paging: Paging
) -> Page[PullView]:
    def brief(pull: Pull) -> PullView:
        return pull_view(session, pull).model_copy(update={"cases": []})

    query = select(Pull).filter_by(project_id=project.id, state=state)
    return paging.page(session, query, Pull.number, brief, newest_first=True)


def pull_view(session: Session, pull: Pull, default_pools: Sequence[str] = ("cpu",)) -> PullView:
    """`default_pools` get a status while there is no run to say which pools there are."""
    rows = _runs_of_head(session, pull)
    runs = [run_view(session, run) for run in rows]
    # A later run of some cases replaces those, and leaves the verdicts of the others standing.
    cases = list({(c.pool, c.machine, c.key): c for run in runs for c in run.cases}.values())
    jobs, excuse = _deciding_jobs(runs), _excuse(pull, rows)
    statuses = [_status(job, [c for c in cases if c.pool == job.pool], excuse) for job in jobs]
    statuses = statuses or [_unmeasured(pull, pool) for pool in default_pools]
    errors = (job.error for job in jobs if job.error and job.state == "failed")
    acceptance = None
    if pull.accepted_head == pull.head:
        acceptance = Acceptance(by=pull.accepted_by, reason=pull.accepted_because)
    report = session.get(Report, pull.id)
    return PullView.of(
        pull,
        verdict=min((status.state for status in statuses), key=_WORST_FIRST.index),
        summary=sentence(cases) if cases else statuses[0].description,
        statuses=statuses,
        accepted=acceptance,
        errors=list(dict.fromkeys(errors)),
        notes=list(dict.fromkeys(note for run in runs for note in run.notes)),
        report_error=report.error if report else None,
        runs=[run.id for run in runs],
        cases=cases,
    )


def _runs_of_head(session: Session, pull: Pull) -> list[Run]:
    own = select(Run).join(Run.commit).where(Run.pull_id == pull.id, Commit.sha == pull.head)
    runs = session.scalars(own.order_by(Run.id))
    return [run for run in runs if run.base and run.base.sha == pull.base]


def _excuse(pull: Pull, runs: Sequence[Run]) -> str | None:
    """Why a regression doesn't fail the status."""
    if pull.accepted_head == pull.head:
        return f"Accepted by {pull.accepted_by}"
    if runs and not parse(runs[-1].project_file).pull_requests.fail:
        return "Reported only"
    return None


def _unmeasured(pull: Pull, pool: str) -> Status:
    if waiting := waiting_for(pull):
        return Status(pool=pool, state="pending", description=f"Not measured: {waiting}.")
    reason = pull.problem or f"Not measured: it is {pull.state}."
    return Status(pool=pool, state="error", description=reason)


def _deciding_jobs(runs: Sequence[RunView]) -> list[JobView]:
    """For each pool, a job that is still going, or else the last."""
    jobs = [job for run in runs for job in run.jobs]
    jobs.sort(key=lambda job: (job.state in UNFINISHED, job.id))
    return sorted({job.pool: job for job in jobs}.values(), key=lambda job: job.pool)


def _status(job: JobView, cases: Sequence[CaseView], excuse: str | None) -> Status:
    state, description = _verdict(cases, excuse) if job.state == "done" else _progress(job)
    return Status(pool=job.pool, state=state, description=description)


def _progress(job: JobView) -> tuple[StatusState, str]:
    if job.state == "running":
        return "pending", "Measuring."
    if job.state != "queued":
        return "error", (job.error or "").strip().partition("\n")[0] or f"The job {job.state}."
    if job.has_worker:
        return "pending", "Waiting for its turn."
    return "pending", f"Waiting: pool {job.pool} has no live worker."


def _verdict(cases: Sequence[CaseView], excuse: str | None) -> tuple[StatusState, str]:
    said, result = sentence(cases), outcome(cases)
    if result == "clean":
        return "success", said
    if result == "regression" and not excuse:
        return "failure", said
    if any(case.verdict in ("slower", "faster", "unchanged") for case in cases):
        return "success", f"{excuse}: {said}"
    says_so = {case.verdict for case in cases} == {"inconclusive"}
    return "error", said if says_so else f"Nothing was decided. {said}"
