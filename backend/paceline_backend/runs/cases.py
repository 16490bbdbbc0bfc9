"""The cases that a run asks of each pool."""

import functools
from collections.abc import Mapping, Sequence

from paceline_backend.db.models import Job, Run
from paceline_core.config.plan import plan
from paceline_core.config.project_file import parse
from paceline_core.errors import PacelineError
from paceline_core.model.cases import Case, Size

Plan = Mapping[str, Mapping[str, Case]]  # By pool, then by case key.


def planned_cases(run: Run, pools: Sequence[str]) -> Plan:
    """A pool with nothing to do is left out."""
    keys = None if run.case_keys is None else frozenset(run.case_keys)
    return _plan(run.project_file, tuple(pools), run.size, tuple(run.filters), keys)


def cases_of(job: Job) -> Mapping[str, Case]:
    return planned_cases(job.run, [each.pool for each in job.run.jobs])[job.pool]


@functools.lru_cache(maxsize=16)  # A job of 10,000 cases would otherwise be planned for each.
def _plan(
    text: str, pools: Sequence[str], size: Size, filters: Sequence[str], keys: frozenset[str] | None
) -> Plan:
    narrowed = {
        pool: {case.key: case for case in cases if keys is None or case.key in keys}
        for pool, cases in plan(parse(text), pools, size, filters).items()
    }
    if not any(narrowed.values()):
        raise PacelineError("The project file no longer has these cases.")
    return {pool: cases for pool, cases in narrowed.items() if cases}
