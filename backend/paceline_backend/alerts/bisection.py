"""Confirms steps by direct comparison and bisects slowdowns, one run at a time."""

from datetime import timedelta
from functools import partial
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from paceline_backend.alerts.bisection_result import changes_of, conclude, give_up
from paceline_backend.backend import Backend, Start, in_turn
from paceline_backend.db.base import now
from paceline_backend.db.locks import lock_history
from paceline_backend.db.models import UNFINISHED, Commit, Job, Point, Project, Run, Series
from paceline_backend.db.models.alerts import Change, Investigation
from paceline_backend.projects.mirrors import ProjectMirror, UnfetchableError
from paceline_backend.runs.create import RunRequest, draft_runs, store_runs, wake_workers
from paceline_backend.runs.queries import stored_results
from paceline_core.bisection import Bisection, Probe, Sought
from paceline_core.config.project_file import parse
from paceline_core.errors import PacelineError
from paceline_core.model.cases import Size


def investigate(backend: Backend, start: Start = in_turn) -> None:
    pending = select(Change.project_id).filter_by(confirmation="pending").distinct()
    for project_id in backend.db.fetch(pending):
        with backend.db.write() as session:
            _open_investigations(session, project_id)
    active = select(Investigation.project_id).where(Investigation.active).distinct()
    for project_id in backend.db.fetch(active):
        start(project_id, partial(_advance_all, backend, project_id))


def _advance_all(backend: Backend, project_id: int) -> None:
    active = select(Investigation).filter_by(project_id=project_id, active=True)
    for investigation in backend.db.fetch(active):
        try:
            _advance(backend, investigation)
        except UnfetchableError:
            return  # The poll says why, and finds out when the repository is back.
        except PacelineError as error:
            with backend.db.write() as session:
                give_up(session, investigation.id, str(error))


class _Place(NamedTuple):
    """Where and how a change was measured. Those that share it are investigated together."""

    first: int
    last: int
    pool: str
    size: Size
    threads: int
    metric: str


def _open_investigations(session: Session, project_id: int) -> None:
    lock_history(session, project_id)
    active = select(Investigation).filter_by(project_id=project_id, active=True)
    busy = session.scalars(active).all()
    pending = select(Change).filter_by(project_id=project_id, confirmation="pending", grouped=True)
    groups: dict[_Place, dict[str, Change]] = {}
    for change in session.scalars(pending.order_by(Change.id)).all():
        if not any(_covers(each, change) for each in busy) and (place := _place(session, change)):
            # Two kinds of machine in one pool give a case two series. The other waits its turn.
            groups.setdefault(place, {}).setdefault(change.series.case_key, change)
    for place, changes in groups.items():
        _open(session, project_id, place, changes)


def _covers(investigation: Investigation, change: Change) -> bool:
    """A bisection's own points show steps too."""
    same_series = change.series_id in investigation.series.values()
    return same_series and change.commit.sha in investigation.commits[1:]


def _place(session: Session, change: Change) -> _Place | None:
    """None while more is to come: the other cases of the same jobs may step as well."""
    first, last = change.previous.position, change.commit.position
    point = session.get(Point, (change.series_id, change.commit_id))
    if first is None or last is None or not point or not (details := point.details):
        return None
    ends = (change.previous_id, change.commit_id)
    stale = select(Series.id).join(Point, Point.series_id == Series.id)
    stale = stale.where(Point.commit_id.in_(ends), Series.stale_from.is_not(None))
    running = select(Job.id).join(Point, Point.run_id == Job.run_id)
    running = running.where(Job.pool == details["pool"], Job.state.in_(UNFINISHED))
    running = running.where(Point.series_id == change.series_id, Point.commit_id.in_(ends))
    if session.scalar(stale.limit(1)) or session.scalar(running.limit(1)):
        return None
    return _Place(first, last, details["pool"], details["size"], details["threads"], change.metric)


