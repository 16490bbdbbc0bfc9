from fastapi import FastAPI, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Info,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)

from paceline_backend.backend import Backend
from paceline_backend.monitoring.requests import RequestMeter
from paceline_backend.monitoring.stored import StoredMetrics
from paceline_backend.web.guards import READ


def install(app: FastAPI, backend: Backend) -> None:
    """Call it after other middleware is added, so that what that refuses is counted too."""
    disable_created_metrics()  # type: ignore[no-untyped-call]
    registry = CollectorRegistry()
    registry.register(StoredMetrics(backend.db))
    ProcessCollector(registry=registry)
    Info("paceline_build", "The release.", registry=registry).info({"version": app.version})
    app.add_middleware(RequestMeter, registry=registry)

    @app.get("/metrics", tags=["health"], dependencies=[READ], response_class=PlainTextResponse)
    def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
