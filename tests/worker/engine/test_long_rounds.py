"""The screen, in which both sides run at once."""

import pytest

from tests.support.comparing import benchmarks, compare_sides

pytestmark = pytest.mark.slow

# Only the screen runs the fortieth step of one side while the other is running.
CLASHING = """
import itertools, pathlib, time

def is_running(pid):
    return pathlib.Path(f"/proc/{{pid}}/stat").read_text().split()[2] == "R"

def spin():
    import os, side
    own, other = (pathlib.Path({folder!r}, str(each)) for each in (side.HEAD, not side.HEAD))
    own.write_text(str(os.getpid()))
    count = itertools.count()

    def step():
        until = time.process_time() + 0.01
        while time.process_time() < until:
            pass
        if next(count) == 40 and is_running(other.read_text()):
            raise OSError("in use")

    return step
"""


def test_sides_that_can_t_run_at_once_are_timed_in_turns(paceline, repo, tmp_path):
    bench = CLASHING.format(folder=str(tmp_path))

    report = compare_sides(paceline, repo, benchmarks("spin"), bench, "--horizon", "40")

    assert report["by_name"]["spin"]["verdict"] == "unchanged"
