"""What `docker-compose.sandbox.yml` takes from the workers, and the little that it gives them."""

import contextlib
import http.server
import json
import subprocess
import threading

import httpx
import pytest

from tests.support.compose import ROOT, WORKERS, project, services
from tests.support.services import free_port, require, unprivileged_folder, wait_for

SANDBOXED = {"COMPOSE_FILE": "docker-compose.yml:docker-compose.sandbox.yml"}


@pytest.fixture(scope="module")
def found():
    return project(**SANDBOXED, PACELINE_SANDBOX="false", PACELINE_MEASURE_AS="someone")


@pytest.mark.parametrize("name", WORKERS)
def test_a_worker_that_may_make_a_sandbox_has_to_use_it_and_is_not_root(found, name):
    worker = found["services"][name]
    variables = worker["environment"]
    assert (variables["PACELINE_SANDBOX"], variables["PACELINE_MEASURE_AS"]) == ("true", "")
    assert (worker["user"], worker["cap_drop"]) == ("paceline", ["ALL"])
    assert not {"cap_add", "privileged", "pid"} & set(worker)
    assert sorted(worker["security_opt"]) == [
        "apparmor=unconfined",
        "no-new-privileges:true",
        "seccomp=docker-compose.seccomp.json",
        "systempaths=unconfined",
    ]


def test_workers_reach_only_the_backend_redis_and_the_proxy(found):
    (network,) = {each for name in WORKERS for each in found["services"][name]["networks"]}
    assert found["networks"][network]["internal"]
    there = {name for name, each in found["services"].items() if network in each["networks"]}
    assert there == {"backend", "redis", "build-proxy", *WORKERS}
    assert set(found["services"]["backend"]["networks"]) == {"default", "database", network}


def test_the_backend_tells_a_build_nothing_unless_its_owner_opens_it(found):
    assert found["services"]["backend"]["environment"]["PACELINE_PRIVATE"] == "true"
    opened = services(**SANDBOXED, PACELINE_PRIVATE="false")
    assert opened["backend"]["environment"]["PACELINE_PRIVATE"] == "false"


def test_workers_share_their_locks_and_no_volume_with_files_of_root(found):
    def volumes(service):
        return {volume["source"] for volume in service["volumes"]}

    as_root = {source for name in WORKERS for source in volumes(services()[name])}
    cpu, gpu = (volumes(found["services"][name]) for name in WORKERS)
    assert (cpu & gpu, as_root & (cpu | gpu)) == ({"sandboxed-locks"}, set())


def test_the_seccomp_profile_refuses_nothing_that_bubblewrap_needs():
    profile = json.loads((ROOT / "docker-compose.seccomp.json").read_text())
    refused = {name for rule in profile["syscalls"] for name in rule["names"]}
    assert profile["defaultAction"] == "SCMP_ACT_ALLOW" and {"bpf", "keyctl"} <= refused
    assert refused.isdisjoint({"clone", "unshare", "mount", "umount2", "pivot_root"})


@contextlib.contextmanager
def index():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(204)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server.server_port
        server.shutdown()


def test_the_proxy_lets_a_build_reach_the_listed_hosts_only():
    squid, port = require("squid", "squid", "/usr/sbin"), free_port()
    text = json.dumps(services(**SANDBOXED, BUILD_HOSTS="a.example.com localhost")["build-proxy"])
    with unprivileged_folder() as (folder, user), index() as index_port:
        for inside, here in {
            "http_port 3128": f"http_port 127.0.0.1:{port}",
            "127.0.0.1/3128": f"127.0.0.1/{port}",
            "/tmp/squid.conf": f"{folder}/squid.conf",
            "exec squid": f"exec {squid}",
            "stdio:/dev/stdout": f"stdio:{folder}/log",
        }.items():
            assert inside in text
            text = text.replace(inside, here)
        proxy = json.loads(text)

        def is_healthy():
            return not subprocess.run(
                proxy["healthcheck"]["test"][1:], capture_output=True
            ).returncode

        def status(host):
            return httpx.get(
                f"http://{host}:{index_port}", proxy=f"http://127.0.0.1:{port}"
            ).status_code

        assert not is_healthy()
        with subprocess.Popen(proxy["command"], env=proxy["environment"], **user) as process:
            try:
                wait_for(lambda: process.poll() is not None or is_healthy())
                assert (status("localhost"), status("127.0.0.1")) == (204, 403)
            finally:
                process.terminate()
