"""Mending a history by hand: leaving out a bad point, and joining a renamed series."""

import itertools

from sqlalchemy import case, delete, func, select, update
from sqlalchemy.orm import Session, aliased

from paceline_backend.db.events import SeriesMerged, announce
from paceline_backend.db.locks import lock_history
from paceline_backend.db.models import Commit, Point, Series
from paceline_backend.history.references import steadied_points
from paceline_backend.history.series import get_series, mark_stale
from paceline_backend.projects.commits import named
from paceline_core.errors import NotFoundError, PacelineError
from paceline_core.model.units import parse_unit


def set_excluded(session: Session, series_id: int, commit: str, excluded: bool) -> None:
    series = get_series(session, series_id)
    lock_history(session, series.project_id)
    query = select(Point).join(Commit).where(Point.series_id == series.id)
    abbreviated = query.where(named(commit)).limit(2)
    points = session.scalars(query.where(Commit.sha == commit)).all()
    points = points or session.scalars(abbreviated).all()
    if len(points) != 1:
        raise NotFoundError(
            f"Series {series.id} has no one point at {commit!r}. Give the full hash."
        )
    points[0].excluded = excluded
    if points[0].position is not None:
        mark_stale(session, [series.id], points[0].position, points[0].position)


def merge_series(session: Session, old_id: int, into_id: int) -> Series:
    """Where both have a point at one commit, that of `into` is kept."""
    old, into = get_series(session, old_id), get_series(session, into_id)
    lock_history(session, old.project_id)
    if old.id == into.id:
        return into
    old_unit, unit = parse_unit(old.unit), parse_unit(into.unit)
    if (old.project_id, old.machine, old_unit.kind) != (into.project_id, into.machine, unit.kind):
        raise PacelineError("Only series of one project, machine and kind of unit can be merged.")
    factor = old_unit.convert(1, unit)
    scale = factor * _offset(session, old, into)
    _move_points(session, old, into, factor, scale)
    announce(session, SeriesMerged(old, into, factor, scale))
    session.execute(update(Series).filter_by(merged_into_id=old.id).values(merged_into_id=into.id))
    into.reference_id = into.reference_id or old.reference_id
    old.merged_into_id, old.stale_from, old.stale_to = into.id, None, None
    session.flush()
    ends = select(func.min(Point.position), func.max(Point.position))
    first, last = session.execute(ends.where(Point.series_id == into.id)).one()
    if first is not None and last is not None:
        mark_stale(session, [into.id], first, last)
    return into


def _move_points(session: Session, old: Series, into: Series, factor: float, scale: float) -> None:
    """`factor` converts the unit, and `scale` a steadied value."""
    other = aliased(Point)
    valued = select(other.commit_id).where(other.series_id == into.id, other.value.is_not(None))
    session.execute(delete(Point).where(Point.series_id == old.id, Point.commit_id.in_(valued)))
    coming = select(other.commit_id).where(other.series_id == old.id)
    session.execute(delete(Point).where(Point.series_id == into.id, Point.commit_id.in_(coming)))
    moved = {
        "series_id": into.id,
        "value": case((Point.steadied, Point.value * scale), else_=Point.value * factor),
        "raw": Point.raw * factor,
        "reference_raw": Point.reference_raw * factor,
    }
    session.execute(update(Point).where(Point.series_id == old.id).values(moved))


def _offset(session: Session, old: Series, into: Series) -> float:
    """Each steadied series froze a noisy level of its own, which would be a step at the seam."""
    points = [point for each in (old, into) for point in session.scalars(steadied_points(each.id))]
    points.sort(key=lambda point: point.position or 0)
    seams = [(a, b) for a, b in itertools.pairwise(points) if a.series_id != b.series_id]
    if not seams:
        return 1
    closest = min(seams, key=lambda seam: (seam[1].position or 0) - (seam[0].position or 0))
    levels = {point.series_id: point.value or 1 for point in closest}
    return levels[into.id] / levels[old.id]
