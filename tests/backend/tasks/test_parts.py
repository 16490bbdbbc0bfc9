import threading
import time
from functools import partial

import pytest

from paceline_backend.tasks import periodic
from paceline_backend.tasks.parts import InParts, Parts
from paceline_backend.tasks.periodic import PeriodicTask, TaskRunner
from tests.support.services import wait_for


@pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
def test_parts_that_hang_or_fail_hold_up_no_other_and_no_server_doubles_them(backend, monkeypatch):
    monkeypatch.setattr(periodic, "_TICK_SECONDS", 0.02)
    started, release = [], threading.Event()

    def part(key):
        started.append(key)
        assert key != "failing"
        if key != "sound":
            release.wait()

    def start_parts(_, start):
        for key in (*range(10), "failing", "sound"):
            start(key, partial(part, key))

    task = PeriodicTask("test", 0, InParts(start_parts))
    servers = [TaskRunner(backend, [task]) for _ in range(2)]
    for server in servers:
        server.start()
    wait_for(lambda: started.count("sound") >= 3)
    seen = list(started)
    release.set()
    for server in servers:
        server.stop()
    assert [seen.count(key) for key in range(10)] == [1] * 10


def test_the_last_of_many_parts_that_are_always_due_gets_its_turn():
    parts, done = Parts(), []

    def part(key):
        time.sleep(0.1)
        done.append(key)

    for key in range(20):
        parts.start(key, partial(part, key))
    assert parts.wait(30)
    assert sorted(done) == list(range(20))
