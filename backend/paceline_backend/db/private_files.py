"""A SQLite file holds forge tokens, so only its owner may open it, wherever it lies."""

import contextlib
import logging
import os
import sqlite3

logger = logging.getLogger(__name__)


def create_privately(file: str) -> None:
    """Before SQLite does, since whoever opened it meanwhile could go on reading."""
    # Never one that exists: closing it would drop this process's locks. SQLite reports any fault.
    with contextlib.suppress(OSError):
        os.close(os.open(os.path.realpath(file), os.O_CREAT | os.O_EXCL, 0o600))


def close_to_others(connection: sqlite3.Connection) -> None:
    """Side files that SQLite makes later get the mode of the main one."""
    _, _, main = connection.execute("PRAGMA database_list").fetchone()
    for file in [main + ending for ending in ("", "-wal", "-shm", "-journal")] if main else []:
        try:
            if (mode := os.stat(file).st_mode) & 0o077:
                os.chmod(file, mode & 0o700)
        except FileNotFoundError:
            pass
        except OSError as error:
            logger.warning(
                "Others may read %s, and its mode can't be changed: %s. Give it to this user.",
                file,
                error.strerror,
            )
