"""Uses an earlier release for real, then upgrades its home, on SQLite and on Postgres.

    .venv/bin/python -m tests.compatibility.try_upgrade COMMIT

COMMIT is that of the release. The recorded releases have no mirrors, builds or queue; this has.
"""

import re
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from uv import find_uv_bin

from tests.compatibility.record_release import read_everything
from tests.compatibility.test_releases import WITH_A_PAGE, as_far_as
from tests.support.processes import Paceline
from tests.support.repos import Repo
from tests.support.services import running_postgres, wait_for

ROOT = Path(__file__).parents[2]
CASE = "*batch=64*"


def install(commit, folder):
    python = folder / "bin/python"
    subprocess.run([find_uv_bin(), "venv", "-q", "--python", sys.executable, folder], check=True)
    wanted = ["--constraints", ROOT / "constraints.txt", f"git+{ROOT.as_uri()}@{commit}"]
    subprocess.run([find_uv_bin(), "pip", "install", "-q", "--python", python, *wanted], check=True)
    return [python.with_name("paceline")]


def stop(server):
    server.terminate()
    server.wait()


def use(paceline, repo):
    """Leaves results, a triaged alert, a run that waits, and an export. Returns the answers."""
    paceline("init", "--repo", repo.path)
    first, second = repo.commit(), repo.commit({"note.py": ""})
    api = (server := paceline.serve()).api
    api.add_project(repo)
    for run in (api.start_run(first, filter=CASE), api.start_run(second, base=first, filter=CASE)):
        assert api.ended(run)["state"] == "done"
    api.post("/api/projects", name="posted")
    api.post_values([100] * 20 + [80] * 10, project="posted")
    (alert,) = wait_for(lambda: api.get("/api/projects/posted/alerts")["items"])
    api.call("PATCH", f"/api/alerts/{alert['id']}", {"state": "accepted", "note": "Known."})
    stop(server)
    api = (server := paceline.serve("--no-worker")).api
    waiting = api.start_run(second, filter=CASE)
    answers = read_everything(api)
    stop(server)
    assert paceline("export", "export.jsonl").returncode == 0
    return answers, waiting


def check(paceline, answers, waiting, **variables):
    api = (server := paceline.serve("--no-worker", **variables)).api
    for path, then in answers.items():
        if path not in ("/api/tokens", "/api/pools"):  # These say when each was last seen.
            assert as_far_as(then, now := api.call("GET", path)) == then, (path, then, now)
        if re.fullmatch(WITH_A_PAGE, path):
            assert api.http.get(path.removeprefix("/api")).status_code == 200, path
    stop(server)
    api = (server := paceline.serve(**variables)).api
    assert api.ended(waiting)["state"] == "done"
    series = api.get("/api/projects/p/series")["items"]
    assert series[0]["id"] == answers["/api/projects/p/series"]["items"][0]["id"]
    stop(server)


def main(commit, scratch, postgres):
    release = install(commit, scratch / "release")
    databases = {"SQLite": lambda: "", "Postgres": postgres.new_database}
    for name, database in databases.items():
        (folder := scratch / name).mkdir()
        with closing(Paceline(folder, release)) as old, closing(Paceline(folder)) as new:
            old.variables.pop("PYTHONPATH", None)
            for each in (old, new):
                each.variables["PACELINE_POLL_SECONDS"] = "3600"
            old.variables["PACELINE_DATABASE_URL"] = url = database()
            answers, waiting = use(old, Repo(folder / "repo"))
            check(new, answers, waiting, PACELINE_DATABASE_URL=url)
            print(f"A home on {name}: {len(answers)} answers are as they were, and work goes on.")
            for other, database in databases.items():
                fresh = {"PACELINE_HOME": str(folder / other), "PACELINE_DATABASE_URL": database()}
                assert new("restore", "export.jsonl", **fresh).returncode == 0
                check(new, answers, waiting, **fresh)
                print(f"So with its export, restored to {other}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, running_postgres() as server:
        main(sys.argv[1], Path(name), server)
