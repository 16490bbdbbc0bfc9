import json
from datetime import timedelta
from types import SimpleNamespace

import pytest
from sqlalchemy import update

from paceline_backend.db.base import now
from paceline_backend.db.models import Notice, Project
from tests.support.histories import Branch, noisy, run_tasks
from tests.support.loopback import running_http_server


@pytest.fixture
def receiver():
    site = SimpleNamespace(messages=[], status=200)

    def answer(method, target, headers, sent):
        if site.status == 200:
            site.messages.append(json.loads(sent))
        return site.status, b"", {}

    with running_http_server(answer) as host:
        site.address = f"json://{host}/hook"
        yield site


def change_all(backend, table, **values):
    with backend.db.write() as session:
        session.execute(update(table).values(values))


def test_an_alert_is_sent_once_however_many_series_and_points_follow(api, backend, receiver):
    api.add_project(notify=[receiver.address])
    for count in (5, 10):
        for name in ("lstm", "gru"):
            api.post_values(noisy((100, 20), (90, count), noise=0), name)
        run_tasks(backend)
    (message,) = receiver.messages
    assert message["title"] == "p: lstm changed by -10.0%, with 1 other change"
    assert "gru on box" in message["message"]


def test_old_steps_of_an_imported_history_are_not_sent(api, backend, receiver):
    api.add_project(notify=[receiver.address])
    api.post_values(noisy((100, 20), (90, 80)))
    run_tasks(backend)
    assert (len(api.items("/api/projects/p/alerts")), receiver.messages) == (1, [])


def test_a_measured_slowdown_is_sent_when_its_culprit_is_known(api, backend, repo, receiver):
    branch = Branch(api, backend, repo)
    api.call("PATCH", "/api/projects/p", {"notify": [receiver.address]})
    branch.grow(100, 90, 90, 90)
    branch.measure(0, -1)
    branch.settle()
    (message,) = receiver.messages
    assert message["message"].startswith(f"At {branch.shas[2][:10]} Commit 2 by Tester")


def test_a_service_that_is_down_gets_it_later(api, backend, receiver):
    api.add_project(notify=[receiver.address])
    api.post_values(noisy((100, 20), (90, 10)))
    receiver.status = 503
    run_tasks(backend)
    receiver.status = 200
    change_all(backend, Notice, send_at=now())
    run_tasks(backend)
    assert len(receiver.messages) == 1


def test_each_silence_is_sent_once(api, backend, receiver):
    api.add_project(notify=[receiver.address])
    for commit in ("a", "b"):
        api.post_values([100], commits=[commit])
        change_all(backend, Project, last_data_at=now() - timedelta(days=4))
        run_tasks(backend)
        run_tasks(backend)
    assert [message["title"] for message in receiver.messages] == ["p: no new results"] * 2
