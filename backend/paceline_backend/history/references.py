"""Which builds a commit of the branch is timed against."""

from collections.abc import Sequence

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session, aliased

from paceline_backend.db.models import Commit, Point, Project, Series
from paceline_backend.db.statements import chunks

_STAND_INS = 2


def steadied_points(series_id: int) -> Select[Point]:
    """Those on the branch, newest first. Any of them has a level that others can be tied to."""
    usable = (Point.steadied, ~Point.excluded, Point.position.is_not(None))
    own = select(Point).filter_by(series_id=series_id)
    return own.where(*usable).order_by(Point.position.desc())


def candidates(
    session: Session, project_id: int, case_keys: Sequence[str]
) -> dict[str, dict[str, list[str]]]:
    """By machine and case: the reference, then the newest commits, should it no longer run."""
    # A merged series goes by the reference of the one that it joined.
    heir = aliased(Series)
    query = (
        select(Series.machine, Series.case_key, heir.id, Commit.sha)
        .join(heir, heir.id == func.coalesce(Series.merged_into_id, Series.id))
        .join(Commit, Commit.id == heir.reference_id)
        .where(Series.project_id == project_id)
    )
    found: dict[str, dict[str, list[str]]] = {}
    for chunk in chunks(case_keys):
        rows = session.execute(query.where(Series.case_key.in_(chunk))).all()
        for machine, case_key, series_id, reference in rows:
            newest = steadied_points(series_id).join(Commit).with_only_columns(Commit.sha)
            shas = [reference, *session.scalars(newest.limit(_STAND_INS))]
            found.setdefault(machine, {})[case_key] = list(dict.fromkeys(shas))
    return found


def first(session: Session, project: Project, commit: Commit) -> str | None:
    """Fixed at the first claim, so that jobs which start together share a reference."""
    if project.first_reference is None and commit.position is not None:
        session.refresh(project, with_for_update={"key_share": True})
        project.first_reference = project.first_reference or commit.sha
    return project.first_reference


def in_service(session: Session) -> list[str]:
    references = Commit.id.in_(select(Series.reference_id).distinct())
    return list(session.scalars(select(Commit.sha).where(references)))
