import logging
import time
from http import HTTPMethod, HTTPStatus

from prometheus_client import CollectorRegistry, Counter, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

logger = logging.getLogger(__name__)

_BUCKETS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)


class RequestMeter:
    """Middleware that counts and times requests.

    Labels never come from what a caller typed, so nobody can make them many, or read names.
    """

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._count = Counter(
            "paceline_http_requests",
            "Requests that this process answered.",
            ["method", "route", "status"],
            registry=registry,
        )
        self._seconds = Histogram(
            "paceline_http_request_duration_seconds",
            "From a request's arrival to the end of its reply.",
            ["method", "route"],
            buckets=_BUCKETS,
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 500  # What is sent when the application raises.

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
            route = getattr(scope.get("route"), "path", "unmatched")
            self._count.labels(method, route, status).inc()
            self._seconds.labels(method, route).observe(time.perf_counter() - started)
            if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                fields = {"method": method, "route": route, "status": status}
                logger.error("%s %r was answered %d", method, scope["path"], status, extra=fields)
