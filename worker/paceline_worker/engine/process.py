"""One side's process, which stays loaded for a round and runs only when asked."""

import contextlib
import functools
import importlib.util
import json
import os
import random
import signal
import socket
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import psutil

from paceline_core.text import hide_credentials, printable
from paceline_worker.builds.environments import Build
from paceline_worker.harness import tasks
from paceline_worker.host.gpus import Gpu
from paceline_worker.processes import Child

Reply = dict[str, Any]
# "memory" is running out of it. The last three are limits that the user set.
Cause = Literal["failed", "skipped", "memory", "max_latency", "max_memory", "budget"]

_BOOT = Path(__file__).parents[1] / "harness" / "boot.py"
_OUTPUT_BYTES = 6000
_CRASH_BYTES = 100_000
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


@dataclass(frozen=True)
class LaunchOptions:
    """How to start a process. The sides of a comparison share one for a round."""

    threads: int
    gpu: Gpu | None
    profiling: bool = False
    hash_seed: int = field(default_factory=lambda: random.randrange(1, 2**32))


@dataclass(frozen=True)
class Problem:
    """Why a side of a comparison, or a search's candidate, can't go on."""

    cause: Cause
    reason: str
    bad_input: str = ""  # A ValueError's message alone, which suits a sentence about the input.


class BenchmarkProcess:
    """A child process that runs the harness in one build, and is paused between requests."""

    def __init__(self, build: Build, launch: LaunchOptions, cpus: Sequence[int]) -> None:
        self.launch = launch
        self.is_new = True  # Until its first request.
        self.channel, theirs = socket.socketpair()
        self._output = tempfile.TemporaryFile("a+b", dir=build.scratch)  # noqa: SIM115
        self._received = b""
        with theirs:
            self._process = Child(
                [build.python, _BOOT, str(theirs.fileno())],
                build.root,
                _variables(build, launch),
                build.user,
                self._output.fileno(),
                [theirs.fileno()],
                build.sandbox and build.sandbox.reading(*map(Path, _lent_packages())),
            )
        self.pid = self._process.pid
        self.pin(cpus)
        self._write(
            paths=[str(path) for path in build.paths],
            installed_first=build.installed_first,
            scratch=str(build.scratch),
            device="gpu" if launch.gpu else "cpu",
            threads=launch.threads,
            profiling=launch.profiling,
            lent=_lent_packages(),
        )

    def send(self, request: dict[str, Any]) -> None:
        self.is_new = False
        self._process.signal(signal.SIGCONT)
        self._write(**request)

    def receive(self) -> Reply | Problem | None:
        """The reply, once all of it has come. The process then stays paused until the next request.

        Pausing is what keeps spinning threads from stealing time from the other side.
        """
        data = b""
        with contextlib.suppress(ConnectionError):
            data = self.channel.recv(1 << 20)
        if not data:
            return self.crash()
        self._received += data
        if not self._received.endswith(b"\n"):
            return None
        self._process.signal(signal.SIGSTOP)
        reply: Reply = json.loads(self._received)
        self._received = b""
        if "problem" in reply:
            texts = (reply["reason"], reply.get("bad_input", ""))
            return Problem(reply["problem"], *(hide_credentials(printable(text)) for text in texts))
        return reply

    def has_ended(self) -> bool:
        return self._process.exit_code() is not None

    def crash(self) -> Problem:
        if (code := self._process.exit_code(wait=5)) is None:
            return Problem("failed", "its process closed the connection to Paceline")
        # SIGKILL from nowhere is how the kernel answers a lack of memory.
        lacked_memory = code == -signal.SIGKILL and self._process.limit != "processes"
        cause: Cause = "memory" if lacked_memory else "failed"
        said = _last_words(self._tail(_CRASH_BYTES)) if code == -signal.SIGABRT else ""
        how = self._process.describe_exit()
        return Problem(cause, f"crashed: its process {how}{said and ': '}{said}")

    def pin(self, cpus: Sequence[int]) -> None:
        if sys.platform == "linux":
            for thread in tasks.threads(self.pid) + tasks.descendants(self.pid):
                with contextlib.suppress(OSError):
                    os.sched_setaffinity(int(os.path.basename(thread)), cpus)

    def memory(self) -> int:
        """Its RSS in bytes, with that of the processes that it started."""
        total = 0
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self.pid)
            for each in (process, *_descendants(process)):
                total += each.memory_info().rss
        return total

    def take_output(self) -> str:
        """The end of what it has printed since the last call."""
        text = self._tail(_OUTPUT_BYTES)
        self._output.truncate(0)
        return text

    def close(self) -> None:
        self._process.close()
        self.channel.close()
        self._output.close()

    def _tail(self, size: int) -> str:
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - size))
        return hide_credentials(printable(self._output.read().decode(errors="replace")))

    def _write(self, **message: Any) -> None:
        with contextlib.suppress(ConnectionError):  # `receive` will find it dead, and say how.
            self.channel.sendall(json.dumps(message).encode() + b"\n")


@functools.cache
def _lent_packages() -> list[str]:
    """With the worker's own asv-runner, any interpreter can run a suite, and all run it alike."""
    specs = map(importlib.util.find_spec, ("asv_runner", "pympler"))
    return [os.path.dirname(spec.origin) for spec in specs if spec and spec.origin]


def _last_words(output: str) -> str:
    """Why it aborted: a C++ exception's message, or else the last line before Python's stacks."""
    own = output.partition("Fatal Python error: Aborted")[0]
    lines = [line.strip() for line in own.splitlines() if line.strip()]
    thrown = [line.removeprefix("what():").strip() for line in lines if line.startswith("what():")]
    return "".join((thrown or lines)[-1:])[:500]


def _descendants(process: psutil.Process) -> list[psutil.Process]:
    if sys.platform != "linux":
        return process.children(recursive=True)
    # psutil reads every process on the host, which is too slow to do while timing.
    pids = {Path(task).parents[1].name for task in tasks.descendants(process.pid)}
    return [psutil.Process(int(pid)) for pid in pids]


def _variables(build: Build, launch: LaunchOptions) -> dict[str, str]:
    return {
        **build.variables,
        **dict.fromkeys(_THREAD_VARIABLES, str(launch.threads)),
        **({"CUDA_VISIBLE_DEVICES": launch.gpu.uuid} if launch.gpu else {}),
        "PYTHONHASHSEED": str(launch.hash_seed),
    }
