"""Noise, measured by comparing code with itself."""

import math
import os
import statistics
import sys
import tempfile
from pathlib import Path

from paceline_core.errors import PacelineError
from paceline_core.git.command import git
from paceline_core.settings import Settings
from paceline_core.statistics.verdicts import round_log_ratio, suggest_margin
from paceline_worker.doctor.checks import Finding
from paceline_worker.local import Selection, Workspace
from paceline_worker.watcher import Watcher

_NOISY = 0.02
_PROJECT = """
[[benchmark]]
name = "probe"
run = "probe.py:probe"
params = { size = [128, 384, 768] }
"""
_PROBE = """
import numpy as np

def probe(size):
    x = np.random.rand(size, size).astype("float32") / size
    return lambda: np.tanh(x @ x)
"""


def of_machine(settings: Settings, watcher: Watcher) -> Finding:
    """Times matrix products on Paceline's own NumPy, so that nothing has to be installed."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        git(folder, "init", "--quiet")
        (folder / "paceline.toml").write_text(_PROJECT)
        (folder / "probe.py").write_text(_PROBE)
        plain = {"home": folder / "home", "measure_as": None, "sandbox": False}
        private = settings.model_copy(update=plain)
        python = Path(os.path.abspath(sys.executable))
        cases = (
            Workspace(private, folder, Selection(measure={"budget": 20}))
            .compare(None, None, watcher, pythons={"base": python, "head": python})
            .cases
        )
    rounds = [[(r.base_ms, r.head_ms) for r in case.timings] for case in cases if case.rounds > 1]
    if not rounds:
        raise PacelineError(f"The noise couldn't be measured: {cases[0].reason}.")
    paired = _root_mean_square([round_log_ratio(*pair) for case in rounds for pair in case])
    raw = _root_mean_square(
        [statistics.stdev(math.log(statistics.median(ms)) for ms, _ in case) for case in rounds]
    )
    detail = f"one round in turns is off by {paired:.1%}; raw speed varies by {raw:.1%}"
    numbers = {"paired": paired, "raw": raw}
    if paired > _NOISY:
        advice = "verdicts will take more rounds, so stop other work if you can"
        return Finding("Noise", "warning", f"{detail}; {advice}", numbers)
    return Finding("Noise", "ok", detail, numbers)


def between_builds(workspace: Workspace, watcher: Watcher) -> Finding:
    cases = workspace.compare(None, None, watcher, rebuild=True).cases
    compared = [(case.change, case.label) for case in cases if case.change is not None]
    if not compared:
        raise PacelineError(f"No case ran on both builds. {cases[0].label}: {cases[0].reason}")
    change, label = max(compared, key=lambda pair: abs(pair[0]))
    margin, current = suggest_margin(change), workspace.measure.margin
    detail = f"two builds of one commit differ by up to {abs(change):.1%} ({label}); "
    numbers = {"difference": abs(change), "margin": margin}
    if margin <= current:
        advice = f"a margin of {margin:.1%} would do, and yours is {current:.1%}"
        return Finding("Rebuild", "ok", detail + advice, numbers)
    advice = f'set margin = "{margin:.1%}" and resolution = "{margin + 0.02:.1%}" in [measure]'
    return Finding("Rebuild", "warning", detail + advice, numbers)


def _root_mean_square(values: list[float]) -> float:
    return math.sqrt(statistics.fmean(value**2 for value in values))
