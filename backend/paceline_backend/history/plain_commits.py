"""The commits of a project with no repository, which are names that their first result places."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from paceline_backend.db.base import now
from paceline_backend.db.models import Commit, Point, Project
from paceline_backend.db.statements import among, insert

_PLAIN = Commit.author == ""  # The project may once have had a repository.


def place_commits(
    session: Session, project: Project, dated: Sequence[tuple[str, datetime | None]]
) -> None:
    """By time, or else by arrival."""
    times: dict[str, datetime | None] = {}
    for sha, time in dated:
        times[sha] = times.get(sha) or time
    arrived, own = now(), {"project_id": project.id}
    # What arrives comes last, even if the clock has been set back.
    last = session.scalar(select(func.max(Commit.position)).filter_by(**own)) or 0
    end = max(_position(arrived), last + 1)
    rows = [
        own | {"sha": sha, "time": time or arrived, "position": _position(time) if time else end}
        for sha, time in times.items()
    ]
    _spread(session, project, rows)
    statement = insert(session, Commit)
    anew = {name: statement.excluded[name] for name in ("time", "position")}
    session.execute(
        statement.on_conflict_do_update(
            index_elements=["project_id", "sha"], set_=anew, where=_PLAIN
        ),
        rows,
    )


def unplace_unused(session: Session, commit_ids: Iterable[int]) -> None:
    """One left without points is placed anew by its next result, so no wrong date is kept."""
    used = select(Point.commit_id).where(Point.commit_id == Commit.id).exists()
    unused = update(Commit).where(among(Commit.id, commit_ids), _PLAIN, ~used)
    session.execute(unused.values(position=None).execution_options(synchronize_session=False))


def _position(time: datetime) -> int:
    return round(time.timestamp() * 1e6)


def _spread(session: Session, project: Project, rows: list[dict[str, Any]]) -> None:
    """Moves commits of the same time a microsecond apart, so that no two share a position."""
    rows.sort(key=lambda row: row["position"])
    span = Commit.position.between(rows[0]["position"], rows[-1]["position"] + 10**6)
    near = select(Commit.position).where(Commit.project_id == project.id, span)
    taken = set(session.scalars(near))
    last = -1
    for row in rows:
        last = max(row["position"], last + 1)
        while last in taken:
            last += 1
        row["position"] = last
