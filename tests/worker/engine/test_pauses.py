"""The worker and its benchmark stand still together, as in a paused container."""

import sys
import time
from pathlib import Path
from types import SimpleNamespace

from paceline_core.model.cases import Case
from paceline_core.statistics.verdicts import Rule
from paceline_worker.engine import process_group
from paceline_worker.engine.long_rounds import Horizon
from paceline_worker.engine.process import LaunchOptions
from paceline_worker.engine.provenance import Provenance
from paceline_worker.engine.rounds import ComparisonRound
from paceline_worker.engine.samples import CaseSamples, SideSamples
from paceline_worker.host.cores import Host
from paceline_worker.watcher import Watcher
from tests.support.repos import PROJECT_FILE
from tests.support.sandboxes import builder_of

# Each set-up leaves a line. In the first few, a step is slow and puts the worker's clock forward.
BENCH = """
    import time

    def nap():
        with open({log!r}, "a+") as log:
            log.write("set up\\n")
            log.seek(0)
            pauses = [0.3] * (len(log.readlines()) <= {paused})

        def step():
            if pauses:
                with open({clock!r}, "a") as clock:
                    clock.write("x")
                time.sleep(pauses.pop())
            time.sleep(0.001)

        return step
"""


def one_round(settings, repo, tmp_path, monkeypatch, paused):
    """Returns the case's problem, its rounds, and how often it was set up."""
    log, clock = tmp_path / "log", tmp_path / "clock"
    clock.touch()
    jumping = SimpleNamespace(monotonic=lambda: time.monotonic() + 3600 * clock.stat().st_size)
    monkeypatch.setattr(process_group, "time", jumping)
    monkeypatch.setattr(process_group, "_PAUSE_SECONDS", 30)
    bench = BENCH.format(log=str(log), clock=str(clock), paused=paused)
    commit = repo.commit({"paceline.toml": PROJECT_FILE, "bench.py": bench})
    case = Case(name="nap", run="bench.py:nap")
    samples = CaseSamples(case, {"head": SideSamples()}, Rule(0.01, 0.02, 1))
    resources = process_group.Resources(Host(settings.lock_dir), 1, None, 60, 2**34, Watcher())
    with builder_of(settings, repo) as builder:
        builds = {"head": builder.build(commit, python=Path(sys.executable))}
        provenance = Provenance(builds, builder.mirror)
        with resources.process_group() as group:
            ComparisonRound(group, provenance, LaunchOptions(1, None)).time(samples, Horizon(10, 1))
    return samples.sides["head"].problem, samples.rounds, len(log.read_text().splitlines())


def test_a_paused_round_does_not_time_out_and_is_timed_again(settings, repo, tmp_path, monkeypatch):
    assert one_round(settings, repo, tmp_path, monkeypatch, paused=1) == (None, 1, 2)


def test_a_case_that_is_always_paused_still_ends(settings, repo, tmp_path, monkeypatch):
    assert one_round(settings, repo, tmp_path, monkeypatch, paused=100) == (None, 1, 3)
