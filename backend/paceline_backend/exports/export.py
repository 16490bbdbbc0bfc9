"""Writes a database out as it was at one moment. It changes nothing, and doesn't migrate."""

from pathlib import Path
from typing import Any

from alembic.migration import MigrationContext
from sqlalchemy import Select, Table, Text, cast, select
from sqlalchemy.exc import DBAPIError

from paceline_backend.db.database import Database
from paceline_backend.exports.files import writing
from paceline_backend.exports.lines import Section, Writer
from paceline_backend.exports.tables import tables_at
from paceline_core.errors import PacelineError

_ROWS_AT_ONCE = 500


def export(db: Database, name: str) -> int:
    """Returns the number of rows."""
    on_postgres = db.engine.dialect.name == "postgresql"
    nothing = PacelineError(
        f"There is no data of Paceline's in {db.name}. Set PACELINE_HOME and PACELINE_DATABASE_URL "
        "as the server has them."
    )
    if not on_postgres and not Path(db.engine.url.database or "").exists():
        raise nothing
    try:
        with db.engine.connect() as connection:
            if on_postgres:  # In SQLite every transaction reads a snapshot.
                connection.execution_options(isolation_level="REPEATABLE READ")
            if not (revision := MigrationContext.configure(connection).get_current_revision()):
                raise nothing
            tables, count = tables_at(revision), 0
            connection.execution_options(yield_per=_ROWS_AT_ONCE)
            with writing(name) as stream:
                writer = Writer(stream, revision)
                for table in tables.values():
                    section = Section(table=table.name, columns=table.columns.keys())
                    with connection.execute(_in_order(table, on_postgres)) as rows:
                        count += writer.table(section, rows)
                writer.finish()
    except DBAPIError as error:
        raise PacelineError(
            f"Can't read the database {db.name}: {str(error.orig).splitlines()[0]}. "
            "Check PACELINE_DATABASE_URL, and that the database is up."
        ) from error
    return count


def _in_order(table: Table, on_postgres: bool) -> Select[Any]:
    """The same order on both databases, so that the same data gives the same file."""
    keys = [
        key.collate("C") if on_postgres and isinstance(key.type, Text) else key
        for key in table.primary_key
    ]
    values = [cast(each, Text) if isinstance(each.type, Text) else each for each in table.columns]
    return select(*(value.label(None) for value in values)).order_by(*keys)
