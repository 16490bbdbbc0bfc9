"""A status follows from what is required now, against what was measured."""

import pytest

from tests.support.api import ScriptedWorker, compared

MORE = """
[[benchmark]]
name = "alpha"
run = "bench.py:nap"

[[benchmark]]
name = "beta"
run = "bench.py:nap"
"""
PULL = "/api/projects/p/pulls/1"
on_sqlite = pytest.mark.parametrize("backend", ["sqlite"], indirect=True)


def measure_each(site, **results):
    same = compared(100, 100)
    ScriptedWorker(site.api).work(lambda order, case: results.get(case["name"], same))
    site.tasks()


def page(site, path=""):
    return site.api.http.get(f"/projects/p/pulls/1{path}").text


def test_a_filter_after_a_cancellation_gives_no_verdict_until_all_is_run_again(site, github):
    site.configure(MORE)
    head = site.open()
    site.say("/paceline cancel")
    site.say("/paceline run beta")
    site.measure(100)
    site.say("/paceline accept Whatever it is")
    said = "No verdict: 2 of 3 cases weren't measured. Of the rest, 1 unchanged."
    assert github.status(head) == ("error", said)
    assert said in site.report()
    assert said in page(site, "/report.md")

    site.api.post(f"{PULL}/again")
    assert len(site.measure(100)["cases"]) == 3
    assert github.status(head) == ("success", "Of 3 cases, 3 unchanged.")


@on_sqlite
def test_a_pool_that_a_filter_leaves_out_still_has_a_status(site, github):
    site.configure('[measure]\npools = ["cpu", "gpu"]\nsuites = ["cnn"]\n')
    head = site.open(fork=True)
    site.say("/paceline run *fp16*")
    site.measure(100, "gpu")
    assert github.status(head) == ("error", "No verdict: 4 of 4 cases weren't measured.")
    assert github.status(head, "gpu")[0] == "error"


@on_sqlite
def test_an_extra_run_that_is_cancelled_or_fails_leaves_the_verdict_standing(site, github):
    head = site.open()
    site.measure(100)
    site.say("/paceline run")
    site.say("/paceline cancel")
    assert github.status(head) == ("success", "Of 1 case, 1 unchanged.")
    site.say("/paceline run")
    worker = ScriptedWorker(site.api)
    worker.send(worker.claim(), "end", state="failed", error="The disk is full.")
    site.tasks()
    assert github.status(head) == ("success", "Of 1 case, 1 unchanged.")
    assert "A later run failed" in site.report()


@on_sqlite
def test_a_job_that_fails_after_its_last_result_is_no_pass(site, github):
    head, worker = site.open(), ScriptedWorker(site.api)
    order = worker.claim()
    worker.upload(order, order["cases"][0], **compared(100, 100))
    worker.send(order, "end", state="failed", error="src/dot.cc isn't built.")
    site.tasks()
    assert github.status(head) == ("error", "Failed after 1 of 1 case: 1 unchanged.")
    assert "src/dot.cc isn't built." in page(site, "/report.md")


@on_sqlite
def test_only_a_result_that_says_as_much_clears_a_regression(site, github):
    head = site.open()
    site.measure(100, output="changed")
    for fields in (
        {"verdict": "inconclusive"},
        {"verdict": "skipped"},
        compared(100, 100) | {"output": "unchecked"},
    ):
        site.say("/paceline run")
        site.measure(None, **fields)
        assert github.status(head)[0] == "failure"
    site.say("/paceline run")
    site.measure(100)
    assert github.status(head)[0] == "success"


def test_what_the_branch_drops_no_longer_counts(site, github):
    site.configure('[measure]\npools = ["cpu", "big"]\n' + MORE)
    head = site.open()
    measure_each(site, alpha={"verdict": "failed", "base_failed": True})
    said = "No verdict: 1 of 3 cases failed on both sides (alpha). Of the rest, 2 unchanged."
    assert github.status(head) == ("error", said)
    assert "Pool big.</b> Waiting: pool big has no live worker." in page(site)
    site.say("/paceline cancel")

    site.configure("")
    site.api.post("/api/runs/{}/again".format(site.pull()["runs"][-1]))
    site.measure(100)
    assert github.status(head) == ("success", "Of 1 case, 1 unchanged.")
    assert github.status(head, "big")[0] == "success"
    assert [status["pool"] for status in site.pull()["statuses"]] == ["cpu"]


@on_sqlite
@pytest.mark.parametrize("route", [f"{PULL}/again", "/api/runs/{}/again"])
def test_run_again_measures_against_the_present_merge_base(site, github, repo, route):
    first = site.commit("A")
    head = site.commit("B", first)
    site.deliver(github.open(head))
    site.measure(80)
    site.say("/paceline run nap")
    repo.git("merge", "--quiet", "--ff-only", first)

    site.api.post(route.format(site.pull()["runs"][0]))

    assert site.runs()[-2:] == [(head, site.master, "cancelled"), (head, first, "queued")]
    site.measure(100)
    assert (site.pull()["base"], github.status(head)[0]) == (first, "success")


@on_sqlite
def test_the_button_approves_no_fork(site):
    site.open(fork=True)
    assert site.api.http.post(f"{PULL}/again").status_code == 409
    site.say("/paceline run")
    site.api.post(f"{PULL}/cancel")
    site.api.post(f"{PULL}/again")
    assert site.measure(100)["trusted"] is False


def test_cancel_stops_every_unfinished_run(site):
    site.open()
    site.say("/paceline run nap")
    assert site.api.post(f"{PULL}/cancel")["unfinished"] is False
    assert [state for *_, state in site.runs()] == ["cancelled", "cancelled"]


@on_sqlite
def test_another_target_is_named_and_not_drawn_on_the_tracked_branch(site, github, repo):
    release = site.commit("Slower, on release")
    repo.git("branch", "release", release)
    github.open(site.commit("Harmless", release))
    site.deliver(github.retarget(1, "release"))
    site.measure(100)
    assert f"against release {release[:10]}" in site.report()
    assert "master" not in (site.report() + page(site, "/report.md")).lower()
    assert "Trend of master" in page(site)
    assert '"aside":[]' in page(site)


@on_sqlite
def test_the_project_links_to_merged_pull_requests(site, github):
    site.open()
    site.deliver(github.change(1, "closed", state="closed", merged=True))
    assert "/projects/p/pulls?state=merged" in site.api.http.get("/projects/p").text


@on_sqlite
@pytest.mark.parametrize("change", ['[environment]\nnot_built = ["src"]', "[measure]\nhorizon = 9"])
def test_a_verdict_does_not_outlive_the_terms_that_it_was_given_on(site, github, change):
    head = site.open()
    site.measure(100)
    site.configure(change)
    site.say("/paceline run")
    site.say("/paceline cancel")
    assert github.status(head)[0] == "error"


@on_sqlite
def test_cases_left_out_as_unaffected_count_only_while_the_branch_asks_for_that(site, github):
    site.configure("[pull_requests]\naffected = true\n")
    head, asked = site.open(), []

    def leave_out(order, case):
        asked.append(order["affected"])
        return {"verdict": "unaffected"}

    ScriptedWorker(site.api).work(leave_out)
    site.tasks()
    assert github.status(head) == ("success", "No case runs changed code, so 1 case was left out.")

    site.configure("")
    site.say("/paceline run")
    site.say("/paceline cancel")
    assert asked == [True]
    assert github.status(head)[0] == "error"
