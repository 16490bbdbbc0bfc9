from typing import Any, Literal, NamedTuple, TypedDict

from sqlalchemy import BigInteger, ForeignKey, Index, true
from sqlalchemy.orm import Mapped, mapped_column, relationship

from paceline_backend.db.base import LASTING_IDS, Base, Created, Id, Json
from paceline_backend.db.models.history import Series
from paceline_backend.db.models.projects import Commit
from paceline_core.metrics.throughput import SPEED
from paceline_core.model.cases import Size
from paceline_core.results import Output

Triage = Literal["open", "accepted", "dismissed", "fixed"]
ChangeKind = Literal["step", "drift", "fidelity", "machine", "metric"]
# "none" where nothing can be measured, and "faded" when later points explained it away.
Confirmation = Literal[
    "none", "pending", "investigating", "confirmed", "unsure", "refuted", "faded"
]

# Confirmations of a change that turned out not to be one.
WITHDRAWN = ("refuted", "faded")
UNDECIDED = ("pending", "investigating")
# A direct comparison is being made of it, or has been. So it keeps the commits of that.
SETTLED = ("investigating", "confirmed", "unsure", "refuted")


class Alert(Base):
    """The changes for the worse that have one cause. It is never deleted."""

    __tablename__ = "alerts"
    __table_args__ = (Index(None, "project_id", "state"), LASTING_IDS)

    id: Mapped[Id]
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    commit_id: Mapped[int] = mapped_column(ForeignKey("commits.id"), index=True)
    state: Mapped[Triage] = mapped_column(default="open")  # Follows from its changes'.
    reason: Mapped[str | None]  # Why it was withdrawn, or is open again.
    joined_id: Mapped[int | None] = mapped_column(index=True)  # The alert that has its changes.
    revision: Mapped[int] = mapped_column(default=0, server_default="0")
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
    commits: Mapped[list[str]] = mapped_column("line")  # From the one before to the one after.
    series: Mapped[dict[str, Any]]  # IDs, by case key.
    pool: Mapped[str]
    size: Mapped[Size]
    threads: Mapped[int]
    resolution: Mapped[float]
    runs: Mapped[list[int]] = mapped_column(default=list)  # One for each comparison so far.
    problem: Mapped[str | None]  # Why it is waiting, or was given up.


class ChangeDetails(TypedDict, total=False):
    """What is known of a change besides its place and size."""

    pooled: bool  # It shows only together with other series.
    compared: bool  # A CI job found it, by comparing its two commits directly.
    reason: str  # Why it was withdrawn.
    recent: bool  # It was found near the tip, so people are told of it.
    redefined: bool  # The benchmark's files changed there too.
    sustained: bool  # It lies among points of sustained throughput, not of the typical step.
    # The figures' meaning changed there, so only a direct comparison can say if the speed did.
    meaning_changed: bool
    # From the comparison that confirmed it.
    interval: tuple[float, float] | None
    operators: list[dict[str, Any]]
    output: Output
    submodules: list[str]
    muted: bool  # An override keeps its case from raising alerts.
    # Of a change in a metric besides speed.
    metric: str
    unit: str | None
    margin: float
    # Of a drop in fidelity.
    fidelity_before: dict[str, float]
    fidelity_after: dict[str, float]
    # Of a change of the machine: before and after.
    kernel: list[str | None]
    driver: list[str | None]


class ChangePlace(NamedTuple):
    """A place that a change's own series allows it to lie at."""

    after: int  # Positions.
    upto: int
    cost: float  # Minus the log of its likelihood, over that of the likeliest.
    # What the change is given if it is put there.
    previous_id: int
    commit_id: int
    redefined: bool


class Change(Base):
    """A step or drift in one series."""

    __tablename__ = "changes"
    __table_args__ = (Index(None, "project_id", "id"), Index(None, "grouped", "project_id"))

    id: Mapped[Id]
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id"), index=True)
    alert_id: Mapped[int | None] = mapped_column(ForeignKey("alerts.id"), index=True)
    kind: Mapped[ChangeKind]
    # It happened after the first of these, and no later than the second.
    previous_id: Mapped[int] = mapped_column(ForeignKey("commits.id"))
    commit_id: Mapped[int] = mapped_column(ForeignKey("commits.id"))
    before: Mapped[float]
    after: Mapped[float]
    worse: Mapped[bool]
    state: Mapped[Triage] = mapped_column(default="open")
    confirmation: Mapped[Confirmation] = mapped_column(index=True)
    investigation_id: Mapped[int | None] = mapped_column(ForeignKey("investigations.id"))
    details: Mapped[ChangeDetails] = mapped_column(Json, default=dict)
    created_at: Mapped[Created]
    # After over before, of the change that a person's decision was about.
    decided_ratio: Mapped[float | None]
    # The position of its series' newest point when a person marked it as fixed.
    decided_after: Mapped[int | None] = mapped_column(BigInteger)

    stored_places: Mapped[list[list[Any]] | None] = mapped_column("places", Json)
    # Whether it has been placed and put in its alert since it last altered,
    grouped: Mapped[bool] = mapped_column(default=False, server_default=true())
    # and the positions that it could then lie between.
    reach_from: Mapped[int | None] = mapped_column(BigInteger)
    reach_to: Mapped[int | None] = mapped_column(BigInteger)

    series: Mapped[Series] = relationship(lazy="selectin")
    investigation: Mapped[Investigation | None] = relationship()
    previous: Mapped[Commit] = relationship(foreign_keys=[previous_id], lazy="selectin")
    commit: Mapped[Commit] = relationship(foreign_keys=[commit_id], lazy="selectin")

    @property
    def metric(self) -> str:
        return self.details.get("metric", SPEED)

    @property
    def places(self) -> list[ChangePlace]:
        """Empty unless it is a step whose place is an estimate."""
        return [ChangePlace(*each) for each in self.stored_places or []]

    @property
    def ratio(self) -> float:
        return self.after / self.before if self.before else 1

    @property
    def is_withdrawn(self) -> bool:
        return self.confirmation in WITHDRAWN

    @property
    def is_confirmed(self) -> bool:
        compared = "compared" in self.details and not self.is_withdrawn
        return compared or self.confirmation == "confirmed"

    @property
    def deserves_alert(self) -> bool:
        if not self.worse or self.is_withdrawn or self.is_only_a_seam or "muted" in self.details:
            return False
        # One reading of a metric is too unsure to trouble anyone with, until it has been compared.
        if self.kind == "metric" and self.confirmation in UNDECIDED:
            return False
        # A new definition of the benchmark explains a step, unless a comparison shows it too.
        return self.confirmation == "confirmed" or not self.details.get("redefined")

    def withdraw(self, reason: str) -> None:
        if not self.is_withdrawn:
            self.confirmation, self.grouped = "faded", False
            self.details = self.details | {"reason": reason}

    @property
    def is_only_a_seam(self) -> bool:
        """Its `before` and `after` mean different things, and no comparison has found a change."""
        return "meaning_changed" in self.details and self.confirmation != "confirmed"


STANDING = Change.confirmation.not_in(WITHDRAWN)
