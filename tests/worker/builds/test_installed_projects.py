"""However a project is installed, each side runs its own commit."""

import os

import pytest

from tests.support.comparing import compare, verdicts
from tests.support.repos import BENCH, PROJECT_FILE, Repo, model

PYPROJECT = """
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"

[project]
name = "model"
version = "1"
description = "The version stays the same, as it does between real commits."
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "environment",
    [
        'build = ["pip install ."]',
        'requirements = ["."]',
        'requirements = ["-e ."]\nbuild_inputs = ["pyproject.toml"]',
        'build = ["uv pip install ."]\nbuild_inputs = ["pyproject.toml"]',
    ],
)
def test_a_slowdown_in_an_installed_project_shows(paceline, repo, environment):
    files = {
        "paceline.toml": f"[environment]\n{environment}\n{PROJECT_FILE}",
        "pyproject.toml": PYPROJECT,
        "bench.py": BENCH,
        "src/model/__init__.py": model(10),
    }
    base, head = repo.commit(files), repo.commit({"src/model/__init__.py": model(30)})

    assert verdicts(compare(paceline, repo, base, head)) == {"nap": "slower"}


@pytest.mark.slow
def test_a_slowdown_that_comes_only_from_the_environment_shows(paceline, repo):
    def pinned(version):
        return {"paceline.toml": f'[environment]\nrequirements = ["six=={version}"]{PROJECT_FILE}'}

    code = "import six, time\ndef step(): time.sleep(0.03 if '1.17' in six.__version__ else 0.01)"
    base = repo.commit({"bench.py": BENCH, "model.py": code} | pinned("1.16.0"))
    head = repo.commit(pinned("1.17.0"))

    report = compare(paceline, repo, base, head)

    assert (verdicts(report), report["notes"]) == ({"nap": "slower"}, [])


def test_a_bump_in_a_nested_submodule_with_a_relative_url_shows(paceline, repo, tmp_path):
    inner, outer = Repo(tmp_path / "inner"), Repo(tmp_path / "outer")
    inner.commit({"model.py": model(10)})
    outer.git("submodule", "--quiet", "add", "../inner", "inner")
    outer.commit()
    repo.git("submodule", "--quiet", "add", "../outer", "outer")
    project_file = f'[environment]\npath = ["outer/inner"]\n{PROJECT_FILE}'
    base = repo.commit({"paceline.toml": project_file, "bench.py": BENCH})
    inner.commit({"model.py": model(30)})
    outer.git("submodule", "--quiet", "update", "--remote")
    outer.commit()
    repo.git("submodule", "--quiet", "update", "--remote")
    head = repo.commit()
    assert not os.listdir(repo.path / "outer/inner")

    assert verdicts(compare(paceline, repo, base, head)) == {"nap": "slower"}


def test_uncommitted_work_in_a_submodule_shows(paceline, repo, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit({"model.py": model(10)})
    repo.add_submodule(library, "library")
    project_file = f'[environment]\npath = ["library"]\n{PROJECT_FILE}'
    repo.commit({"paceline.toml": project_file, "bench.py": BENCH})
    repo.write({"library/model.py": model(30)})

    assert verdicts(compare(paceline, repo, "HEAD")) == {"nap": "slower"}
