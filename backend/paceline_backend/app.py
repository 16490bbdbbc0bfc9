"""Puts the features together."""

import contextlib
from collections.abc import AsyncIterator
from datetime import timedelta
from functools import partial
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from sqlalchemy import select

from paceline_backend import dashboard
from paceline_backend.alerts.bisection import investigate
from paceline_backend.alerts.detection import detect
from paceline_backend.alerts.notify import announce
from paceline_backend.api import alerts, history, imports, jobs, projects, pulls, runs, workers
from paceline_backend.api import tokens as access
from paceline_backend.context import Backend
from paceline_backend.history.imports import clear_abandoned
from paceline_backend.monitoring import routes as metrics
from paceline_backend.notifications.outbox import send_notices
from paceline_backend.pulls.reports import send_reports
from paceline_backend.runs import leases
from paceline_backend.tasks.periodic import PeriodicTask, TaskRunner
from paceline_backend.tasks.poll import watch
from paceline_backend.tasks.retention import delete_expired
from paceline_backend.web import errors
from paceline_backend.web.middleware import RequestLimitsMiddleware
from paceline_backend.web.rate_limit import AuthRateLimiter

TASKS = (
    PeriodicTask("expire leases", 3, leases.expire_leases, after_outage=leases.extend_leases),
    PeriodicTask("watch repositories", 0.5, watch),
    PeriodicTask("report to forges", 1, send_reports),
    PeriodicTask("detect changes", 1, partial(detect, calm=timedelta(seconds=2))),
    PeriodicTask("investigate changes", 2, investigate),
    PeriodicTask("announce alerts", 3, announce),
    PeriodicTask("send notices", 3, send_notices),
    PeriodicTask("fail deserted jobs", 600, leases.fail_deserted_jobs, after_outage=lambda _: None),
    PeriodicTask("clear abandoned imports", 3600, clear_abandoned),
    PeriodicTask("tidy", 6 * 3600, delete_expired),
)


def create_app(backend: Backend) -> FastAPI:
    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        tasks = TaskRunner(backend, TASKS)
        tasks.start()
        yield
        tasks.stop()

    # FastAPI's own documentation pages load their scripts from another host.
    app = FastAPI(
        title="Paceline",
        version=version("paceline"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        openapi_url=None,
    )
    app.state.backend, app.state.failures = backend, AuthRateLimiter()
    app.add_middleware(GZipMiddleware, compresslevel=1)
    app.add_middleware(RequestLimitsMiddleware)
    errors.install(app)
    for feature in (projects, runs, history, imports, alerts, pulls, workers, access, jobs):
        app.include_router(feature.router)
    dashboard.install(app)
    metrics.install(app, backend)

    @app.get("/healthz", tags=["health"])
    def health() -> dict[str, str]:
        """200 when the database answers."""
        with backend.db.read() as session:
            session.execute(select(1))
        return {"status": "ok"}

    return app
