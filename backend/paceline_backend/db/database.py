"""Postgres or SQLite, behind the same transactions."""

import contextlib
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, cast

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import (
    Connection,
    CursorResult,
    Engine,
    Executable,
    Select,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.exc import ArgumentError, OperationalError
from sqlalchemy.orm import Session

import paceline_backend
from paceline_backend.db.private_files import close_to_others, create_privately
from paceline_core.bundled import bundled
from paceline_core.errors import PacelineError
from paceline_core.settings import Settings
from paceline_core.text import hide_credentials

Item = TypeVar("Item")

_MIGRATION_LOCK = 0x70616365
# Without these, a database host that vanishes is waited for for hours.
_KEEPALIVE = {"keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 60_000}


class Database:
    """The server's database: its transactions and its migrations."""

    def __init__(self, url: str) -> None:
        self.listeners: dict[type, list[Callable[[Session, Any], None]]] = {}
        self.engine = _engine(url)
        # For messages. A password may be in the query too, where SQLAlchemy would show it.
        self.name = str(self.engine.url.set(drivername=self.engine.name, query={}))
        self._is_sqlite = self.engine.dialect.name == "sqlite"
        # SQLite has one writer at a time. Queueing here is fairer than its own sleep-and-retry.
        self._writer = threading.RLock() if self._is_sqlite else contextlib.nullcontext()
        self._write_engine = self.engine.execution_options(writing=True)

    @contextlib.contextmanager
    def read(self) -> Iterator[Session]:
        with Session(self.engine, expire_on_commit=False) as session:
            yield session

    @contextlib.contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction. Keep git and the network out of it."""
        session = Session(
            self._write_engine, expire_on_commit=False, info={"listeners": self.listeners}
        )
        with self._writer, session, session.begin():
            yield session

    def fetch(self, query: Select[Item]) -> Sequence[Item]:
        """One query, in a transaction of its own."""
        with self.read() as session:
            return session.scalars(query).all()

    def change(self, statement: Executable) -> int:
        """One statement, in a transaction of its own. Returns how many rows it changed."""
        with self.write() as session:
            return cast(CursorResult[Any], session.execute(statement)).rowcount

    def close(self) -> None:
        self.engine.dispose()

    def migrate(self) -> None:
        with self._explained(), self.migrating() as connection:
            upgrade(connection)

    @contextlib.contextmanager
    def starting(self) -> Iterator[Session]:
        """A transaction of a server's start. Another server that starts waits for it."""
        with self._explained(), self.write() as session:
            if not self._is_sqlite:
                session.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            yield session

    @contextlib.contextmanager
    def migrating(self) -> Iterator[Connection]:
        """One transaction that may change tables. Another server that starts waits for it."""
        with self._writer, self._write_engine.connect() as connection:
            if self._is_sqlite:
                with _checking_keys_last(connection):
                    yield connection
            else:
                with connection.begin():
                    connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
                    yield connection

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OperationalError as error:
            raise PacelineError(
                f"Can't open the database {self.name}: {str(error.orig).splitlines()[0]}. "
                "Check PACELINE_DATABASE_URL, that the database is up, and that its disk has room."
            ) from error


def open_database(settings: Settings) -> Database:
    return Database(settings.database_url or f"sqlite:///{settings.folder() / 'paceline.db'}")


def upgrade(connection: Connection, revision: str = "head") -> None:
    config = Config()
    location = str(bundled(paceline_backend, "migrations"))
    config.set_main_option("script_location", location.replace("%", "%%"))
    config.attributes["connection"] = connection
    try:
        command.upgrade(config, revision)
    except CommandError as error:
        raise PacelineError(
            f"The database was written by a newer Paceline ({error}). Upgrade this one."
        ) from error


@contextlib.contextmanager
def _checking_keys_last(connection: Connection) -> Iterator[None]:
    """SQLite alters a table by copying and dropping it, which its foreign keys would forbid."""
    driver: Any = connection.connection.driver_connection
    changes = driver.total_changes
    driver.execute("PRAGMA foreign_keys = OFF")
    try:
        with connection.begin():
            yield
            changed = driver.total_changes != changes
            if changed and (broken := driver.execute("PRAGMA foreign_key_check").fetchone()):
                raise PacelineError(
                    f"A row of {broken[0]} refers to a row of {broken[2]} that is missing. "
                    "Nothing was changed. Mend the data, or go back to a backup."
                )
    finally:
        driver.execute("PRAGMA foreign_keys = ON")


def _engine(text: str) -> Engine:
    try:
        url = make_url(text.replace("postgres://", "postgresql://", 1))
    except (ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() == "postgresql":
        url = url.set(drivername="postgresql+psycopg")
        arguments = {"connect_timeout": 10, "client_encoding": "utf8"} | _KEEPALIVE
        return create_engine(
            url, pool_pre_ping=True, pool_size=10, max_overflow=20, connect_args=arguments
        )
    if not url or url.get_backend_name() != "sqlite" or not url.database:
        raise PacelineError(
            f"PACELINE_DATABASE_URL is {hide_credentials(text)!r}. Write it like "
            "postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE, or unset it."
        )
    if url.database != ":memory:" and "uri" not in url.query:
        create_privately(url.database)
    engine = create_engine(
        url, max_overflow=-1, connect_args={"timeout": 60, "isolation_level": None}
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        close_to_others(connection)
        _use_wal(connection)
        for pragma in ("synchronous = NORMAL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Any) -> None:
        # A transaction that reads first and writes later would fail instead of waiting its turn.
        writing = connection.get_execution_options().get("writing")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    return engine


def _use_wal(connection: sqlite3.Connection) -> None:
    """When two processes switch a new file at once, SQLite refuses one without waiting."""
    for tries_left in reversed(range(100)):
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not tries_left:
                raise
        time.sleep(0.05)
