"""A branch whose speeds a test decides, followed by the backend's tasks and a scripted worker."""

import random
import textwrap
from datetime import datetime, timedelta

from sqlalchemy import select

from paceline_backend.alerts.bisection import investigate
from paceline_backend.alerts.detection import detect
from paceline_backend.alerts.notify import notify
from paceline_backend.db.models import Project
from paceline_backend.notifications.outbox import send_notices
from paceline_backend.projects.commits import sync
from paceline_backend.runs.new_commits import track
from paceline_core.model.cases import MetricSpec, case_key
from paceline_core.statistics.readings import judge_metric
from tests.support.api import MACHINE, ScriptedWorker, compared

_START = datetime(2026, 1, 1)


def noisy(*stretches, noise=0.005, seed=0):
    """Values from (level, count) pairs."""
    draw = random.Random(seed)
    return [level * draw.gauss(1, noise) for level, count in stretches for _ in range(count)]


def run_tasks(backend):
    for task in (detect, investigate, detect, notify, send_notices):
        task(backend)


class Feed:
    """A project with no repository, whose results are posted. Commit `c7` is the eighth."""

    def __init__(self, api, backend, project="p"):
        self.api, self.backend, self.project, self.count = api, backend, project, 0
        api.post("/api/projects", name=project)

    def post(self, values, names=("lstm",), **options):
        """The next commits."""
        self.put({name: dict(enumerate(values, self.count)) for name in names}, **options)

    def put(self, series, unit="samples/sec", look=True):
        """Values by name and index, in any order."""
        results = [
            {"commit": f"c{i}", "time": f"{_START + timedelta(hours=i):%FT%TZ}", "value": value}
            | {"name": name.partition("/")[0], "unit": unit}
            | ({"params": {"case": name.partition("/")[2]}} if "/" in name else {})
            for name, values in series.items()
            for i, value in values.items()
        ]
        self.count = max(self.count, *(max(values) + 1 for values in series.values()))
        self.api.post(f"/api/projects/{self.project}/results", machine="m", results=results)
        if look:
            run_tasks(self.backend)

    def alerts(self, **params):
        return self.api.items(f"/api/projects/{self.project}/alerts", **params)

    def changes(self, **params):
        return self.api.items(f"/api/projects/{self.project}/changes", **params)

    def triage(self, alert, state, **more):
        return self.api.call("PATCH", f"/api/alerts/{alert['id']}", {"state": state, **more})


class Branch:
    """Its one case, `nap`, does `speeds[commit]` samples/sec on a machine at full `pace`."""

    def __init__(self, api, backend, repo, config=""):
        self.api, self.backend, self.repo = api, backend, repo
        self.shas = [repo.start_project(textwrap.dedent(config))]
        self.speeds, self.pace, self.kernel = {self.shas[0]: 100}, 1, "6.1"
        self.unbuildable, self.failing, self.extras = set(), set(), {}
        # With a horizon, results are of sustained throughput: this share of the typical step's.
        self.horizon, self.kept = None, {}
        self.error, self.errors = None, {}  # Of a ratio to the reference: usually, and by commit.
        self.accuracy = {}  # By commit, if the case has that metric.
        api.add_project(repo)
        self.worker = ScriptedWorker(api)

    def grow(self, *speeds, files=None):
        for speed in speeds:
            self.shas.append(self.repo.commit(files, f"Commit {len(self.shas)}"))
            self.speeds[self.shas[-1]] = speed
        return self.shas[-1]

    def poll(self):
        with self.backend.db.read() as session:
            project = session.scalars(select(Project)).one()
        return track(self.backend, project, sync(self.backend, project))

    def measure(self, *indices):
        for index in indices:
            self.api.start_run(self.shas[index])
            self.do(self.worker.claim())

    def settle(self):
        """Until there is nothing left to do. Returns the orders that it took."""
        orders = []
        while True:
            run_tasks(self.backend)
            if not (order := self.worker.claim()):
                run_tasks(self.backend)
                if not (order := self.worker.claim()):
                    return orders
            orders.append(order)
            self.do(order)

    def do(self, order):
        if order["commit"] in self.unbuildable:
            ending = {"state": "failed", "error": "It doesn't build.", "unbuilt": order["commit"]}
        else:
            ending = {"state": "done"}
            for case in order["cases"]:
                result = self._result(order, case)
                if self.horizon and "head" in result:
                    result["horizon"] = self.horizon
                assert self.worker.upload(order, case, self.kernel, **result).is_success
        assert self.worker.send(order, "end", **ending).is_success

    def _result(self, order, case):
        commit = order["commit"]
        if commit in self.failing:
            return {"verdict": "failed", "reason": "It raised."}
        head = self._speed(commit)
        if order["base"]:
            return compared(self._speed(order["base"]), head) | self._metric(order["base"], commit)
        result = {"head": head} | self._metric(None, commit) | self.extras.get(commit, {})
        known = order["references"].get(MACHINE, {})
        offered = known.get(case_key(case["name"], case["params"])) or [order["first_reference"]]
        for sha in offered:
            if sha == commit:
                return result
            if sha not in self.unbuildable:
                own = {"accuracy": self.accuracy[sha]} if self.accuracy else {}
                reference = {"commit": sha, "raw": self._speed(sha), "metrics": own}
                if error := self.errors.get(commit, self.error):
                    reference["standard_error"] = error
                return result | {"reference": reference}
        return result | {"reason": "no earlier build can run this case", "reference_lost": True}

    def _metric(self, base, head):
        if not self.accuracy:
            return {}
        sides = ([self.accuracy[sha]] * 3 if sha else [] for sha in (base, head))
        judged = judge_metric(*sides, MetricSpec(better="higher", margin=0.05))
        return {"metrics": {"accuracy": judged.model_dump()}}

    def _speed(self, sha):
        return self.speeds[sha] * self.pace * (self.kept.get(sha, 1) if self.horizon else 1)

    def values(self, name=None, key="value"):
        return [round(point[key], 6) for point in self.api.series(name)["points"]]

    def alerts(self):
        return self.api.items("/api/projects/p/alerts")[::-1]

    def changes(self, **params):
        return self.api.items("/api/projects/p/changes", **params)
