from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from paceline_backend.db.base import Base, Created, Id


class Notice(Base):
    """A notification that has yet to reach one address."""

    __tablename__ = "notices"

    id: Mapped[Id]
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    address: Mapped[str]
    title: Mapped[str]
    body: Mapped[str]
    failures: Mapped[int] = mapped_column(default=0)
    send_at: Mapped[Created]
    reached: Mapped[list[str] | None]  # Digests of the address's recipients that have it.
