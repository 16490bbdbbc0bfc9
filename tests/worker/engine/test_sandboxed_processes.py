"""The engine steers processes by their IDs, which the sandbox changes. All must hold in it too."""

import contextlib
import os
import sys
from pathlib import Path

import psutil
import pytest

from paceline_core.model.cases import Case
from paceline_worker.engine.process import LaunchOptions
from paceline_worker.engine.process_group import CaseError, Resources
from paceline_worker.engine.sampler import sampling
from paceline_worker.host.cores import Host
from paceline_worker.host.user import measuring_user
from paceline_worker.watcher import Watcher
from tests.support.repos import PROJECT_FILE
from tests.support.sandboxes import builder_of, sandboxed
from tests.support.services import wait_for

BENCH = """
    import ctypes, multiprocessing, os, signal, subprocess, sys, threading, time
    from multiprocessing.shared_memory import SharedMemory

    def nap():
        return lambda: time.sleep(0.001)

    def helped():
        subprocess.Popen(["sleep", "600"])
        subprocess.Popen(["sleep", "601"], start_new_session=True)
        threading.Thread(target=time.sleep, args=[600], daemon=True).start()
        held = b"x" * 100_000_000
        return lambda: held[0]

    def pooled():
        pool, shared = multiprocessing.Pool(2), SharedMemory(create=True, size=70_000_000)
        shared.buf[-1] = 7
        assert pool.apply(last_byte, [shared.name]) == 7
        assert multiprocessing.Manager().list([1])[0] == 1
        return lambda: pool.map(sum, [range(1_000_000)] * 2)

    def last_byte(name):
        shared = SharedMemory(name)
        return shared.buf[-1]

    def segfault(): ctypes.string_at(0)
    def abort(): os.abort()
    def exit_139(): os._exit(139)
    def kill_the_first():
        for number in (signal.SIGINT, signal.SIGSTOP, signal.SIGKILL):
            os.kill(os.getppid(), number)
        os._exit(3)

    def eat(): held = b"x" * 150_000_000; time.sleep(600)
    def fill_tmp(): grow("/tmp/big")
    def fill_shm(): grow("/dev/shm/big")
    def grow(path):
        os.posix_fallocate(os.open(path, os.O_CREAT | os.O_WRONLY), 0, 150_000_000)
        time.sleep(600)
    def spawn():
        subprocess.run("for n in $(seq 25); do setsid sleep 600 & done", shell=True)
        time.sleep(600)
"""


@pytest.fixture
def start(settings, repo, tmp_path):
    """Gives a group with a process for `head`, in a sandbox with these settings."""
    commit = repo.commit({"paceline.toml": PROJECT_FILE, "bench.py": BENCH})
    stack = contextlib.ExitStack()

    def group_of(own=settings, **changes):
        builder = stack.enter_context(builder_of(sandboxed(own, **changes), repo))
        build = builder.build(commit, python=Path(sys.executable))
        resources = Resources(Host(tmp_path / "locks"), 1, None, 60, 2**34, Watcher())
        group = stack.enter_context(resources.process_group())
        group.start({"head": build}, LaunchOptions(1, None))
        return group

    with stack:
        yield group_of


def set_up(group, name):
    return group.set_up_all(Case(name=name, run=f"bench.py:{name}"), {"head": None})["head"]


def problem_of(group, name):
    with pytest.raises(CaseError) as error:
        set_up(group, name)
    return error.value.problem


def test_the_benchmarks_own_process_is_paused_pinned_weighed_and_ended(start):
    group = start()
    set_up(group, "helped")
    member = group.members["head"]
    process = psutil.Process(member.pid)
    helpers = {each.cmdline()[-1]: each for each in process.children()}

    assert process.cmdline()[1].endswith("boot.py")
    wait_for(lambda: process.status() == helpers["600"].status() == psutil.STATUS_STOPPED)
    tasks = [thread.id for thread in process.threads()] + [each.pid for each in helpers.values()]
    assert len(tasks) == 4
    for cpu in os.sched_getaffinity(0):
        member.pin([cpu])
        assert [os.sched_getaffinity(task) for task in tasks] == [{cpu}] * 4
    assert 100e6 < member.memory() < 160e6
    assert 100e6 < group.run_round({"head": 0.01}, 1)["head"].peak < 160e6

    group.close()
    assert not any(each.is_running() for each in (process, *helpers.values()))


def test_a_pool_with_shared_memory_works_and_its_work_is_counted(start):
    group = start()

    assert set_up(group, "pooled")["helped"]
    blocks = group.take_turns({"head": 0.01}, 3)["head"].blocks
    assert sum(block.least for block in blocks) > 2 * sum(block.cpu for block in blocks)


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("segfault", "was killed by SIGSEGV"),
        ("abort", "was killed by SIGABRT"),
        ("exit_139", "exited with status 139"),
        ("kill_the_first", "exited with status 3"),
    ],
)
def test_a_signal_is_told_from_an_exit_status(start, name, ending):
    problem = problem_of(start(), name)
    assert (problem.cause, problem.reason) == ("failed", f"crashed: its process {ending}")


@pytest.mark.parametrize("name", ["eat", "fill_tmp", "fill_shm"])
def test_the_limit_on_memory_is_named_with_its_setting(start, name):
    problem = problem_of(start(sandbox_memory_gb=0.1), name)
    assert problem.cause == "memory"
    assert problem.reason.endswith("limit of 100 MB of memory (PACELINE_SANDBOX_MEMORY_GB)")


def test_the_limit_on_processes_counts_those_that_left_their_parent(start):
    problem = problem_of(start(sandbox_processes=20), "spawn")
    assert problem.cause == "failed"
    assert problem.reason.endswith("20 processes and threads (PACELINE_SANDBOX_PROCESSES)")


def test_the_profiler_reads_its_stacks_from_outside(either_user, start):
    group = start(either_user)
    set_up(group, "nap")

    with sampling(group.members["head"].pid, measuring_user(either_user)) as stacks:
        group.take_turns({"head": 0.001}, 10)

    assert any(stack[-1].file.endswith("/src/bench.py") for stack in stacks)
