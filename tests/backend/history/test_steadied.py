import pytest

from tests.support.api import MACHINE
from tests.support.histories import Branch


@pytest.fixture
def branch(api, backend, repo):
    return Branch(api, backend, repo)


def measure_at(branch, paces):
    for index, pace in paces.items():
        branch.pace = pace
        branch.measure(index)


def test_the_machines_pace_shows_in_raw_figures_only(branch):
    branch.grow(100, 90)
    measure_at(branch, {0: 1, 1: 0.8, 2: 1.2})
    assert branch.values() == [100, 100, 90]
    assert branch.values(key="raw") == [100, 80, 108]


def test_measuring_the_reference_again_moves_no_point(branch):
    branch.grow(100, 100)
    measure_at(branch, {0: 1, 1: 1})
    measure_at(branch, {0: 0.7, 2: 0.9})
    assert branch.values() == [100, 100, 100]


def test_first_jobs_that_run_at_once_share_a_level(branch, api):
    branch.grow(100, 100)
    for sha in branch.shas:
        api.start_run(sha)
    orders = [branch.worker.claim() for _ in branch.shas]
    for order, pace in zip(orders[::-1], (0.8, 1.1, 1.3), strict=True):
        branch.pace = pace
        branch.do(order)
    assert branch.values() == [80, 80, 80]


def test_a_reference_that_stops_building_is_replaced_without_a_step(branch, api):
    branch.grow(101, 101, 101)
    measure_at(branch, {0: 1, 1: 1})
    branch.unbuildable = {branch.shas[0]}
    measure_at(branch, {2: 0.6, 3: 1.4})
    assert branch.values() == [100, 101, 101, 101]
    assert api.series()["points"][-1]["reference"] == branch.shas[1]


def test_with_no_earlier_build_left_the_line_goes_on_at_its_level(branch, api):
    branch.grow(100, 100, 95)
    measure_at(branch, {0: 1, 1: 1})
    branch.unbuildable = set(branch.shas[:2])
    measure_at(branch, {2: 0.6, 3: 1.4})
    assert branch.values() == [100, 100, 100, 95]
    assert api.series()["points"][2]["details"]["restarted"]


@pytest.mark.parametrize(
    ("flag", "reason", "value"),
    [
        ({"reference_lost": True}, None, 100),
        ({"reference_lost": False}, "It was noisy.", 60),
        ({}, None, 60),
    ],
)
def test_the_workers_flag_decides_whether_the_line_keeps_its_level(
    branch, api, flag, reason, value
):
    branch.grow(100)
    branch.measure(0)
    api.start_run(branch.shas[1])
    job = branch.worker.claim()
    result = {"name": "nap", "machine": MACHINE, "verdict": "measured", "head": 60}
    upload = {"result": result | {"reason": reason}, "surroundings": {"kernel": "6.1"}}

    assert branch.worker.send(job, "results", **upload, **flag).is_success
    assert branch.values() == [100, value]


def test_a_case_that_fails_leaves_a_gap_with_the_reason(branch, api):
    branch.failing = {branch.grow(100)}
    branch.measure(0, 1)
    assert branch.values() == [100]
    assert [gap["details"]["reason"] for gap in api.series()["gaps"]] == ["It raised."]


def test_a_slower_kernel_is_a_change_of_the_machine_and_no_alert(branch):
    branch.grow(*[100] * 21)
    branch.measure(*range(11))
    branch.pace, branch.kernel = 0.85, "6.8"
    branch.measure(*range(11, 22))
    assert branch.settle() == branch.alerts() == branch.changes() == []
    (change,) = branch.changes(everything=True)
    assert (change["kind"], change["commit"]) == ("machine", branch.shas[11])
    assert change["change"] == pytest.approx(-0.15)
    assert change["details"]["kernel"] == ["6.1", "6.8"]


def test_an_edited_benchmark_is_marked_and_is_no_regression(branch, api):
    branch.measure(0)
    branch.grow(80, files={"bench.py": "def nap():\n    return list\n"})
    branch.measure(1)
    branch.speeds[branch.shas[1]] = 100  # As both sides of a comparison run the new benchmark.
    branch.settle()
    old, new = (point["details"]["definition"] for point in api.series()["points"])
    assert old != new
    assert branch.alerts() == branch.changes() == []


def test_lost_fidelity_is_a_regression_until_it_is_back(branch):
    branch.grow(100, 100)
    for sha, score in zip(branch.shas, (0.99, 0.6, 0.99), strict=True):
        fidelity = {"top1_agreement": score, "centred_cosine": score}
        figures = {"median_ms": 10, "p95_ms": 11, "peak_memory_bytes": 1, "fidelity": fidelity}
        branch.extras[sha] = {"head_figures": figures}
    branch.measure(0, 1)
    branch.settle()
    (alert,) = branch.alerts()
    assert (alert["summary"], alert["state"]) == ("nap lost fidelity to fp32", "open")
    branch.measure(2)
    branch.settle()
    assert [alert["state"] for alert in branch.alerts()] == ["fixed"]


def test_a_force_push_takes_a_point_and_its_alert_off_the_branch(branch, api, repo):
    dropped = branch.grow(80)
    branch.measure(0, 1)
    branch.settle()
    repo.git("reset", "--quiet", "--hard", branch.shas[0])
    branch.grow(100)
    branch.poll()
    branch.settle()
    assert branch.values() == [100, 100]
    assert [point["commit"] for point in api.series()["compared"]] == [dropped]
    assert [alert["state"] for alert in branch.alerts()] == ["dismissed"]


def test_a_renamed_case_is_merged_without_a_step(branch, api, repo):
    branch.grow(100)
    branch.measure(0, 1)
    renamed = (repo.path / "paceline.toml").read_text().replace('"nap"', '"doze"')
    branch.grow(100, 100, files={"paceline.toml": renamed})
    measure_at(branch, {2: 0.8})
    api.post(f"/api/series/{api.series('nap')['id']}/merge", into=api.series("doze")["id"])
    measure_at(branch, {3: 1.3})
    assert branch.values() == [80] * 4
    assert branch.settle() == branch.changes() == []
