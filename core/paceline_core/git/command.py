"""Runs git without prompts, and without the caller's repository leaking in."""

import atexit
import contextlib
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from paceline_core.errors import PacelineError
from paceline_core.git.progress import CAN_WATCH, Progress
from paceline_core.text import hide_credentials

# Set inside hooks and some CI systems; they would point every command at the wrong repository.
REPOSITORY_VARIABLES = {
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
}
_TIMEOUT = 3600
_CHECK_SECONDS = 0.5
_running: set[subprocess.Popen[bytes]] = set()
_checks: ContextVar[Sequence[Callable[[], object]]] = ContextVar("checks", default=())
_patience: ContextVar[float | None] = ContextVar("patience", default=None)
_PACKING = re.compile(r"(?m)^remote: (\w+ (objects|sources|sizes):|Total \d).*\n?")


class GitError(PacelineError):
    """Git refused, or couldn't be run."""


class StalledError(GitError):
    """Git was stopped, as it was getting nowhere."""


@contextlib.contextmanager
def stoppable(check: Callable[[], object]) -> Iterator[None]:
    """While this thread waits for git, `check` is called now and then. It raises to stop git."""
    token = _checks.set([*_checks.get(), check])
    try:
        yield
    finally:
        _checks.reset(token)


@contextlib.contextmanager
def stall_limit(seconds: float) -> Iterator[None]:
    """A git that this thread runs is stopped once it has made no progress for that long."""
    token = _patience.set(seconds)
    try:
        yield
    finally:
        _patience.reset(token)


def check_wanted() -> None:
    for check in _checks.get():
        check()


def git_variables() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}
    return kept | {
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",
        "GIT_HTTP_LOW_SPEED_LIMIT": "1",
        "GIT_HTTP_LOW_SPEED_TIME": "300",
        "GIT_DEFAULT_REF_FORMAT": "files",  # A build's tags are written to it as `packed-refs`.
        "LC_ALL": "C",
    }


def config_variables(
    settings: Sequence[tuple[str, str]], earlier: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Git settings as variables. Secrets go here, as a command line is there for all to see."""
    variables = dict(earlier or {})
    start = int(variables.get("GIT_CONFIG_COUNT", 0))
    variables["GIT_CONFIG_COUNT"] = str(start + len(settings))
    for index, (key, value) in enumerate(settings, start):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return variables


def git(
    folder: Path,
    *arguments: str,
    stdin: bytes | IO[bytes] = b"",
    stdout: IO[bytes] | None = None,
    variables: Mapping[str, str] | None = None,
) -> bytes:
    try:
        process = subprocess.Popen(
            ["git", "-C", str(folder), *arguments],
            stdin=subprocess.PIPE if isinstance(stdin, bytes) else stdin,
            stdout=stdout or subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=git_variables() | dict(variables or {}),
            start_new_session=True,  # With no terminal, ssh can't stop to ask anything.
        )
    except FileNotFoundError as error:
        raise GitError("git isn't installed. Install it and try again.") from error
    _running.add(process)
    with process:
        try:
            output, complaint = _wait(process, stdin if isinstance(stdin, bytes) else b"")
        except subprocess.TimeoutExpired:
            raise StalledError(f"git {arguments[0]} didn't finish within an hour.") from None
        finally:
            _end(process)
    if process.returncode:
        said = _PACKING.sub("", complaint.decode(errors="replace"))
        raise GitError(hide_credentials(said.strip()))
    return output


def _wait(process: subprocess.Popen[bytes], stdin: bytes) -> tuple[bytes, bytes]:
    end, patience = time.monotonic() + _TIMEOUT, _patience.get()
    progress = Progress(process.pid, patience) if patience and CAN_WATCH else None
    # A second `communicate` wouldn't send the rest of the input. Fetches have none.
    while not stdin and time.monotonic() < end:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=_CHECK_SECONDS)
        check_wanted()
        if progress and progress.has_stalled(_CHECK_SECONDS):
            raise StalledError(f"It sent next to nothing for {patience:g} s.")
    return process.communicate(stdin, end - time.monotonic())


@atexit.register
def _end_all() -> None:
    """Also those that other threads wait for. In their own sessions, Ctrl-C misses them."""
    for process in list(_running):
        _end(process)


def _end(process: subprocess.Popen[bytes]) -> None:
    _running.discard(process)
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)  # Which lets git remove its lock files.
