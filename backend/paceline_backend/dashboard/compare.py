"""The Compare page: what changed between two commits, tags, dates or machines?"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from sqlalchemy import select

from paceline_backend.dashboard.downloads import Format, download
from paceline_backend.dashboard.rows import ListingDep
from paceline_backend.db.models.projects import Commit
from paceline_backend.history.comparison import Pair, find_side, mean_gain, pair_up
from paceline_backend.history.series import machines_of
from paceline_backend.web.dependencies import BackendDep, ProjectDep
from paceline_backend.web.templates import render
from paceline_core.errors import PacelineError
from paceline_core.model.fields import Text

router = APIRouter()

_ROWS = 100
_COLUMNS: dict[str, Callable[[Pair], Any]] = {
    "case": lambda pair: pair.label,
    "head": lambda pair: pair.head,
    "base": lambda pair: pair.base,
    "change": lambda pair: pair.change,
}


@dataclass(frozen=True)
class Asked:
    base: Text = ""
    head: Text = ""
    base_machine: Text = ""
    head_machine: Text = ""


@router.get("/projects/{name}/compare")
def compare_page(
    request: Request,
    backend: BackendDep,
    project: ProjectDep,
    asked: Annotated[Asked, Depends()],
    listing: ListingDep,
    format_name: Format = None,
) -> Response:
    context: dict[str, Any] = {
        "project": project,
        "asked": asked,
        "listing": listing,
        "sides": None,
        "problem": None,
    }
    machines = (asked.base_machine or asked.head_machine, asked.head_machine or asked.base_machine)
    with backend.db.read() as session:
        context["machines"] = machines_of(session, project.id)
        tags = select(Commit.tag).where(Commit.project_id == project.id, Commit.tag.is_not(None))
        context["tags"] = session.scalars(tags.order_by(Commit.time.desc()).limit(50)).all()
        try:
            if asked.base or machines[0] != machines[1] or format_name:
                whens = ((asked.base or asked.head).strip(), asked.head.strip())
                sides = [
                    find_side(session, backend.settings, project, *side)
                    for side in zip(whens, machines, strict=True)
                ]
                pairs = [
                    pair
                    for pair in pair_up(session, *sides)
                    if listing.matches(pair.label, pair.machine)
                ]
                if format_name:
                    return download(format_name, "comparison", map(_row, pairs))
                page = listing.slice(listing.ordered(pairs, _COLUMNS), _ROWS)
                context |= {"sides": sides, "page": page, "mean": mean_gain(pairs)}
        except PacelineError as error:
            if format_name:
                raise
            context["problem"] = str(error)
    return render(request, "compare.html", context)


def _row(pair: Pair) -> dict[str, Any]:
    return {
        key: getattr(pair, key)
        for key in ("name", "params", "machine", "unit", "head", "base", "change")
    }
