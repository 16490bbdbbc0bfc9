"""The kinds of benchmark: which cases each one has. The harness's `kinds` loads them."""

import importlib
from collections.abc import Iterable
from typing import Protocol, cast

from paceline_core.config.project_file import ProjectFile
from paceline_core.model.cases import Case, Device, Size

# Each is a module beside this one. Their cases are listed in this order.
_MODULES = ("suite", "function")


class Kind(Protocol):
    """A module that knows one way of declaring benchmarks."""

    def discover(self, project: ProjectFile, device: Device, size: Size) -> Iterable[Case]: ...


KINDS = [cast(Kind, importlib.import_module(f"{__name__}.{name}")) for name in _MODULES]
