import re
import socket

import httpx
import pytest

from tests.support.api import ADMIN_TOKEN, bearer
from tests.support.services import free_port, wait_for


def test_a_port_in_use_is_named_with_the_cure(paceline):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = paceline("serve", "--port", port)
    assert done.returncode == 2
    assert f"Port {port} is in use" in done.stderr


@pytest.mark.slow
def test_an_admin_token_is_made_and_shown_at_the_first_start_only(paceline):
    def start():
        server = paceline.start("serve", "--port", 0, "--no-worker")
        return server, wait_for(lambda: re.search(r"is at (\S+)", server.output()))[1]

    first, _ = start()
    token = re.search(r"pl_\w+", first.output())[0]
    first.terminate()
    assert first.wait(30) == 0
    second, url = start()
    assert "pl_" not in second.output()
    assert httpx.get(f"{url}/api/tokens", headers=bearer(token)).status_code == 200


def test_tokens_are_managed_from_the_command_line(paceline):
    paceline.serve("--no-worker")
    token = paceline.json("token", "create", "ci")
    assert "needs the admin role" in paceline("token", "list", PACELINE_TOKEN=token["token"]).stderr
    paceline("token", "revoke", token["id"])
    listed = paceline.json("token", "list")["tokens"][-1]
    assert (listed["name"], bool(listed["revoked_at"])) == ("ci", True)
    assert "Start Redis" in paceline("worker", "add", "--pool", "gpu").stderr


@pytest.mark.parametrize(
    ("arguments", "variables", "complaint"),
    [
        (["worker"], {}, "Set PACELINE_TOKEN"),
        (
            ["worker", "--server", f"http://127.0.0.1:{free_port()}"],
            {"PACELINE_TOKEN": "x"},
            "Can't reach",
        ),
        (["serve", "--port", "0"], {"PACELINE_BROKER_URL": "amqp://x"}, "Write it like redis://"),
        (["serve", "--port", "0"], {"PACELINE_CACHE_GB": "lots"}, "PACELINE_CACHE_GB"),
    ],
    ids=range(4),
)
def test_bad_settings_are_named(paceline, arguments, variables, complaint):
    done = paceline(*arguments, **variables)
    assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr


def test_sigterm_lets_a_request_in_flight_finish(paceline):
    server = paceline.serve("--no-worker")
    address, body = ("127.0.0.1", httpx.URL(server.url).port), b'{"name": "p"}'
    head = (
        f"POST /api/projects HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {ADMIN_TOKEN}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        "Expect: 100-continue\r\n\r\n"
    )

    def refuses_others():
        with socket.socket() as probe:
            return probe.connect_ex(address) != 0

    with socket.create_connection(address) as connection:
        connection.sendall(head.encode())
        assert b" 100 " in connection.recv(1000)
        server.terminate()
        wait_for(refuses_others)
        connection.sendall(body)
        assert b" 201 " in connection.recv(1000)
    assert server.wait(30) == 0
