"""What a GPU changes about a group's processes. None of it needs a driver."""

import os
import sys
from pathlib import Path

import pytest

from paceline_core.model.cases import Case
from paceline_worker.builds.environments import Build
from paceline_worker.engine.process import LaunchOptions
from paceline_worker.engine.process_group import Resources
from paceline_worker.host.cores import Host
from paceline_worker.host.gpus import Gpu
from paceline_worker.watcher import Watcher

GPU = Gpu("GPU-aaaa", "Stand-in", "1.0", 2**30)


@pytest.fixture
def group(tmp_path):
    resources = Resources(Host(tmp_path / "locks"), 1, GPU, 60, 2**34, Watcher())
    with resources.process_group() as opened:
        yield opened


@pytest.fixture
def build(tmp_path):
    (tmp_path / "bench.py").write_text("def nap(): return int")
    return Build("head", Path(sys.executable), tmp_path, [], {}, tmp_path)


def test_sides_that_are_set_up_one_by_one_are_timed_on_the_same_core(group, build):
    group.start({"base": build, "head": build}, LaunchOptions(1, None))

    group.set_up_all(Case(name="nap", run="bench.py:nap"), {"base": None, "head": None})

    base, head = (os.sched_getaffinity(process.pid) for process in group.members.values())
    assert base == head


def test_a_searchs_trial_runs_on_a_gpu_though_it_takes_no_device(group, build):
    group.start({"trial": build}, LaunchOptions(1, GPU))
    case = Case(name="installed", run="search.trials:installed", builtin=True)

    reply = group.ask_one("trial", {"do": "call", "case": case.model_dump()})

    assert reply["value"]["python"] == "{}.{}".format(*sys.version_info)
