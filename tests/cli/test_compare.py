import json
import signal
import textwrap

import pytest

from tests.support.comparing import (
    WIDE,
    benchmarks,
    compare,
    environment_with,
    on_both_sides,
    verdicts,
)
from tests.support.repos import BENCH, PROJECT_FILE, model
from tests.support.services import wait_for


def everything_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def test_a_slower_commit_exits_with_1_and_its_figures_add_up(paceline, repo):
    base, head = repo.start_project(), repo.commit({"model.py": model(30)})

    report = compare(paceline, repo, base[:8], "master")

    (case,) = report["cases"]
    assert (report["exit"], report["base"], report["head"]) == (1, base, head)
    assert (case["verdict"], case["output"], case["unit"]) == ("slower", "same", "samples/sec")
    assert case["change"] == pytest.approx(case["head"] / case["base"] - 1)
    assert case["interval"][0] < case["change"] < case["interval"][1] < 0
    assert 30 <= case["head_figures"]["median_ms"] <= case["head_figures"]["p95_ms"]
    assert case["base_figures"]["peak_memory_bytes"] > 1e6
    assert case["operators"][0]["name"] == "step"
    assert "Round 1: 1 case" in report["progress"]


def test_uncommitted_work_is_measured_and_the_checkout_is_only_read(paceline, repo):
    repo.start_project()
    repo.commit({"model.py": model(30)})
    repo.write({"model.py": "from untracked import step", "untracked.py": model(10)})
    before = everything_in(repo.path)

    done = paceline("compare", "HEAD", *WIDE, "--format", "markdown", cwd=repo.path)

    assert done.returncode == 0
    assert done.stdout.startswith("**Of 1 case, 1 faster")
    assert "PR is the working tree" in done.stdout
    assert "| Case | PR (samples/sec) | Master (samples/sec) | Diff | Relative diff" in done.stdout
    assert everything_in(repo.path) == before


def test_both_sides_run_the_working_trees_benchmark(paceline, repo):
    base = repo.start_project()
    slow = BENCH.replace("model.step", "lambda: [model.step() for _ in range(2)]")
    head = repo.commit({"bench.py": slow})

    report = compare(paceline, repo, base, head)

    assert (report["exit"], verdicts(report)) == (0, {"nap": "unchanged"})
    assert report["cases"][0]["base_figures"]["median_ms"] >= 20
    assert any("Edits to bench.py were left out" in note for note in report["notes"])


def test_the_users_own_pythons_are_not_hidden_by_the_checkout(paceline, repo, tmp_path):
    repo.start_project()
    old = environment_with(tmp_path / "old", {"model.py": textwrap.dedent(model(10))})
    new = environment_with(tmp_path / "new", {"model.py": textwrap.dedent(model(30))})

    report = compare(paceline, repo, "--base-python", old, "--head-python", new / "bin/python")

    assert verdicts(report) == {"nap": "slower"}
    assert report["loaded"]["head"]["model"]["path"].startswith(str(new))
    assert report["notes"] == [f"Base ran on {old}/bin/python.", f"Head ran on {new}/bin/python."]


def test_a_given_python_still_runs_each_commits_own_code(paceline, repo, tmp_path):
    repo.start_project()
    repo.write({"model.py": model(30)})
    python = environment_with(tmp_path / "env", {"model.py": textwrap.dedent(model(10))})

    assert verdicts(compare(paceline, repo, "HEAD", *on_both_sides(python))) == {"nap": "slower"}


def test_sides_that_would_run_the_same_code_are_refused(paceline, repo, tmp_path):
    repo.commit({"paceline.toml": PROJECT_FILE, "bench.py": BENCH, "src/model.py": model(10)})
    repo.write({"src/model.py": model(30)})
    python = environment_with(tmp_path / "env", {"model.py": textwrap.dedent(model(10))})

    done = paceline("compare", "HEAD", *on_both_sides(python), cwd=repo.path)

    assert done.returncode == 2
    assert "Both sides would run the same code: src/model.py differs" in done.stderr


