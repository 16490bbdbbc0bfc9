"""Bisection and the trend from end to end, with a step that sleeps."""

import json

import pytest

from tests.support.repos import model
from tests.support.services import wait_for


@pytest.mark.slow
def test_bisect_steps_around_a_commit_that_does_not_build(paceline, repo):
    good = repo.start_project('[environment]\nbuild = ["test ! -e broken"]\n')
    repo.commit({"broken": ""})
    repo.commit({"broken": None})
    guilty = repo.commit({"model.py": model(20)}, "Sleep longer")
    (culprit,) = paceline.json("bisect", good, "master", "--repo", repo.path)["culprits"]
    assert (culprit["commit"], culprit["subject"]) == (guilty, "Sleep longer")
    assert [(case["name"], case["verdict"]) for case in culprit["cases"]] == [("nap", "slower")]


def test_a_server_names_the_culprit_unaided_and_outlives_its_reference(paceline, repo):
    first = repo.start_project('[history]\ntrack = "none"\n')
    guilty = repo.commit({"model.py": model(20) + "LATER = True\n"})
    last = repo.commit()
    api = paceline.serve().api
    api.add_project(repo)
    assert len(paceline.json("run", "p", f"{first}..{last}", "--every", 2)["runs"]) == 2

    def concluded():
        return [a for a in api.items("/api/projects/p/alerts") if not a["investigating"]]

    (alert,) = wait_for(concluded, 400)
    assert (alert["commit"]["sha"], alert["candidates"], alert["state"]) == (guilty, 1, "open")

    # The benchmark now needs what the reference, the first commit, doesn't have.
    bench = "from model import LATER, step\n\ndef nap():\n    return step\n"
    done = paceline("run", "p", repo.commit({"bench.py": bench}), "--wait", "--format", "json")
    assert done.returncode == 0, done.stderr
    assert [case["verdict"] for case in json.loads(done.stdout)["cases"]] == ["measured"]
    *_, before, newest = api.series()["points"]
    assert (before["reference"], newest["reference"]) == (first, last)
    assert newest["value"] == pytest.approx(before["value"], rel=0.15)
