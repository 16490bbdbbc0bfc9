"""A job's log, which keeps its beginning and its end."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from paceline_backend.db.models import Job, LogChunk
from paceline_backend.schemas import View
from paceline_core import limits
from paceline_core.errors import NotFoundError

_CHUNK_CHARACTERS = 16_384


class LogView(View):
    """Part of a job's log, and where it ends."""

    text: str
    end: int


def append_log(session: Session, job: Job, text: str) -> None:
    for index in range(0, len(text), _CHUNK_CHARACTERS):
        part = text[index : index + _CHUNK_CHARACTERS]
        start, job.log_bytes = job.log_bytes, job.log_bytes + len(part.encode())
        session.add(LogChunk(job_id=job.id, start=start, end=job.log_bytes, text=part))
    if text and job.log_bytes > 2 * (kept := limits.LOG_END_BYTES):
        middle = (LogChunk.end > kept, LogChunk.start < job.log_bytes - kept)
        session.execute(delete(LogChunk).where(LogChunk.job_id == job.id, *middle))


def read_log(session: Session, job_id: int, after: int = 0) -> LogView:
    if (job := session.get(Job, job_id)) is None:
        raise NotFoundError(f"There is no job {job_id}.")
    query = select(LogChunk).where(LogChunk.job_id == job_id, LogChunk.start >= after)
    parts = []
    for chunk in session.scalars(query.order_by(LogChunk.start)):
        if chunk.start > after:
            parts.append(f"\n[{chunk.start - after:,} bytes of the log are left out here.]\n")
        parts.append(chunk.text)
        after = chunk.end
    if job.finished_at and after < job.log_bytes:
        parts.append("[The log was removed as old. PACELINE_LOG_DAYS says when that happens.]\n")
        after = job.log_bytes
    return LogView(text="".join(parts), end=after)
