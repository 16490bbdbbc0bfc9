"""A series that detection can't look at."""

import contextlib
from datetime import timedelta
from types import SimpleNamespace

import pytest
from sqlalchemy import update

from paceline_backend.alerts import detection
from paceline_backend.db.base import now
from paceline_backend.db.models import Series
from tests.support.histories import Feed


@pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
def test_it_is_tried_ever_less_often_and_its_project_is_not_steady(api, backend, monkeypatch):
    Feed(api, backend).put({"lstm": dict.fromkeys(range(10), 100)}, look=False)
    retries, second, tried = detection.Retries(), 0, []
    monkeypatch.setattr(detection, "time", SimpleNamespace(monotonic=lambda: second))

    def read_window(*_):
        tried.append(second)
        raise ValueError("Unreadable.")

    with monkeypatch.context() as patch:
        patch.setattr(detection, "read_window", read_window)
        for second in range(32):  # noqa: B007
            with contextlib.suppress(ValueError):
                detection.detect(backend, retries=retries)
    assert tried == [0, 2, 6, 14, 30]
    assert "steady" in api.http.get("/projects/p/badge.svg").text

    backend.db.change(update(Series).values(updated_at=now() - timedelta(minutes=16)))
    assert "not examined" in api.http.get("/projects/p/badge.svg").text
    assert "in 1 series haven't been examined" in api.http.get("/projects/p").text

    second = 62
    detection.detect(backend, retries=retries)
    assert "steady" in api.http.get("/projects/p/badge.svg").text
