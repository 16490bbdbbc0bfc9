"""Where a step's time goes: by operator if its framework can tell, else by function."""

from __future__ import annotations

import contextlib
import cProfile
import os
import re
import time
from collections import defaultdict
from typing import Any, Callable, Iterator

from .options import Step

_OUTSIDE = "(Python, outside operators)"
_HARNESS = os.path.dirname(__file__) + os.sep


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


class FunctionProfile(Profile):
    """Python functions' own times, from cProfile."""

    def __init__(self) -> None:
        super().__init__()
        self._profile = cProfile.Profile()

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        with self._profile:
            yield

    def seconds(self) -> dict[str, float]:
        for entry in self._profile.getstats():
            code: Any = entry.code
            if isinstance(code, str):
                name = re.sub(r"^<(built-in method |method )?|>$", "", code)
            elif code.co_filename.startswith(_HARNESS):
                continue
            else:
                # No line number or folder: both differ between the sides.
                name = f"{os.path.basename(code.co_filename)}:{code.co_name}"
            self._totals[name] += entry.inlinetime
        return self._totals
