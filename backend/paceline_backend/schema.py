"""Every table, for migrations to be checked against."""

from paceline_backend.db.base import Base

metadata = Base.metadata
