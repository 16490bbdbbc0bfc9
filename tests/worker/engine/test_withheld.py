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


@pytest.mark.slow
def test_editable_installs_are_measured_in_the_sandbox_and_not_the_checkout(
    paceline, settings, repo, tmp_path
):
    sandboxed(settings)
    repo.start_project()
    options = []
    for side, milliseconds in (("base", 10), ("head", 30)):
        repo.write({f"../{side}/model.py": model(milliseconds)})
        files = {"model.pth": f"{repo.path.parent / side}\n"}
        options += [f"--{side}-python", environment_with(tmp_path / f"{side}-env", files)]

    report = compare(paceline, repo, "HEAD", "HEAD", *options, PACELINE_SANDBOX="true")

    assert verdicts(report) == {"nap": "slower"}


def test_an_editable_install_with_an_import_hook_is_found_too(tmp_path):
    environment = environment_with(tmp_path / "env", {"hook.pth": "import hook\n\n# A comment\n"})
    (site,) = environment.glob("lib/*/site-packages")
    for name, about in (("my lib", {"editable": True}), ("copied", {})):
        (tmp_path / name).mkdir()
        (site / f"{name}.dist-info").mkdir()
        origin = {"url": (tmp_path / name).as_uri(), "dir_info": about}
        (site / f"{name}.dist-info/direct_url.json").write_text(json.dumps(origin))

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
