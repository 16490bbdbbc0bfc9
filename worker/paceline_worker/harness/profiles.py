"""Where a step's time goes, by operator, if its framework can tell."""

from __future__ import annotations

import contextlib
import time
from collections import defaultdict
from typing import Callable, Iterator

from .options import Step

_OUTSIDE = "(Python, outside operators)"


class Profile:
    """The time of some turns, by operator. A framework's subclass adds to `_totals`."""

    def __init__(self) -> None:
        self._totals: dict[str, float] = defaultdict(float)
        self._wall = 0.0

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Entered for each turn."""
        started = time.perf_counter()
        yield
        self._wall += time.perf_counter() - started

    def seconds(self) -> dict[str, float]:
        """Totals over all turns, with what they leave of the wall time in a row of its own."""
        return {**self._totals, _OUTSIDE: max(0, self._wall - sum(self._totals.values()))}


def if_it_sees_operators(make: Callable[[], Profile], step: Step) -> Profile | None:
    """A new profile, unless a trial one finds no operator in the step."""
    trial = make()
    with trial.running():
        step()
    return make() if set(trial.seconds()) - {_OUTSIDE} else None
