"""The demo's repository: each commit pins a release of MXNet, and nothing else changes."""

import shutil
from pathlib import Path

from paceline_core.git.command import git

RELEASES = ("1.6.0", "1.7.0.post2", "1.8.0.post0", "1.9.0", "1.9.1")
UPGRADE = "2.0.0b1"
UPGRADE_BRANCH = "mxnet-2"

_PROJECT_FILE = """\
[environment]
python = "{python}"
requirements = "requirements.txt"

[measure]
suites = ["rnn", "cnn", "quantized"]
budget = "80s"

[suite.cnn]
params = {{ mode = "inference", batch = 1 }}  # Training takes seconds a step on 1.6.
"""
_SETTINGS = ("user.name=Paceline demo", "user.email=", "commit.gpgSign=false", "tag.gpgSign=false")
_IDENTITY = [word for each in (*_SETTINGS, "core.hooksPath=/dev/null") for word in ("-c", each)]


def tag(release: str) -> str:
    return f"mxnet-{release.partition('.post')[0]}"


def make_repository(folder: Path, python: str) -> None:
    if folder.exists():
        return
    draft = folder.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    git(draft, "init", "--quiet", "--initial-branch=master")
    (draft / "paceline.toml").write_text(_PROJECT_FILE.format(python=python))
    for release in RELEASES:
        _pin(draft, release, python)
        git(draft, *_IDENTITY, "tag", tag(release))
    git(draft, "switch", "--quiet", "--create", UPGRADE_BRANCH)
    _pin(draft, UPGRADE, python)
    git(draft, "switch", "--quiet", "master")
    draft.rename(folder)


def _pin(folder: Path, release: str, python: str) -> None:
    # NumPy 1.23 was never built for Python 3.12, which also lacks the distutils that MXNet imports.
    others = "numpy==1.26.4\nsetuptools<80\n" if python == "3.12" else "numpy==1.23.5\n"
    (folder / "requirements.txt").write_text(f"mxnet=={release}\n{others}")
    git(folder, "add", "--all")
    verb = "Start on" if release == RELEASES[0] else "Upgrade to"
    git(folder, *_IDENTITY, "commit", "--quiet", "--message", f"{verb} MXNet {release}")
