"""Runs py-spy, which reads a process's Python stacks from outside."""

import contextlib
import json
import os
import shutil
import signal
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from paceline_core.errors import PacelineError
from paceline_core.text import printable
from paceline_worker.host.user import User
from paceline_worker.processes import Child

_RATE = 1000  # Samples a second.
_PATIENCE_SECONDS = 10  # To attach, and again to write what it saw.
_MOST_BYTES = 100_000_000
_REFUSALS = ("permission denied", "not permitted", "requires root", "eperm")


class SamplerError(PacelineError):
    """No stacks could be taken. The message gives the cause and the cure."""


class RawFrame(NamedTuple):
    """As the measured process has it, so its text may be anything."""

    file: str
    name: str
    line: int


RawStacks = Counter[tuple[RawFrame, ...]]  # Outermost frame first.


@contextlib.contextmanager
def sampling(pid: int, user: User | None) -> Iterator[RawStacks]:
    """Gives counts that are filled in as the block ends. Threads that wait are sampled too.

    py-spy runs as the process's own user: that takes no capability, and lends it no rights.
    """
    stacks: RawStacks = Counter()
    with tempfile.TemporaryFile() as log, tempfile.TemporaryFile() as output:
        if user:
            os.fchown(output.fileno(), user.uid, user.gid)
        command = [_program(), "record", f"--pid={pid}", f"--rate={_RATE}", "--idle"]
        command += ["--nonblocking"]  # It can't suspend a process that is paused between turns.
        command += ["--full-filenames", "--format=speedscope", f"-o/dev/fd/{output.fileno()}"]
        try:
            spy = Child(command, Path("/"), {}, user, log.fileno(), [output.fileno()])
        except PacelineError as error:
            raise SamplerError(f"{str(error).rstrip('.')}; let all users run that file") from error
        with contextlib.closing(spy):
            # On the same core, stacks hold still while they are read. Others may be timing a job.
            if sys.platform == "linux":
                with contextlib.suppress(OSError):
                    os.sched_setaffinity(spy.pid, os.sched_getaffinity(pid))
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while "Sampling process" not in _text(log):
                if spy.exit_code(wait=0.005) is not None or time.monotonic() > deadline:
                    raise _failure(log)
            yield stacks
            spy.signal(signal.SIGINT)
            if spy.exit_code(wait=_PATIENCE_SECONDS) != 0:
                raise _failure(log)
        stacks.update(_read(output))


def _program() -> str:
    """Beside Paceline's own command, which need not be on the path."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    folders = [*(sysconfig.get_path("scripts", each) for each in schemes), *os.get_exec_path()]
    if found := shutil.which("py-spy", path=os.pathsep.join(folders)):
        return found
    raise SamplerError("py-spy is missing; install it beside Paceline with `pip install py-spy`")


def _read(output: IO[bytes]) -> RawStacks:
    output.seek(0)
    try:
        found = json.loads(output.read(_MOST_BYTES).decode(errors="replace"))
        frames = [
            RawFrame(str(each["file"]), str(each["name"]), max(0, int(each["line"])))
            for each in found["shared"]["frames"]
        ]
        samples = (sample for thread in found["profiles"] for sample in thread["samples"])
        return Counter(tuple(frames[index] for index in sample) for sample in samples)
    except (ValueError, LookupError, TypeError) as error:
        raise SamplerError(
            "py-spy's output is too large or can't be read; try a smaller case"
        ) from error


def _text(log: IO[bytes]) -> str:
    return printable(os.pread(log.fileno(), 10_000, 0).decode(errors="replace"))


def _failure(log: IO[bytes]) -> SamplerError:
    text = _text(log)
    if any(sign in text.lower() for sign in _REFUSALS):
        cure = (
            "set `kernel.yama.ptrace_scope` to 0 or 1, and let a container use `process_vm_readv`"
            if sys.platform == "linux"
            else "run Paceline as root"
        )
        return SamplerError(f"py-spy may not read the benchmark's process; {cure}")
    said = next((line for line in text.splitlines() if line.startswith("Error")), "no answer")
    return SamplerError(
        f"py-spy failed ({said.removeprefix('Error: ')[:200]}); it reads only CPython, "
        "and a new release of that may need `pip install --upgrade py-spy`"
    )
