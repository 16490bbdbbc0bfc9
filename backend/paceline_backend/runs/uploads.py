"""Stores a finished case."""

import functools

from sqlalchemy import select
from sqlalchemy.orm import Session

from paceline_backend.db.models.runs import Job, Result, RoundRow
from paceline_backend.history.measured import add_measured_point
from paceline_backend.history.series import SeriesSpec, ensure_series
from paceline_core.config.plan import plan
from paceline_core.config.project_file import parse
from paceline_core.errors import PacelineError
from paceline_core.model.cases import Size
from paceline_core.model.cases import select as select_cases
from paceline_core.model.units import parse_unit
from paceline_core.wire import Upload


def store_upload(session: Session, job: Job, upload: Upload) -> None:
    """Once: a repeat, of this attempt or an earlier one, changes nothing."""
    result = upload.result
    if not _is_asked_for(job, result.key):
        raise PacelineError(f"{result.label} isn't a case of job {job.id}, so it wasn't stored.")
    identity = {"job_id": job.id, "case_key": result.key, "machine": result.machine}
    if session.scalar(select(Result.id).filter_by(**identity)):
        return
    spec = SeriesSpec(result.name, result.params, result.machine, parse_unit(result.unit))
    series_id = ensure_series(session, job.run.project_id, [spec])[spec.key].id
    row = Result(
        **identity, series_id=series_id, data=result.model_dump(mode="json", exclude={"timings"})
    )
    session.add(row)
    session.flush()
    session.add_all(
        RoundRow(result_id=row.id, number=number, **timing.model_dump())
        for number, timing in enumerate(result.timings, 1)
    )
    job.finished += 1
    job.surroundings = upload.surroundings.model_dump()
    add_measured_point(session, job, series_id, upload)


def _is_asked_for(job: Job, key: str) -> bool:
    """A worker's token reaches only the series of the job that it holds."""
    run = job.run
    planned = _planned_keys(run.project_file, job.pool, run.size, tuple(run.filters))
    return key in planned and (run.case_keys is None or key in run.case_keys)


@functools.lru_cache(maxsize=16)  # A job of 10,000 cases would otherwise be planned for each.
def _planned_keys(text: str, pool: str, size: Size, filters: tuple[str, ...]) -> frozenset[str]:
    cases = plan(parse(text), [pool], size)[pool]
    return frozenset(case.key for case in select_cases(cases, filters))
