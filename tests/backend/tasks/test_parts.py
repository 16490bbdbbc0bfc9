import threading
import time
from datetime import timedelta
from functools import partial

import pytest
from sqlalchemy import update

from paceline_backend.db.base import now
from paceline_backend.db.models import TaskLease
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


@pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
def test_a_server_starts_no_part_while_another_has_taken_its_lease(backend, monkeypatch):
    monkeypatch.setattr(periodic, "_TICK_SECONDS", 0.02)
    turns, ticks, release = [], [], threading.Event()

    def start_parts(_, start):
        turns.append(None)
        start("hanging", release.wait)

    def turns_after_some_ticks():
        goal = len(ticks) + 5
        wait_for(lambda: len(ticks) >= goal)
        return len(turns)

    def set_lease(end):
        backend.db.change(update(TaskLease).filter_by(name="test").values(free_at=end))

    tasks = [PeriodicTask("test", 0, InParts(start_parts)), PeriodicTask("tick", 0, ticks.append)]
    server = TaskRunner(backend, tasks)
    server.start()
    try:
        wait_for(lambda: turns)
        set_lease(now() + timedelta(hours=1))
        before = turns_after_some_ticks()
        assert turns_after_some_ticks() == before
        set_lease(now())
        wait_for(lambda: len(turns) > before)
    finally:
        release.set()
        server.stop()
