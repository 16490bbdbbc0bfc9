"""Writes batches of results that were measured elsewhere, whether posted or imported."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import itemgetter

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from paceline_backend.backend import Backend
from paceline_backend.db.locks import lock_history
from paceline_backend.db.models import Commit, Import, Point, Project, Series
from paceline_backend.db.statements import VALUES_ROWS, among, chunks
from paceline_backend.history.coverage import Coverage
from paceline_backend.history.old_names import current_specs
from paceline_backend.history.overwriting import Given, Overwriting, Place, details_of
from paceline_backend.history.own_points import Reading, own_point, put_point
from paceline_backend.history.plain_commits import place_commits
from paceline_backend.history.series import ensure_series, note_arrival
from paceline_backend.history.units import set_direction
from paceline_backend.projects import commits
from paceline_backend.schemas import View
from paceline_core.errors import PacelineError
from paceline_core.model.batches import Batch
from paceline_core.model.cases import Direction
from paceline_core.model.units import parse_unit

# Many rows to a statement, in SQL that both databases take: building it from SQLAlchemy's
# expressions would cost more than running it.
_UPSERT = """
INSERT INTO points
    (series_id, commit_id, position, value, raw, steadied, excluded, origin_id, details, import_id)
SELECT column1, column2, CAST(column3 AS BIGINT), column4, column4, false, false,
    NULLIF(column5, 0), json(column6), NULLIF({import_id:d}, 0)
FROM (VALUES {rows}) AS given WHERE true
ON CONFLICT (series_id, commit_id) DO UPDATE
SET value = excluded.value, raw = excluded.raw, details = excluded.details, run_id = NULL,
    excluded = points.excluded AND COALESCE(points.value, 0) = excluded.value,
    import_id = excluded.import_id
