"""Runs that people ask for: one commit, the same again, or a stretch of history."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from paceline_backend.backend import Backend
from paceline_backend.db.models import Project, Run, RunKind
from paceline_backend.projects.commits import record, sync, sync_for
from paceline_backend.projects.mirrors import ProjectMirror
from paceline_backend.runs.create import RunRequest, start_runs
from paceline_backend.runs.queries import get_run
from paceline_backend.schemas import Body
from paceline_core.backfill import coarse_to_fine, every_nth
from paceline_core.errors import PacelineError
from paceline_core.model.cases import Size
from paceline_core.model.fields import Name, Slug


class _Selection(Body):
    """Which cases to run, and where."""

    filter: Name | list[Name] | None = None
    pools: Annotated[list[Slug], Field(min_length=1, max_length=50)] | None = None
    size: Size | None = None

    def run_request(
        self, commit: str, base: str | None = None, kind: RunKind = "manual"
    ) -> RunRequest:
        filters = [self.filter] if isinstance(self.filter, str) else self.filter or []
        return RunRequest(commit, base, kind, filters, self.pools, self.size)


class NewRun(_Selection):
    """One commit to measure."""

    commit: Name = Field(description="A full or short hash, a tag or a branch.")
    base: Name | None = Field(None, description="Measured in turns with the commit.")


class Backfill(_Selection):
    """Past commits to measure."""

    range: Name | None = Field(None, description="FIRST..LAST of the branch, with both ends.")
    every: int = Field(1, ge=1, description="Only every Nth commit, and the last.")
    tags: Name | None = Field(None, description="Only commits with a tag that matches this glob.")


def request_run(backend: Backend, project: Project, request: NewRun) -> Run:
    commit, base = request.commit.strip(), request.base and request.base.strip()
    mirror = sync_for(backend, project, [commit] if base is None else [commit, base])
    wanted = request.run_request(mirror.find(commit), None if base is None else mirror.find(base))
    trusted = not any(map(mirror.may_be_a_forks, filter(None, [wanted.commit, wanted.base])))
    return start_runs(backend, project, mirror, [replace(wanted, trusted=trusted)])[0]


def run_again(backend: Backend, run_id: int) -> Run:
    """With today's benchmarks, and no more trust than the first time."""
    with backend.db.read() as session:
        run = get_run(session, run_id)
        project = run.project
    again = RunRequest(
        commit=run.commit.sha,
        base=run.base.sha if run.base else None,
        kind="pull" if run.pull_id else "manual",
        filters=run.filters,
        pools=[job.pool for job in run.jobs],
        size=run.size,
        pull_id=run.pull_id,
        trusted=run.trusted,
        case_keys=run.case_keys,
        threads=run.threads,
    )
    return start_runs(backend, project, sync_for(backend, project, [again.commit]), [again])[0]


def request_backfill(
    backend: Backend, project: Project, request: Backfill
) -> tuple[list[Run], list[str]]:
    """The runs, and notes on them."""
    mirror = sync(backend, project)
    assert project.tip
    line = shas = mirror.first_parents(project.tip)
    aside: dict[str, str] = {}
    if request.range:
        first, dots, last = request.range.partition("..")
        if not dots:
            raise PacelineError(f"{request.range!r} isn't a range. Write it like v1.6..master.")
        ends = [mirror.resolve(first) if first else shas[0], mirror.resolve(last or project.tip)]
        if not set(ends) <= set(shas) or shas.index(ends[0]) > shas.index(ends[1]):
            raise PacelineError(
                f"Both ends of {request.range!r} must be on the first-parent line of "
                f"{project.branch}, the older one first."
            )
        shas = shas[shas.index(ends[0]) : shas.index(ends[1]) + 1]
    if request.tags:
        tagged = mirror.tags(request.tags)
        shas, aside = _with_tags(backend, project, mirror, line, set(shas), tagged)
        if not shas:
            raise PacelineError(
                f"No commit of {project.branch} there has a tag like {request.tags!r}."
            )
    chosen = coarse_to_fine(every_nth(shas, request.every))
    chosen.sort(key=aside.__contains__)  # The first run sets the reference, for the branch.
    runs = [request.run_request(sha, None, "backfill") for sha in chosen]
    names = [name for sha, name in aside.items() if sha in chosen]
    note = (
        f"Not on the first-parent line of {project.branch}: {', '.join(names)}. These are measured "
        "and can be compared, but have no place on its trends."
    )
    return start_runs(backend, project, mirror, runs), [note] if names else []


def _with_tags(
    backend: Backend,
    project: Project,
    mirror: ProjectMirror,
    line: Sequence[str],
    span: Collection[str],
    tagged: Mapping[str, str],
) -> tuple[list[str], dict[str, str]]:
    """The tagged commits that are in `span` or left the line there, and the latter's tags."""
    places = {sha: position for position, sha in enumerate(line)}
    aside = [sha for sha in tagged if sha not in places and mirror.has(sha)]
    whole = len(span) == len(line)
    found = {sha: (places[sha], 0.0) for sha in tagged if sha in span}
    for sha, commit in record(backend, project, mirror, aside).items():
        fork = commit.fork_position
        if whole or (fork is not None and fork < len(line) and line[fork] in span):
            found[sha] = (fork or 0, commit.time.timestamp())
    shas = sorted(found, key=found.__getitem__)
    return shas, {sha: tagged[sha] for sha in shas if sha not in places}
