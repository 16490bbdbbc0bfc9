"""A pull request that changes while its repository can't be fetched."""

import pytest

pytestmark = pytest.mark.parametrize("backend", ["sqlite"], indirect=True)


@pytest.mark.parametrize("change", ["push", "target"])
def test_the_earlier_verdict_does_not_stay_green(site, change):
    head = site.open()
    site.measure()
    assert site.pull()["verdict"] == "success"
    if change == "push":
        site.github.push(1, head := site.commit("Another push", head))
    else:
        site.repo.git("branch", "release")
        site.github.pulls[1]["base"]["ref"] = "release"

    away = site.repo.path.rename(site.repo.path.with_name("away"))
    for _ in range(2):
        site.poll()
    assert (site.pull()["verdict"], site.github.statuses[-1]["state"]) == ("error", "error")
    assert "can't be fetched" in site.report()

    away.rename(site.repo.path)
    site.poll()
    site.measure()
    assert (site.pull()["head"], site.pull()["verdict"]) == (head, "success")
    assert site.github.statuses[-1]["state"] == "success"


def test_one_that_has_not_changed_keeps_its_verdict(site):
    site.open()
    site.measure()
    site.repo.path.rename(site.repo.path.with_name("away"))
    for _ in range(2):
        site.poll()
    assert site.project().problem
    assert site.pull()["verdict"] == "success"
