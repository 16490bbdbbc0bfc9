"""Comparisons that a CI job made by itself, stored as runs that are done."""

import uuid

from pydantic import Field

from paceline_backend.backend import Backend
from paceline_backend.db.models import PRIORITIES, Job, Project, Run
from paceline_backend.history.paired import add_paired_point
from paceline_backend.history.units import in_unit, series_for
from paceline_backend.projects import commits
from paceline_backend.runs.states import end_job
from paceline_backend.runs.uploads import add_result
from paceline_backend.schemas import Body
from paceline_core import limits
from paceline_core.errors import PacelineError
from paceline_core.forges.payloads import Sha
from paceline_core.model.cases import Size
from paceline_core.model.fields import Name, Slug, Text
from paceline_core.results import CaseResult
from paceline_core.text import plural


class CiComparison(Body):
    """What `paceline ci` measured."""

    base: Sha
    head: Sha
    pool: Slug = "cpu"
    size: Size = "quick"
    filter: list[Name] = []
    runner: Name = Field("CI", description="Stands for the machine, which differs from job to job.")
    on_trend: bool = Field(False, description="Whether it is of a push, and no pull request.")
    cases: list[CaseResult] = Field(max_length=limits.CASES)
    kept_as_times: list[Text] = Field([], description="Labels of the timings of a suite.")
    notes: list[Text] = []
    no_verdict: Text | None = None
    ignored: bool = Field(False, description="Whether only files under `ignore_paths` changed.")


def store_comparison(backend: Backend, project: Project, sent: CiComparison) -> Run:
    mirror = commits.sync_for(backend, project, [sent.base, sent.head])
    rows = commits.record(
        backend, project, mirror, {mirror.find(sent.base), mirror.find(sent.head)}
    )
    if not rows.keys() >= {sent.base, sent.head}:
        raise PacelineError("`base` and `head` must be the full hashes of commits.")
    if len({(case.key, case.threads) for case in sent.cases}) < len(sent.cases):
        raise PacelineError("A case is there twice. Send each once for each number of threads.")
    job = Job(pool=sent.pool, priority=PRIORITIES["ci"], expected=len(sent.cases), finished=0)
    machines = ", ".join(dict.fromkeys(case.machine for case in sent.cases))
    run = Run(
        project_id=project.id,
        kind="ci",
        commit_id=rows[sent.head].id,
        base_id=rows[sent.base].id,
        size=sent.size,
        filters=sent.filter,
        benchmarks_commit=sent.head,
        project_file="",
        definitions={},
        fingerprint=uuid.uuid4().hex,
        notes=[*sent.notes, *([f"A CI job measured this on {machines}."] if machines else [])],
        stand_in=sent.base if sent.ignored and not sent.cases else None,
        jobs=[job],
    )
    as_times = set(sent.kept_as_times)
    with backend.db.write() as session:
        session.add(run)
        session.flush()
        for case in sent.cases:
            machine = f"{sent.runner}, pool {sent.pool}, {plural(case.threads, 'thread')}"
            result = case.model_copy(update={"machine": machine})
            series = series_for(session, project.id, result, as_time=result.label in as_times)
            add_result(session, job, series.id, result)
            if sent.on_trend and not sent.no_verdict:
                add_paired_point(session, run, series, in_unit(result, series.unit))
        end_job(session, job, "failed" if sent.no_verdict else "done", sent.no_verdict)
    return run
