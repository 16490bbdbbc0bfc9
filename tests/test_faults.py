import subprocess
import sys
from pathlib import Path

from tests.support.services import require, require_libfaketime

SCRIPT = Path(__file__).parents[1] / "benchmarks" / "faults.py"
# The jump of the clock kills a worker too.
KINDS = ["kill-server", "flush-redis", "restart-redis", "restart-postgres", "server-clock-back"]
KINDS += ["lose-claim-answer"]


def test_a_fleet_loses_nothing_through_kills_restarts_and_a_clock_set_back(postgres, tmp_path):
    require("redis-server", "redis-server")
    require_libfaketime()
    options = ["--jobs", "21", "--faults", "6", "--only", *KINDS, "--keep", tmp_path / "fleet"]
    done = subprocess.run([sys.executable, SCRIPT, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Faults: 6," in done.stdout
    assert "Jobs: 21 done of 21" in done.stdout
