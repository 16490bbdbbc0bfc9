import json
import socketserver
import threading
from types import SimpleNamespace

import pytest
from sqlalchemy import select, update

from paceline_backend.db.base import now
from paceline_backend.db.models import Notice, Project
from paceline_backend.notifications import sending
from paceline_backend.notifications.outbox import add_notice, send_notices
from tests.support.loopback import running_http_server
from tests.support.stalling import running_proxy

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("backend", ["sqlite"], indirect=True)]


@pytest.fixture
def site():
    """Takes messages by HTTP and by mail, for all but those in `down`."""
    site = SimpleNamespace(got=[], down={"bob"})

    def accepts(name):
        site.got += {name} - site.down
        return name not in site.down

    def answer(method, target, headers, sent):
        return 200 if accepts(json.loads(sent).get("topic") or target[1:]) else 500, b"{}", {}

    class Mail(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 Hello\r\n")
            for line in map(bytes.decode, self.rfile):
                verb = line[:4].upper()
                if verb == "DATA":
                    self.wfile.write(b"354 Go on\r\n")
                    list(iter(self.rfile.readline, b".\r\n"))
                refused = verb == "RCPT" and not accepts(line.split("<")[1].split("@")[0])
                self.wfile.write(b"550 No\r\n" if refused else b"250 Yes\r\n")

    with (
        running_http_server(answer) as site.host,
        socketserver.TCPServer(("127.0.0.1", 0), Mail) as mail,
    ):
        threading.Thread(target=mail.serve_forever, args=[0.02], daemon=True).start()
        site.mail = mail.server_address[1]
        yield site
        mail.shutdown()


def notify(api, backend, *addresses):
    api.add_project(notify=addresses)
    with backend.db.write() as session:
        add_notice(session, session.scalar(select(Project)), "A title", "A body")


def try_again(backend):
    backend.db.change(update(Notice).values(send_at=now()))
    send_notices(backend)


@pytest.mark.parametrize(
    "address",
    [
        "ntfy://{host}/ann/bob/cy?mode=private",
        "json://{host}/ann json://{host}/bob json://{host}/cy",
        "mailto://127.0.0.1:{mail}?smtp=127.0.0.1&from=p@a.test&to=ann@a.test,bob@a.test,cy@a.test",
    ],
)
def test_each_recipient_gets_it_once_though_one_fails_for_a_while(api, backend, site, address):
    notify(api, backend, address.format(**vars(site)))
    for _ in range(2):
        try_again(backend)
        assert sorted(site.got) == ["ann", "cy"]
    site.down.clear()
    try_again(backend)
    assert (sorted(site.got), backend.db.fetch(select(Notice))) == (["ann", "bob", "cy"], [])


def test_a_mail_is_not_repeated_for_a_copy_that_is_refused(api, backend, site):
    query = "smtp=127.0.0.1&from=p@a.test&to=ann@a.test&cc=bob@a.test"
    notify(api, backend, f"mailto://127.0.0.1:{site.mail}?{query}")
    try_again(backend)
    try_again(backend)
    assert (site.got, backend.db.fetch(select(Notice))) == (["ann"], [])


def test_tries_end_for_an_address_whose_reply_trickles(api, backend, site, monkeypatch):
    monkeypatch.setattr(sending, "_SECONDS_EACH", 0.1)
    with running_proxy(site.host) as proxy:
        proxy.mode = "trickle"
        notify(api, backend, f"json://{proxy.host}/ann")
        try_again(backend)
        assert backend.db.fetch(select(Notice.failures)) == [1]
        backend.db.change(update(Notice).values(failures=100))
        try_again(backend)
    assert backend.db.fetch(select(Notice)) == []
