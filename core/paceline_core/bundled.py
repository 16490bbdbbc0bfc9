"""Finds files that are installed beside the code."""

import importlib.metadata
from pathlib import Path
from types import ModuleType


def bundled(package: ModuleType, name: str) -> Path:
    """A folder that a wheel carries inside the package, and a checkout keeps at its root."""
    folder = Path(package.__path__[0])
    return folder / name if (folder / name).is_dir() else folder.parents[1] / name


def installed_file(distribution: str, path: str) -> Path:
    """A file of another package, found without importing it: Plotly takes a second."""
    return Path(str(importlib.metadata.distribution(distribution).locate_file(path)))


def plotly_script() -> Path:
    return installed_file("plotly", "plotly/package_data/plotly.min.js")
