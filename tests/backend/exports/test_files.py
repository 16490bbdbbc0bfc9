import errno
import gzip
import hashlib
import os
import re

import pytest
from sqlalchemy import inspect

from paceline_backend.access import tokens
from paceline_backend.exports.export import export
from paceline_backend.exports.lines import Writer
from paceline_backend.exports.restore import restore
from paceline_core.errors import PacelineError


@pytest.fixture
def source(new_database):
    _, db = new_database("sqlite")
    db.migrate()
    with db.write() as session:
        tokens.create(session, "Zoë", "admin")
    return db


@pytest.fixture
def whole(source, tmp_path):
    export(source, str(tmp_path / "whole"))
    return (tmp_path / "whole").read_bytes()


def resealed(data):
    """With a checksum that fits, so that what is behind that check is reached."""
    lines = data.splitlines()[:-1]
    digest = hashlib.sha256(b"".join(lines)).hexdigest()
    return b"\n".join([*lines, f'{{"sha256":"{digest}"}}\n'.encode()])


DAMAGE = [
    (lambda data: b"", "is empty"),
    (lambda data: b"SQLite format 3\0\xff", "isn't an export"),
    (lambda data: data[:40], "damaged at line 1"),
    (lambda data: data[: data.index(b"admin")], "cut short"),
    (lambda data: data[: data.index(b'{"sha256')], "cut short"),
    (lambda data: gzip.compress(data)[:-4], "cut short"),
    (lambda data: gzip.compress(data)[:-8] + bytes(8), r"damaged \(CRC"),
    (lambda data: data + data, "after the end"),
    (lambda data: data.replace(b'"version":1', b'"version":2'), "newer Paceline"),
    (lambda data: data.replace(b'"admin"', b'"adm\xffn"'), "checksum"),
    (lambda data: data.replace(b'"admin"', b'"admin'), "isn't valid JSON"),
    (lambda data: data.replace(b'"admin",', b""), "a row of tokens has 6 values, not 5"),
    (lambda data: data.replace(b"\n[1,", b"\nnull\n[1,"), "neither a row nor"),
    (lambda data: re.sub(rb'"\d{4}-', b'"year-', data), "created_at can't be read"),
    (lambda data: data.replace(b'"tokens"', b'"others"'), "no such table"),
    (lambda data: resealed(re.sub(rb'{"table":"alerts".*\n', b"", data)), "alerts is missing"),
]
# These get as far as the database.
BAD_ROWS = [
    (lambda data: data.replace(b'"admin"', b"null"), "Can't restore"),
    (lambda data: data.replace(b'"admin"', b'{"a":1}'), "Can't restore"),
    (lambda data: data.replace(b'"admin"', rb'"\ud800"'), "Can't restore"),
    (lambda data: data.replace(b"\n[1,", b"\n[" + b"9" * 30 + b","), "Can't restore"),
    (
        lambda data: resealed(
            re.sub(rb'({"table":"rounds".*\n)', rb'\1[1,0,"[]","[]"]\n', data),
        ),
        "refers to a row of results|violates foreign key",
    ),
]


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_damaged_file_is_refused_in_words_and_leaves_nothing(whole, new_database, kind, tmp_path):
    _, db = new_database(kind)
    for damage, complaint in BAD_ROWS + (DAMAGE if kind == "sqlite" else []):
        (tmp_path / "file").write_bytes(damage(whole))
        with pytest.raises(PacelineError, match=complaint):
            restore(db, str(tmp_path / "file"))
        assert inspect(db.engine).get_table_names() == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_file_that_has_been_through_windows_restores_the_same(
    whole, new_database, tmp_path, encoding
):
    # What `>` makes of it in PowerShell.
    (tmp_path / "file").write_bytes((whole + b"\n").decode().replace("\n", "\r\n").encode(encoding))
    _, db = new_database("sqlite")
    restore(db, str(tmp_path / "file"))
    export(db, str(tmp_path / "again"))
    assert (tmp_path / "again").read_bytes() == whole


def test_a_file_is_private_even_where_it_replaces_one_that_was_not(source, whole, tmp_path):
    file = tmp_path / "export.jsonl.gz"
    export(source, str(file))
    file.chmod(0o644)
    export(source, str(file))
    assert file.stat().st_mode & 0o777 == 0o600
    assert gzip.decompress(file.read_bytes()) == whole


def test_only_an_export_is_ever_replaced(source, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for name in (source.engine.url.database, tmp_path, tmp_path / "fifo"):
        with pytest.raises(PacelineError, match="won't be replaced"):
            export(source, str(name))


def test_a_full_disk_costs_neither_the_last_export_nor_room(source, whole, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Writer, "finish", full)
    with pytest.raises(PacelineError, match="No space left"):
        export(source, str(tmp_path / "whole"))
    assert [path.read_bytes() for path in tmp_path.glob("whole*")] == [whole]
