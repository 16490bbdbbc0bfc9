"""What is said about a pruned candidate follows from its cause, whatever its reason says."""

from paceline_worker.engine.process import Problem
from paceline_worker.search import tables
from paceline_worker.search.report import Entry, Report


def report_of(problem):
    names = dict.fromkeys(("backend", "provider", "requested_provider", "precision"), "x")
    entry = Entry(**names, device="cpu", calibration=None, batch=1, latency_ms=2)
    entry.prune(problem)
    return Report(
        model="m",
        machine="m",
        goal="latency",
        min_fidelity=1,
        synthetic_inputs=True,
        seconds=1,
        notes=[],
        best=None,
        input=None,
        candidates=[entry],
    )


def test_only_a_candidate_over_a_cap_is_offered_as_the_nearest():
    assert "quickest" in tables.sentence(report_of(Problem("max_latency", "too slow")))
    assert "quickest" not in tables.sentence(report_of(Problem("failed", "latency of a disk")))


def test_the_cause_stays_out_of_the_json():
    (entry,) = report_of(Problem("budget", "no time")).model_dump()["candidates"]

    assert (entry["state"], entry["reason"]) == ("pruned", "no time")
    assert "cause" not in entry
