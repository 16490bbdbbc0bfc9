"""Sends made-up requests to any route, pages included, and collects the server's errors."""

import copy
import json
from urllib.parse import quote

from fastapi.openapi.utils import get_openapi
from fastapi.routing import RouteContext

from paceline_backend.web.rate_limit import AuthRateLimiter
from tests.support.furnished import routes_of
from tests.support.in_process import Client


class Listed(RouteContext):
    include_in_schema = True


class Fuzzer:
    """It calls the application directly, which starts no tasks, and sees its exceptions."""

    def __init__(self, furnished):
        self.site, app = furnished, furnished.api.http.app
        self.http = Client(app, headers=furnished.api.http.headers, follow_redirects=False)
        routes = [Listed(**vars(route)) for route in routes_of(app).values()]
        self.document = get_openapi(title="With pages", version="0", routes=routes)
        self.faults = {}
        # Changes go to this one, so that `p` goes on working.
        furnished.api.add_project(furnished.repo, name="spare")

    def send(self, method, path, parameters, query, body):
        """Returns the status."""
        of_worker = path.startswith("/api/worker/")
        real = self.site.path_parameters(path)
        if method == "PATCH" or path.endswith("/forge"):
            real["name"] = "spare"
        if (method, path) == ("DELETE", "/api/projects/{name}"):
            real["name"] = self.site.project_to_remove()
            parameters = {} if parameters.get("name") in ("p", "posted", "spare") else parameters
        url = path.format(**{key: _quoted(value) for key, value in (real | parameters).items()})
        url += "?" + "&".join(
            f"{_quoted(key)}={_quoted(value)}"
            for key, values in query.items()
            for value in (values if isinstance(values, list) else [values])
        )
        headers = {"Content-Type": "application/json", "Accept": "text/html"}
        headers |= self.site.worker.headers_for(self.site.order) if of_worker else {}
        if "/imports" not in path or not isinstance(body, bytes):
            body = json.dumps(self._aimed_at_ourselves(body), default=repr)
        # Else wrong tokens would soon be refused unread.
        self.http.app.state.auth_limiter = AuthRateLimiter()
        try:
            status = fault = self.http.request(
                method, url, content=body, headers=headers
            ).status_code
        except Exception as error:
            status, fault = 500, f"{type(error).__name__} {str(error)[:80]!a}"
        if status >= 500:
            self.faults.setdefault(f"{method} {path}: {fault}", f"{url[:300]} {body[:600]!a}")
        self.http.cookies.clear()
        if status < 300 and path.endswith("/end"):
            self.site.hold_a_job()
        return status

    def _aimed_at_ourselves(self, body):
        """No address that was made up is ever fetched, called or stored."""
        if not isinstance(body, dict):
            return body
        body, ours = copy.deepcopy(body), self.site.github.api_url
        if isinstance(body.get("url"), str):
            body["url"] = str(self.site.repo.path)
        if isinstance(body.get("forge"), dict) and "api_url" in body["forge"]:
            body["forge"]["api_url"] = ours
        if "kind" in body and "token" in body:
            body["api_url"] = ours
        if isinstance(body.get("notify"), list):
            body["notify"] = [ours.replace("http", "json", 1) for _ in body["notify"]]
        return body


def _quoted(value):
    return quote(str(value), safe="", errors="surrogatepass").replace(".", "%2E")
