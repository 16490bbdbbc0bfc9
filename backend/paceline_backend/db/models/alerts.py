from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from paceline_backend.db.base import Base, Created, Id
from paceline_backend.db.models.history import Series
from paceline_backend.db.models.projects import Commit

# Confirmations of a change that turned out not to be one.
WITHDRAWN = ("refuted", "faded")
UNDECIDED = ("pending", "investigating")
# What a direct comparison has said stands, whatever later points suggest.
SETTLED = ("investigating", "confirmed", "unsure", "refuted")


class Alert(Base):
    """The changes for the worse at one commit."""

    __tablename__ = "alerts"
    __table_args__ = (UniqueConstraint("commit_id"), Index(None, "project_id", "state"))

    id: Mapped[Id]
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    commit_id: Mapped[int] = mapped_column(ForeignKey("commits.id"))
    state: Mapped[str] = mapped_column(default="open")  # Follows from its changes'.
    note: Mapped[str | None]
    triaged_by: Mapped[str | None]
    announced: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Created]

    commit: Mapped[Commit] = relationship(lazy="selectin")


class Investigation(Base):
    """Confirms the changes between two commits, and bisects those that are slowdowns."""

    __tablename__ = "investigations"

    id: Mapped[Id]
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    active: Mapped[bool] = mapped_column(default=True, index=True)
    line: Mapped[list[str]]  # From the commit before to the commit after.
    series: Mapped[dict[str, Any]]  # IDs, by case key.
    pool: Mapped[str]
    size: Mapped[str]
    threads: Mapped[int]
    resolution: Mapped[float]
    runs: Mapped[list[int]] = mapped_column(default=list)  # One for each comparison so far.
    problem: Mapped[str | None]  # Why it is waiting, or was given up.


class Change(Base):
    __tablename__ = "changes"
    __table_args__ = (Index(None, "project_id", "id"),)

    id: Mapped[Id]
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"), index=True)
    alert_id: Mapped[int | None] = mapped_column(ForeignKey("alerts.id"), index=True)
    kind: Mapped[str]  # "step", "drift", "fidelity", or "machine".
    # It happened after the first of these, and no later than the second.
    previous_id: Mapped[int] = mapped_column(ForeignKey("commits.id"))
    commit_id: Mapped[int] = mapped_column(ForeignKey("commits.id"))
    before: Mapped[float]
    after: Mapped[float]
    worse: Mapped[bool]
    state: Mapped[str] = mapped_column(default="open")
    # "none" where nothing can be measured; else "pending", "investigating", "confirmed", "unsure"
    # or "refuted". "faded" when later points explained it away.
    confirmation: Mapped[str] = mapped_column(index=True)
    investigation_id: Mapped[int | None] = mapped_column(ForeignKey("investigations.id"))
    details: Mapped[dict[str, Any]] = mapped_column(default=dict)
    created_at: Mapped[Created]

    series: Mapped[Series] = relationship(lazy="selectin")
    previous: Mapped[Commit] = relationship(foreign_keys=[previous_id], lazy="selectin")
    commit: Mapped[Commit] = relationship(foreign_keys=[commit_id], lazy="selectin")
