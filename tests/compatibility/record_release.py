"""Records a small database of this release, for later releases to be tested on.

    .venv/bin/python -m tests.compatibility.record_release

It writes releases/VERSION: the SQLite database as SQL, an export of it, and the API's answers.
It also keeps the snapshots of the interface, in snapshots/VERSION.
Run it when a release is made. The folder of a published release is never written again.
"""

import contextlib
import json
import shutil
import sqlite3
import tempfile
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path

from fastapi.testclient import TestClient
from sqlalchemy import select, update

from paceline_backend.access.tokens import provide_tokens
from paceline_backend.app import create_app
from paceline_backend.context import open_backend
from paceline_backend.db.base import now
from paceline_backend.db.models import Project, WorkerRow
from paceline_backend.exports.export import export
from paceline_core.settings import Settings
from tests.compatibility.interface import FOLDER, SNAPSHOTS
from tests.support.api import ADMIN_TOKEN, Api
from tests.support.repos import Repo
from tests.support.stocked import stock

RELEASES = Path(__file__).with_name("releases")


def read_everything(api, *more):
    """The API's answers by address, found by following its lists and `more` of each project's."""
    answers = {}

    def get(path):
        answers[path] = api.call("GET", path)
        assert not answers[path].get("next"), f"{path} has more than a page"
        return answers[path]

    get("/api/tokens")
    get("/api/pools")
    for project in get("/api/projects")["items"]:
        own = f"/api/projects/{project['name']}"
        for part in ("", "/changes?everything=true", "/deliveries", *more):
            get(own + part)
        for pull in get(f"{own}/pulls")["items"]:
            get(f"{own}/pulls/{pull['number']}")
        for kind in ("series", "alerts"):
            for item in get(f"{own}/{kind}")["items"]:
                get(f"/api/{kind}/{item['id']}")
        for listed in get(f"{own}/runs")["items"]:
            run = get(f"/api/runs/{listed['id']}")
            for job in run["jobs"]:
                get(f"/api/jobs/{job['id']}/log")
            for case in run["cases"]:
                get(f"/api/results/{case['id']}/rounds")
    return answers


def record(scratch, folder):
    settings = Settings.model_construct(home=scratch / "home", admin_token=ADMIN_TOKEN)
    with contextlib.closing(open_backend(settings, "http://testserver")) as backend:
        provide_tokens(backend)
        api = Api(TestClient(create_app(backend)))
        stock(api, backend, Repo(scratch / "repo"))
        with backend.db.write() as session:  # Those that it was made with won't be there again.
            project = session.scalars(select(Project).filter_by(name="p")).one()
            project.url = "https://forge.invalid/acme/models.git"
            project.forge = project.forge | {"api_url": "https://forge.invalid/api/v3"}
        # Nor will its workers be alive, on which a waiting run's headline depends.
        backend.db.change(update(WorkerRow).values(seen_at=now() - timedelta(hours=1)))
        folder.mkdir(parents=True, exist_ok=True)
        answers = read_everything(api, "/imports").items()
        (folder / "answers.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in answers))
        export(backend.db, str(folder / "export.jsonl"))
        with contextlib.closing(sqlite3.connect(backend.db.engine.url.database)) as connection:
            dump = "".join(f"{line}\n" for line in connection.iterdump())
        (folder / "sqlite.sql").write_bytes(dump.encode())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        record(Path(name), RELEASES / version("paceline"))
    (kept := FOLDER / version("paceline")).mkdir(exist_ok=True)
    for name in SNAPSHOTS:
        shutil.copy(FOLDER / name, kept)
