from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from paceline_core import figures


@dataclass(frozen=True)
class Metric:
    """One quantity: its unit, the direction that is better, its margin, and how it is shown."""

    name: str  # As a page's address has it.
    title: str
    unit: str | None  # On a chart. None for the series' own.
    better: Literal["higher", "lower"]
    # Its keys in a side's `Figures` and a point's details. With none, it is the point's own value.
    path: tuple[str, ...] = ()
    margin: float | None = None  # How much worse is no regression yet. None if it is only shown.
    show: Callable[[float], str] = figures.number
    heading: str | None = None  # Of its column in a report, if not `title`.
    table: Literal["resources", "int8"] = "resources"
    per_unit: float = 1  # How much of what is stored makes one `unit`.
    charted: bool = True

    def read(self, stored: Mapping[str, Any]) -> float | None:
        for key in self.path[:-1]:
            stored = stored.get(key) or {}
        return stored.get(self.path[-1])

    def got_worse(self, before: float, after: float) -> bool:
        loss = before - after if self.better == "higher" else after - before
        return self.margin is not None and loss > self.margin
