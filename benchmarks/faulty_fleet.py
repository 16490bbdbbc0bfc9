"""Postgres, Redis, a server and four workers, each with a clock and links that can be spoilt."""

import contextlib
import json
import sys
from datetime import datetime
from pathlib import Path

import faulty_clock
import psutil
import psycopg
from faulty_link import Link

from tests.support.processes import Paceline
from tests.support.services import (
    free_port,
    require_libfaketime,
    running_postgres,
    running_redis,
    wait_for,
)

HOSTS = ("shared", "shared", "second", "third")  # Of each worker.
POLL_SECONDS = 2


class Fleet:
    def __init__(self, stack, folder, lease_seconds):
        self.folder, self.lease_seconds, self._stack = folder, lease_seconds, stack
        self._port, self._redis_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self.postgres = stack.enter_context(running_postgres())
        self._database_url = self.postgres.new_database()
        self._redis = stack.enter_context(contextlib.ExitStack())
        self.start_redis()
        self.to_postgres, self.to_redis = self.link(self._database_url), self.link(self.redis_url)
        self.clock = self.new_clock("server")
        self.paceline = Paceline(folder, [sys.executable, "-P", faulty_clock.__file__])
        stack.callback(self.paceline.kill_strays)
        self.start_server()
        self.workers = [Worker(self, number, host) for number, host in enumerate(HOSTS)]

    def link(self, url):
        return self._stack.enter_context(contextlib.closing(Link(url)))

    def new_clock(self, name):
        return faulty_clock.Clock(self.folder / f"{name}.clock", require_libfaketime())

    def start_redis(self):
        self.redis_url = self._redis.enter_context(running_redis(self._redis_port))

    def kill_redis(self):
        self._redis.close()

    def start_server(self):
        self.server = self.paceline.serve(
            "--no-worker",
            port=self._port,
            PACELINE_DATABASE_URL=self.to_postgres.url,
            PACELINE_BROKER_URL=self.to_redis.url,
            PACELINE_LEASE_SECONDS=str(self.lease_seconds),
            PACELINE_POLL_SECONDS=str(POLL_SECONDS),
            **self.clock.variables,
        )

    def query(self, sql, *values):
        """Past the server and its link."""
        with psycopg.connect(self._database_url) as connection:
            return connection.execute(sql, values or None).fetchall()


class Worker:
    """It has a home and a token of its own, and shares its host's locks."""

    def __init__(self, fleet, number, host):
        self._fleet, self.name, self.host = fleet, f"worker-{number}", host
        token = fleet.server.api.post("/api/tokens", name=self.name, role="worker")
        self.token_id, self._locks = token["id"], fleet.folder / f"locks-of-{host}"
        self.to_server, self.to_redis = fleet.link(fleet.url), fleet.link(fleet.redis_url)
        self.clock = fleet.new_clock(self.name)
        self._variables = self.clock.variables | {
            "PACELINE_SERVER": self.to_server.url,
            "PACELINE_BROKER_URL": self.to_redis.url,
            "PACELINE_TOKEN": token["token"],
            "PACELINE_HOME": str(fleet.folder / self.name),
            "PACELINE_LOCK_DIR": str(self._locks),
            "PACELINE_FROZEN_SECONDS": str(max(3, fleet.lease_seconds / 2)),
            "PACELINE_LOG_FORMAT": "json",
        }
        self._frozen = []

    def start(self):
        self.process = self._fleet.paceline.start("worker", **self._variables)

    def await_ready(self):
        wait_for(lambda: "ready" in self.process.output() or self.process.poll() is not None)
        assert self.process.poll() is None, self.process.output()

    def freeze(self):
        """With all that it has started. Returns how many processes that is."""
        parents = [psutil.Process(self.process.pid)]
        while parents:
            with contextlib.suppress(psutil.NoSuchProcess):
                (process := parents.pop()).suspend()
                self._frozen.append(process)
                parents += process.children()
        return len(self._frozen)

    def thaw(self):
        while self._frozen:
            with contextlib.suppress(psutil.NoSuchProcess):
                self._frozen.pop().resume()

    def holds_host(self):
        """Whether the kernel says that it has the lock that builds and rounds take."""
        with contextlib.suppress(OSError):
            return any(
                "FLOCK" in Path(f"/proc/{self.process.pid}/fdinfo/{file.fd}").read_text()
                for file in psutil.Process(self.process.pid).open_files()
                if file.path == str(self._locks / "host")
            )
        return False

    def last_logged(self):
        """By its own clock."""
        lines = [line for line in self.process.output().splitlines() if line.endswith("}")]
        return datetime.fromisoformat(json.loads(lines[-1])["time"])
