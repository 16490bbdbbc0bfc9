import threading
from datetime import timedelta

from sqlalchemy import update

from paceline_backend.db.base import now
from paceline_backend.db.models import Job, Run, TaskLease
from paceline_backend.tasks import TASKS
from paceline_backend.tasks.periodic import PeriodicTask, TaskRunner
from tests.support.api import ScriptedWorker
from tests.support.services import wait_for


def test_two_servers_never_do_a_chore_at_once_and_a_failure_is_tried_again(backend):
    busy, overlaps, tries = threading.Lock(), [], []

    def task(_):
        overlaps.append(not busy.acquire(blocking=False))
        threading.Event().wait(0.6)
        busy.release()
        tries.append(1)
        raise RuntimeError("it always fails")

    servers = [TaskRunner(backend, [PeriodicTask("test", 0, task)]) for _ in range(2)]
    for server in servers:
        server.start()
    wait_for(lambda: len(tries) >= 2)
    for server in servers:
        server.stop()
    assert not any(overlaps)


def test_making_up_for_an_outage_is_tried_again_before_the_chore_goes_on(backend):
    calls = []

    def make_up(_):
        calls.append("make up")
        assert len(calls) > 1

    with backend.db.write() as session:
        session.add(TaskLease(name="test", free_at=now() - timedelta(hours=1)))
    tasks = TaskRunner(backend, [PeriodicTask("test", 0, lambda _: calls.append("do"), make_up)])
    tasks.start()
    wait_for(lambda: "do" in calls)
    tasks.stop()
    assert calls[:3] == ["make up", "make up", "do"]


def test_a_server_that_was_away_for_days_blames_no_worker_for_it(api, backend, repo):
    repo.start_project()
    api.add_project(repo)
    running, waiting = api.start_run("master"), api.start_run("master", pools=["gpu"])
    ScriptedWorker(api).claim()
    long_ago, tasks = now() - timedelta(days=3), TaskRunner(backend, TASKS)
    with backend.db.write() as session:
        session.add_all(TaskLease(name=task.name, free_at=long_ago) for task in TASKS)
        session.execute(update(Job).values(lease_until=long_ago))
        session.execute(update(Run).values(created_at=long_ago))

    def all_done():
        with backend.db.read() as session:
            return session.get(TaskLease, "fail deserted jobs").free_at > now() + timedelta(
                minutes=5
            )

    tasks.start()
    wait_for(all_done)
    tasks.stop()
    assert [api.run(run)["state"] for run in (running, waiting)] == ["running", "queued"]
