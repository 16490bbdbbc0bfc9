"""The tables, a module for each floor that owns some."""

from paceline_backend.db.base import Base

from . import access, alerts, history, notifications, projects, pulls, runs, tasks  # noqa: F401

metadata = Base.metadata  # Complete, for migrations to be checked against.
