"""Stores a finished case."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from paceline_backend.db.models import Job, Result, RoundRow
from paceline_backend.history.measured import add_measured_point
from paceline_backend.history.units import in_unit, series_for
from paceline_backend.runs.cases import cases_of
from paceline_core.errors import PacelineError
from paceline_core.results import CaseResult
from paceline_core.wire import Upload


def store_upload(session: Session, job: Job, upload: Upload) -> None:
    """Once: a repeat, of this attempt or an earlier one, changes nothing."""
    result = upload.result
    # A worker's token reaches only its own job's series.
    if not (case := cases_of(session, job).get(result.key)):
        raise PacelineError(f"{result.label} isn't a case of job {job.id}, so it wasn't stored.")
    identity = {"job_id": job.id, "case_key": result.key, "machine": result.machine}
    if session.scalar(select(Result.id).filter_by(**identity)):
        return
    series = series_for(session, job.run.project_id, result, as_time=case.is_kept_as_time)
    add_result(session, job, series.id, result)
    job.surroundings = upload.surroundings.model_dump()
    converted = upload.model_copy(update={"result": in_unit(result, series.unit)})
    add_measured_point(session, job, series.id, converted, case)


def drop_old_verdicts(session: Session, job: Job) -> None:
    """0.1.0 judged the typical step alone, so a comparison that it began is measured anew."""
    if not (job.finished and job.run.base_id):
        return
    for result in session.scalars(select(Result).filter_by(job_id=job.id)).all():
        if "horizon" not in result.data:
            session.execute(delete(RoundRow).filter_by(result_id=result.id))
            session.delete(result)
            job.finished -= 1


def add_result(session: Session, job: Job, series_id: int, result: CaseResult) -> None:
    row = Result(job_id=job.id, case_key=result.key, machine=result.machine, series_id=series_id)
    row.data = result.model_dump(mode="json", exclude={"timings"})
    session.add(row)
    session.flush()
    session.add_all(
        RoundRow(result_id=row.id, number=number, **timing.model_dump())
        for number, timing in enumerate(result.timings, 1)
    )
    job.finished += 1
