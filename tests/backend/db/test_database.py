import sqlite3
import threading

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from paceline_backend.db.database import Database
from paceline_backend.db.models import metadata
from paceline_core.errors import PacelineError
from tests.support.services import free_port


def test_models_and_migrations_agree(backend):
    with backend.db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_of_a_newer_release_is_refused(backend):
    with backend.db.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(PacelineError, match="newer Paceline"):
        backend.db.migrate()


def test_a_new_sqlite_file_that_another_process_is_writing_is_waited_for(tmp_path):
    other = sqlite3.connect(tmp_path / "new.db", isolation_level=None, check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")
    threading.Timer(0.3, other.close).start()
    with Database(f"sqlite:///{tmp_path / 'new.db'}").read() as session:
        assert session.scalar(text("PRAGMA journal_mode")) == "wal"


def test_a_database_that_is_down_is_named_without_its_password():
    with pytest.raises(PacelineError, match="PACELINE_DATABASE_URL") as refusal:
        Database(f"postgresql://me:hunter2@127.0.0.1:{free_port()}/x?password=hunter2").migrate()
    assert "hunter2" not in str(refusal.value)


def test_an_address_of_another_kind_of_database_is_refused():
    with pytest.raises(PacelineError, match="Write it like"):
        Database("mysql://127.0.0.1/x")
