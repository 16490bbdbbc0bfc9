"""The kinds of benchmark: how a case becomes a step to time."""

from __future__ import annotations

from typing import Any, Iterable, Protocol

from ..options import Case, Hold, Options
from . import asv, command, function, google_benchmark, pytest, suite


class Kind(Protocol):
    """A module that knows one way of writing benchmarks."""

    def use(self, case: Case, options: Options, hold: Hold) -> None:
        """Calls `hold` once, and then tears the case down. NotImplementedError skips the case."""


class SuiteKind(Kind, Protocol):
    """One whose cases only a build knows."""

    def parts(self, case: Case, options: Options) -> Iterable[dict[str, Any]]:
        """For a pending case, fields of the cases within it. They may be pending in their turn."""


# Each is a file here. It imports its tool only when it is used.
SUITES: dict[str, SuiteKind] = {"asv": asv, "pytest": pytest, "google_benchmark": google_benchmark}
KINDS: dict[str, Kind] = {"suite": suite, "function": function, "command": command, **SUITES}


def preload(case: Case, options: Options) -> None:
    """Imports the case's file, if its kind knows how to do that alone."""
    if not case["builtin"] and hasattr(kind := KINDS[case["kind"]], "preload"):
        kind.preload(case, options)


def use(case: Case, options: Options, hold: Hold) -> None:
    KINDS["suite" if case["builtin"] else case["kind"]].use(case, options, hold)
