"""The API as tests use it, and a worker that speaks its protocol with results given to it."""

import uuid
from urllib.parse import quote

from paceline_backend.runs.workers import public_id
from paceline_core.wire import KEY_HEADER, PROTOCOL, PROTOCOL_HEADER
from tests.support.services import wait_for

ADMIN_TOKEN = "admin-token-of-the-tests"
MACHINE = "Test CPU, 1 thread"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


class Api:
    """Calls as an admin, and insists on success. `http` is for calls that should be refused."""

    def __init__(self, http):
        self.http = http
        http.headers.update(bearer(ADMIN_TOKEN) | {PROTOCOL_HEADER: str(PROTOCOL)})

    def call(self, method, path, body=None, **options):
        reply = self.http.request(method, path, json=body, **options)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def get(self, path, **params):
        return self.call("GET", path, params=params)

    def post(self, path, **body):
        return self.call("POST", path, body)

    def items(self, path, **params):
        return self.get(path, limit=1000, **params)["items"]

    def add_project(self, repo=None, name="p", **fields):
        return self.post("/api/projects", name=name, url=repo and str(repo.path), **fields)

    def start_run(self, commit, project="p", **fields):
        return self.post(f"/api/projects/{quote(project)}/runs", commit=commit, **fields)["id"]

    def run(self, run_id):
        return self.get(f"/api/runs/{run_id}")

    def ended(self, run_id, seconds=120):
        wait_for(lambda: self.run(run_id)["state"] not in ("queued", "running"), seconds)
        return self.run(run_id)

    def post_values(
        self,
        values,
        name="lstm",
        project="p",
        unit="samples/sec",
        machine="box",
        commits=None,
        **params,
    ):
        commits = commits or [f"c{index}" for index in range(len(values))]
        results = [
            {"commit": commit, "name": name, "params": params, "unit": unit, "value": value}
            for commit, value in zip(commits, values, strict=True)
        ]
        return self.post(
            f"/api/projects/{quote(project)}/results", machine=machine, results=results
        )

    def series(self, name=None, project="p"):
        """The one series of that name, with its points."""
        (found,) = [
            s
            for s in self.items(f"/api/projects/{quote(project)}/series")
            if name in (None, s["name"])
        ]
        return self.get(f"/api/series/{found['id']}")


class ScriptedWorker:
    def __init__(self, api, pool="cpu", token=ADMIN_TOKEN):
        self.api, self.secret, self.headers = api, uuid.uuid4().hex, bearer(token)
        self.id = public_id(self.secret)
        hello = {
            "id": self.secret,
            "name": "scripted",
            "pool": pool,
            "device": "cpu",
            "hardware": "Test CPU",
            "slots": 1,
        }
        api.call("POST", "/api/worker/hello", hello, headers=self.headers)

    def claim(self, key=None):
        claim = {"worker": self.secret, "key": key or uuid.uuid4().hex}
        order = self.api.call("POST", "/api/worker/claim", claim, headers=self.headers)
        return order and order | {"key": claim["key"]}

    def headers_for(self, order):
        return self.headers | {KEY_HEADER: order["key"]}

    def send(self, order, what, **body):
        path = f"/api/worker/jobs/{order['job']}/{order['attempt']}/{what}"
        return self.api.http.post(path, json=body, headers=self.headers_for(order))

    def upload(self, order, case, kernel="6.1", **result):
        result = {
            "name": case["name"],
            "params": case["params"],
            "machine": MACHINE,
            "verdict": "measured",
        } | result
        lost = result.pop("reference_lost", False)
        upload = {"result": result, "surroundings": {"kernel": kernel}, "reference_lost": lost}
        return self.send(order, "results", **upload)

    def work(self, result_of):
        """Does the next job, if any. `result_of(order, case)` gives the fields of each result."""
        if order := self.claim():
            for case in order["cases"]:
                assert self.upload(order, case, **result_of(order, case)).is_success
            assert self.send(order, "end", state="done").is_success
        return order


def compared(base, head):
    """The fields of a comparison that found these two speeds."""
    change = head / base - 1
    verdict = "unchanged" if abs(change) < 0.015 else "slower" if change < 0 else "faster"
    interval = [change - 0.005, change + 0.005]
    return {
        "base": base,
        "head": head,
        "change": change,
        "interval": interval,
        "verdict": verdict,
        "output": "same",
        "rounds": 3,
    }
