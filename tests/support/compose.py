"""What Compose makes of the repository's files and a `.env`. It needs no engine for that."""

import json
import subprocess
import tempfile
from pathlib import Path

from tests.support.api import ADMIN_TOKEN
from tests.support.services import require

ROOT = Path(__file__).parents[2]
SECRETS = {
    "POSTGRES_PASSWORD": "the-postgres-password",
    "REDIS_PASSWORD": "the-redis-password",
    "PACELINE_ADMIN_TOKEN": ADMIN_TOKEN,
    "PACELINE_WORKER_TOKEN": "the-worker-token-of-the-tests",
}
WORKERS = ("worker", "gpu-worker")


def configure(dot_env, shell=None):
    """In a folder of its own, as the checkout may have a real `.env`."""
    command = [require("docker-compose", "docker-compose"), "--profile", "gpu"]
    command += ["config", "--format", "json"]
    with tempfile.TemporaryDirectory() as folder:
        for file in ROOT.glob("docker-compose*.yml"):
            if "override" not in file.name:
                Path(folder, file.name).write_text(file.read_text())
        if dot_env:
            Path(folder, ".env").write_text("".join(f"{k}={v}\n" for k, v in dot_env.items()))
        return subprocess.run(command, cwd=folder, env=shell or {}, capture_output=True, text=True)


def project(**dot_env):
    done = configure(SECRETS | dot_env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.replace("$$", "$"))


def services(**dot_env):
    return project(**dot_env)["services"]
