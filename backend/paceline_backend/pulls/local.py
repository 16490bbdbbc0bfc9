"""A branch shown as a pull request, for a project that has no forge to hold one."""

from paceline_backend.backend import Backend
from paceline_backend.db.models import Project
from paceline_backend.projects.commits import sync
from paceline_backend.pulls.reconcile import Reconciler, find_pull
from paceline_backend.pulls.snapshot import PullSnapshot
from paceline_core.forges.payloads import Branch, Head, PullInfo, Repository, User


def show_as_pull(backend: Backend, project: Project, number: int, branch: str) -> None:
    mirror = sync(backend, project)
    (tip,) = mirror.describe([mirror.resolve(branch)])
    here = Repository(full_name=project.name)
    info = PullInfo(
        number=number,
        title=tip.subject,
        user=User(login=tip.author),
        state="open",
        head=Head(ref=branch, sha=tip.sha, repo=here),
        base=Branch(ref=project.branch or "", repo=here),
        updated_at=tip.time,
    )
    with backend.db.read() as session:
        known = find_pull(session, project.id, number)
    Reconciler(
        backend, project, known, PullSnapshot(info, f"refs/heads/{branch}", tip.time)
    ).store()
