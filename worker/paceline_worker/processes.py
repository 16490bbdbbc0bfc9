"""Child processes, and making sure that they end."""

import codecs
import contextlib
import errno
import marshal
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from paceline_core.errors import PacelineError
from paceline_core.text import hide_credentials, printable
from paceline_worker.excerpt import Excerpt
from paceline_worker.host import holding
from paceline_worker.host.sandbox import Sandbox, SandboxError
from paceline_worker.host.user import User
from paceline_worker.variables import inherited_variables
from paceline_worker.watcher import Watcher

_LONGEST_LINE = 65536
_CREDENTIALS = struct.Struct("iII")  # A process, its user and its group.
_SUPERVISOR = ("-I", "-S", str(Path(__file__).with_name("supervisor.py")))

_Request = tuple[list[str], str, dict[str, str]]  # A command, its folder and its variables.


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
        sandbox: Sandbox | None = None,
    ) -> None:
        """`output` and `passed` are file descriptors."""
        self._code: int | None = None
        self._sandbox = sandbox
        self.pid = 0  # The command's own, as the worker sees it.
        self.limit = ""  # "memory" or "processes", if the sandbox's limit on that has ended it.
        request = (list(map(str, command)), str(folder), dict(variables))
        with contextlib.ExitStack() as stack:
            self._stack = stack
            if sandbox:
                self.pid = self._ask_in_sandbox(sandbox, request, user, output, passed)
            else:
                self._ask(request, user, output, passed)
            if (reply := self._reply() or -errno.ESRCH) < 0:
                who = (f" as {user.name}" if user else "") + (" in the sandbox" if sandbox else "")
                raise PacelineError(f"Can't start {command[0]}{who}: {os.strerror(-reply)}.")
            self._stack = stack.pop_all()
        self.pid = self.pid or reply

    def exit_code(self, wait: float = 0) -> int | None:
        """None while it runs. With a code, all that it started has ended too."""
        if self._code is None and select.select([self._channel], [], [], wait)[0]:
            self._code = self._reply()
            if self._code is None:  # The supervisor itself was killed.
                self.signal(signal.SIGKILL)
                self._code = -signal.SIGKILL
        return self._code

    def describe_exit(self) -> str:
        assert self._code is not None
        if self._sandbox and self.limit:
            return f"was killed at {self._sandbox.describe_limit(self.limit)}"
        if self._code >= 0:
            return f"exited with status {self._code}"
        names = {number.value: number.name for number in signal.Signals}
        return f"was killed by {names.get(-self._code, f'signal {-self._code}')}"

    def signal(self, number: signal.Signals) -> None:
        if self.pid and self._code is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, number)

    def close(self) -> None:
        """Ends it, with all that it started."""
        if self.exit_code() is None:  # Once it has ended, its ID may be another's.
            self.signal(signal.SIGKILL)
        self._stack.close()

    def _ask(
        self, request: _Request, user: User | None, output: int, passed: Sequence[int]
    ) -> None:
        marks = holding.marks()
        ours, theirs = socket.socketpair()
        with theirs:
            # The supervisor has the worker's rights, so a commit's variables mustn't reach it.
            supervisor = subprocess.Popen(
                [sys.executable, *_SUPERVISOR, str(theirs.fileno())],
                env=inherited_variables(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[theirs.fileno(), *passed],
                start_new_session=True,
            )
        self._stack.callback(supervisor.wait)
        self._listen(ours)
        identity = (user.uid, user.gid, user.groups) if user else None
        ours.sendall(marshal.dumps((list(passed), marks, None, *request, identity)))

    def _ask_in_sandbox(
        self,
        sandbox: Sandbox,
        request: _Request,
        user: User | None,
        output: int,
        passed: Sequence[int],
    ) -> int:
        """Returns the command's ID outside it. bwrap would give only its own, and no signal."""
        bwrap = [sandbox.program, *sandbox.options(user.uid if user else os.geteuid())]
        if user:
            os.fchown(output, user.uid, user.gid)  # Or it couldn't open /dev/stdout.
        ours, theirs = socket.socketpair()
        self._listen(ours)
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        with tempfile.TemporaryFile() as errors:
            with theirs:
                own = [theirs.fileno(), output]
                command = [*bwrap, sandbox.python, *_SUPERVISOR, *map(str, own)]
                walls = Child(
                    command,
                    Path("/"),
                    inherited_variables(),
                    user,
                    errors.fileno(),
                    [*own, *passed],
                )
            self._stack.callback(walls.close)
            limits = (sandbox.memory, sandbox.processes)
            with contextlib.suppress(ConnectionError):
                ours.sendall(marshal.dumps((list(passed), [], limits, *request, None)))
                greeting, added, *_ = ours.recvmsg(1, socket.CMSG_SPACE(_CREDENTIALS.size))
                if greeting:
                    return int(_CREDENTIALS.unpack(added[0][2])[0])
            raise SandboxError.of_bwrap(os.pread(errors.fileno(), 10_000, 0))

    def _listen(self, channel: socket.socket) -> None:
        self._channel = self._stack.enter_context(channel)
        self._replies = self._stack.enter_context(channel.makefile("rb", buffering=0))

    def _reply(self) -> int | None:
        with contextlib.suppress(ConnectionError, ValueError):
            number, _, self.limit = self._replies.readline().decode().strip().partition(" ")
            return int(number)
        return None


def run_logged(
    command: Sequence[str | Path],
    what: str,
    folder: Path,
    variables: Mapping[str, str],
    deadline: float,
    watcher: Watcher,
    user: User | None = None,
    sandbox: Sandbox | None = None,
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
            child = Child(command, folder, variables, user, writing, sandbox=sandbox)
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
        how = "ran past `build_timeout`" if code is None else child.describe_exit()
        raise CommandError("\n".join([f"{what} {how}.", *excerpt.lines()]))
