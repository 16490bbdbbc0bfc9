"""Run by the server at every start. `alembic revision --autogenerate` runs it too."""

from typing import Literal

from alembic import context
from sqlalchemy import Connection

from paceline_backend.db.base import UtcDateTime
from paceline_backend.db.database import open_database
from paceline_backend.db.models import metadata
from paceline_core.settings import load_settings


def _render(kind: str, item: object, _: object) -> str | Literal[False]:
    """Keeps migrations free of imports from the application, which will change under them."""
    return "sa.DateTime()" if isinstance(item, UtcDateTime) else False


def _run(connection: Connection) -> None:
    context.configure(
        connection=connection, target_metadata=metadata, render_as_batch=True, render_item=_render
    )
    context.run_migrations()


if given := context.config.attributes.get("connection"):
    _run(given)
else:
    with open_database(load_settings()).write() as session:
        _run(session.connection())
