from datetime import timedelta

import pytest
from sqlalchemy import update

from paceline_backend.db.base import now
from paceline_backend.db.models import Project
from tests.support.histories import Branch


def queued(branch):
    """The commits that a worker would be given, by index, in order."""
    return [branch.shas.index(order["commit"]) for order in iter(branch.worker.claim, None)]


@pytest.mark.parametrize(
    ("track", "expected"), [("every", [1, 2, 3]), ("newest", [3]), ("none", [])]
)
def test_the_project_chooses_which_new_commits_are_measured(api, backend, repo, track, expected):
    branch = Branch(api, backend, repo, f'[history]\ntrack = "{track}"\n')
    branch.grow(100)
    branch.poll()
    branch.grow(100, 100)
    branch.poll()
    assert branch.poll() == 0
    assert queued(branch) == expected


def test_a_schedule_measures_the_tip_at_full_size_once_it_is_due(api, backend, repo):
    config = '[history]\ntrack = "none"\nschedule = [{ at = "02:00" }]\n'
    branch = Branch(api, backend, repo, config)
    tip = branch.grow(100)
    with backend.db.write() as session:
        session.execute(update(Project).values(scheduled_at=now() - timedelta(days=1)))
    assert (branch.poll(), branch.poll()) == (1, 0)
    order = branch.worker.claim()
    assert (order["commit"], order["size"]) == (tip, "full")


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({"range": "v2..v6"}, [2, 6, 4, 3, 5]),
        ({"every": 3}, [0, 8, 3, 6]),
        ({"tags": "v*"}, [2, 6, 5]),
    ],
)
def test_backfill_goes_from_coarse_to_fine(api, backend, repo, selection, expected):
    branch = Branch(api, backend, repo)
    branch.grow(*[100] * 8)
    for index in (2, 5, 6):
        repo.git("tag", f"v{index}", branch.shas[index])
    api.post("/api/projects/p/backfill", **selection)
    assert queued(branch) == expected
