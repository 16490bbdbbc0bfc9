"""The Compare page: what changed between two commits, tags, dates or machines?"""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response
from sqlalchemy import select

from paceline_backend.dashboard.row_filter import RowFilterDep
from paceline_backend.dashboard.visit import VisitDep
from paceline_backend.db.models import Commit
from paceline_backend.history.comparison import find_side, mean_gain, pair_up
from paceline_backend.history.series import machines_of
from paceline_backend.web.dependencies import ProjectDep
from paceline_core.errors import PacelineError
from paceline_core.model.fields import Text

router = APIRouter()

_ROWS = 100
_DOWNLOADED = ("name", "params", "machine", "unit", "head", "base", "change")


@dataclass(frozen=True)
class ComparedSides:
    """The two sides, as typed into the form."""

    base: Text = ""
    head: Text = ""
    base_machine: Text = ""
    head_machine: Text = ""


@router.get("/projects/{name}/compare")
def compare_page(
    visit: VisitDep,
    project: ProjectDep,
    asked: Annotated[ComparedSides, Depends()],
    listing: RowFilterDep,
) -> Response:
    context: dict[str, Any] = {"asked": asked, "listing": listing, "sides": None, "problem": None}
    machines = (asked.base_machine or asked.head_machine, asked.head_machine or asked.base_machine)
    whens = ((asked.base or asked.head).strip(), asked.head.strip())
    with visit.backend.db.read() as session:
        context["machines"] = machines_of(session, project.id)
        tags = select(Commit.tag).where(Commit.project_id == project.id, Commit.tag.is_not(None))
        context["tags"] = session.scalars(tags.order_by(Commit.time.desc()).limit(50)).all()
        try:
            if asked.base or machines[0] != machines[1] or visit.format:
                find = partial(find_side, session, visit.backend.settings, project)
                sides = list(map(find, whens, machines))
                pairs = [p for p in pair_up(session, *sides) if listing.matches(p.label, p.machine)]
                if visit.format:
                    rows = ({key: getattr(pair, key) for key in _DOWNLOADED} for pair in pairs)
                    return visit.download("comparison", rows)
                page = listing.slice(listing.ordered(pairs), _ROWS)
                context |= {"sides": sides, "page": page, "mean": mean_gain(pairs)}
        except PacelineError as error:
            if visit.format:
                raise
            context["problem"] = str(error)
    return visit.page("compare.html", project=project, **context)