def test_a_spent_budget_decides_nothing(paceline, repo):
    repo.start_project()

    report = compare(paceline, repo, "HEAD", "--budget", "0.1s")

    (case,) = report["cases"]
    assert (report["exit"], case["verdict"], case["rounds"]) == (2, "inconclusive", 1)
    assert case["reason"] == "the time budget ran out"


@pytest.mark.slow
def test_a_build_has_its_own_deadline(paceline, repo):
    repo.start_project('[environment]\nbuild = ["sleep 600"]\nbuild_timeout = 1\n')

    done = paceline("compare", "HEAD", cwd=repo.path)

    assert done.returncode == 2
    assert "ran past `build_timeout`" in done.stderr


@pytest.mark.slow
def test_a_failed_build_shows_its_log(paceline, repo):
    repo.start_project('[environment]\nbuild = ["echo missing $((6 * 7)).h >&2; exit 3"]\n')

    done = paceline("compare", "HEAD", cwd=repo.path)

    assert done.returncode == 2
    assert "exited with status 3.\nmissing 42.h" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Say what to compare with"),
        (["nowhere"], "no commit, tag or branch 'nowhere'"),
        (["HEAD", "--filter", "napp"], "nap"),
        (["HEAD", "--margin", "9%"], "must be under the resolution"),
        (["HEAD", "--threads", "9999"], "Can't measure with 9999 threads"),
        (["HEAD", "--sweep", "batch"], "No case has a parameter 'batch'"),
        (["--base-python", "missing"], "missing isn't a Python"),
    ],
)
def test_bad_input_exits_with_2_and_says_why(paceline, repo, arguments, message):
    repo.start_project()

    done = paceline("compare", *arguments, cwd=repo.path)

    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.slow
def test_builds_and_cases_get_no_secret(paceline, repo, tmp_path):
    dump = "import json, os; json.dump(dict(os.environ), open({!r}, 'w'))"
    built, measured = tmp_path / "built.json", tmp_path / "measured.json"
    repo.write({"dump.py": dump.format(str(built))})
    repo.start_project('[environment]\nbuild = ["python dump.py"]\n')
    repo.commit({"model.py": f"{dump.format(str(measured))}\nstep = int"})
    broker = "redis://:hunter2@127.0.0.1:1/0"
    variables = {
        "PACELINE_TOKEN": "pl_hunter2",
        "PACELINE_BROKER_URL": broker,
        "REDIS_URL": broker,
        "GITHUB_TOKEN": "hunter2",
        "LC_ALL": "C.UTF-8",
    }

    compare(paceline, repo, "HEAD", "--budget", "0.1s", **variables)

    for file in (built, measured):
        assert "hunter2" not in file.read_text()
        assert json.loads(file.read_text())["LC_ALL"] == "C.UTF-8"


@pytest.mark.parametrize(
    ("during", "number", "code"),
    [
        pytest.param("build", signal.SIGINT, 130, marks=pytest.mark.slow),
        ("step", signal.SIGINT, 130),
        pytest.param("build", signal.SIGKILL, -9, marks=pytest.mark.slow),
    ],
)
def test_a_signal_leaves_no_process(paceline, repo, tmp_path, during, number, code):
    linger = f"sleep 600 & touch {tmp_path}/started; wait"
    environment = f'[environment]\nbuild = ["{linger}"]\n' if during == "build" else ""
    bench = f"import os\ndef stuck(): return lambda: os.system({linger!r})"
    repo.commit({"paceline.toml": environment + benchmarks("stuck"), "bench.py": bench})
    process = paceline.start("compare", "HEAD", "--repo", repo.path)
    wait_for((tmp_path / "started").exists)

    process.send_signal(number)

    assert process.wait(60) == code
    wait_for(lambda: not paceline.strays(), 20)
    assert "Traceback" not in process.output()
