import os
import shlex
import signal
import sys
import threading
from typing import Annotated
from urllib.parse import urlsplit

import typer
from typer import Option

from paceline_cli import options
from paceline_cli.logs import start_logging
from paceline_cli.options import taking
from paceline_cli.remote import connect
from paceline_core.config.project_file import default_device
from paceline_core.errors import PacelineError
from paceline_core.model.cases import Device
from paceline_core.model.fields import check_slug
from paceline_core.settings import load_settings

app = typer.Typer(rich_markup_mode=None)

PoolName = Annotated[str, taking("NAME", "The pool to serve.")]
DeviceOption = Annotated[
    Device | None, Option(help="What it measures on. Default: gpu for the pool gpu, else cpu.")
]


@app.callback(invoke_without_command=True)
def worker(
    context: typer.Context,
    server: options.Server = None,
    pool: PoolName = "cpu",
    device: DeviceOption = None,
    embedded: Annotated[bool, Option("--embedded", hidden=True)] = False,
) -> None:
    """Build and measure for a server. SIGTERM finishes the job in hand; Ctrl-C hands it back."""
    if context.invoked_subcommand:
        return
    from paceline_worker.builds.sandboxes import open_sandbox
    from paceline_worker.fleet.worker import Worker
    from paceline_worker.host.user import measuring_user

    check_slug(pool, "--pool")
    settings, client = load_settings(), connect(server)
    if "Authorization" not in client.headers:
        raise PacelineError(
            "Set PACELINE_TOKEN to a worker token. `paceline worker add` makes one."
        )
    # A fault in either would fail every job that this worker claimed.
    open_sandbox(settings, measuring_user(settings))
    start_logging(settings)
    running = Worker(settings, client, pool, device or default_device(pool))
    signal.signal(signal.SIGTERM, lambda *_: running.drain())
    signal.signal(signal.SIGINT, lambda *_: running.abandon())
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: running.abandon())

    def follow_server() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        running.abandon()

    if embedded:
        threading.Thread(target=follow_server, daemon=True).start()
    running.run()


@app.command()
def add(server: options.Server = None, pool: PoolName = "cpu", device: DeviceOption = None) -> None:
    """Print the command that joins another host to a pool, with a new token."""
    invitation = connect(server).call("POST", "/api/workers", {"pool": pool})
    variables = {
        "PACELINE_TOKEN": invitation["token"],
        "PACELINE_BROKER_URL": invitation["broker_url"],
    }
    command = ["paceline", "worker", "--server", invitation["server"], "--pool", pool]
    assignments = (f"{name}={shlex.quote(value)}" for name, value in variables.items())
    print("On the other host, with this release of Paceline installed, run:\n", file=sys.stderr)
    print(*assignments, shlex.join(command + (["--device", device] if device else [])))
    for what, url in (("server", invitation["server"]), ("broker", invitation["broker_url"])):
        if (host := urlsplit(url).hostname) in ("127.0.0.1", "localhost", "::1", "redis"):
            print(
                f"\nOther hosts can't reach the {what} as {host}: put its address there.",
                file=sys.stderr,
            )
