"""A worker on a bad network. The server is a function, and no message ever comes from a broker."""

import contextlib
import json
import threading
import time

import httpx
import pytest

from paceline_core.errors import UnreachableError
from paceline_core.settings import Settings
from paceline_core.wire import KEY_HEADER, Heartbeat
from paceline_worker.client import Client
from paceline_worker.fleet import outbox, patience, worker
from paceline_worker.watcher import StoppedError
from tests.support.services import wait_for


def client_of(answer):
    client = Client("http://server.invalid", "token")
    client._http = httpx.Client(transport=httpx.MockTransport(answer))
    return client


@contextlib.contextmanager
def running(folder, answer):
    one = worker.Worker(Settings(home=folder), client_of(answer), "cpu", "cpu")
    thread = threading.Thread(target=one.run)
    thread.start()
    try:
        yield
    finally:
        one.abandon()
        thread.join()


def test_an_unwoken_worker_claims_and_repeats_the_claim_until_it_is_answered(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "HELLO_SECONDS", 0.01)
    monkeypatch.setattr(worker, "start_consuming", lambda *_: None)
    keys = []

    def answer(request):
        if request.url.path.endswith("/hello"):
            # Once it has been claimed, the job waits no longer.
            return httpx.Response(200, json={"broker_url": "", "work_waits": not keys})
        keys.append(json.loads(request.content)["key"])
        if len(keys) < 5:
            raise httpx.ReadTimeout("timed out")
        return httpx.Response(200, content="null")

    with running(tmp_path, answer):
        wait_for(lambda: len(keys) >= 5)
    assert keys[:5] == [keys[0]] * 5


@pytest.mark.parametrize("status", [408, 425, 429, 500])
def test_a_failing_result_holds_up_only_its_job_and_not_for_ever(tmp_path, monkeypatch, status):
    monkeypatch.setattr(outbox, "_MOST_TRIES", 3)
    taken = []

    def answer(request):
        if request.url.path == "/result":
            return httpx.Response(status, json={"detail": "Later."})
        taken.append((request.url.path, request.headers[KEY_HEADER]))
        return httpx.Response(204)

    letters = outbox.Outbox(tmp_path, client_of(answer))
    for path, key in [("/result", "first"), ("/end", "first"), ("/end", "second")]:
        letters.put(path, key, Heartbeat(sequence=1))
    letters.flush()
    letters.flush()
    assert (taken, list(tmp_path.glob("*/*.refused"))) == ([("/end", "second")], [])
    letters.flush()
    assert (taken[1:], len(list(tmp_path.glob("*/*.refused")))) == ([("/end", "first")], 1)


def test_waiting_results_outlast_a_clock_that_has_jumped_a_year(tmp_path, monkeypatch):
    client = client_of(lambda _: httpx.Response(204))
    outbox.Outbox(tmp_path, client).put("/result", "key", Heartbeat(sequence=1))
    later = time.time() + 365 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    outbox.Outbox(tmp_path, client)
    assert len(list(tmp_path.glob("*/*.json"))) == 1


def test_only_the_server_can_say_that_a_large_file_is_missing(tmp_path):
    server = client_of(lambda _: httpx.Response(404, json={"detail": "No such file."}))
    assert server.download("/file", tmp_path / "file", lambda: None) is False
    proxy = client_of(lambda _: httpx.Response(404, text="No such service"))
    with pytest.raises(UnreachableError):
        proxy.download("/file", tmp_path / "file", lambda: None)


def test_a_request_that_hangs_does_not_keep_a_job_from_stopping():
    def stop():
        raise StoppedError

    answer = threading.Event()
    with pytest.raises(StoppedError):
        patience.request(answer.wait, stop)
    answer.set()