def _open(session: Session, project_id: int, place: _Place, changes: dict[str, Change]) -> None:
    commits = select(Commit.sha).filter_by(project_id=project_id).order_by(Commit.position)
    commits = commits.where(Commit.position.between(place.first, place.last))
    latest = select(Run.project_file).where(Run.project_id == project_id, Run.kind != "ci")
    latest = latest.order_by(Run.id.desc())
    investigation = Investigation(
        project_id=project_id,
        commits=list(session.scalars(commits)),
        series={key: change.series_id for key, change in changes.items()},
        pool=place.pool,
        size=place.size,
        threads=place.threads,
        resolution=parse(session.scalar(latest.limit(1)) or "").measure.resolution,
    )
    session.add(investigation)
    session.flush()
    for change in changes.values():
        change.confirmation, change.investigation_id = "investigating", investigation.id


def _advance(backend: Backend, investigation: Investigation) -> None:
    with backend.db.read() as session:
        if investigation.runs and session.get_one(Run, investigation.runs[-1]).state in UNFINISHED:
            return
        project = session.get_one(Project, investigation.project_id)
        if not (changes := changes_of(session, investigation)):
            raise PacelineError("Its commits are no longer on the branch.")
        resolution = changes[0].details.get("margin", investigation.resolution)
        bisection = Bisection(investigation.commits, resolution, Sought(changes[0].metric))
        probe = _replay(session, investigation, bisection)
    mirror = ProjectMirror(backend.settings, project)
    if probe:
        _ask(backend, project, mirror, investigation, probe)
    else:
        bumps = {c.commit: mirror.bumped_submodules(c.good, c.commit) for c in bisection.culprits}
        with backend.db.write() as session:
            conclude(session, investigation.id, bisection, bumps)


def _ask(
    backend: Backend,
    project: Project,
    mirror: ProjectMirror,
    investigation: Investigation,
    probe: Probe,
) -> None:
    """Starts the next comparison, if the budget allows."""
    assert project.tip
    if project.problem and not mirror.has(project.tip):
        return
    mirror.obtain(project.tip)
    budget = mirror.benchmarks(project.tip).project.history.daily_comparisons
    if budget == 0:
        raise PacelineError("`daily_comparisons` in [history] is 0.")
    drafts, problem = [], None
    if _spent(backend, project) < budget:
        drafts = draft_runs(backend, project, mirror, [_run_request(investigation, probe)])
    else:
        problem = f"It waits: the {budget} comparisons allowed in 24 hours are spent."
    if drafts or problem != investigation.problem:
        with backend.db.write() as session:
            runs = store_runs(session, project, drafts)
            session.flush()
            stored = session.get_one(Investigation, investigation.id)
            stored.runs, stored.problem = [*stored.runs, *(run.id for run in runs)], problem
        wake_workers(backend, runs)


def _spent(backend: Backend, project: Project) -> int:
    query = select(func.count(Run.id)).filter_by(project_id=project.id, kind="investigation")
    return backend.db.fetch(query.where(Run.created_at > now() - timedelta(days=1)))[0]


def _replay(session: Session, investigation: Investigation, bisection: Bisection) -> Probe | None:
    """Feeds it the runs so far, and returns the comparison that it wants next."""
    probes = bisection.probes(investigation.series)
    try:
        probe = next(probes)
        for run in (session.get_one(Run, run_id) for run_id in investigation.runs):
            job = run.jobs[0]
            # Across a change under `not_built`, a job gives all its results and still fails.
            answered = job.state == "done" or (
                job.state == "failed" and job.finished >= job.expected
            )
            if not answered and job.unbuilt != probe.head:
                why = (job.error or job.state).partition("\n")[0]
                raise PacelineError(f"Run {run.id} didn't finish: {why}")
            probe = probes.send(bisection.sought.by_case(stored_results(session, run.id)))
    except StopIteration:
        return None
    return probe


def _run_request(investigation: Investigation, probe: Probe) -> RunRequest:
    return RunRequest(
        commit=probe.head,
        base=probe.base,
        kind="investigation",
        pools=[investigation.pool],
        size=investigation.size,
        case_keys=probe.cases,
        threads=investigation.threads,
    )
