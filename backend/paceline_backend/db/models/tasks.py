from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from paceline_backend.db.base import Base


class TaskLease(Base):
    """Says when a periodic task is due, and keeps other servers from it while it runs."""

    __tablename__ = "chores"

    name: Mapped[str] = mapped_column(primary_key=True)
    free_at: Mapped[datetime]  # The end of the lease while it runs, and afterwards when it is due.
    succeeded_at: Mapped[datetime | None]
