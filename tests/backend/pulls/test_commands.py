from tests.support.github import RefusalError

SECOND_CASE = """
[[benchmark]]
name = "doze"
run = "bench.py:nap"
"""


def test_a_fork_runs_only_the_commit_that_a_writer_approved(site, github):
    head = site.open(fork=True)
    for user in ("author", "reader"):
        site.say("/paceline run", user)
    site.say("> /paceline run\n\n```\n/paceline run\n```\nTry /paceline run")
    assert site.runs() == []
    assert github.status(head)[0] == "pending"
    assert "comment /paceline run" in site.report()

    site.say("Looks safe.\r\n/paceline run\r\n")
    order = site.measure()
    assert (order["commit"], order["trusted"]) == (head, False)
    assert github.status(head)[0] == "success"

    second = site.push()
    site.poll()
    assert len(site.runs()) == 1
    assert github.status(second)[0] == "pending"


def test_a_deleted_fork_is_still_a_fork(site, github):
    github.open(site.commit("Orphaned"))
    github.pulls[1]["head"]["repo"] = None
    site.poll()
    assert (site.pull()["fork"], site.runs()) == (True, [])


def test_a_push_in_the_second_of_the_approval_is_never_approved(site, github):
    site.open(fork=True)
    github.seconds_a_step = 0
    orders_of_arrival = [
        lambda said, pushed: [[said], [pushed]],
        lambda said, pushed: [[pushed], [said]],
        lambda said, pushed: [[said, pushed]],
    ]
    for index, arrival in enumerate(orders_of_arrival):
        said = github.say(1, "/paceline run")
        pushed = github.push(1, site.commit(f"Sneaked in {index}"))
        for batch in arrival(said, pushed):
            site.deliver(*batch)
        site.poll()
        assert site.runs() == []
        assert "comment again" in site.report()


def test_a_late_delivery_of_a_deleted_approval_approves_no_later_push(site, github):
    site.open(fork=True)
    github.seconds_a_step = 0
    said = github.say(1, "/paceline run")
    github.comments.pop()
    site.push()
    site.deliver(said)
    assert site.runs() == []


def test_a_push_while_the_comments_are_read_is_not_approved(site, github):
    site.open(fork=True)
    sneaked = site.commit("Sneaked in")

    def push_meanwhile(method, path):
        if path.endswith("/comments"):
            github.after = lambda method, path: None
            github.say(1, "/paceline run", "owner")
            github.push(1, sneaked)

    github.seconds_a_step, github.after = 0, push_meanwhile
    site.say("/paceline run")
    site.later()
    site.poll()
    assert (site.pull()["head"], site.runs()) == (sneaked, [])


def test_a_head_that_went_away_and_came_back_unseen_is_not_approved(site, github):
    hidden = site.open(fork=True)
    github.push(1, site.commit("Harmless", hidden))
    github.say(1, "/paceline run")
    github.push(1, hidden, force=True)
    site.poll()
    assert site.runs() == []
    site.say("/paceline run")
    assert site.runs() == [(hidden, site.master, "queued")]


def test_an_approval_that_is_read_together_with_the_push_before_it_counts(site, github):
    site.open(fork=True)
    head = site.commit("Second")
    pushed = github.push(1, head)
    for _ in range(150):
        github.say(1, "Chatter", "reader")
    site.deliver(github.say(1, "/paceline run"), pushed)
    assert site.runs() == [(head, site.master, "queued")]


def test_commands_from_before_the_project_are_never_obeyed(site, github):
    github.open(site.commit("Old"))
    github.say(1, "/paceline cancel")
    github.comments[0]["created_at"] = "2020-01-01T00:00:00Z"
    site.poll()
    site.poll()
    assert site.runs()[0][2] == "queued"


def test_a_filter_measures_some_cases_again_and_leaves_the_others_standing(site, github):
    site.configure(SECOND_CASE)
    head = site.open()
    site.measure(80)
    site.say("/paceline run `do*`")
    assert [case["name"] for case in site.measure(100)["cases"]] == ["doze"]
    assert github.status(head) == ("failure", "Of 2 cases, 1 slower (-20.0%) and 1 unchanged.")


def test_a_command_that_cannot_be_carried_out_is_answered(site, github):
    site.open(fork=True)
    for command, answer in [("run nothing*", "nothing*"), ("dance", "cancel or accept")]:
        site.say(f"/paceline {command}")
        assert answer in site.report()

    def refuse(method, path):
        if path.endswith("/permission"):
            raise RefusalError(403, "Must have push access")

    github.before = refuse
    site.say("/paceline run")
    assert "won't say who may write" in site.report()
    assert site.runs() == []


def test_cancel_holds_even_when_it_is_read_together_with_the_run(site, github):
    head = site.open(fork=True)
    site.deliver(github.say(1, "/paceline run"), github.say(1, "/paceline cancel"))
    site.poll()
    assert github.status(head) == ("error", "Cancelled by maintainer.")
    site.say("/paceline run")
    site.say("/paceline cancel", "author")
    assert [state for *_, state in site.runs()] == ["cancelled", "queued"]
    site.say("/paceline cancel")
    assert [state for *_, state in site.runs()] == ["cancelled", "cancelled"]


def test_accepting_takes_a_writer_and_a_reason_and_lasts_for_one_push(site, github):
    head = site.open()
    site.measure(80)
    site.say("/paceline accept Trust me", "author")
    site.say("/paceline accept")
    assert github.status(head)[0] == "failure"
    site.say("/paceline accept Fixes a crash, says @someone")
    assert github.status(head)[0] == "success"
    assert "Accepted by maintainer: `Fixes a crash, says @someone`" in site.report()

    second = site.push()
    site.measure(70)
    assert github.status(second)[0] == "failure"
    path = "/api/projects/p/pulls/1/accept"
    assert site.api.http.post(path, json={"reason": "Fine", "head": head}).status_code == 409
    site.api.post(path, reason="Fine", head=second)
    site.tasks()
    assert github.status(second)[0] == "success"
