"""The Compose file, and its commands and health checks, as far as they run without Docker."""

import contextlib
import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import psycopg
import pytest
import redis

from paceline_core.settings import Settings
from tests.support.api import ADMIN_TOKEN, Api
from tests.support.compose import ROOT, SECRETS, WORKERS, configure, services
from tests.support.processes import Paceline
from tests.support.services import free_port, require, wait_for
from tests.support.users import needs_root, open_folder


def published(found):
    return {name: [port["host_ip"] for port in s.get("ports", [])] for name, s in found.items()}


def names_of_children(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return [child.name() for child in psutil.Process(process.pid).children(recursive=True)]
    return []


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(missing):
    done = configure({name: value for name, value in SECRETS.items() if name != missing})
    assert (done.returncode, missing in done.stderr) == (1, True)


def test_every_service_restarts_has_a_health_check_and_keeps_its_data():
    found = services()
    assert set(found) == {"postgres", "redis", "backend", *WORKERS}
    for name, service in found.items():
        assert service["restart"] == "unless-stopped"
        assert service["healthcheck"]["test"]
        assert name == "redis" or service["volumes"]


def test_ports_are_on_loopback_until_opened_and_the_database_has_none():
    closed = {"postgres": [], "worker": [], "gpu-worker": []}
    assert published(services()) == closed | {"redis": ["127.0.0.1"], "backend": ["127.0.0.1"]}
    opened = services(REDIS_ADDRESS="0.0.0.0", PACELINE_ADDRESS="0.0.0.0")
    assert published(opened) == closed | {"redis": ["0.0.0.0"], "backend": ["0.0.0.0"]}


@pytest.mark.parametrize("name", WORKERS)
def test_a_worker_measures_as_a_user_of_its_image_and_is_kept_from_the_database(name):
    found = services()
    user = found[name]["environment"]["PACELINE_MEASURE_AS"]
    assert re.search(rf"useradd .* {user}\b", (ROOT / "Dockerfile").read_text())
    assert set(found[name]["networks"]).isdisjoint(found["postgres"]["networks"])


def test_whatever_is_in_dot_env_reaches_the_backend_and_the_workers():
    given = {"PACELINE_CACHE_GB": "7", "PACELINE_OF_A_LATER_RELEASE": "1", "CCACHE_MAXSIZE": "9G"}
    found = services(**given)
    for name in ("backend", *WORKERS):
        assert given.items() <= found[name]["environment"].items()


def test_the_secrets_may_come_from_the_shell_instead():
    done = configure(None, shell=SECRETS)
    backend = json.loads(done.stdout)["services"]["backend"]
    assert backend["environment"]["PACELINE_ADMIN_TOKEN"] == ADMIN_TOKEN


def test_of_the_secret_settings_a_worker_gets_only_its_own():
    hidden = [name for name, field in Settings.model_fields.items() if not field.repr]
    names = [f"PACELINE_{name.upper()}" for name in hidden if name != "fork_ccache"]
    names += ["PACELINE_FORGE_TOKEN", "PGPASSWORD"]
    found = services(**dict.fromkeys(names, "of-the-admin") | SECRETS)
    for name in WORKERS:
        text = json.dumps(found[name])
        assert not re.search(f"the-postgres-password|of-the-admin|{ADMIN_TOKEN}", text)
        assert found[name]["environment"]["PACELINE_TOKEN"] == SECRETS["PACELINE_WORKER_TOKEN"]


def test_folders_of_the_host_in_dot_env_move_no_data_off_its_volume():
    folders = ["PACELINE_HOME", "PACELINE_LOCK_DIR", "PACELINE_MEASURE_DIR"]
    found = services(**dict.fromkeys(folders, "/home/me/paceline"))
    for name, used in {"backend": folders[:1], **dict.fromkeys(WORKERS, folders)}.items():
        mounted = {volume["target"] for volume in found[name]["volumes"]}
        assert {found[name]["environment"][folder] for folder in used} == mounted


def test_workers_have_room_in_shared_memory():
    for gigabytes, found in {8: services(), 2: services(WORKER_SHM_SIZE="2gb")}.items():
        assert {int(found[name]["shm_size"]) for name in WORKERS} == {gigabytes * 2**30}


@needs_root
def test_the_services_do_a_job_tell_their_health_and_stop_at_no_cost(tmp_path, repo, postgres):
    port, redis_port, database = free_port(), free_port(), postgres.new_database()
    text = json.dumps(services())
    for inside, here in {
        "postgresql://paceline:the-postgres-password@postgres/paceline": database,
        "@redis:6379": f"@127.0.0.1:{redis_port}",
        '"redis-server"': f'"redis-server", "--bind", "127.0.0.1", "--port", "{redis_port}"',
        "redis-cli": f"redis-cli -p {redis_port}",
        '"0.0.0.0"': f'"127.0.0.1", "--port", "{port}"',
        "127.0.0.1:8000": f"127.0.0.1:{port}",
        "backend:8000": f"127.0.0.1:{port}",
        '"measured"': '"nobody"',
    }.items():
        assert inside in text
        text = text.replace(inside, here)
    found, host = json.loads(text), Paceline(tmp_path, command=[])
    host.variables["PATH"] = f"{Path(sys.executable).parent}:{host.variables['PATH']}"
    require("redis-server", "redis-server")

    def variables(name):
        folders = {"PACELINE_HOME": tmp_path / name, "PACELINE_LOCK_DIR": tmp_path / "locks"}
        return found[name]["environment"] | {key: str(path) for key, path in folders.items()}

    def is_healthy(name):
        kind, *test = found[name]["healthcheck"]["test"]
        options = {"env": host.variables | variables(name), "capture_output": True}
        return not subprocess.run(test, shell=kind == "CMD-SHELL", **options).returncode

    def start(name, *prefix, **more):
        assert not is_healthy(name)
        process = host.start(*prefix, *found[name]["command"], **variables(name) | more)
        wait_for(lambda: process.poll() is not None or is_healthy(name))
        assert process.poll() is None, process.output()
        return process

    capabilities = ",".join(f"+{name.lower()}" for name in found["worker"]["cap_add"])
    confined = ("setpriv", "--no-new-privs", f"--bounding-set=-all,{capabilities}")
    with open_folder() as builds, contextlib.closing(host):
        start("redis")
        with pytest.raises(redis.AuthenticationError):
            redis.Redis("127.0.0.1", redis_port).ping()
        start("backend")
        worker = start("worker", *confined, PACELINE_MEASURE_DIR=str(builds))
        api = Api(httpx.Client(base_url=f"http://127.0.0.1:{port}"))
        commit = repo.start_project()
        api.add_project(repo)
        assert [case["verdict"] for case in api.ended(api.start_run(commit))["cases"]] == [
            "measured"
        ]

        api.start_run(repo.start_project('[environment]\nbuild = ["sleep 600"]'))
        wait_for(lambda: "sleep" in names_of_children(worker))
        worker.send_signal(signal.Signals[found["worker"]["stop_signal"]])
        assert worker.wait(60) == 0
        with psycopg.connect(database) as connection:
            jobs = connection.execute("select state, losses from jobs order by id").fetchall()
        assert jobs == [("done", 0), ("queued", 0)]
