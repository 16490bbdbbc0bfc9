"""`paceline demo`: a server, a worker, and a small repository that is really measured."""

from paceline_cli import options
from paceline_core.settings import load_settings


def demo(port: options.Port = 8000) -> None:
    """Measure real MXNet releases while you watch the charts fill. Run again, it resumes."""
    from paceline_cli.demo.setup import prepare, require_mxnet
    from paceline_cli.server import host_server

    require_mxnet()
    given = load_settings()
    # Apart from any real server's data, and from its queue.
    own = {"home": given.folder("demo"), "database_url": None, "broker_url": None, "private": False}
    host_server(given.model_copy(update=own), "127.0.0.1", port, with_worker=True, prepare=prepare)
