from datetime import timedelta

from sqlalchemy import select, update

from paceline_backend.db.base import now
from paceline_backend.db.models import Job, WorkerRow
from paceline_backend.db.models.pulls import Delivery
from paceline_backend.tasks import retention
from paceline_backend.tasks.retention import delete_expired
from tests.support.api import ScriptedWorker


def test_logs_and_rounds_go_each_at_its_age_and_results_stay(api, backend, repo, monkeypatch):
    monkeypatch.setattr(retention, "_SOUGHT", 3)
    monkeypatch.setattr(retention, "_DELETED", 2)
    repo.start_project()
    api.add_project(repo)
    worker, ages = ScriptedWorker(api), [366, 89, 400, 91, 364, 500, None]
    runs = [api.start_run(repo.commit()) for _ in ages]
    for age in ages:
        order = worker.claim()
        worker.upload(order, order["cases"][0], head=100, timings=[{"head_ms": [10]}] * 3)
        if age:  # The last is still running.
            worker.send(order, "end", state="done")
            with backend.db.write() as session:
                session.get(Job, order["job"]).finished_at = now() - timedelta(age)
    delete_expired(backend)

    cases = [api.run(run)["cases"][0] for run in runs]
    rounds = [len(api.items(f"/api/results/{case['id']}/rounds")) for case in cases]
    assert rounds == [0, 3, 0, 3, 3, 0, 3]
    logs = [api.get(f"/api/jobs/{run}/log") for run in runs]
    kept = [age for age, log in zip(ages, logs, strict=True) if "Attempt 1" in log["text"]]
    assert kept == [89, None]
    assert "removed as old" in logs[0]["text"]
    assert api.get("/api/jobs/1/log", after=logs[0]["end"])["text"] == ""
    assert [case["head"] for case in cases] == [100] * len(ages)
    assert len(api.series()["points"]) == len(ages)
    assert api.http.get(f"/runs/{runs[0]}").status_code == 200


def test_old_deliveries_and_workers_long_gone_are_forgotten(api, backend):
    api.add_project()
    gone, lately = ScriptedWorker(api), ScriptedWorker(api)
    with backend.db.write() as session:
        for worker, days in ((gone, 8), (lately, 6)):
            seen = update(WorkerRow).filter_by(id=worker.id)
            session.execute(seen.values(seen_at=now() - timedelta(days)))
        for days in (13, 15):
            fields = {"guid": str(days), "received_at": now() - timedelta(days)}
            session.add(Delivery(project_id=1, event="push", body=b"", **fields))
    delete_expired(backend)
    with backend.db.read() as session:
        assert session.scalars(select(WorkerRow.id)).all() == [lately.id]
        assert session.scalars(select(Delivery.guid)).all() == ["13"]
