"""Tiles, badges and a project's health claim no more than was measured."""

import html
import re
from datetime import timedelta
from xml.etree import ElementTree

import pytest
from sqlalchemy import update

from paceline_backend.db.base import now
from paceline_backend.db.models import Series, WorkerRow
from paceline_backend.db.models.alerts import Change
from tests.support.api import MACHINE, ScriptedWorker
from tests.support.histories import Branch, run_tasks

on_sqlite = pytest.mark.parametrize("backend", ["sqlite"], indirect=True)


def badge(api, path="/projects/p"):
    drawn = ElementTree.fromstring(api.http.get(f"{path}/badge.svg").text)
    return drawn.get("aria-label").partition(": ")[2]


def words(markup):
    return " ".join(html.unescape(re.sub("<.*?>", "", markup)).split())


def tile(api, series=1):
    page = api.http.get("/projects/p").text
    return words(re.search(rf'id="series-{series}".*?>(.*?)</a>', page, re.DOTALL)[1])


@on_sqlite
def test_a_raw_point_does_not_pass_for_the_steadied_value(api, backend, repo):
    branch = Branch(api, backend, repo)
    branch.grow(100, 100)
    branch.measure(0, 1)
    api.post_values([45], "nap", machine=MACHINE, commits=branch.shas[2:])
    assert tile(api) == "nap 100.0 samples/sec Since then 45.00, raw"
    assert badge(api, "/series/1") == "100.0 samples/sec"
    (row,) = api.get("/projects/p", format="json")["items"]
    assert (row["latest"], row["steadied"]) == (100, True)

    for sha in branch.shas[:2]:
        api.post("/api/series/1/exclude", commit=sha)
    assert tile(api) == "nap 45.00 samples/sec, raw"
    assert badge(api, "/series/1") == "45.00 samples/sec, raw"


@on_sqlite
def test_a_case_that_now_fails_does_not_show_its_last_value_as_present(api, backend, repo):
    branch = Branch(api, backend, repo)
    branch.failing.add(branch.grow(100))
    branch.measure(0, 1)
    assert tile(api) == "nap ✕ failed was 100.0 samples/sec"
    assert badge(api, "/series/1") == "failed"


def test_an_alert_is_called_unconfirmed_until_it_is_confirmed(api, backend, repo):
    shas = [repo.commit() for _ in range(16)]
    api.add_project(repo)
    api.post_values([100] * 8 + [80] * 8, commits=shas)
    run_tasks(backend)
    for confirmation in ("none", "pending", "investigating", "unsure"):
        backend.db.change(update(Change).values(confirmation=confirmation))
        assert badge(api) == "1 unconfirmed alert"
        assert tile(api).endswith("unconfirmed alert")
        assert "1 unconfirmed alert" in api.http.get("/").text
    backend.db.change(update(Change).values(confirmation="confirmed"))
    assert badge(api) == "1 open alert"
    assert tile(api).endswith("! alert")


def test_a_machine_whose_results_have_stopped_is_named(api, backend):
    api.add_project()
    for machine in ("old", "new"):
        api.post_values([1, 2], machine=machine)
    assert "have stopped" not in api.http.get("/projects/p").text
    then = now() - timedelta(days=10)
    backend.db.change(update(Series).filter_by(machine="old").values(updated_at=then))
    assert f"have stopped: old ({then:%Y-%m-%d}" in words(api.http.get("/projects/p").text)
    assert f"Last result {then:%Y-%m-%d}" in tile(api)
    assert badge(api, "/series/1") == f"2.000 samples/sec, as of {then:%Y-%m-%d}"
    assert badge(api, "/series/2") == "2.000 samples/sec"


@on_sqlite
def test_a_branch_whose_commits_wait_for_a_dead_pool_is_not_steady(api, backend, repo):
    branch = Branch(api, backend, repo)
    branch.measure(0)
    branch.grow(50)
    branch.poll()
    assert badge(api) == "steady"
    backend.db.change(update(WorkerRow).values(leaving=True))
    assert badge(api) == "no worker"
    assert "New commits aren't measured in pool cpu" in api.http.get("/projects/p").text


def test_a_failure_in_one_pool_outlasts_the_next_commits_pass_in_another(api, backend, repo):
    def passes(*_):
        return {"head": 100}

    def push():
        branch.grow(100)
        branch.poll()
        branch.worker.work(passes)

    branch = Branch(api, backend, repo, '[measure]\npools = ["cpu", "big"]\n')
    slow = ScriptedWorker(api, "big")
    push()
    slow.work(lambda *_: {"verdict": "failed", "reason": "It raised.", "machine": "big"})
    push()
    assert badge(api) == "failing"
    slow.work(passes)
    assert badge(api) == "steady"


@on_sqlite
def test_a_pass_of_some_cases_at_a_later_commit_clears_no_failure(api, backend, repo):
    branch = Branch(api, backend, repo, '[[benchmark]]\nname = "doze"\nrun = "bench.py:nap"\n')
    branch.failing.add(branch.grow(100))
    branch.poll()
    branch.do(branch.worker.claim())
    api.start_run(branch.grow(100), filter="doze")
    branch.do(branch.worker.claim())
    assert badge(api) == "failing"
    branch.measure(2)
    assert badge(api) == "steady"


def test_a_reopened_alert_is_as_sure_on_the_badge_as_in_its_list(api, backend, repo):
    shas = [repo.commit() for _ in range(16)]
    api.add_project(repo)
    api.post_values([100] * 8 + [60] * 8, "large", commits=shas)
    api.post_values([100] * 8 + [80] * 8, "small", commits=shas)
    run_tasks(backend)
    decided = update(Change).where(Change.after < 70)
    backend.db.change(decided.values(state="accepted", confirmation="confirmed"))

    (alert,) = api.get("/api/projects/p/alerts")["items"]
    assert (alert["confirmed"], badge(api)) == (False, "1 unconfirmed alert")
