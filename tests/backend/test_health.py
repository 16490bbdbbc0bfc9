import contextlib

from paceline_backend.app import create_app
from paceline_backend.context import open_backend
from tests.support.in_process import Client
from tests.support.services import running_postgres


def test_health_and_metrics_follow_the_database_down_and_up(settings):
    with running_postgres() as postgres:
        settings.database_url = postgres.new_database()
        with contextlib.closing(open_backend(settings)) as backend:
            http = Client(create_app(backend))
            assert http.get("/healthz").json() == {"status": "ok"}
            postgres.stop()
            assert http.get("/healthz").status_code == 503
            metrics = http.get("/metrics").text
            assert "paceline_database_up 0" in metrics
            assert 'route="/healthz",status="503"} 1' in metrics
            postgres.start()
            assert http.get("/healthz").status_code == 200
            assert "paceline_database_up 1" in http.get("/metrics").text
