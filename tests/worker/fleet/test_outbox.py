import errno
import os
import threading
import time

import httpx
import pytest

from paceline_core.wire import Heartbeat
from paceline_worker.client import Client
from paceline_worker.fleet.outbox import Outbox


@pytest.fixture
def server():
    """Answers with its `replies`, then with 204, and lists the paths that it has `taken`."""

    def answer(request):
        if client.replies:
            return client.replies.pop(0)
        client.taken.append(request.url.path)
        return httpx.Response(204)

    client = Client("http://server.invalid", "token")
    client._http = httpx.Client(transport=httpx.MockTransport(answer))
    client.replies, client.taken = [], []
    return client


def filled(folder, server, *paths):
    outbox = Outbox(folder, server)
    for path in paths:
        outbox.put(path, "key", Heartbeat(sequence=1))
    return outbox


@pytest.mark.parametrize("status", [200, 302, 400, 403, 404, 407, 408, 409, 425, 429, 502, 503])
def test_letters_wait_while_a_proxy_answers_for_the_server(tmp_path, server, status):
    server.replies = [httpx.Response(status, text="No such service")]
    outbox = filled(tmp_path, server, "/a", "/b")
    outbox.flush()
    assert server.taken == []
    outbox.flush()
    assert server.taken == ["/a", "/b"]


@pytest.mark.parametrize(("status", "kept"), [(409, 0), (422, 1)])
def test_a_refused_letter_does_not_hold_up_the_rest(tmp_path, server, status, kept):
    server.replies = [httpx.Response(status, json={"detail": "No."})]
    filled(tmp_path, server, "/a", "/b").flush()
    assert (server.taken, len(list(tmp_path.glob("*/*.refused")))) == (["/b"], kept)


def test_letters_keep_their_order_when_the_clock_is_set_back(tmp_path, server, monkeypatch):
    outbox = filled(tmp_path, server, "/result")
    monkeypatch.setattr(time, "time_ns", lambda: 1)
    outbox.put("/end", "key", Heartbeat(sequence=1))
    outbox.flush()
    assert server.taken == ["/result", "/end"]


def test_the_folder_of_a_token_long_out_of_use_is_removed(tmp_path, server):
    for name in ("old", "recent"):
        (tmp_path / name).mkdir()
    os.utime(tmp_path / "old", (0, 0))
    Outbox(tmp_path, server)
    assert [(tmp_path / name).exists() for name in ("old", "recent")] == [False, True]


def test_letters_are_sent_from_a_disk_with_no_room_for_even_an_empty_file(
    tmp_path, server, monkeypatch
):
    def no_room(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    outbox = filled(tmp_path, server, "/result", "/end")
    with monkeypatch.context() as full:
        for name in ("open", "mkdir", "utime"):
            full.setattr(os, name, no_room)
        outbox.flush()
    assert server.taken == ["/result", "/end"]


def test_a_worker_that_stands_still_in_mid_send_holds_up_no_other(tmp_path, server):
    sending, thawed = threading.Event(), threading.Event()

    def answer(_):
        sending.set()
        thawed.wait()
        return httpx.Response(204)

    frozen = Client(server.url, "token")
    frozen._http = httpx.Client(transport=httpx.MockTransport(answer))
    other = threading.Thread(target=filled(tmp_path, frozen, "/theirs").flush, daemon=True)
    other.start()
    sending.wait()
    filled(tmp_path, server, "/result", "/end").flush(10)
    thawed.set()
    other.join()
    assert (server.taken, list(tmp_path.glob("*/*"))) == (["/theirs", "/result", "/end"], [])
