import pytest
from sqlalchemy import select, update

from paceline_backend.db.base import now
from paceline_backend.db.models import Project
from paceline_backend.db.models.pulls import Delivery, Report
from paceline_backend.pulls.reports import send_reports
from paceline_backend.tasks.poll import poll, watch
from tests.support.api import ScriptedWorker, compared
from tests.support.github import signed


class Site:
    """Project `p` on the GitHub stand-in, with its tasks done when a test says so."""

    def __init__(self, backend, api, repo, github):
        self.backend, self.api, self.repo, self.github = backend, api, repo, github
        self.master = repo.start_project()
        api.add_project(repo, forge=github.settings)
        self.poll()  # So that the next is a long way off.

    def configure(self, text):
        self.master = self.repo.start_project(text)

    def commit(self, message, parent=None):
        """A commit that is on no branch."""
        parent = parent or self.master
        return self.repo.git("commit-tree", "-p", parent, "-m", message, f"{parent}^{{tree}}")

    def open(self, **options):
        """Opens a pull request, delivers that, and returns its head."""
        head = self.commit(f"Pull request {len(self.github.pulls) + 1}")
        self.deliver(self.github.open(head, **options))
        return head

    def push(self, message="Another push"):
        head = self.commit(message, self.github.pulls[1]["head"]["sha"])
        self.deliver(self.github.push(1, head))
        return head

    def say(self, text, user="maintainer"):
        self.deliver(self.github.say(1, text, user))

    def deliver(self, *deliveries, guid=None):
        for event, body in deliveries:
            headers = signed(event, body, guid=guid)
            assert self.api.http.post("/webhooks/p", content=body, headers=headers).is_success
        self.tasks()

    def tasks(self):
        watch(self.backend)
        send_reports(self.backend)

    def poll(self):
        poll(self.backend, self.project())
        send_reports(self.backend)

    def later(self):
        """Does the tasks as if every wait were over."""
        with self.backend.db.write() as session:
            session.execute(update(Project).values(forge_paused_until=None))
            session.execute(update(Report).values(send_at=now()))
            session.execute(update(Delivery).values(try_at=now()))
        self.tasks()

    def measure(self, speed=100, pool="cpu", **fields):
        """Does the pool's next job. Master's speed is 100."""
        result = (compared(100, speed) if speed else {}) | fields
        order = ScriptedWorker(self.api, pool).work(lambda order, case: result)
        self.tasks()
        return order

    def project(self):
        with self.backend.db.read() as session:
            return session.scalars(select(Project)).one()

    def runs(self):
        """Oldest first: each one's commit, base and state."""
        runs = sorted(self.api.items("/api/projects/p/runs"), key=lambda run: run["id"])
        return [(run["commit"], run["base"], run["state"]) for run in runs]

    def deliveries(self):
        return self.api.items("/api/projects/p/deliveries")

    def pull(self):
        return self.api.get("/api/projects/p/pulls/1")

    def report(self):
        return self.github.own_comments()[0]["body"]


@pytest.fixture
def site(backend, api, repo, github):
    return Site(backend, api, repo, github)
