"""Tries the sandbox's walls from inside, on a file, a socket and a process of this one's own."""

import os
import socket
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from paceline_core.settings import Settings
from paceline_worker.host.sandbox import Sandbox, SandboxError
from paceline_worker.host.user import User
from paceline_worker.processes import CommandError, run_logged
from paceline_worker.watcher import Watcher

_SECONDS = 60
_PROBE = """
import os, socket, sys
file, port, namespace = sys.argv[1:]
faults = {
    "Paceline's home can be seen": os.path.exists(file),
    "the host's processes can be seen": os.readlink("/proc/self/ns/pid") == namespace,
    "the host's network can be reached": not socket.socket().connect_ex(("127.0.0.1", int(port))),
    "Python can be written to": not os.statvfs(sys.prefix).f_flag & os.ST_RDONLY,
}
sys.exit("; ".join(fault for fault, found in faults.items() if found) or None)
"""
_EIGHT_PROCESSES = "import os, time; os.fork(); os.fork(); os.fork(); time.sleep(60)"


def try_walls(settings: Settings, sandbox: Sandbox, user: User | None) -> None:
    """Raises if one doesn't hold."""

    def run(within: Sandbox, *arguments: object) -> str:
        command = [within.python, "-I", "-S", "-c", *map(str, arguments)]
        deadline = time.monotonic() + _SECONDS
        try:
            run_logged(command, "A trial", Path("/"), {}, deadline, Watcher(), user, within)
        except CommandError as error:
            return " ".join(str(error).split())
        return ""

    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        tempfile.NamedTemporaryFile(dir=settings.folder()) as file,
    ):
        port, namespace = server.getsockname()[1], os.readlink("/proc/self/ns/pid")
        fault = run(sandbox, _PROBE, file.name, port, namespace)
    # At twice the limit the kernel would refuse a fork, and it counts the supervisor too.
    tight = replace(sandbox, processes=6)
    if not fault and tight.describe_limit("processes") not in run(tight, _EIGHT_PROCESSES):
        fault = "Its limits aren't kept"
    if fault:
        raise SandboxError(
            f"The sandbox doesn't hold. {fault}. Check that {sandbox.program} is bubblewrap itself."
        )
