"""A suite's cases are required once a worker has listed them, and the suite itself until then."""

import pytest

from tests.support.api import ScriptedWorker, compared

SUITE = '[[benchmark]]\ngoogle_benchmark = "bench"\n'


def listed(site, *names):
    worker = ScriptedWorker(site.api)
    shared = {"kind": "google_benchmark", "run": "bench", "entry": "bench", "reading": "duration"}
    cases = [{"name": name, **shared} for name in names]
    order = worker.claim()
    return worker, order | worker.send(order, "cases", cases=cases).json()


def finish(site, worker, order, **speeds):
    for case in (each for each in order["cases"] if each["name"] in speeds):
        assert worker.upload(order, case, **compared(100, speeds[case["name"]])).is_success
    worker.send(order, "end", state="done")
    site.tasks()


@pytest.mark.parametrize(
    ("speeds", "state", "said"),
    [
        ({"a": 100, "b": 100}, "success", "Of 3 cases, 3 unchanged."),
        ({"a": 100, "b": 80}, "failure", "1 slower (-20.0%)"),
        ({"a": 100}, "error", "2 of 3 cases"),
    ],
)
def test_every_listed_case_is_required(site, github, speeds, state, said):
    site.configure(SUITE)
    head = site.open()

    finish(site, *listed(site, "a", "b"), nap=100, **speeds)

    assert (github.status(head)[0], said in github.status(head)[1]) == (state, True)


def test_a_suite_that_was_never_listed_is_not_green(site, github):
    site.configure(SUITE)
    head = site.open()
    worker = ScriptedWorker(site.api)

    finish(site, worker, worker.claim(), nap=100)

    assert github.status(head)[0] == "error"


def test_a_worse_metric_is_in_the_comment_and_fails_only_in_the_gate(site, github):
    memory = {"base": 1e8, "head": 3e8, "change": 2, "interval": [1.9, 2.1], "verdict": "worse"}
    metrics = {"peak_memory": memory | {"unit": "bytes", "better": "lower", "margin": 0.05}}
    head = site.open()
    site.measure(100, metrics=metrics)
    assert github.status(head)[0] == "success"
    assert "peak memory got worse in 1 case (+200.0%)" in site.report()

    site.configure('[measure]\ngate = ["throughput", "peak_memory"]\n')
    head = site.push()
    site.measure(100, metrics=metrics, gate=["throughput", "peak_memory"])
    assert github.status(head)[0] == "failure"

    site.say("/paceline run")
    unsure = {"change": 0.07, "interval": [0.045, 0.095], "verdict": "inconclusive"}
    metrics["peak_memory"] |= unsure
    assert site.measure(100, metrics=metrics, gate=["throughput", "peak_memory"])
    assert github.status(head)[0] == "failure"
