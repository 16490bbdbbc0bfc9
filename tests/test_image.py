"""What goes into an image, and what git leaves out."""

import subprocess
import tomllib

import pytest

from tests.support.compose import ROOT

SECRET_FILES = [".env", ".env.old", "backup.jsonl", "backup.jsonl.gz", "move.jsonl"]
SECRET_FILES += ["docs/monday.jsonl", "restored/paceline.db"]


def build_context(folder):
    """The files that `.dockerignore` lets through. Its patterns are globs from the top."""
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    first, *allowed = (line for line in lines if line and not line.startswith("#"))
    assert first == "*" and all(line.startswith("!") for line in allowed)
    found = [path for line in allowed for path in folder.glob(line[1:])]
    assert all(path.is_file() for path in found)  # A folder would bring all that is in it.
    return {str(path.relative_to(folder)) for path in found}


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True).stdout


def test_an_image_gets_every_file_of_the_package():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = settings["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = [*wheel["packages"], *wheel["force-include"], settings["project"]["readme"]]
    needed += ["pyproject.toml", "constraints.txt"]
    files = set(git("ls-files", *needed).splitlines())
    assert "pyproject.toml" in files
    assert files - build_context(ROOT) == set()  # Else `.dockerignore` needs a line.


def test_no_backup_or_token_gets_into_an_image_wherever_it_lies(tmp_path):
    code = "backend/paceline_backend/app.py"
    folders = [".", "backend/paceline_backend", "examples/numpy", "frontend/static", "migrations"]
    names = [*SECRET_FILES, "token", "dump.sql", "keys.json", ".paceline/paceline.db"]
    for path in [code, *(f"{folder}/{name}" for folder in folders for name in names)]:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    assert build_context(tmp_path) == {code}


@pytest.mark.parametrize("path", SECRET_FILES)
def test_git_leaves_out_settings_and_exports(path):
    assert git("check-ignore", path) == f"{path}\n"


def test_git_keeps_the_exports_that_tests_read():
    assert git("check-ignore", "tests/compatibility/releases/9.0.0/export.jsonl") == ""
