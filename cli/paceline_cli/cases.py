from pathlib import Path
from typing import Annotated

from typer import Option

from paceline_cli import options
from paceline_cli.options import taking
from paceline_cli.output import print_data
from paceline_core.config.plan import plan
from paceline_core.config.project_file import FILE_NAME, read_project_file
from paceline_core.git.repository import checkout_root
from paceline_core.model.cases import select
from paceline_core.report.table import Table
from paceline_core.text import plural


def cases(
    repo: options.Repo = Path(),
    filters: options.Filters = None,
    size: options.SizeOption = None,
    pool: Annotated[str | None, taking("NAME", "Only this pool's cases.")] = None,
    pull_request: Annotated[
        bool, Option("--pull-request", help="Only what pull requests run.")
    ] = False,
    format_name: options.Format = "table",
) -> None:
    """List the cases that would run."""
    project = read_project_file(repo if (repo / FILE_NAME).exists() else checkout_root(repo))
    size = size or (project.pull_requests.size if pull_request else None) or project.measure.size
    narrowing = project.pull_requests.filter if pull_request else []
    planned = plan(project, [pool] if pool else project.measure.pools, size, filters or narrowing)
    found = {case.key: case for each in planned.values() for case in select(each, narrowing)}
    pools: dict[str, list[str]] = {key: [] for key in found}
    for name, each in planned.items():
        for case in select(each, narrowing):
            pools[case.key].append(name)
    data = [{"name": c.name, "params": c.params, "pools": pools[key]} for key, c in found.items()]
    rows = [[case.label, ", ".join(pools[key])] for key, case in found.items()]
    table = Table(plural(len(rows), "case"), ["Case", "Pools"], rows)
    print_data({"cases": data}, [table], format_name)
