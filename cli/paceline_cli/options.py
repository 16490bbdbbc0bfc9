"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from paceline_core.model.cases import Size

FormatName = Literal["table", "markdown", "json"]

Format = Annotated[FormatName, Option("--format", help="How to print the result.")]
Repo = Annotated[Path, Option(metavar="DIR", help="A folder in the git checkout.")]
Filters = Annotated[
    list[str] | None,
    Option(
        "--filter",
        metavar="GLOB",
        help="Only cases whose name, or name[key=value,...], matches. May be repeated.",
    ),
]
SizeOption = Annotated[Size | None, Option(help="The size of the built-in suites.")]
Pool = Annotated[
    str | None, Option(metavar="NAME", help="Use this pool's settings. Default: the first pool.")
]
Threads = Annotated[
    list[int] | None, Option(metavar="N", help="Threads for each side. May be repeated.")
]
Budget = Annotated[
    str | None, Option(metavar="TIME", help="Stop timing after this long, such as 90s or 10m.")
]
Verbose = Annotated[bool, Option("--verbose", help="Show builds' and cases' output.")]
Server = Annotated[
    str | None, Option(metavar="URL", help="Default: PACELINE_SERVER, or http://127.0.0.1:8000.")
]
Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="0 picks a free one.")]
Host = Annotated[str, Option(metavar="ADDRESS", help="0.0.0.0 lets other hosts in.")]
