from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from paceline_cli import options
from paceline_cli.output import print_data
from paceline_cli.progress import showing_progress
from paceline_core.report.table import Table
from paceline_core.settings import load_settings


def doctor(
    rebuild: Annotated[
        bool, Option("--rebuild", help="Also build the project twice, and suggest a margin.")
    ] = False,
    repo: options.Repo = Path(),
    filters: options.Filters = None,
    pool: options.Pool = None,
    format_name: options.Format = "table",
) -> None:
    """Check this machine and measure its noise. Exits with 2 if it can't measure."""
    from paceline_worker.doctor import checks, noise
    from paceline_worker.local import Selection, Workspace

    settings = load_settings()
    workspace = Workspace(settings, repo, Selection(filters or (), pool)) if rebuild else None
    findings = checks.inspect(settings)
    usable = all(finding.state != "problem" for finding in findings)
    if usable:
        with showing_progress() as watcher:
            findings.append(noise.of_machine(settings, watcher))
            if workspace:
                findings.append(noise.between_builds(workspace, watcher))
    rows = [[finding.check, finding.state, finding.detail] for finding in findings]
    data = {"checks": [asdict(finding) for finding in findings]}
    print_data(data, [Table("", ["Check", "State", "Detail"], rows)], format_name)
    raise typer.Exit(0 if usable else 2)
