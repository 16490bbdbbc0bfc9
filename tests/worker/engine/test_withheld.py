"""What the sandbox or a withheld secret takes from a case must not pass unnoticed."""

import json
import sys
from pathlib import Path

import pytest

from paceline_core.errors import PacelineError
from paceline_worker.builds.builder import BuildError
from paceline_worker.builds.pythons import given_python_folders
from tests.support.comparing import (
    benchmarks,
    compare,
    compare_sides,
    environment_with,
    verdicts,
)
from tests.support.repos import model
from tests.support.sandboxes import builder_of, sandboxed

BENCH = """
    import os, threading, time
    import side

    def nap():
        return lambda: time.sleep(0.002)

    def data():
        if not os.path.exists(os.environ["DATA"]):
            raise NotImplementedError("no data")
        return nap()

    def signed():
        return os.environ["SIGNING_KEY"]

    def threads():
        if not side.HEAD:
            for _ in range(25):
                threading.Thread(target=time.sleep, args=[600], daemon=True).start()
            time.sleep(600)
        return nap()
"""
# As `pip install -e` leaves it, with setuptools and no `src` folder.
HOOK = """
import sys
from importlib.machinery import PathFinder

class Finder:
    def find_spec(name, path=None, target=None):
        return PathFinder.find_spec(name, [{!r}]) if name == "model" else None

sys.meta_path.append(Finder)
"""


def add_origin(environment, folder, **about):
    (site,) = environment.glob("lib/*/site-packages")
    (info := site / f"{folder.name}.dist-info").mkdir()
    (info / "direct_url.json").write_text(json.dumps({"url": folder.as_uri(), "dir_info": about}))


@pytest.mark.slow
def test_editable_installs_are_measured_in_the_sandbox_and_not_the_checkout(
    paceline, settings, repo, tmp_path
):
    sandboxed(settings)
    repo.start_project()
    base, head = repo.path.with_name("base"), repo.path.with_name("head")
    repo.write({"../base/model.py": model(10), "../head/model.py": model(30)})
    by_path = environment_with(tmp_path / "base-env", {"model.pth": f"{base}\n"})
    hook = {"hook.pth": "import hook\n", "hook.py": HOOK.format(str(head))}
    by_hook = environment_with(tmp_path / "head-env", hook)
    add_origin(by_hook, head, editable=True)
    options = ("--base-python", by_path, "--head-python", by_hook)

    report = compare(paceline, repo, "HEAD", "HEAD", *options, PACELINE_SANDBOX="true")

    assert verdicts(report) == {"nap": "slower"}
    assert [report["loaded"][side]["model"]["path"] for side in ("base", "head")] == [
        f"{base}/model.py",
        f"{head}/model.py",
    ]


def test_the_folder_of_an_install_is_shown_only_if_it_is_editable(tmp_path):
    environment = environment_with(tmp_path / "env", {"hook.pth": "import hook\n\n# A comment\n"})
    for name, about in (("my lib", {"editable": True}), ("copied", {})):
        (tmp_path / name).mkdir()
        add_origin(environment, tmp_path / name, **about)

    found = given_python_folders(environment / "bin/python")

    beside = {each for each in found if each.parent == tmp_path}
    assert beside == {environment, tmp_path / "my lib"}


@pytest.mark.slow
def test_a_report_says_what_its_cases_may_have_lacked(paceline, settings, repo):
    sandboxed(settings)
    variables = {"PACELINE_SANDBOX": "true", "PACELINE_SANDBOX_PROCESSES": "20"}
    variables |= {"DATA": str(repo.path), "SIGNING_KEY": "a long secret"}

    def with_variables(*arguments):
        return paceline(*arguments, **variables)

    report = compare_sides(with_variables, repo, benchmarks("data", "signed", "threads"), BENCH)

    assert verdicts(report) == {"data": "skipped", "signed": "failed", "threads": "inconclusive"}
    assert "PACELINE_SANDBOX_PROCESSES" in report["by_name"]["threads"]["reason"]
    notes = "\n".join(report["notes"])
    assert "2 cases failed or skipped in the sandbox" in notes
    assert "SIGNING_KEY is withheld" in notes


def test_variables_that_need_a_withheld_secret_are_refused(settings, repo, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "a long secret")
    commit = repo.start_project('[environment]\nvariables = { HUB = "${HF_TOKEN}:$UNSET" }')
    with (
        builder_of(settings, repo) as builder,
        pytest.raises(PacelineError, match=r"HF_TOKEN is withheld.*PACELINE_PASS_VARIABLES"),
    ):
        builder.build(commit, python=Path(sys.executable))

    monkeypatch.setenv("PACELINE_PASS_VARIABLES", "HF_TOKEN")
    with builder_of(settings, repo) as builder:
        build = builder.build(commit, python=Path(sys.executable))
    assert build.variables["HUB"] == "a long secret:$UNSET"


@pytest.mark.slow
def test_a_failed_build_is_told_what_it_may_have_lacked(settings, repo, monkeypatch):
    monkeypatch.setenv("SIGNING_KEY", "a long secret")
    monkeypatch.setenv("UV_COMPILE_BYTECODE", "0")
    commit = repo.start_project(f'[environment]\nbuild = ["ls {repo.path} $SIGNING_KEY"]')
    with builder_of(sandboxed(settings), repo) as builder, pytest.raises(BuildError) as error:
        builder.build(commit)
    assert "SIGNING_KEY is withheld" in str(error.value)
    assert "PACELINE_SANDBOX_FOLDERS" in str(error.value)
