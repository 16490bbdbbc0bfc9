from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from paceline_backend.db.base import Base, Created, Id


class Token(Base):
    __tablename__ = "tokens"

    id: Mapped[Id]
    name: Mapped[str]
    role: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[Created]
    revoked_at: Mapped[datetime | None]
