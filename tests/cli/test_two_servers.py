"""Two server processes on one database."""

import contextlib
import subprocess
import sys

import pytest

from tests.support.api import ScriptedWorker

# What a server does first, held back until all of them are ready to do it at the same instant.
START = """
from paceline_backend.access.tokens import provide_tokens
from paceline_backend.tasks import TASKS
from paceline_backend.tasks.periodic import TaskRunner
from paceline_backend.context import open_backend
from paceline_core.settings import load_settings

print(flush=True)
input()
backend = open_backend(load_settings())
print(provide_tokens(backend))
TaskRunner(backend, TASKS).start()
"""


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
@pytest.mark.slow
def test_servers_that_start_at_once_migrate_once_and_make_one_admin_token(paceline, request, kind):
    if kind == "postgres":
        url = request.getfixturevalue("postgres").new_database()
        paceline.variables["PACELINE_DATABASE_URL"] = url
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(
                subprocess.Popen([sys.executable, "-c", START], env=paceline.variables, **pipes)
            )
            for _ in range(3)
        ]
        for server in servers:
            server.stdout.readline()
        for server in servers:
            server.stdin.write("\n")
        tokens = sorted(server.stdout.read()[:3] for server in servers)
    assert ([server.returncode for server in servers], tokens) == ([0] * 3, ["Non", "Non", "pl_"])


def test_a_second_server_with_its_own_disk_carries_on_for_one_that_dies(
    paceline, repo, postgres, redis_url
):
    repo.start_project('[history]\ntrack = "none"')
    shared = {
        "PACELINE_DATABASE_URL": postgres.new_database(),
        "PACELINE_BROKER_URL": redis_url,
        "PACELINE_LEASE_SECONDS": "5",
    }
    first = paceline.serve("--no-worker", **shared)
    first.api.add_project(repo)
    run = first.api.start_run("master")
    assert ScriptedWorker(first.api).claim()
    second = paceline.serve(PACELINE_HOME=str(paceline.folder / "second"), **shared)
    first.kill()
    done = second.api.ended(run)
    assert (done["state"], len(done["cases"])) == ("done", 1)
