import contextlib

import pytest

from paceline_backend.db.database import open_database


@pytest.fixture
def new_database(request, settings, tmp_path_factory):
    """Gives settings for an empty database of a kind, with a home of its own, and that database."""
    with contextlib.ExitStack() as stack:

        def make(kind):
            postgres = kind == "postgres" and request.getfixturevalue("postgres")
            own = {
                "home": tmp_path_factory.mktemp("home"),
                "database_url": postgres.new_database() if postgres else None,
                "admin_token": None,
            }
            there = settings.model_copy(update=own)
            db = open_database(there)
            stack.callback(db.close)
            return there, db

        yield make


@pytest.fixture
def other_kind(backend):
    return "sqlite" if backend.settings.database_url else "postgres"
