from datetime import timedelta

import pytest

from paceline_backend.runs import leases
from paceline_core import limits
from paceline_core.wire import PROTOCOL_HEADER
from tests.support.api import MACHINE, ScriptedWorker
from tests.support.repos import PROJECT_FILE


@pytest.fixture
def run(api, repo):
    repo.start_project()
    repo.commit({"paceline.toml": PROJECT_FILE + "params = { batch = [1, 2] }"})
    api.add_project(repo)
    return api.start_run("master")


def test_a_silent_workers_job_goes_to_another_with_its_finished_cases(api, backend, run):
    silent, other = ScriptedWorker(api), ScriptedWorker(api)
    backend.settings.lease_seconds = 0
    first = silent.claim()
    silent.upload(first, first["cases"][0], head=100)
    leases.expire_leases(backend)
    second = other.claim()
    assert [machine for machine, _ in second["finished"]] == [MACHINE]

    assert silent.upload(first, first["cases"][1], head=1).status_code == 409
    for case in second["cases"]:
        other.upload(second, case, head=200)
    other.send(second, "end", state="done")
    assert [case["head"] for case in api.run(run)["cases"]] == [100, 200]


def test_a_worker_cannot_write_to_a_series_outside_its_job(api, run):
    worker = ScriptedWorker(api)
    order = worker.claim()

    reply = worker.upload(order, order["cases"][0] | {"params": {"batch": 3}}, head=1)

    assert reply.is_client_error
    assert "isn't a case of job" in reply.text
    assert api.items("/api/projects/p/series") == []


def test_a_late_ending_from_a_replaced_worker_changes_nothing(api, backend, run):
    replaced = ScriptedWorker(api)
    backend.settings.lease_seconds = 0
    first = replaced.claim()
    leases.expire_leases(backend)
    ScriptedWorker(api).claim()
    assert replaced.send(first, "end", state="failed", error="Late").status_code == 409
    assert replaced.send(first, "heartbeat", sequence=9).status_code == 409
    assert api.run(run)["state"] == "running"


def test_a_worker_that_is_sending_results_is_not_silent(api, backend, run):
    worker = ScriptedWorker(api)
    backend.settings.lease_seconds = 0
    order = worker.claim()
    backend.settings.lease_seconds = 600
    worker.upload(order, order["cases"][0], head=1)
    leases.expire_leases(backend)
    assert api.run(run)["state"] == "running"


def test_the_job_of_a_revoked_token_does_not_wait_for_its_lease(api, backend, run):
    token = api.post("/api/tokens", name="w", role="worker")
    ScriptedWorker(api, token=token["token"]).claim()
    api.call("DELETE", f"/api/tokens/{token['id']}")
    leases.expire_leases(backend)
    assert api.run(run)["state"] == "queued"


def test_a_job_that_keeps_losing_its_worker_fails(api, backend, run):
    backend.settings.lease_seconds = 0
    for _ in range(leases.MOST_LOSSES):
        assert ScriptedWorker(api).claim()
        leases.expire_leases(backend)
    assert (api.run(run)["state"], "went silent" in api.run(run)["error"]) == ("failed", True)


def test_a_job_may_be_handed_back_any_number_of_times(api, run):
    worker = ScriptedWorker(api)
    for _ in range(5):
        worker.send(worker.claim(), "end", state="returned")
    assert api.run(run)["state"] == "queued"


def test_a_job_whose_results_did_not_all_arrive_is_not_done(api, run):
    worker = ScriptedWorker(api)
    worker.send(worker.claim(), "end", state="done")
    assert "Only 0 of 2 results" in api.run(run)["error"]


def test_a_job_of_a_deserted_pool_fails_in_the_end(api, backend, run, monkeypatch):
    leases.fail_deserted_jobs(backend)
    assert api.run(run)["state"] == "queued"
    monkeypatch.setattr(leases, "DESERTED", timedelta(0))
    leases.fail_deserted_jobs(backend)
    assert "had no worker" in api.run(run)["error"]


def test_a_worker_token_reaches_only_the_job_that_it_holds(api, run):
    order = ScriptedWorker(api).claim()
    other = ScriptedWorker(api, token=api.post("/api/tokens", name="w", role="worker")["token"])
    assert other.upload(order, order["cases"][0], head=1).status_code == 409
    source = api.http.get("/api/worker/jobs/1/1/git/project/info/refs", headers=other.headers)
    assert source.status_code == 409


def test_a_worker_of_another_protocol_is_told_so(api):
    reply = api.http.post("/api/worker/claim", json={"worker": "w"}, headers={PROTOCOL_HEADER: "0"})
    assert "speaks protocol 0" in reply.json()["detail"]


def test_a_log_keeps_both_ends_and_a_repeated_heartbeat_adds_nothing(api, run, monkeypatch):
    monkeypatch.setattr(limits, "LOG_END_BYTES", 300)
    worker = ScriptedWorker(api)
    order = worker.claim()
    for sequence in (1, 1, *range(2, 101)):
        worker.send(order, "heartbeat", sequence=sequence, log=f"line {sequence:04}\n")
    log = api.get("/api/jobs/1/log")
    assert [log["text"].count(part) for part in ("0001", "0050", "left out", "0100")] == [
        1,
        0,
        1,
        1,
    ]
    assert api.get("/api/jobs/1/log", after=log["end"])["text"] == ""


def test_a_job_that_is_always_returned_for_a_fault_ends(api, run):
    worker = ScriptedWorker(api)
    while order := worker.claim():
        assert order["attempt"] <= leases.MOST_LOSSES
        worker.send(order, "end", state="returned", error="The proxy refused.")
    assert api.run(run)["error"] == "The job was tried 3 times. The proxy refused."