"""


class Receipt(View):
    """How much was stored."""

    stored: int = Field(description="Without the values for points that Paceline measured itself.")
    series: int
    changed: int = Field(description="Points that are new, or have a new value.")


def resolve_commits(backend: Backend, project: Project, batch: Batch) -> Batch:
    """The batch with full hashes. This may fetch, so it comes before the transaction."""
    shas = _resolve(backend, project, {revision for revision, _ in batch.commits})
    resolved = [(shas[revision], time) for revision, time in batch.commits]
    return batch.model_copy(update={"commits": resolved})


def store(
    session: Session, project: Project, batches: Iterable[Batch], record: Import | None = None
) -> tuple[Receipt, list[Place]]:
    """A later value for a series and commit replaces the earlier one, unless that was measured.

    Those places are returned too. For an import, it writes down what undoing it needs.
    """
    lock_history(session, project.id)
    import_id = record.id if record else None
    directions: dict[str, Direction] = {}
    overwriting, coverage = Overwriting(session, import_id), Coverage()
    counts: Counter[int] = Counter()  # By series.
    changed = 0
    for batch in batches:
        points, heirs = _points(session, project, batch, directions)
        counts.update(map(itemgetter(0), points))
        if record:
            coverage.add(points)
        points, contested = _without_contested(session, points, heirs)
        written = overwriting.sift(points, heirs)
        _write(session, written, import_id)
        written += _write_contested(session, contested, overwriting)
        overwriting.save_replaced()
        _note_written(session, project, written)
        changed += len(written)
    if record:
        coverage.save(session, record.id)
        record.earlier_directions = directions
    counts -= Counter(place.series_id for place in overwriting.passed_over)
    receipt = Receipt(stored=counts.total(), series=len(counts), changed=changed)
    return receipt, overwriting.passed_over


def _points(
    session: Session, project: Project, batch: Batch, directions: dict[str, Direction]
) -> tuple[list[Given], set[int]]:
    """With the series among theirs that others were merged into.

    `directions` gains the earlier one of each series that the batch gives one.
    """
    specs = current_specs(session, project.id, batch.subjects)
    by_key = ensure_series(session, project.id, specs)
    for each, spec in zip(batch.subjects, specs, strict=True):
        if each.better:
            series = session.get_one(Series, by_key[spec.key].id)
            directions.setdefault(str(series.id), "lower" if series.lower_is_better else "higher")
            set_direction(session, series, each.better)
    targets = [(by_key[s.key], s.unit, parse_unit(by_key[s.key].unit)) for s in specs]
    by_sha = _places(session, project, {sha for sha, _ in batch.commits})
    placed = {sha for sha, (_, position) in by_sha.items() if project.url or position is not None}
    if new := [(sha, time) for sha, time in batch.commits if sha not in placed]:
        place_commits(session, project, new)
        by_sha |= _places(session, project, {sha for sha, _ in new})
    places = [by_sha[sha] for sha, _ in batch.commits]
    points = {}
    errors = batch.relative_errors or [None] * len(batch.rows)
    versions = batch.versions or [None] * len(batch.rows)
    for (subject, commit, value), error, version in zip(batch.rows, errors, versions, strict=True):
        (target, unit, own_unit), (commit_id, position) = targets[subject], places[commit]
        converted, origin = unit.convert(value, own_unit), target.origin_id or 0
        point = (target.id, commit_id, position, converted, origin, error or 0, version or "")
        points[origin or target.id, commit_id] = point
    heirs = {target.id for target in by_key.values() if target.is_heir}
    return sorted(points.values()), heirs  # In the order of the indexes.


def _without_contested(
    session: Session, points: list[Given], heirs: Collection[int]
) -> tuple[list[Given], list[Given]]:
    """Sets apart those whose place is taken by a point under another name."""
    if not heirs:
        return points, []
    commits = {point[1] for point in points if point[0] in heirs}
    query = select(Point.series_id, Point.commit_id, Point.origin_id)
    rows = session.execute(
        query.where(among(Point.series_id, heirs), among(Point.commit_id, commits))
    )
    holders = {(series, commit): origin or 0 for series, commit, origin in rows}
    free: list[Given] = []
    contested: list[Given] = []
    for point in points:
        holder = holders.setdefault(point[:2], point[4])
        (free if holder == point[4] else contested).append(point)
    return free, contested


def _write_contested(
    session: Session, points: Sequence[Given], overwriting: Overwriting
) -> list[Given]:
    """As `_UPSERT` does, but what loses the place is kept. Returns those that changed a point."""
    written = []
    for point in points:
        series_id, commit_id, position, value, origin, error, version = point
        series = session.get_one(Series, series_id)
        found = own_point(session, series, origin or None, commit_id)
        old = Reading.of(found) if found else None
        if old is None or overwriting.changes(point, old, merged=True):
            written.append(point)
        elif not overwriting.takes_over(old):
            continue
        place = {"series_id": series_id, "commit_id": commit_id, "position": position}
        excluded = bool(old and old.excluded and old.value == value)
        own = Reading(value, value, excluded=excluded, details=details_of(error, version))
        own = own._replace(import_id=overwriting.import_id)
        put_point(session, series, Point(**place, **own._asdict(), origin_id=origin or None))
    return written


def _write(session: Session, points: Sequence[Given], import_id: int | None) -> None:
    connection = session.connection()
    mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    for chunk in chunks(points, VALUES_ROWS):
        rows = ",".join(
            f"({series:d},{commit:d},{'NULL' if at is None else int(at)},{mark},{origin:d},"
            f"{_details_literal(error, version) if error or version else 'NULL'})"
            for series, commit, at, _, origin, error, version in chunk
        )
        statement = _UPSERT.format(rows=rows, import_id=import_id or 0)
        connection.exec_driver_sql(statement, tuple(point[3] for point in chunk))


def _details_literal(error: float, version: str) -> str:
    """`details_of` in SQL. A batch's versions are hexadecimal, so they need no escaping."""
    pairs = (error and f'"error":{error:g}', version and f'"version":"{version}"')
    return f"'{{{','.join(pair for pair in pairs if pair)}}}'"


def _note_written(session: Session, project: Project, points: Sequence[Given]) -> None:
    """Only what changed is looked at again for steps."""
    positions = defaultdict(list)
    for series_id, _, position, _, _, _, _ in points:
        if position is not None:
            positions[series_id].append(position)
    if points:
        note_arrival(session, project.id, positions)


def _resolve(backend: Backend, project: Project, revisions: Collection[str]) -> Mapping[str, str]:
    if not project.url:
        return {revision: revision for revision in revisions}
    with backend.db.read() as session:
        shas = {sha: sha for sha in _places(session, project, revisions)}
    if unknown := [revision for revision in revisions if revision not in shas]:
        mirror = commits.sync_for(backend, project, unknown)
        try:
            shas |= mirror.find_all(unknown)
        except PacelineError as error:
            raise PacelineError(f"{error} Nothing was stored.") from error
        commits.record(backend, project, mirror, set(shas.values()))
    return shas


def _places(
    session: Session, project: Project, shas: Collection[str]
) -> dict[str, tuple[int, int | None]]:
    query = select(Commit.sha, Commit.id, Commit.position).where(Commit.project_id == project.id)
    return {
        sha: (commit_id, position)
        for chunk in chunks(list(shas))
        for sha, commit_id, position in session.execute(query.where(Commit.sha.in_(chunk)))
    }
