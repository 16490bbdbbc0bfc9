import contextlib
import time
from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import event, update

from paceline_backend.app import create_app
from paceline_backend.context import open_backend
from paceline_backend.db.base import now
from paceline_backend.db.models import Notice, Project, Run, WorkerRow
from paceline_backend.tasks.periodic import PeriodicTask, TaskRunner
from tests.support.api import ScriptedWorker, bearer
from tests.support.in_process import Client
from tests.support.services import wait_for


def scrape(http):
    """Each value, by its name without the prefix and its labels' values in their names' order."""
    reply = http.get("/metrics")
    assert reply.status_code == 200, reply.text
    return {
        (s.name.removeprefix("paceline_"), *(s.labels[key] for key in sorted(s.labels))): s.value
        for family in text_string_to_metric_families(reply.text)
        for s in family.samples
    }


def test_every_server_of_a_database_gives_the_same_queue(api, backend, repo):
    repo.start_project()
    api.add_project(repo)
    runs = [api.start_run(repo.commit()) for _ in range(5)]
    worker = ScriptedWorker(api)
    worker.work(lambda *_: {"head": 100})
    worker.claim()
    api.post(f"/api/runs/{runs[-1]}/cancel")
    ScriptedWorker(api, "gpu")
    with backend.db.write() as session:
        for run, hours in ((runs[0], 9), (runs[2], 1)):
            session.get(Run, run).created_at = now() - timedelta(hours=hours)
        session.execute(
            update(WorkerRow).filter_by(pool="gpu").values(seen_at=now() - timedelta(hours=1))
        )
    expected = {
        ("database_up",): 1,
        ("jobs", "cpu", "queued"): 2,
        ("jobs", "cpu", "running"): 1,
        ("jobs", "gpu", "queued"): 0,
        ("jobs_ended_total", "cpu", "done"): 1,
        ("jobs_ended_total", "cpu", "cancelled"): 1,
        ("jobs_ended_total", "cpu", "failed"): 0,
        ("oldest_queued_job_age_seconds", "cpu"): pytest.approx(3600, abs=300),
        ("oldest_queued_job_age_seconds", "gpu"): 0,
        ("workers", "cpu"): 1,
        ("workers", "gpu"): 0,
        ("worker_last_seen_timestamp_seconds", "gpu"): pytest.approx(time.time() - 3600, abs=300),
        ("project_last_result_timestamp_seconds", "p"): pytest.approx(time.time(), abs=300),
    }
    with contextlib.closing(open_backend(backend.settings)) as second:
        for http in (api.http, Client(create_app(second))):
            found = scrape(http)
            assert {key: found[key] for key in expected} == expected


def test_a_chore_that_keeps_failing_has_no_last_success(api, backend):
    tries = []

    def failing(_):
        tries.append(1)
        raise RuntimeError("It fails.")

    tasks = TaskRunner(
        backend, [PeriodicTask("sound", 0, lambda _: None), PeriodicTask("failing", 0, failing)]
    )
    name, started = "chore_last_success_timestamp_seconds", time.time()
    tasks.start()
    try:
        wait_for(lambda: len(tries) > 1 and scrape(api.http)[name, "sound"] > started)
    finally:
        tasks.stop()
    assert scrape(api.http)[name, "failing"] == 0


def test_trouble_with_other_services_shows(api, backend):
    api.add_project()
    assert scrape(api.http)["project_poll_failing", "p"] == 0
    with backend.db.write() as session:
        session.execute(update(Project).values(problem="Can't fetch."))
        for failures in (0, 3):
            session.add(Notice(project_id=1, address="", title="", body="", failures=failures))
    found = scrape(api.http)
    assert (found["project_poll_failing", "p"], found["retrying", "notice"]) == (1, 1)
    assert (found["retrying", "report"], found["retrying", "delivery"]) == (0, 0)


def test_requests_are_counted_by_template_and_never_by_what_was_typed(api, caplog):
    api.http.app.get("/broken/{id}")(lambda id: 1 / 0)
    http = Client(api.http.app, raise_app_exceptions=False)
    for path in ("/api/runs/7", "/api/runs/8", "/projects/typed", "/typed", "/broken/1"):
        http.get(path)
    http.request("TYPED", "/healthz")
    found = scrape(http)
    assert {key[1:]: n for key, n in found.items() if key[0] == "http_requests_total"} == {
        ("GET", "/api/runs/{id}", "404"): 2,
        ("GET", "/projects/{name}", "404"): 1,
        ("GET", "unmatched", "404"): 1,
        ("GET", "/broken/{id}", "500"): 1,
        ("other", "/healthz", "405"): 1,
    }
    assert found["http_request_duration_seconds_count", "GET", "/api/runs/{id}"] == 2
    assert "GET '/broken/1' was answered 500" in caplog.text


def test_a_scrape_reads_no_table_that_grows_with_results(api, backend):
    statements = []
    event.listen(backend.db.engine, "before_cursor_execute", lambda *a: statements.append(a[2]))
    scrape(api.http)
    words = set(" ".join(statements).split())
    assert "jobs" in words
    assert not words & {"results", "points", "rounds", "log_chunks", "series", "commits"}


def test_a_private_server_gives_metrics_only_to_a_reader(api, backend):
    reader = bearer(api.post("/api/tokens", name="prometheus", role="read")["token"])
    stranger = Client(api.http.app)
    assert stranger.get("/metrics").status_code == 200
    backend.settings.private = True
    assert stranger.get("/metrics").status_code == 401
    assert stranger.get("/metrics", headers=reader).status_code == 200
