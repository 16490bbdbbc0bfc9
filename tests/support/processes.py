"""The `paceline` command, run as users run it."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile

import httpx
import psutil

from tests.support import fork_server
from tests.support.api import ADMIN_TOKEN, Api
from tests.support.services import wait_for
from tests.support.slow import only_in_slow_tests


@contextlib.contextmanager
def running_fork_server():
    """Gives a command that does what `paceline` does, without its imports."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as line:
        line.bind(f"{folder}/socket")
        line.listen()
        with subprocess.Popen(
            [sys.executable, "-P", fork_server.__file__, "serve", str(line.fileno())],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,  # Python sets up its streams by their kind.
            pass_fds=[line.fileno()],
        ):
            line.close()  # So that, should the server die, clients fail instead of waiting.
            yield [sys.executable, "-I", "-S", fork_server.__file__, "ask", f"{folder}/socket"]


class Paceline:
    """All that it starts is ended when it is closed."""

    def __init__(self, folder, command=(sys.executable, "-m", "paceline_cli"), forked=None):
        """`forked`, from `running_fork_server`, runs the commands that are waited for."""
        self.folder, self._command, self._started = folder, list(command), []
        self._forked = forked
        self.variables = {
            name: value for name, value in os.environ.items() if not name.startswith("PACELINE_")
        }
        self.variables |= {
            "PACELINE_HOME": str(folder / "home"),
            "PACELINE_LOCK_DIR": str(folder / "locks"),
        }

    def __call__(self, *arguments, cwd=None, stdin=None, **variables):
        # The loader and the interpreter read their variables only as a process starts.
        anew = not self._forked or any(name.startswith(("LD_", "PYTHON")) for name in variables)
        done = subprocess.run(
            [*(self._command if anew else self._forked), *map(str, arguments)],
            cwd=cwd or self.folder,
            env=self.variables | variables,
            input=stdin or "",
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert "Traceback" not in done.stderr or "--verbose" in arguments, done.stderr
        return done

    def json(self, *arguments, **options):
        done = self(*arguments, "--format", "json", **options)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def start(self, *arguments, **variables):
        """In the background. `output()` of the process is what it has printed so far."""
        if {"serve", "worker", "demo"} & {*arguments}:
            only_in_slow_tests("a server or a worker")
        log = self.folder / f"output-{len(self._started)}.txt"
        with log.open("w") as stream:
            process = subprocess.Popen(
                [*self._command, *map(str, arguments)],
                cwd=self.folder,
                env=self.variables | variables,
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
                start_new_session=True,
                # A test run in the background would hand down an ignored Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
            )
        process.output = log.read_text
        self._started.append(process)
        return process

    def serve(self, *arguments, port=0, **variables):
        """Starts a server, and points later commands at it. The process has `url` and `api`."""
        process = self.start(
            "serve", "--port", port, *arguments, PACELINE_ADMIN_TOKEN=ADMIN_TOKEN, **variables
        )

        def address():
            assert process.poll() is None, process.output()
            return re.search(r"is at (http\S+)", process.output())

        process.url = wait_for(address)[1]
        process.api = Api(httpx.Client(base_url=process.url, timeout=60))
        self.variables |= {"PACELINE_SERVER": process.url, "PACELINE_TOKEN": ADMIN_TOKEN}
        return process

    def strays(self):
        """Live processes that have anything to do with this folder."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                ours = process.cwd().startswith(f"{self.folder}/") or process.cwd() == str(
                    self.folder
                )
                if ours and process.pid != os.getpid() and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def kill_strays(self):
        for process in self.strays():
            with contextlib.suppress(psutil.Error):
                process.kill()

    def close(self):
        self.kill_strays()
        for process in self._started:
            process.wait()
            print(process.output())
