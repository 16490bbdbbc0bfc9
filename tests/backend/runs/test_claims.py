"""Claims that are repeated, and workers that share a token."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from paceline_backend.db.models import Job, Result
from paceline_backend.runs import leases
from paceline_core.wire import PROTOCOL_HEADER
from tests.support.api import ScriptedWorker, compared

KEY = "a" * 32


@pytest.fixture
def runs(api, repo):
    repo.start_project()
    api.add_project(repo)
    return [api.start_run(repo.commit()) for _ in range(2)]


def jobs(backend):
    found = backend.db.fetch(select(Job).order_by(Job.id))
    return [(job.state, job.attempt, job.losses) for job in found]


def test_a_claim_gives_one_job_however_often_and_late_it_arrives(api, backend, runs):
    worker = ScriptedWorker(api)
    with ThreadPoolExecutor(4) as pool:
        orders = list(pool.map(worker.claim, [KEY] * 4))
    assert {(order["job"], order["attempt"]) for order in orders} == {(1, 1)}

    assert worker.send(orders[0], "heartbeat", sequence=1).is_success
    assert worker.send(orders[0], "end", state="failed").is_success
    assert worker.claim(KEY) is None
    assert jobs(backend) == [("failed", 1, 0), ("queued", 0, 0)]


def test_a_claim_repeated_after_its_lease_or_a_cancel_costs_nothing(api, backend, runs):
    worker = ScriptedWorker(api)
    backend.settings.lease_seconds = 0
    worker.claim(KEY)
    leases.expire_leases(backend)
    assert worker.claim(KEY)["job"] == 1
    assert jobs(backend)[0] == ("running", 2, 0)

    api.post(f"/api/runs/{runs[0]}/cancel")
    assert worker.claim(KEY)["job"] == 2


def test_a_worker_cannot_speak_for_another_of_its_token(api, backend, runs):
    holder, other = ScriptedWorker(api), ScriptedWorker(api)
    held, own = holder.claim(), other.claim()
    assert other.send(held | {"key": own["key"]}, "end", state="failed").status_code == 409

    assert holder.id in [each["id"] for each in api.items("/api/pools")[0]["workers"]]
    claim = api.http.post("/api/worker/claim", json={"worker": holder.id, "key": KEY})
    assert claim.status_code == 409
    hello = {"name": "n", "pool": "cpu", "device": "cpu", "hardware": "h", "slots": 1}
    api.post("/api/worker/hello", id=holder.id, leaving=True, **hello)
    alive = {each["id"] for each in api.items("/api/pools")[0]["workers"] if each["alive"]}
    assert alive == {holder.id, other.id}
    assert jobs(backend) == [("running", 1, 0)] * 2


def test_a_worker_of_the_first_release_is_told_to_upgrade_and_its_job_is_free(api, backend, runs):
    ScriptedWorker(api).claim()
    backend.db.change(update(Job).values(key_digest=None))
    for path in ("hello", "claim", "jobs/1/1/results"):
        reply = api.http.post(f"/api/worker/{path}", json={}, headers={PROTOCOL_HEADER: "1"})
        assert "Upgrade the worker" in reply.json()["detail"]
    leases.expire_leases(backend)
    assert jobs(backend)[0] == ("queued", 1, 0)


def test_a_comparison_does_not_pass_by_verdicts_of_the_first_release(api, backend, repo):
    base = repo.start_project()
    api.add_project(repo)
    run, worker = api.start_run(repo.commit(), base=base), ScriptedWorker(api)
    order = worker.claim()
    timings = [{"base_ms": [10], "head_ms": [10]}]
    worker.upload(order, order["cases"][0], **compared(100, 100), timings=timings)
    worker.send(order, "end", state="returned")
    order = worker.claim()
    assert len(order["finished"]) == 1
    worker.send(order, "end", state="returned")

    with backend.db.write() as session:
        result = session.scalars(select(Result)).one()
        result.data = {key: value for key, value in result.data.items() if key != "horizon"}
    assert worker.work(lambda order, case: compared(100, 80))["finished"] == []
    assert [case["verdict"] for case in api.run(run)["cases"]] == ["slower"]
