"""Forges: the hosts of pull requests. Nothing here needs a Paceline server."""

import importlib

from paceline_core.forges.protocol import Forge
from paceline_core.forges.settings import ForgeKind, ForgeSettings


def forge_class(kind: ForgeKind) -> type[Forge]:
    found: type[Forge] = importlib.import_module(f"{__name__}.{kind}").FORGE
    return found


def open_forge(settings: ForgeSettings) -> Forge:
    return forge_class(settings.kind)(settings)
