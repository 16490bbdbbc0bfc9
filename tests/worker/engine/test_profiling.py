"""Real comparisons, sampled by the real py-spy."""

import json

from paceline_core import limits
from tests.support.comparing import compare, on_both_sides
from tests.support.users import needs_root

MODEL = """
import time
WAIT = 0.005

def helper():
    time.sleep(WAIT)

class Model:
    def forward(self):
        helper()

def step():
    Model().forward()
    return 1
"""
# Shifts every line, and edits `step` to no effect.
HARMLESS = "import os\n\n" + MODEL.replace("return 1", "return 2 - 1")


def compared(paceline, repo, head, *options, **variables):
    repo.start_project()
    repo.commit({"model.py": MODEL})
    repo.write({"model.py": head})
    (case,) = compare(paceline, repo, "HEAD", *options, **variables)["cases"]
    assert case["verdict"] == "slower"
    return case


def test_the_changed_function_is_named_with_the_line_that_takes_the_time(paceline, repo):
    head = HARMLESS.replace("  helper()", "  helper()\n        helper(), helper()")

    case = compared(paceline, repo, head, *on_both_sides())

    first = case["operators"][0]
    assert (first["name"], first["file"], first["changed"]) == ("Model.forward", "model.py", True)
    assert head.splitlines()[first["line"] - 1].strip() == "helper(), helper()"
    calls = [(call["depth"], call["name"]) for call in case["flame_graph"] if call["file"]]
    assert calls[:3] == [(0, "step"), (1, "Model.forward"), (2, "helper")]


def test_a_changed_constant_is_not_blamed_on_a_changed_function(paceline, repo):
    odd_name = "helper.__code__ = helper.__code__.replace(co_filename='\\x1b[1m;\\n' + 'x' * 999)"

    case = compared(paceline, repo, HARMLESS.replace("0.005", "0.015") + odd_name, *on_both_sides())

    first = case["operators"][0]
    assert (first["name"], first["changed"]) == ("helper", False)
    assert first["file"] == "x" * limits.FRAME_TEXT
    assert "\\u001b" not in json.dumps(case)


@needs_root
def test_code_that_runs_as_another_user_is_sampled(paceline, repo, as_nobody):
    user = {"PACELINE_MEASURE_AS": "nobody", "PACELINE_MEASURE_DIR": str(as_nobody.measure_dir)}

    case = compared(paceline, repo, MODEL.replace("(WAIT)", "(3 * WAIT)"), **user)

    assert case["operators"][0]["name"] == "helper"


@needs_root
def test_where_sampling_is_refused_the_verdict_stands_with_the_cure(paceline, repo, as_nobody):
    user = {"PACELINE_MEASURE_AS": "nobody", "PACELINE_MEASURE_DIR": str(as_nobody.measure_dir)}
    undumpable = "import ctypes\nctypes.CDLL(None).prctl(4, 0, 0, 0, 0)\n"

    case = compared(paceline, repo, undumpable + MODEL.replace("0.005", "0.015"), **user)

    assert (case["operators"], case["flame_graph"]) == ([], [])
    assert "py-spy may not read the benchmark's process; set `kernel.yama" in case["reason"]
