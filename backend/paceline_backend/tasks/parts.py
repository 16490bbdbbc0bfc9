"""The parts of a task that wait for other hosts, each in a thread, so that no hang spreads."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from paceline_backend.backend import Backend, Start, in_turn

# So many may start within a second and still be running, or all projects would fetch at once.
_MOST_NEW = 8


@dataclass(frozen=True)
class InParts:
    """A task that only starts its parts."""

    start_parts: Callable[[Backend, Start], None]

    def __call__(self, backend: Backend) -> None:
        self.start_parts(backend, in_turn)


class Parts:
    """The running parts of one task, at most one for a key."""

    def __init__(self) -> None:
        self._failures: deque[Exception] = deque(maxlen=1)
        self._running: dict[Hashable, tuple[threading.Thread, float]] = {}

    def start(self, key: Hashable, part: Callable[[], None]) -> None:
        """It waits for room: were it to pass a part over, the same ones might always be."""
        self._running = {key: each for key, each in self._running.items() if each[0].is_alive()}
        if key in self._running:
            return
        while self._count_new() >= _MOST_NEW:
            time.sleep(0.02)
        thread = threading.Thread(target=self._run, args=[part], daemon=True)
        thread.start()
        self._running[key] = (thread, time.monotonic())

    def wait(self, seconds: float) -> bool:
        """Returns whether all have ended."""
        end = time.monotonic() + seconds
        for thread, _ in self._running.values():
            thread.join(max(end - time.monotonic(), 0))
        return not any(thread.is_alive() for thread, _ in self._running.values())

    def check(self) -> None:
        """Raises the last failure of a part since it was last called."""
        if self._failures:
            raise self._failures.pop()

    def _count_new(self) -> int:
        since = time.monotonic() - 1
        return sum(began > since and thread.is_alive() for thread, began in self._running.values())

    def _run(self, part: Callable[[], None]) -> None:
        try:
            part()
        except Exception as error:
            self._failures.append(error)
