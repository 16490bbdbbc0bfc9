"""The jobs that go through the faults, and what has gone wrong so far."""

import contextlib
import sys
import time
from collections import Counter
from dataclasses import dataclass
from functools import partial

import httpx
from fault_probe import Probe
from faulty_fleet import Worker

from tests.support.git_server import running_git_server
from tests.support.github import running_github
from tests.support.repos import Repo

PATIENCE_SECONDS = 60  # On top of a lease.
RESULTS = 2  # Of each job.
# The budget allows one round at each count of threads. So a job costs little, and always the same.
PROJECT_FILE = """
[measure]
budget = 0.01
horizon = 2
threads = [1, 2]

[history]
track = "none"
daily_comparisons = 0

[[benchmark]]
name = "nap"
run = "bench.py:nap"
"""
BENCH = """
import time

def nap():
    return lambda: time.sleep(0.001)
"""
CHECKS = (
    "faults that didn't strike",
    "times that the fleet stood still",
    "pages that didn't answer",
    "pushes that polling missed",
    "requests that failed",
    "attempts wasted",
)


class GivenUpError(Exception):
    """What a fault waited for didn't happen. It has been reported."""


@dataclass(frozen=True)
class Held:
    """A job in a worker's hand."""

    worker: Worker
    job: int
    attempt: int


class Trial:
    """Jobs are asked for a few at a time, or the first faults would use them all up."""

    def __init__(self, stack, fleet, jobs):
        self.fleet, self.jobs = fleet, jobs
        self.findings = {check: [] for check in CHECKS}
        self.asked, self.slowest_job = [], 0.0
        self.struck = set()  # Each `Held` that a fault has taken from its worker.
        self._unfinished = {}  # When each run was asked for.
        repo = Repo(fleet.folder / "repo")
        self._commits = [repo.commit({"paceline.toml": PROJECT_FILE, "bench.py": BENCH})]
        self._commits += [repo.commit(message=f"Commit {number}") for number in range(jobs)]
        self._tried = 0
        self.begin("the start", 0)
        fleet.server.api.add_project(repo)
        self._add_remote_project(stack)
        self.probe = stack.enter_context(contextlib.closing(Probe(fleet, self.report)))

    def _add_remote_project(self, stack):
        repo = Repo(self.fleet.folder / "remotes" / "far")
        repo.commit()
        site = stack.enter_context(running_git_server(repo.path.parent, "user:password"))
        forge = stack.enter_context(running_github(repo))
        forge.remaining = sys.maxsize
        self.to_remote = self.fleet.link(f"http://user:password@{site.host}/far")
        self.to_forge = self.fleet.link(forge.api_url)
        settings = forge.settings | {"api_url": self.to_forge.url}
        self.fleet.server.api.post(
            "/api/projects", name="far", url=self.to_remote.url, forge=settings
        )

    def begin(self, fault, share):
        """`share` is how many jobs are to have been asked for when this fault ends."""
        self._fault, self.share, self._asked_before = fault, share, len(self.asked)

    def report(self, check, detail):
        self.findings[check].append(f"{self._fault}: {detail}")
        print(f"    FAILED, {check}: {detail}", file=sys.stderr)

    def ask(self, total):
        """Until that many have been. Every other job is a comparison; the rest are of a trend."""
        while self._tried < min(total, self.jobs):
            parent, commit = self._commits[self._tried : self._tried + 2]
            self._tried += 1
            try:
                run = self.fleet.server.api.start_run(
                    commit, base=None if self._tried % 2 else parent
                )
            except (httpx.HTTPError, AssertionError) as error:
                self.report("requests that failed", repr(error))
                raise GivenUpError from error
            self.asked.append(run)
            self._unfinished[run] = time.monotonic()

    def ask_one(self):
        self.ask(self._tried + 1)

    def unfinished(self):
        runs = {
            run for (run,) in self.fleet.query("SELECT run_id FROM jobs WHERE finished_at IS NULL")
        }
        for run in self._unfinished.keys() - runs:
            self.slowest_job = max(self.slowest_job, time.monotonic() - self._unfinished.pop(run))
        return runs

    def wait(self, condition, what, check="times that the fleet stood still", *, feed=0):
        """Returns the condition's first true value. An idle fleet is given `feed` jobs."""
        seconds = PATIENCE_SECONDS + self.fleet.lease_seconds
        deadline = time.monotonic() + seconds
        while True:
            idle = feed and not self.unfinished()  # First, so that the condition sees all it did.
            if value := condition():
                return value
            if time.monotonic() > deadline:
                self.report(check, f"waited {seconds:.0f} s for {what}")
                raise GivenUpError
            if idle:
                if self._tried == self.jobs:
                    self.report(check, f"no job was left to wait for {what}; raise --jobs")
                    raise GivenUpError
                self.ask(self._tried + feed)
            time.sleep(0.2)

    def strike(self, condition, what, *, feed=1):
        """Waits for the chance to strike, or for the sign that a fault has."""
        return self.wait(condition, what, "faults that didn't strike", feed=feed)

    def in_hand(self):
        """Without jobs that have lost an attempt, as the third loss is meant to fail a job."""
        query = "SELECT token_id, id, attempt FROM jobs WHERE state = 'running' AND losses = 0"
        workers = {worker.token_id: worker for worker in self.fleet.workers}
        held = [
            Held(workers[token], *job) for token, *job in self.fleet.query(f"{query} ORDER BY id")
        ]
        # One with two has yet to send the end of the first.
        counts = Counter(each.worker for each in held if each not in self.struck)
        return [each for each in held if each not in self.struck and counts[each.worker] == 1]

    def carry_on(self):
        """Shows that work goes on: old and new jobs all end, and a new push is seen."""
        began = time.monotonic()
        self.ask(max(self.share, self._tried + 1))
        self.wait(lambda: not self.unfinished(), "the jobs to end")
        self.wait(lambda: self.probe.last_seen_push > began, "a push to be seen")

    @contextlib.contextmanager
    def seeing_work_of(self, workers):
        """Shows that each does a job that it didn't have when the block began."""
        query = "SELECT token_id, id, state FROM jobs WHERE token_id = ANY(%s)"
        tokens = {worker.token_id for worker in workers}
        jobs = partial(self.fleet.query, query, list(tokens))
        old = {job for _, job, _ in jobs()}
        yield
        self.wait(
            lambda: (
                tokens == {who for who, job, state in jobs() if job not in old and state == "done"}
            ),
            f"a job of {', '.join(worker.name for worker in workers)}",
            feed=len(self.fleet.workers),  # Or the others could take them all.
        )

    def see_taken_over(self, held):
        query = "SELECT id FROM jobs WHERE id = %s AND attempt > %s"
        if not self.fleet.query(query, held.job, held.attempt):
            self.report("faults that didn't strike", f"job {held.job} wasn't interrupted")

    def check_attempts(self):
        """For a fault that must cost none, except to a job whose worker it has struck."""
        query = "SELECT id FROM jobs WHERE losses > 0 AND run_id = ANY(%s)"
        lost = {job for (job,) in self.fleet.query(query, self.asked[self._asked_before :])}
        for job in lost - {held.job for held in self.struck}:
            self.report("attempts wasted", f"job {job}")
