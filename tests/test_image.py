"""What goes into an image, and what git leaves out."""

import re
import subprocess
import tomllib
from pathlib import Path

import pytest

from tests.support.compose import ROOT

SECRET_FILES = [".env", ".env.old", "backup.jsonl", "backup.jsonl.gz", "move.jsonl"]
SECRET_FILES += ["docs/monday.jsonl", "restored/paceline.db"]


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True).stdout


def files_in_an_image(folder, files):
    """Those that `.dockerignore` lets through, and the Dockerfile's own command leaves."""
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    first, *allowed = (line for line in lines if not line.startswith("#"))
    assert first == "*" and all(re.fullmatch(r"![\w./]+", line) for line in allowed)
    for name in files:
        if any(Path(name).is_relative_to(line[1:]) for line in allowed):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).touch()
    dockerfile = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    (sift,) = re.findall(r"(?m)^RUN (find \*/ .*)", dockerfile)
    subprocess.run(sift, shell=True, cwd=folder, check=True)
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_an_image_gets_every_file_of_the_package_and_no_backup_or_token(tmp_path):
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = settings["tool"]["hatch"]["build"]["targets"]["wheel"]
    folders = [*wheel["packages"], *wheel["force-include"]]
    needed = git(
        "ls-files", *folders, "README.md", "pyproject.toml", "constraints.txt"
    ).splitlines()
    names = [
        *SECRET_FILES,
        "token",
        "dump.sql",
        "keys.json",
        "secrets.yml",
        ".paceline/paceline.db",
    ]
    strays = [f"{folder}/{name}" for folder in [".", *folders] for name in names]
    assert files_in_an_image(tmp_path, [*git("ls-files").splitlines(), *strays]) == set(needed)


@pytest.mark.parametrize("path", SECRET_FILES)
def test_git_leaves_out_settings_and_exports(path):
    assert git("check-ignore", path) == f"{path}\n"


def test_git_keeps_the_exports_that_tests_read():
    assert git("check-ignore", "tests/compatibility/releases/9.0.0/export.jsonl") == ""
