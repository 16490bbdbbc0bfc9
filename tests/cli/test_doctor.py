import pytest

from tests.support.repos import BENCH, PROJECT_FILE


@pytest.mark.slow
def test_doctor_measures_noise_and_the_difference_between_two_builds(paceline, repo, tmp_path):
    # Each build is slower than the one before it.
    build = f"echo >> {tmp_path}/builds; echo BUILD = $(wc -l < {tmp_path}/builds) > built.py"
    files = {
        "paceline.toml": f'[environment]\nbuild = ["{build}"]\n{PROJECT_FILE}',
        "bench.py": BENCH,
        "model.py": "import built, time\ndef step(): time.sleep(built.BUILD / 50)",
    }
    repo.commit(files)

    checks = paceline.json("doctor", "--rebuild", cwd=repo.path)["checks"]

    found = {check["check"]: check for check in checks}
    assert found["git"]["state"] == "ok"
    assert found["Noise"]["figures"]["paired"] > 0
    assert found["Rebuild"]["state"] == "warning"
    assert found["Rebuild"]["figures"]["margin"] > found["Rebuild"]["figures"]["difference"] > 0.2


def test_doctor_exits_with_2_where_it_cannot_work(paceline, tmp_path):
    (tmp_path / "file").touch()

    done = paceline("doctor", PACELINE_HOME=str(tmp_path / "file/home"))

    assert done.returncode == 2
    assert "Set PACELINE_HOME to a folder you can write" in done.stdout
