import contextlib
import os
import sqlite3

import pytest

from paceline_backend.db.database import Database

PRIVATE = {"data.db": 0o600, "data.db-wal": 0o600, "data.db-shm": 0o600}


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def modes_in_use(url, folder):
    with contextlib.closing(Database(url)) as db, db.engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE secrets (token)")
        return {file.name: file.stat().st_mode & 0o777 for file in folder.glob("data.db*")}


@pytest.mark.parametrize("form", ["{}/data.db", "{}/link", "file:{}/data.db?uri=true"])
def test_a_new_sqlite_file_is_private(tmp_path, form):
    (tmp_path / "link").symlink_to("data.db")
    assert modes_in_use(f"sqlite:///{form.format(tmp_path)}", tmp_path) == PRIVATE


def test_a_file_that_was_open_to_all_is_closed_with_its_side_files(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "data.db")) as earlier:
        earlier.executescript("PRAGMA journal_mode = WAL; CREATE TABLE old (token)")
        assert (tmp_path / "data.db-wal").stat().st_mode & 0o044
        assert modes_in_use(f"sqlite:///{tmp_path}/data.db", tmp_path) == PRIVATE
