from datetime import datetime
from typing import Any, Literal

from sqlalchemy import BigInteger, ForeignKey, Index, UniqueConstraint, select, text
from sqlalchemy.orm import Mapped, column_property, mapped_column, relationship

from paceline_backend.db.base import LASTING_IDS, Base, Big, BigId, Created, Id
from paceline_backend.db.models.projects import Commit, Project
from paceline_backend.db.models.pulls import Pull
from paceline_core.model.cases import Size

State = Literal["queued", "running", "done", "failed", "cancelled"]
RunKind = Literal["manual", "pull", "history", "investigation", "backfill", "ci"]

UNFINISHED = ("queued", "running")
# Lower goes first: a person is waiting for the first two.
PRIORITIES = {"manual": 0, "pull": 0, "history": 1, "investigation": 2, "backfill": 3, "ci": 3}


class Run(Base):
    """A request to measure a commit, perhaps against a base."""

    __tablename__ = "runs"
    __table_args__ = (
        Index(None, "project_id", "id"),
        Index(None, "project_id", "state"),
        Index(None, "pull_id", "id"),
        # For deleting commits. Partial, or SQLite would find the runs without a base by it.
        Index(None, "base_id", sqlite_where=text("base_id IS NOT NULL")),
        LASTING_IDS,
    )

    id: Mapped[Id]
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    kind: Mapped[RunKind]
    state: Mapped[State] = mapped_column(default="queued")
    commit_id: Mapped[int] = mapped_column(ForeignKey("commits.id"), index=True)
    base_id: Mapped[int | None] = mapped_column(ForeignKey("commits.id"))
    pull_id: Mapped[int | None] = mapped_column(ForeignKey("pulls.id"))
    pull_number: Mapped[int | None] = column_property(
        select(Pull.number).where(Pull.id == pull_id).correlate_except(Pull).scalar_subquery()
    )
    trusted: Mapped[bool] = mapped_column(default=True)
    size: Mapped[Size]
    filters: Mapped[list[str]]
    case_keys: Mapped[list[str] | None]  # Narrows further than filters can say exactly.
    threads: Mapped[int | None]  # Instead of the pool's.
    benchmarks_commit: Mapped[str] = mapped_column("yardstick")
    project_file: Mapped[str] = mapped_column(deferred=True)
    definitions: Mapped[dict[str, Any]] = mapped_column(deferred=True)  # A digest a benchmark.
    fingerprint: Mapped[str] = mapped_column(index=True)  # Equal for runs that would do the same.
    notes: Mapped[list[str]]
    tally: Mapped[dict[str, Any]] = mapped_column(default=dict)  # Lists show it without the cases.
    created_at: Mapped[Created]
    finished_at: Mapped[datetime | None]
    # The commit that stands for this one, which differs from it only under `ignore_paths`.
    stand_in: Mapped[str | None]
    stand_in_run: Mapped[int | None]  # The run that measures it, unless it is the base.

    project: Mapped[Project] = relationship()
    commit: Mapped[Commit] = relationship(foreign_keys=[commit_id], lazy="selectin")
    base: Mapped[Commit | None] = relationship(foreign_keys=[base_id], lazy="selectin")
    jobs: Mapped[list["Job"]] = relationship(
        back_populates="run", order_by="Job.id", lazy="selectin"
    )


class Job(Base):
    """A run's part for one pool."""

    __tablename__ = "jobs"
    __table_args__ = (Index(None, "state", "pool", "priority", "id"), LASTING_IDS)

    id: Mapped[Id]
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"), index=True)
    pool: Mapped[str]
    priority: Mapped[int]
    state: Mapped[State] = mapped_column(default="queued")
    expected: Mapped[int]  # How many results it will give.
    finished: Mapped[int] = mapped_column(default=0)

    attempt: Mapped[int] = mapped_column(default=0)  # Fences off whoever held it before.
    losses: Mapped[int] = mapped_column(default=0)  # Attempts that came to nothing.
    worker_id: Mapped[str | None]
    token_id: Mapped[int | None] = mapped_column(ForeignKey("tokens.id"))
    key_digest: Mapped[str | None] = mapped_column(index=True)  # Of its last claim's key.
    lease_until: Mapped[datetime | None]
    heartbeat: Mapped[int] = mapped_column(default=0)  # The last one's sequence number.
    activity: Mapped[str] = mapped_column(default="")
    log_bytes: Mapped[int] = mapped_column(BigInteger, default=0)

    error: Mapped[str | None]
    unbuilt: Mapped[str | None]  # The commit whose build failed.
    notes: Mapped[list[str]] = mapped_column(default=list)
    loaded: Mapped[dict[str, Any]] = mapped_column(default=dict)
    surroundings: Mapped[dict[str, Any] | None]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    listing: Mapped[str | None]  # The key of its suites' cases, once a worker has listed them.
    not_before: Mapped[datetime | None]  # While it waits for a wheel.

    run: Mapped[Run] = relationship(back_populates="jobs")


class ListingRow(Base):
    """The cases of a project's suites. Jobs that found the same ones share a row."""

    __tablename__ = "listings"

    key: Mapped[str] = mapped_column(primary_key=True)  # A digest of the data.
    data: Mapped[str]


class LogChunk(Base):
    """A piece of a job's log."""

    __tablename__ = "log_chunks"

    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"), primary_key=True)
    start: Mapped[int] = mapped_column(BigInteger, primary_key=True)  # In bytes of the whole log.
    end: Mapped[int] = mapped_column(BigInteger)
    text: Mapped[str]


class Result(Base):
    """One case of one job on one machine."""

    __tablename__ = "results"
    __table_args__ = (UniqueConstraint("job_id", "case_key", "machine"), LASTING_IDS)

    id: Mapped[BigId]
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"))
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"), index=True)
    case_key: Mapped[str]
    machine: Mapped[str]
    data: Mapped[dict[str, Any]]  # A `CaseResult`, without its timings.


class RoundRow(Base):
    """The timings of one round of a result."""

    __tablename__ = "rounds"

    result_id: Mapped[int] = mapped_column(Big, ForeignKey("results.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    base_ms: Mapped[list[float]]
    head_ms: Mapped[list[float]]


class WorkerRow(Base):
    """A worker process, as of its last hello."""

    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)  # New at every start.
    token_id: Mapped[int] = mapped_column(ForeignKey("tokens.id"))
    name: Mapped[str]
    pool: Mapped[str]
    device: Mapped[str]
    hardware: Mapped[str]
    slots: Mapped[int]
    leaving: Mapped[bool]
    started_at: Mapped[Created]
    seen_at: Mapped[datetime]
