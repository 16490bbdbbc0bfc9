"""Folders that a wheel carries inside a package, and a checkout keeps at its root."""

import importlib.metadata
from pathlib import Path
from types import ModuleType


def bundled(package: ModuleType, name: str) -> Path:
    folder = Path(package.__path__[0])
    return folder / name if (folder / name).is_dir() else folder.parents[1] / name


def plotly_script() -> Path:
    """Found without importing Plotly, which takes a second."""
    plotly = importlib.metadata.distribution("plotly")
    return Path(str(plotly.locate_file("plotly/package_data/plotly.min.js")))
