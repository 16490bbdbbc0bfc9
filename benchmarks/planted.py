"""A git history of the six models in `six_models/`, with slowdowns of known size; and noise."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

MODELS = ["lstm", "gru", "tanh", "mobilenet", "resnet18", "dense"]
SIX_MODELS = Path(__file__).parent / "six_models"

# Copies memory in random bursts, as a build or a data loader does.
NEIGHBOUR = """
import random, time
data = bytearray(64 << 20)
while True:
    until = time.time() + random.uniform(0.05, 1)
    while time.time() < until:
        bytes(data)
    time.sleep(random.uniform(0.05, 1))
"""


@contextlib.contextmanager
def neighbours(count: int) -> Iterator[None]:
    processes = [subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def unpacked(revision: str, folder: Path) -> dict[str, str]:
    """The variables that make `History.paceline` run another revision of Paceline."""
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", revision], cwd=SIX_MODELS.parents[1])
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    parts = (str(folder / part) for part in ("core", "worker", "backend", "cli"))
    return {"PYTHONPATH": os.pathsep.join(parts), "PACELINE_HOME": str(folder / "home")}


class History:
    def __init__(
        self, folder: Path, extra_files: dict[str, str] | None = None, source: Path = SIX_MODELS
    ) -> None:
        self.folder, self._count = folder, 0
        shutil.copytree(source, folder)
        for name, text in (extra_files or {}).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        self._git("init", "--initial-branch=master")

    def commit(self, slowdowns: dict[str, float] | None = None) -> str:
        self._count += 1
        text = f"# Commit {self._count}\nSLOWDOWNS = {slowdowns or {}!r}\n"
        (self.folder / "planted.py").write_text(text)
        self._git("add", "--all")
        self._git("commit", "--message", f"Commit {self._count}")
        return self._git("rev-parse", "HEAD")

    def paceline(self, *arguments: str, **variables: str) -> tuple[dict, float]:
        """A command's JSON, and the seconds it took."""
        command = [sys.executable, "-m", "paceline_cli", *arguments, "--format", "json"]
        started = time.monotonic()
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | variables, capture_output=True, text=True
        )
        if not done.stdout:
            sys.exit(done.stderr)
        return json.loads(done.stdout), time.monotonic() - started

    def _git(self, *arguments: str) -> str:
        identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
        command = ["git", *identity, *arguments]
        return subprocess.check_output(command, cwd=self.folder, text=True).strip()
