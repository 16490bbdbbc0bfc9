"""A process that is stopped while it holds the host's locks."""

import errno
import fcntl
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from paceline_core import pulses
from paceline_core.locks import FileLock
from paceline_worker.builds.cache import Cache
from paceline_worker.host.cores import Host
from paceline_worker.host.hardware import Core
from paceline_worker.host.holding import BreachError
from paceline_worker.host.urgency import wait_for_urgent
from paceline_worker.watcher import Watcher
from tests.support.services import wait_for

CORES = [Core(0, "0", (0,))]
# Says the ID of a command that it runs, holds on until a line comes in, and says how that ended.
HOLDER = """
import sys
from pathlib import Path
from paceline_worker.builds.cache import Cache
from paceline_worker.host.cores import Host
from paceline_worker.host.hardware import Core
from paceline_worker.host.urgency import urgent_work
from paceline_worker.processes import Child
from paceline_worker.watcher import Watcher

folder = Path(sys.argv[1])
host = Host(folder / "locks", [Core(0, "0", (0,))])

def time_something(_entry):
    with urgent_work(host), host.reserve(1, Watcher()):
        child = Child(["/bin/sleep", "600"], folder, {}, None, 2)
        print(child.pid)
        input()

try:
    with Cache(folder / "cache", 1e9).use("key", "commit", time_something, lambda: None):
        print("kept")
except Exception as error:
    print(type(error).__name__)
"""


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(pulses, "patience", lambda: 0.1)
    monkeypatch.setattr(pulses, "GRACE_SECONDS", 0.1)


@pytest.fixture
def frozen(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-uc", HOLDER, tmp_path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as holder:
        holder.command = int(holder.stdout.readline())
        holder.send_signal(signal.SIGSTOP)
        wait_for(lambda: psutil.Process(holder.pid).status() == psutil.STATUS_STOPPED)
        yield holder
        holder.kill()


def thaw(holder):
    holder.send_signal(signal.SIGCONT)
    return holder.communicate("\n")[0].strip()


def test_a_frozen_holder_is_passed_over_and_both_notice_if_it_wakes(tmp_path, frozen):
    host = Host(tmp_path / "locks", CORES)
    wait_for_urgent(host, Watcher())
    with host.whole(Watcher()):
        wait_for(lambda: not psutil.pid_exists(frozen.command))
    with host.reserve(1, Watcher()) as cpus:
        assert cpus.timing == (0,)

    with pytest.raises(BreachError, match="was frozen"), host.reserve(1, Watcher()):
        ended = thaw(frozen)

    assert ended == "BreachError"
    with host.reserve(1, Watcher()) as cpus:
        assert cpus.timing == (0,)


def test_what_a_frozen_process_was_building_is_left_to_it(tmp_path, frozen):
    cache = Cache(tmp_path / "cache", 1e9)
    with cache.use("key", "commit", lambda entry: (entry / "built").touch(), lambda: None) as own:
        for _ in range(5):
            cache.evict()
            time.sleep(0.1)
        assert list((tmp_path / "cache/key").iterdir()) == []
        assert thaw(frozen) == "kept"
        assert (own.folder / "built").exists()


def test_a_round_stands_if_the_frozen_holder_is_killed_during_it(tmp_path, frozen):
    with Host(tmp_path / "locks", CORES).reserve(1, Watcher()):
        frozen.kill()
        frozen.wait()
    with FileLock(tmp_path / "locks/core-0") as lock:
        assert (lock.try_take(), lock.is_beside_frozen()) == (True, False)
    assert list((tmp_path / "locks/core-0.holders").iterdir()) == []


def test_a_holder_that_is_awake_keeps_its_lock_whatever_the_clocks_do(tmp_path, monkeypatch):
    monkeypatch.setattr(pulses, "patience", lambda: 60)
    hours = iter(range(0, 10**9, 3600))
    with FileLock(tmp_path / "lock") as holder, FileLock(tmp_path / "lock") as waiter:
        holder.take()
        (file,) = (tmp_path / "lock.holders").iterdir()
        with monkeypatch.context() as jumping:
            jumping.setattr(time, "monotonic", lambda: next(hours))
            for _ in range(2):  # Together they are past the patience, but for the beat between.
                assert not any(waiter.try_take() for _ in range(50))
                beat = file.stat().st_mtime
                while file.stat().st_mtime == beat:
                    time.sleep(0.05)
        assert not holder.was_breached()


def test_a_holder_whose_count_cannot_be_written_is_not_taken_for_frozen(tmp_path, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "utime", no_room)
    with FileLock(tmp_path / "lock") as holder, FileLock(tmp_path / "lock") as waiter:
        holder.take()
        for _ in range(5):
            assert not waiter.try_take()
            time.sleep(0.1)
        assert not holder.was_breached()


def test_a_holder_of_the_first_release_is_waited_for(tmp_path):
    with (tmp_path / "lock").open("w") as old, FileLock(tmp_path / "lock") as lock:
        fcntl.flock(old, fcntl.LOCK_EX)
        assert not lock.try_take()
        fcntl.flock(old, fcntl.LOCK_UN)
        assert lock.try_take()
        with pytest.raises(BlockingIOError):
            fcntl.flock(old, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_many_that_come_at_once_hold_a_lock_one_by_one(tmp_path, monkeypatch):
    monkeypatch.setattr(pulses, "patience", lambda: 60)
    inside = []

    def visit(_):
        with FileLock(tmp_path / "lock") as lock:
            lock.take()
            inside.append(lock)
            time.sleep(0.001)
            together = len(inside)
            inside.remove(lock)
            return together

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(visit, range(80))) == {1}
