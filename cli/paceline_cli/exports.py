"""`paceline export` and `paceline restore`. They work on the database, with no server."""

import sys
from contextlib import closing
from typing import Annotated

from typer import Argument

from paceline_core.settings import load_settings
from paceline_core.text import plural


def export(
    file: Annotated[
        str, Argument(metavar="FILE", help="Compressed if it ends in .gz; - is standard output.")
    ],
) -> None:
    """Write the server's whole database to a file, secrets included. The server may be running."""
    from paceline_backend.db.database import open_database
    from paceline_backend.exports.export import export as write_export

    with closing(open_database(load_settings())) as db:
        rows = write_export(db, file)
    print(f"Exported {plural(rows, 'row')} from {db.name}.", file=sys.stderr)


def restore(
    file: Annotated[
        str, Argument(metavar="FILE", help="What `paceline export` wrote; - is standard input.")
    ],
) -> None:
    """Fill an empty database, SQLite or Postgres, from an export. It takes all of it or none."""
    from paceline_backend.db.database import open_database
    from paceline_backend.exports.restore import restore as read_export

    with closing(open_database(load_settings())) as db:
        rows = read_export(db, file)
    print(f"Restored {plural(rows, 'row')} into {db.name}.", file=sys.stderr)
