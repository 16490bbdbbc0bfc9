"""Child processes, and making sure that they end."""

import codecs
import contextlib
import errno
import marshal
import os
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from paceline_core.errors import PacelineError
from paceline_core.text import hide_credentials, printable
from paceline_worker.excerpt import Excerpt
from paceline_worker.host import holding
from paceline_worker.host.user import User
from paceline_worker.variables import inherited_variables
from paceline_worker.watcher import Watcher

_LONGEST_LINE = 65536
_SUPERVISOR = Path(__file__).with_name("supervisor.py")


class CommandError(PacelineError):
    """A command failed. The message ends with an excerpt of its output."""


class Child:
    """A command in a session of its own, under a supervisor that ends all it starts.

    A build that outlived a killed worker would go on writing into its successor's folder.
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        folder: Path,
        variables: Mapping[str, str],
        user: User | None,
        output: int,
        passed: Sequence[int] = (),
    ) -> None:
        """`output` and `passed` are file descriptors."""
        marks = holding.marks()
        self._channel, theirs = socket.socketpair()
        self._replies = self._channel.makefile("rb", buffering=0)
        self._code: int | None = None
        self.pid = 0
        with theirs:
            # The supervisor has the worker's rights, so a commit's variables mustn't reach it.
            self._supervisor = subprocess.Popen(
                [sys.executable, "-I", "-S", _SUPERVISOR, str(theirs.fileno())],
                env=inherited_variables(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[theirs.fileno(), *passed],
                start_new_session=True,
            )
        identity = (user.uid, user.gid, user.groups) if user else None
        arguments = list(map(str, command))
        request = (list(passed), marks, arguments, str(folder), dict(variables), identity)
        try:
            self._channel.sendall(marshal.dumps(request))
            reply = self._reply() or -errno.ESRCH
            if reply < 0:
                who = f" as {user.name}" if user else ""
                raise PacelineError(f"Can't start {command[0]}{who}: {os.strerror(-reply)}.")
        except BaseException:
            self.close()
            raise
        self.pid = reply

    def exit_code(self, wait: float = 0) -> int | None:
        """None while it runs. With a code, all that it started has ended too."""
        if self._code is None and select.select([self._channel], [], [], wait)[0]:
            self._code = self._reply()
            if self._code is None:  # The supervisor itself was killed.
                self.signal(signal.SIGKILL)
                self._code = -signal.SIGKILL
        return self._code

    def signal(self, number: signal.Signals) -> None:
        if self.pid and self._code is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, number)

    def close(self) -> None:
        """Ends it, with all that it started."""
        if self.exit_code() is None:  # Once it has ended, its ID may be another's.
            self.signal(signal.SIGKILL)
        self._replies.close()
        self._channel.close()
        self._supervisor.wait()

    def _reply(self) -> int | None:
        with contextlib.suppress(ConnectionError, ValueError):
            return int(self._replies.readline())
        return None


def run_logged(
    command: Sequence[str | Path],
    what: str,
    folder: Path,
    variables: Mapping[str, str],
    deadline: float,
    watcher: Watcher,
    user: User | None = None,
) -> None:
    """Runs a command with its output going to the log. `deadline` is on the monotonic clock."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    excerpt = Excerpt()
    pending = ""

    def log(lines: str) -> None:
        excerpt.add(lines)
        if text := hide_credentials(printable(lines)):
            watcher.log(text)

    reading, writing = os.pipe()
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, reading)
        try:
            child = Child(command, folder, variables, user, writing)
        finally:
            os.close(writing)
        stack.callback(child.close)
        while time.monotonic() < deadline:
            watcher.check()
            ended = child.exit_code() is not None
            ready = select.select([reading], [], [], 0.1)[0]
            if data := ready and os.read(reading, 65536):
                pending += decoder.decode(data)
                # By whole lines: half of a URL wouldn't be recognised, and its password not hidden.
                whole = max(pending.rfind("\n"), pending.rfind("\r")) + 1
                cut = len(pending) if len(pending) - whole > _LONGEST_LINE else whole
                log(pending[:cut])
                pending = pending[cut:]
            elif ended:
                break
            elif ready:
                child.exit_code(wait=0.1)
        code = child.exit_code()
    log(pending and f"{pending}\n")
    if code != 0:
        how = "ran past `build_timeout`" if code is None else describe_exit(code)
        raise CommandError("\n".join([f"{what} {how}.", *excerpt.lines()]))


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    names = {number.value: number.name for number in signal.Signals}
    return f"was killed by {names.get(-code, f'signal {-code}')}"
