from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from sqlalchemy import select, update

from paceline_backend.db import base
from paceline_backend.db.base import now
from paceline_backend.db.models import Job, Notice, Project, Series, TaskLease
from paceline_backend.notifications.outbox import add_notice
from paceline_backend.runs.leases import expire_leases
from paceline_backend.runs.workers import live_pools
from paceline_backend.tasks import periodic
from paceline_backend.tasks.clock import ClockWatch
from paceline_backend.tasks.periodic import PeriodicTask, TaskRunner
from paceline_backend.tasks.poll import watch
from tests.support.api import ScriptedWorker
from tests.support.services import wait_for

pytestmark = pytest.mark.parametrize("backend", ["sqlite"], indirect=True)


@pytest.fixture
def clock(monkeypatch):
    """`ahead` is how many seconds the time of day is off."""
    clock = SimpleNamespace(ahead=0)

    class Shifted(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(seconds=clock.ahead)

    monkeypatch.setattr(base, "datetime", Shifted)
    monkeypatch.setattr(periodic, "_SOONEST", 0)
    monkeypatch.setattr(periodic, "_TICK_SECONDS", 0.02)
    return clock


@pytest.fixture
def running(api, repo):
    repo.start_project()
    api.add_project(repo)
    run = api.start_run("master")
    ScriptedWorker(api).claim()
    return run


def test_after_a_jump_back_nothing_waits_for_the_lost_hour(api, backend, repo, running, clock):
    watch(backend)
    api.add_project(name="posted", notify=["json://notices.invalid/hook"])
    api.post_values([1], project="posted")
    with backend.db.write() as session:
        add_notice(session, session.scalar(select(Project).filter_by(name="posted")), "a", "b")
    watching, pushed = ClockWatch(backend), repo.commit({"new": "file"})
    assert not watching.has_jumped()

    clock.ahead = -3600
    assert watching.has_jumped()
    watching.mend({})
    assert not watching.has_jumped()

    watch(backend)
    assert backend.db.fetch(select(Project.tip).filter_by(name="p")) == [pushed]
    for column in (Notice.send_at, Series.updated_at):
        assert backend.db.fetch(select(column))[0] <= now()
    clock.ahead += backend.settings.lease_seconds + 1
    expire_leases(backend)
    assert api.run(running)["state"] == "queued"
    with backend.db.read() as session:
        assert live_pools(session) == set()


def test_a_server_that_starts_with_its_clock_set_back_does_its_tasks(backend, clock):
    with backend.db.write() as session:
        session.add(TaskLease(name="test", free_at=now(), succeeded_at=now()))
    clock.ahead, calls = -3600, []
    tasks = TaskRunner(backend, [PeriodicTask("test", 0, calls.append)])
    tasks.start()
    wait_for(lambda: calls)
    tasks.stop()


def test_a_jump_forward_costs_no_attempt_and_deletes_nothing_yet(backend, running, clock):
    looks, tidied = [], []

    def expire(backend):
        expire_leases(backend)
        clock.ahead = 400 * 86400  # While the task runs, so that it never seems overdue.
        looks.append(now())

    listed = [PeriodicTask("expire", 0, expire), PeriodicTask("tidy", 6 * 3600, tidied.append)]
    with backend.db.write() as session:
        session.add(TaskLease(name="tidy", free_at=now() + timedelta(hours=5)))
        session.execute(update(Job).values(lease_until=now() + timedelta(hours=1)))
    tasks = TaskRunner(backend, listed)
    tasks.start()
    wait_for(lambda: len(looks) >= 3)
    tasks.stop()
    (job,) = backend.db.fetch(select(Job))
    assert (job.state, job.losses, tidied) == ("running", 0, [])


def test_results_without_dates_stay_in_the_order_of_their_arrival(api, clock):
    api.add_project()
    api.post_values([1], commits=["first"])
    clock.ahead = -3600
    api.post_values([2, 3], commits=["second", "third"])
    assert [point["value"] for point in api.series()["points"]] == [1, 2, 3]
