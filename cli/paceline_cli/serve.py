from typing import Annotated

from typer import Option

from paceline_cli import options
from paceline_core.settings import load_settings


def serve(
    port: options.Port = 8000,
    host: options.Host = "127.0.0.1",
    worker: Annotated[
        bool, Option("--worker/--no-worker", help="Run a CPU worker here too.")
    ] = True,
) -> None:
    """Migrate the database and serve the API and the dashboard."""
    from paceline_cli.server import host_server

    host_server(load_settings(), host, port, with_worker=worker)
