"""No request is answered with a 5xx, on either database.

For a longer search, set FUZZ_EXAMPLES to the number of requests a route, and FUZZ_SEED to any.
"""

import json
import os

import hypothesis
import pytest
import schemathesis
from hypothesis import strategies
from schemathesis import GenerationMode

from tests.support.api import compared
from tests.support.fuzzing import Fuzzer

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 4))
SEED = int(os.environ.get("FUZZ_SEED", 0))

# What databases, git, dates and floats choke on, and chance rarely finds.
TEXTS = ["", "a\0", "\ud800", "-²\n", "".join(map(chr, range(0x4E00, 0x5600)))]
TIMES = ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "9999-12-31", 1e18]
NUMBERS = [0, 2**31, 10**400, 1.7e308, 5e-324, float("nan")]
TIME = "2020-01-01T00:00:00Z"

# It refuses all that SQLite does, and more.
on_postgres = pytest.mark.parametrize("backend", ["postgres"], indirect=True)


@pytest.fixture
def fuzzer(furnished, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # Schemathesis keeps a cache in the current folder.
    return Fuzzer(furnished)


def test_schemathesis_finds_no_server_error(fuzzer):
    statuses = []

    def search(operation):
        cases = strategies.one_of(operation.as_strategy(mode) for mode in GenerationMode)

        @hypothesis.seed(SEED)
        @hypothesis.settings(
            max_examples=EXAMPLES,
            derandomize=False,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(cases, strategies.sampled_from(["p", "posted", "p", None]))
        def send(case, project):
            method, made_up = operation.method.upper(), dict(case.path_parameters or {})
            real = {"name": project} if project == "posted" else {}
            parameters, query = real if project else made_up, dict(case.query or {})
            statuses.append(fuzzer.send(method, operation.path, parameters, query, case.body))

        send()

    schema = schemathesis.openapi.from_dict(fuzzer.document)
    schema.config.generation.update(with_security_parameters=False)
    for operation in schema.get_all_operations():
        search(operation.ok())
    assert fuzzer.faults == {}, json.dumps(fuzzer.faults, indent=1)
    assert sum(status < 300 for status in statuses) > len(statuses) / 4


@on_postgres
def test_no_awkward_value_in_an_address_is_a_server_error(fuzzer):
    tried = set()
    for path, methods in fuzzer.document["paths"].items():
        for method, operation in methods.items():
            for parameter in operation.get("parameters", []):
                # Many routes share a parameter, and with it the code that checks it.
                name, identity = parameter["name"], json.dumps(parameter)
                if identity in tried:
                    continue
                tried.add(identity)
                for value in [*TEXTS, TIMES[2], 2**31, 10**400]:
                    given = (
                        ({name: value}, {}) if parameter["in"] == "path" else ({}, {name: value})
                    )
                    fuzzer.send(method.upper(), path, *given, None)
    assert fuzzer.faults == {}, json.dumps(fuzzer.faults, indent=1)


@on_postgres
def test_no_awkward_value_in_a_sound_body_is_a_server_error(fuzzer):
    for route, parameters, body in sound_requests(fuzzer.site):
        for number, spoilt in enumerate(spoil(body)):
            renew(spoilt, number)
            fuzzer.send(*route.split(), parameters, {}, spoilt)
            if route.endswith("/batches/{number}"):
                path = "/api/projects/{name}/imports/{key}/publish"
                fuzzer.send("POST", path, parameters, {}, {"batches": 1})
        assert fuzzer.send(*route.split(), parameters, {}, body) in (200, 201, 202, 204, 409), route
    # What was stored must not spoil the pages that show it.
    for path in fuzzer.document["paths"]:
        if "get" in fuzzer.document["paths"][path] and "/api/worker/" not in path:
            for parameters in ({}, {"name": "posted", "id": 2}):
                fuzzer.send("GET", path, parameters, {}, None)
    assert fuzzer.faults == {}, json.dumps(fuzzer.faults, indent=1)


@on_postgres
def test_no_awkward_value_in_a_file_is_a_server_error(fuzzer):
    row = {"name": "n", "batch": 1, "value": 1, "unit": "ms", "commit": "c", "date": TIME}
    tables = [f"{','.join(each)}\n{','.join(map(str, each.values()))}\n" for each in spoil(row)]
    run = {"name": "n/1", "real_time": 1, "time_unit": "ms"}
    report = {"context": {"host_name": "h", "date": TIME}, "benchmarks": [run]}
    statuses = {
        fuzzer.send(
            "POST",
            "/api/projects/{name}/imports",
            {"name": "posted"},
            {"commit": "c", "machine": "m", "column": "value" if text in tables else "real_time"},
            text.encode(errors="surrogatepass"),
        )
        for text in [*tables, *map(json.dumps, spoil(report))]
    }
    assert statuses == {200, 422}, json.dumps(fuzzer.faults, indent=1)


@on_postgres
def test_no_awkward_header_is_a_server_error(api):
    api.add_project()
    for name in ("Authorization", "Cookie", "Host", "Accept", "Content-Type", "X-CSRF-Token"):
        for value in (b"[", b"Bearer \xff", b'paceline=\xff; theme="', b"a/json; charset=\xff"):
            for method, path in (("GET", "/projects/q"), ("POST", "/webhooks/p"), ("GET", "/")):
                assert api.http.request(method, path, headers={name: value}).status_code < 500


def renew(body, number):
    """A worker's repeats are dropped unread, so each is made to look new."""
    if body.get("sequence") == 1:
        body["sequence"] = number + 1
    if body.get("result", {}).get("machine") == "m":
        body["result"] = body["result"] | {"machine": f"m{number}"}


def spoil(value):
    """Copies, each with one value or one key of `params` replaced."""
    if isinstance(value, dict):
        for key, own in value.items():
            yield from (value | {key: each} for each in spoil(own))
        if "params" in value:
            yield from (value | {"params": {key: 1}} for key in TEXTS)
    elif isinstance(value, list):
        for index, own in enumerate(value):
            yield from ([*value[:index], each, *value[index + 1 :]] for each in spoil(own))
    else:
        yield from TIMES if value == TIME else TEXTS if isinstance(value, str) else NUMBERS


def sound_requests(site):
    project, job = "/api/projects/{name}", "/api/worker/jobs/{id}/{attempt}"
    posted = {"name": "posted"}
    subject = {"name": "lstm", "params": {"batch": 1, "cell": "a"}, "unit": "ms"}
    result = subject | {"commit": "c1", "value": 1, "time": TIME}
    batch = {
        "subjects": [subject | {"machine": "m"}],
        "commits": [["c", TIME]],
        "rows": [[0, 0, 1]],
    }
    hello = {"id": "w", "name": "n", "pool": "gpu", "device": "cpu", "hardware": "h", "slots": 1}
    case = {"name": "nap", "params": {}, "unit": "ms"}  # The one that the job asks for.
    case |= compared(100, 90) | {"machine": "m", "reason": "r", "threads": 1}
    case["timings"] = [{"head_ms": [1]}]
    case["operators"] = [{"name": "o", "base_ms": 1, "head_ms": 2, "share": 1}]
    case["head_figures"] = {"median_ms": 1, "p95_ms": 1, "peak_memory_bytes": 1}
    case["reference"] = {"commit": site.head, "raw": 1}
    surroundings = {"kernel": "k", "gpu_memory_bytes": 1}
    return [
        ("POST /api/session", {}, {"token": site.api.http.headers["Authorization"][7:]}),
        ("POST /api/tokens", {}, {"name": "n"}),
        ("POST /api/projects", {}, {"name": "n"}),
        (f"PATCH {project}", {}, {"branch": "master", "config": "", "forge": site.github.settings}),
        (f"POST {project}/runs", {}, {"commit": "master", "filter": "nap", "pools": ["cpu"]}),
        (f"POST {project}/backfill", {}, {"range": "..master", "every": 1}),
        (f"POST {project}/results", posted, {"machine": "m", "results": [result]}),
        (f"PUT {project}/imports/{{key}}/batches/{{number}}", posted | {"number": 0}, batch),
        (f"POST {project}/imports/{{key}}/publish", posted, {"batches": 1}),
        (f"POST {project}/pulls/{{number}}/accept", {}, {"reason": "r", "head": site.head}),
        ("PATCH /api/alerts/{id}", {}, {"state": "accepted", "note": "n"}),
        ("POST /api/series/{id}/exclude", {"id": 2}, {"commit": "c1"}),
        ("POST /api/series/{id}/merge", {"id": 3}, {"into": 2}),
        ("POST /api/worker/hello", {}, hello),
        (f"POST {job}/heartbeat", {}, {"log": "l", "activity": "a", "expected": 1, "sequence": 1}),
        (f"POST {job}/results", {}, {"result": case, "surroundings": surroundings}),
        (f"POST {job}/end", {}, {"state": "failed", "error": "e", "notes": ["n"]}),
    ]
