"""Forges, behind the interface of `Forge`."""

from paceline_backend.db.models.projects import Project
from paceline_core.errors import PacelineError
from paceline_core.forges.gitea import Gitea
from paceline_core.forges.github import GitHub
from paceline_core.forges.rest import Forge
from paceline_core.forges.settings import ForgeSettings

_KINDS: dict[str, type[Forge]] = {"github": GitHub, "gitea": Gitea}


def open_forge(project: Project) -> Forge:
    if not project.forge:
        raise PacelineError(
            f"Project {project.name!r} has no forge. `paceline project set` adds one."
        )
    settings = ForgeSettings(**project.forge)
    return _KINDS[settings.kind](settings)
