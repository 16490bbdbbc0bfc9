"""Who may call what. A route that isn't in the table fails the first test."""

import pytest
from sqlalchemy import select

from paceline_backend.access import sign_ins
from paceline_backend.access.tokens import digest
from paceline_backend.db.models import Token
from paceline_backend.web.guards import COOKIE, CSRF_HEADER, csrf_for
from paceline_backend.web.rate_limit import AuthRateLimiter
from paceline_core.wire import KEY_HEADER, PROTOCOL, PROTOCOL_HEADER
from tests.support.api import bearer
from tests.support.furnished import routes_of
from tests.support.in_process import Client

pytestmark = pytest.mark.parametrize("backend", ["sqlite"], indirect=True)

ROLES = ("read", "write", "worker", "admin")
STRANGERS = ("nobody", "wrong", "revoked")
EVERYONE = {*STRANGERS, *ROLES}
MAY = {
    "anyone": EVERYONE,
    "readers": {"read", "write", "admin"},  # And everyone, unless the server is private.
    "writers": {"write", "admin"},
    "workers": {"worker", "admin"},
    "admins": {"admin"},
    "the forge": set(),  # By its signature, for which no token stands in.
}
TABLE = {
    "anyone": """
        GET /healthz
        GET /static/{digest}/{name}
        GET /signin
        POST /api/session
        DELETE /api/session
    """,
    "readers": """
        GET /
        GET /docs
        GET /metrics
        GET /openapi.json
        GET /workers
        GET /projects/{name}
        GET /projects/{name}/alerts
        GET /projects/{name}/badge.svg
        GET /projects/{name}/compare
        GET /projects/{name}/import
        GET /projects/{name}/pulls
        GET /projects/{name}/pulls/{number}
        GET /projects/{name}/pulls/{number}/report.md
        GET /projects/{name}/runs
        GET /alerts/{id}
        GET /results/{id}/turns
        GET /runs/{id}
        GET /runs/{id}/report.md
        GET /series/{id}
        GET /series/{id}/badge.svg
        GET /api/pools
        GET /api/projects
        GET /api/projects/{name}
        GET /api/projects/{name}/alerts
        GET /api/projects/{name}/changes
        GET /api/projects/{name}/imports
        GET /api/projects/{name}/pulls
        GET /api/projects/{name}/pulls/{number}
        GET /api/projects/{name}/runs
        GET /api/projects/{name}/series
        GET /api/alerts/{id}
        GET /api/imports/{id}
        GET /api/jobs/{id}/log
        GET /api/results/{id}/rounds
        GET /api/runs/{id}
        GET /api/series/{id}
    """,
    "writers": """
        POST /api/projects/{name}/backfill
        POST /api/projects/{name}/comparisons
        POST /api/projects/{name}/imports
        PUT /api/projects/{name}/imports/{key}/batches/{number}
        POST /api/projects/{name}/imports/{key}/publish
        DELETE /api/projects/{name}/imports/{key}
        POST /api/projects/{name}/pulls/{number}/accept
        POST /api/projects/{name}/pulls/{number}/again
        POST /api/projects/{name}/pulls/{number}/cancel
        POST /api/projects/{name}/results
        POST /api/projects/{name}/runs
        PATCH /api/alerts/{id}
        POST /api/imports/{id}/undo
        POST /api/runs/{id}/again
        POST /api/runs/{id}/cancel
        POST /api/series/{id}/exclude
        POST /api/series/{id}/merge
        POST /api/series/{id}/unmerge
    """,
    "workers": """
        POST /api/worker/hello
        POST /api/worker/claim
        POST /api/worker/jobs/{id}/{attempt}/heartbeat
        POST /api/worker/jobs/{id}/{attempt}/cases
        POST /api/worker/jobs/{id}/{attempt}/results
        POST /api/worker/jobs/{id}/{attempt}/end
        POST /api/worker/jobs/{id}/{attempt}/commits/{commit}
        GET /api/worker/jobs/{id}/{attempt}/git/{which}/info/refs
        GET /api/worker/jobs/{id}/{attempt}/git/{which}/lfs/{oid}
        POST /api/worker/jobs/{id}/{attempt}/git/{which}/git-upload-pack
    """,
    "admins": """
        GET /admin/new-project
        GET /admin/tokens
        GET /projects/{name}/settings
        GET /projects/{name}/start
        POST /api/projects
        PATCH /api/projects/{name}
        DELETE /api/projects/{name}
        GET /api/projects/{name}/settings
        PUT /api/projects/{name}/forge
        GET /api/projects/{name}/deliveries
        POST /api/projects/{name}/forge/check
        GET /api/tokens
        POST /api/tokens
        DELETE /api/tokens/{id}
        POST /api/workers
    """,
    "the forge": """
        POST /webhooks/{name}
    """,
}
WHO = {line.strip(): who for who, lines in TABLE.items() for line in lines.strip().splitlines()}


