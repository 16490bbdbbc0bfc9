from fastapi import APIRouter
from sqlalchemy import select

from paceline_backend.db.models import Series
from paceline_backend.history import curation
from paceline_backend.history.batches import Receipt
from paceline_backend.history.posted import Posting, post_results
from paceline_backend.history.queries import SeriesPoints, SeriesView, series_points
from paceline_backend.history.series import LISTED, get_series
from paceline_backend.schemas import Body, Page
from paceline_backend.web.apart import apart
from paceline_backend.web.dependencies import BackendDep, Number, PagingDep, ProjectDep
from paceline_backend.web.guards import READ, WRITE
from paceline_core.model.fields import Name

router = APIRouter(prefix="/api", tags=["history"])


class Exclusion(Body):
    """A point to leave out, or to let back in."""

    commit: Name
    excluded: bool = True


class Merge(Body):
    """The series to merge into."""

    into: Number


@router.post("/projects/{name}/results", status_code=201, dependencies=[WRITE])
@apart
def add_results(backend: BackendDep, project: ProjectDep, body: Posting) -> Receipt:
    """One invalid result refuses them all. Posting a series' commit again replaces its value."""
    return post_results(backend, project, body)


@router.get("/projects/{name}/series", dependencies=[READ])
def list_series(backend: BackendDep, project: ProjectDep, paging: PagingDep) -> Page[SeriesView]:
    query = select(Series).where(Series.project_id == project.id, LISTED)
    with backend.db.read() as session:
        return paging.page(session, query, Series.id, SeriesView.of)


@router.get("/series/{id}", dependencies=[READ])
def read_series(backend: BackendDep, id: Number) -> SeriesPoints:
    with backend.db.read() as session:
        return series_points(session, get_series(session, id))


@router.post("/series/{id}/exclude", status_code=204, dependencies=[WRITE])
def exclude_point(backend: BackendDep, id: Number, body: Exclusion) -> None:
    """Keeps a bad point out of the trend and of detection, or lets it back in."""
    with backend.db.write() as session:
        curation.set_excluded(session, id, body.commit, body.excluded)


@router.post("/series/{id}/merge", dependencies=[WRITE])
def merge_series(backend: BackendDep, id: Number, body: Merge) -> SeriesView:
    """Moves this series' points into another. Later results under its name go there too."""
    with backend.db.write() as session:
        return SeriesView.of(curation.merge_series(session, id, body.into))


@router.post("/series/{id}/unmerge", dependencies=[WRITE])
def unmerge_series(backend: BackendDep, id: Number) -> SeriesView:
    """Undoes this series' merge. Each of the two gets its own points back, later ones too."""
    with backend.db.write() as session:
        return SeriesView.of(curation.unmerge_series(session, id))
