"""Watches, from a thread, what people with no part in a fault would see."""

import contextlib
import itertools
import threading
import time

import httpx

from tests.support.repos import Repo
from tests.support.services import wait_for

PAGES = ("/", "/projects/other", "/projects/p/runs", "/workers", "/projects/p")
ANSWER_SECONDS = 10
POLLED_SECONDS = 20
# A periodic task that an outage broke off keeps its lease for 20 s.
_TASK_LEASE_SECONDS = 25


class Probe:
    """Asks for /healthz and pages, and pushes commits to a project that is only polled."""

    def __init__(self, fleet, report):
        self._report, self._repo = report, Repo(fleet.folder / "other")
        self._tip, self._pushed = self._repo.commit(), time.monotonic()
        fleet.server.api.add_project(self._repo, "other")
        self._http = httpx.Client(base_url=fleet.url, timeout=ANSWER_SECONDS)
        self.answers, self.slowest = 0, dict.fromkeys(["/healthz", "a page", "a poll"], 0.0)
        self.last_seen_push = 0.0  # When the latest commit that the server has found was pushed.
        self._excused_until, self._overdue = -_TASK_LEASE_SECONDS, None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_looking, daemon=True)
        self._thread.start()

    def close(self):
        self._stopping.set()
        self._thread.join()

    @contextlib.contextmanager
    def outage(self):
        """For a fault that is bound to stop the server's answers."""
        self._excused_until = float("inf")
        yield
        wait_for(lambda: self._get("/healthz"))
        self._excused_until = time.monotonic()

    def _keep_looking(self):
        for page in itertools.cycle(PAGES):
            self._time("/healthz", "/healthz")
            self._time("a page", page)
            if project := self._time("a page", "/api/projects/other"):
                self._follow(project.json()["tip"])
            if self._stopping.wait(0.7):
                return

    def _get(self, path):
        with contextlib.suppress(httpx.HTTPError):
            return self._http.get(path).raise_for_status()
        return None

    def _time(self, kind, path):
        started = time.monotonic()
        reply = self._get(path)
        seconds = time.monotonic() - started
        if started > self._excused_until:
            self.answers += 1
            self.slowest[kind] = max(self.slowest[kind], seconds)
            if not reply:
                self._report("pages that didn't answer", f"{path} after {seconds:.1f} s")
        return reply

    def _follow(self, tip):
        waited = time.monotonic() - max(self._pushed, self._excused_until + _TASK_LEASE_SECONDS)
        self.slowest["a poll"] = max(self.slowest["a poll"], waited)
        if tip == self._tip:
            self.last_seen_push = self._pushed
            self._tip, self._pushed = self._repo.commit(), time.monotonic()
        elif waited > POLLED_SECONDS and self._overdue != self._tip:
            self._overdue = self._tip
            self._report("pushes that polling missed", f"none seen for {waited:.0f} s")