@pytest.fixture
def secrets(api):
    made = {role: api.post("/api/tokens", name=role, role=role) for role in ROLES}
    made["revoked"] = api.post("/api/tokens", name="revoked", role="admin")
    api.call("DELETE", f"/api/tokens/{made['revoked']['id']}")
    return {name: token["token"] for name, token in made.items()} | {"wrong": "pl_0", "nobody": ""}


@pytest.fixture
def call(api, furnished):
    client = Client(api.http.app, headers={PROTOCOL_HEADER: str(PROTOCOL)}, follow_redirects=False)

    def call(route, headers=None, body=None, **parameters):
        method, path = route.split()
        if route == "DELETE /api/projects/{name}":
            parameters.setdefault("name", furnished.project_to_remove())
        url = path.format(**furnished.path_parameters(path) | parameters)
        return client.request(method, url, headers=headers, json=body)

    return call


@pytest.fixture
def signed_in(api, backend):
    """Starts a new sign-in at each call, as one of the routes ends it."""

    def headers(secret):
        api.http.app.state.auth_limiter = AuthRateLimiter()  # Each revoked one counts as a guess.
        with backend.db.write() as session:
            token = session.scalar(select(Token).filter_by(digest=digest(secret)))
            cookie = sign_ins.start(session, token) if token else secret
        return {"Cookie": f"{COOKIE}={cookie}", CSRF_HEADER: csrf_for(cookie)}

    return headers


def test_the_table_has_every_route(api):
    assert set(routes_of(api.http.app)) == set(WHO)


@pytest.mark.parametrize(("private", "by_cookie"), [(False, False), (True, False), (True, True)])
def test_each_route_lets_in_those_of_the_table_and_nobody_else(
    backend, call, secrets, signed_in, private, by_cookie
):
    headers_for = signed_in if by_cookie else bearer
    backend.settings.private, wrong = private, []
    for route, who in WHO.items():
        allowed = EVERYONE if who == "readers" and not private else MAY[who]
        for caller, secret in secrets.items():
            if caller not in allowed:
                expected = {401 if caller in STRANGERS or who == "the forge" else 403}
            elif route.startswith("GET") and who != "workers":
                expected = {200}
            else:  # Past the guard, a call with no body may be refused for that.
                expected = {200, 202, 204, 409, 422}
            status = call(route, secret and headers_for(secret)).status_code
            if status not in expected:
                wrong.append((route, caller, status))
    assert wrong == []


def test_a_private_server_does_not_tell_a_stranger_what_exists(backend, call):
    backend.settings.private = True
    for route in (route for route, who in WHO.items() if who != "anyone"):
        real, missing = call(route), call(route, name="pp", id=99, number=99)
        assert (real.status_code, real.text) == (missing.status_code, missing.text), route


def test_a_private_server_sends_a_browser_from_every_page_to_sign_in(backend, call):
    backend.settings.private = True
    for route in (r for r, who in WHO.items() if who == "readers" and " /api/" not in r):
        reply = call(route, {"Accept": "text/html"})
        assert reply.headers.get("location", "").startswith("/signin?next="), route


def test_a_cookie_alone_changes_nothing(call, secrets, signed_in):
    cookie = {"Cookie": signed_in(secrets["admin"])["Cookie"]}
    for route, who in WHO.items():
        if who in ("writers", "workers", "admins") and not route.startswith("GET"):
            assert call(route, cookie).status_code == 403, route


def test_a_worker_token_reaches_a_job_only_while_it_holds_it(api, furnished, call, secrets):
    case = furnished.order["cases"][0]
    result = {"name": case["name"], "verdict": "measured", "head": 1}
    # One body that every route of a job takes.
    body = {"sequence": 1, "result": result, "surroundings": {"kernel": "6"}, "state": "failed"}
    body["cases"] = []
    of_a_job = [route for route in WHO if "/api/worker/jobs/" in route]
    holder = furnished.worker.headers_for(furnished.order)

    def statuses(headers, **parameters):
        return {call(route, headers, body, **parameters).status_code for route in of_a_job}

    assert statuses(bearer(secrets["worker"])) == statuses(bearer(secrets["admin"])) == {409}
    assert statuses(holder | bearer(secrets["worker"])) == {409}
    sharing = bearer(furnished.worker_token)
    assert statuses(sharing) == statuses(sharing | {KEY_HEADER: "0" * 32}) == {409}
    assert statuses(holder, id=1) == statuses(holder, attempt=2) == {409}
    for route in sorted(of_a_job, key=lambda route: route.endswith("/end")):
        assert call(route, holder, body).is_success, route
    assert statuses(holder) == {409}
