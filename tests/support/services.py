"""Real servers on free loopback ports."""

import contextlib
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import pytest
import redis

from tests.support.slow import only_in_slow_tests


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=90):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.1)
    return value


def require(program, package, *folders, mode=os.X_OK):
    """A program's path. Without it the test is skipped, except in CI, where it fails."""
    found = shutil.which(program, mode, os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs the package {package}")
    return found


def require_libfaketime():
    folders = Path("/usr/lib").glob("*/faketime")
    return require("libfaketimeMT.so.1", "libfaketime", *folders, mode=os.R_OK)


@contextlib.contextmanager
def unprivileged_folder(kept=None):
    """A folder, and the arguments that run a process as its owner, for servers that refuse root."""
    with contextlib.nullcontext(kept) if kept else tempfile.TemporaryDirectory(dir="/tmp") as name:
        Path(name).mkdir(exist_ok=True)
        user = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(name, nobody.pw_uid, nobody.pw_gid)
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        yield Path(name), {"cwd": name, **user}


class Postgres:
    def __init__(self, port, launch):
        self._root, self._launch = f"postgresql://paceline@127.0.0.1:{port}", launch
        self._process = None

    def start(self):
        self._process = self._launch()
        wait_for(self.is_up)

    def stop(self, number=signal.SIGQUIT):
        """SIGQUIT stops it at once, as a crash would. SIGINT shuts it down in good order."""
        if self._process:
            self._process.send_signal(number)
            self._process.wait()

    def is_up(self):
        with (
            contextlib.suppress(psycopg.OperationalError),
            psycopg.connect(f"{self._root}/postgres"),
        ):
            return True
        return False

    def new_database(self, template="template1"):
        """`template` is the name or the address of the database to copy."""
        only_in_slow_tests("Postgres")
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(f"{self._root}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template.rpartition('/')[2]}")
        return self.address(name)

    def address(self, database):
        return f"{self._root}/{database}"


@contextlib.contextmanager
def running_postgres(settings=("fsync=off",), kept=None):
    """Its data is temporary, unless a folder is named in which it is `kept`."""
    only_in_slow_tests("Postgres")
    initdb = Path(
        require("initdb", "postgresql", *sorted(Path("/usr/lib/postgresql").glob("*/bin")))
    )
    port = free_port()
    with unprivileged_folder(kept) as (folder, user):
        options = [
            "--auth=trust",
            "--username=paceline",
            "--encoding=UTF8",
            "--locale=C",
            "--no-sync",
        ]
        if not (folder / "data").exists():
            command = [initdb, *options, folder / "data"]
            subprocess.run(command, check=True, capture_output=True, **user)
        command = [
            initdb.with_name("postgres"),
            "-D",
            folder / "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-k",
            folder,
        ]
        command += [f"--{setting}" for setting in settings]
        server = Postgres(
            port, lambda: subprocess.Popen(command, stderr=subprocess.DEVNULL, **user)
        )
        try:
            server.start()
            yield server
        finally:
            server.stop()


@contextlib.contextmanager
def running_redis(port=None):
    only_in_slow_tests("Redis")
    port = port or free_port()
    url = f"redis://:test-password@127.0.0.1:{port}/0"
    command = [require("redis-server", "redis-server"), "--bind", "127.0.0.1", "--port", str(port)]
    command += ["--save", "", "--requirepass", "test-password"]

    def is_up():
        with contextlib.suppress(redis.ConnectionError), redis.from_url(url) as client:
            return client.ping()
        return False

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(is_up)
            yield url
        finally:
            process.kill()
