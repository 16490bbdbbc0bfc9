"""The tables of a revision. Migrations are asked, as the models know only the newest."""

import functools
from collections.abc import Mapping
from typing import Any

from sqlalchemy import JSON, Column, MetaData, Table, Text, create_engine

from paceline_backend.db.database import upgrade


@functools.cache
def tables_at(revision: str) -> Mapping[str, Table]:
    """By name, in types that both databases know. JSON is text here, to be moved as it is."""
    engine, made, plain = create_engine("sqlite://"), MetaData(), MetaData()
    try:
        with engine.begin() as connection:
            upgrade(connection, revision)
            made.reflect(connection)
    finally:
        engine.dispose()
    own = sorted(made.tables.keys() - {"alembic_version"})
    return {name: Table(name, plain, *map(_portable, made.tables[name].columns)) for name in own}


def _portable(column: Column[Any]) -> Column[Any]:
    kind = Text() if isinstance(column.type, JSON) else column.type.as_generic()
    return Column(column.name, kind, primary_key=column.primary_key)
