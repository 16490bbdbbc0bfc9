"""An alert is a record: it stays, and a decision about it holds only for what was seen."""

import pytest

from tests.support.histories import Feed, noisy, run_tasks


@pytest.fixture
def feed(api, backend):
    return Feed(api, backend)


@pytest.fixture
def notices(api, backend, feed, monkeypatch):
    sent = []
    monkeypatch.setattr(
        "paceline_backend.alerts.notify.add_notice", lambda *given: sent.append(given[-1])
    )
    return sent


def row(*stretches, **options):
    return dict(enumerate(noisy(*stretches, **options)))


def exclude(feed, name, indices, excluded=True):
    series = feed.api.series(name)["id"]
    for index in indices:
        feed.api.post(f"/api/series/{series}/exclude", commit=f"c{index}", excluded=excluded)
    run_tasks(feed.backend)


@pytest.mark.parametrize("how", ["excluded", "corrected"])
def test_fixed_is_taken_back_with_the_points_that_fixed_it(feed, notices, how):
    feed.post(noisy((100, 30), (80, 15)))
    feed.post(noisy((100, 3)))
    assert [alert["state"] for alert in feed.alerts()] == ["fixed"]
    if how == "excluded":
        exclude(feed, "lstm", range(45, 48))
    else:
        feed.put({"lstm": dict.fromkeys(range(45, 48), 80)})
    (alert,) = feed.alerts()
    assert (alert["state"], "fixed" in alert["reason"]) == ("open", True)
    assert ["open again" in text for text in notices] == [False, True]
    assert all("unconfirmed" in text for text in notices)


@pytest.mark.parametrize(("level", "state"), [(80, "open"), (100, "fixed")])
def test_marked_as_fixed_it_stays_so_only_if_new_points_bear_that_out(feed, level, state):
    feed.post(noisy((100, 30), (80, 15)))
    feed.triage(feed.alerts()[0], "fixed")
    feed.post(noisy((80, 1)))  # A commit from before the fix.
    assert [alert["state"] for alert in feed.alerts()] == ["fixed"]
    feed.post(noisy((level, 3)))
    (alert,) = feed.alerts()
    assert (alert["state"], "don't bear" in (alert["reason"] or "")) == (state, state == "open")


def test_a_withdrawn_alert_says_why_and_comes_back_with_its_number_and_triage(feed):
    feed.post(noisy((100, 30), (70, 3)))
    first = feed.triage(feed.alerts()[0], "accepted", note="Known.")
    exclude(feed, "lstm", range(30, 33))
    (alert,) = feed.alerts()
    assert (alert["state"], alert["note"]) == ("dismissed", "Known.")
    assert alert["reason"] == "Points that showed it were excluded."
    exclude(feed, "lstm", range(30, 33), excluded=False)
    (alert,) = feed.alerts()
    assert (alert["id"], alert["state"], alert["reason"]) == (first["id"], "accepted", None)


@pytest.mark.parametrize("state", ["accepted", "dismissed"])
def test_a_decision_about_a_small_loss_does_not_cover_a_large_one(feed, notices, state):
    feed.put({"small": row((100, 30), (95, 10))})
    feed.triage(feed.alerts()[0], state, note="Worth it.")
    feed.put({"alike": row((100, 30), (95, 10), seed=1)})
    assert [alert["state"] for alert in feed.alerts()] == [state]
    feed.put({"large": row((100, 30), (40, 10))})
    (alert,) = feed.alerts()
    assert (alert["state"], alert["note"], len(notices)) == ("open", "Worth it.", 2)
    states = {change["label"]: change["state"] for change in alert["changes"]}
    assert states == {"large": "open", "small": state, "alike": state}


@pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
def test_an_accepted_step_in_noisy_series_stays_one_accepted_alert(feed):
    rows = {f"s{i}": row((100, 40), (95, 60), noise=0.02, seed=i) for i in range(8)}

    def post(indices):
        feed.put({name: {i: own[i] for i in indices} for name, own in rows.items()})

    post(range(52))
    (alert,) = feed.alerts()
    feed.triage(alert, "accepted", note="Known.")
    for first in range(52, 100, 12):
        post(range(first, first + 12))
    assert [(a["id"], a["state"], len(a["changes"])) for a in feed.alerts()] == [
        (alert["id"], "accepted", 8)
    ]


def test_an_accepted_drift_that_goes_on_opens_again(feed, notices):
    values = [v * (1 - 0.003 * max(i - 30, 0)) for i, v in enumerate(noisy((100, 157)))]
    feed.post(values[:54])
    feed.triage(feed.alerts()[0], "accepted", note="Known.")
    feed.post(values[54:56])
    assert [alert["state"] for alert in feed.alerts()] == ["accepted"]
    feed.post(values[56:])
    (alert,) = feed.alerts()
    assert (alert["state"], len(notices)) == ("open", 2)
    assert alert["changes"][0]["change"] == pytest.approx(-0.38, abs=0.03)


def test_the_number_of_an_alert_that_joined_another_leads_there_and_is_not_used_again(
    feed, api, backend
):
    feed.put({"a": row((100, 30), (80, 10)), "b": row((100, 32), (80, 8))})
    newer, older = feed.alerts()
    feed.triage(older, "open", note="Mine.")
    feed.triage(newer, "open", note="Yours.")
    feed.put({"b": {30: 80, 31: 80}})
    (alert,) = feed.alerts()
    assert (alert["id"], alert["note"], len(alert["changes"])) == (older["id"], "Mine.", 2)
    assert [(other["id"], other["note"]) for other in alert["joined"]] == [(newer["id"], "Yours.")]
    other = Feed(api, backend, "q")
    other.post(noisy((100, 30), (80, 10)))
    assert other.alerts()[0]["id"] > newer["id"]
    assert api.get(f"/api/alerts/{newer['id']}")["id"] == older["id"]
    page = api.http.get(f"/alerts/{newer['id']}", follow_redirects=False)
    assert page.headers["location"] == f"/alerts/{older['id']}"
    refused = api.http.patch(f"/api/alerts/{newer['id']}", json={"state": "dismissed"})
    assert (refused.status_code, f"alert {older['id']}" in refused.text) == (409, True)


def test_a_change_that_moves_to_another_commit_leaves_the_note_behind(feed):
    feed.put({"a": row((100, 30), (80, 10)), "b": row((100, 30), (80, 10))})
    feed.triage(feed.alerts()[0], "accepted", note="About c30.")
    feed.put({"b": dict.fromkeys(range(30, 33), 100)})
    told = [(a["commit"]["sha"], a["state"], a["note"]) for a in feed.alerts()]
    assert told == [("c33", "open", None), ("c30", "accepted", "About c30.")]


def test_a_note_stays_unless_it_is_given_and_a_stale_triage_is_refused(feed, api):
    feed.post(noisy((100, 20), (90, 10)))
    (read,) = feed.alerts()
    feed.triage(read, "accepted", note="Known.", revision=read["revision"])
    stale = {"state": "dismissed", "revision": read["revision"]}
    assert api.http.patch(f"/api/alerts/{read['id']}", json=stale).status_code == 409
    edited = api.call("PATCH", f"/api/alerts/{read['id']}", {"note": "Well known."})
    assert (edited["state"], feed.triage(read, "open")["note"]) == ("accepted", "Well known.")
