from typing import Annotated, Literal

import typer
from typer import Argument, Option

from paceline_cli import options
from paceline_cli.output import print_data, print_json
from paceline_cli.remote import all_items, connect
from paceline_core.report.table import Table

app = typer.Typer(
    help="Make, list and revoke tokens. Needs an admin token.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def create(
    name: Annotated[str, Argument(help="Whose it is. Triage and cancelling are signed with it.")],
    role: Annotated[Literal["read", "write", "worker", "admin"], Option()] = "write",
    server: options.Server = None,
    format_name: options.Format = "table",
) -> None:
    """Print a new token. It is stored hashed, so this is the only time."""
    created = connect(server).call("POST", "/api/tokens", {"name": name, "role": role})
    if format_name == "json":
        print_json(created)
    else:
        print(created["token"])


@app.command("list")
def list_tokens(server: options.Server = None, format_name: options.Format = "table") -> None:
    """List tokens, without their secrets."""
    tokens = all_items(connect(server), "/api/tokens")
    rows = [
        [t["id"], t["name"], t["role"], t["created_at"][:10], (t["revoked_at"] or "")[:10]]
        for t in tokens
    ]
    table = Table("", ["ID", "Name", "Role", "Created", "Revoked"], rows)
    print_data({"tokens": tokens}, [table], format_name)


@app.command()
def revoke(
    id: Annotated[int, Argument(help="As `paceline token list` shows it.")],
    server: options.Server = None,
) -> None:
    """Make a token useless from now on."""
    connect(server).call("DELETE", f"/api/tokens/{id}")
    print(f"Revoked token {id}.")
