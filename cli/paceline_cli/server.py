"""Runs a server, with a worker of its own if wanted, until it is told to stop."""

import contextlib
import errno
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from urllib.parse import urlsplit

from paceline_backend.access.tokens import provide_tokens, replace
from paceline_backend.backend import Backend
from paceline_backend.context import open_backend
from paceline_backend.server import Server
from paceline_cli.logs import start_logging
from paceline_core.errors import PacelineError
from paceline_core.settings import Settings

_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_SECRETS = [f"PACELINE_{n}" for n in ("ADMIN_TOKEN", "WORKER_TOKEN", "DATABASE_URL", "BROKER_URL")]
_RESTART_SECONDS = 5
_STOP_SECONDS = 15


def host_server(
    settings: Settings,
    host: str,
    port: int,
    *,
    with_worker: bool,
    prepare: Callable[[Backend, str], None] | None = None,
) -> None:
    """`prepare` is given the backend and its address before any job starts, and greets the user."""
    start_logging(settings)
    with _listen(host, port) as listener:
        port = listener.getsockname()[1]
        address = _url(_EVERY_ADDRESS.get(host, host), port)
        public = _url(socket.gethostname(), port) if host in _EVERY_ADDRESS else address
        with contextlib.closing(open_backend(settings, public)) as backend:
            worker = _LocalWorker(backend, address)

            token = provide_tokens(backend)

            def ready() -> None:
                if prepare:
                    prepare(backend, address)
                else:
                    _greet(token, address)
                if with_worker:
                    worker.start()

            Server(backend, ready, worker.stop).run([listener])


def _greet(token: str | None, address: str) -> None:
    if token:
        print(f"Admin token, shown only this once: {token}")
    print(f"Paceline is at {address}", flush=True)


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise PacelineError(
                f"Port {port} is in use. Stop what is using it, or choose another with --port N "
                "(with make, PORT=N)."
            ) from error
        raise PacelineError(
            f"Can't listen on {host} port {port}: {error.strerror}. Check --host and --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _LocalWorker:
    """A child process, started again if it dies. It ends when its standard input closes."""

    def __init__(self, backend: Backend, address: str) -> None:
        self._backend, self._address = backend, address
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_running, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def _keep_running(self) -> None:
        backend, name = self._backend, f"worker of {self._address} on {socket.gethostname()}"
        with backend.db.write() as session:
            token = replace(session, name, "worker")
        variables = {name: value for name, value in os.environ.items() if name not in _SECRETS}
        variables |= {"PACELINE_TOKEN": token, "PACELINE_HOME": str(backend.settings.home)}
        unproxied = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
        variables["no_proxy"] = f"{urlsplit(self._address).hostname},{unproxied}"
        command = [sys.executable, "-P", "-m", "paceline_cli", "worker", "--embedded"]
        command += ["--server", self._address]
        while not self._stopping.is_set():
            # In a session of its own, so that Ctrl-C reaches it through us and in good order.
            with subprocess.Popen(
                command, env=variables, stdin=subprocess.PIPE, start_new_session=True
            ) as process:
                while process.poll() is None and not self._stopping.wait(0.2):
                    pass
                try:
                    process.communicate(timeout=_STOP_SECONDS)
                except subprocess.TimeoutExpired:
                    process.kill()
            self._stopping.wait(_RESTART_SECONDS)
