import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from paceline_backend.db.database import Database
from paceline_backend.queue import Queue
from paceline_core.settings import Settings

# Starts the part of a periodic task that waits for one repository, forge or address. It may pass
# over a part, or begin it late, so the part has to read for itself what is to be done.
Start = Callable[[Hashable, Callable[[], None]], None]


def in_turn(key: Hashable, part: Callable[[], None]) -> None:
    """The `Start` that does each part before the next."""
    part()


@dataclass(frozen=True)
class Backend:
    """A server's settings and connections, which every floor above the database works with."""

    settings: Settings
    db: Database
    queue: Queue
    public_url: str = ""  # Where people reach the dashboard.
    stopping: threading.Event = field(default_factory=threading.Event)

    def close(self) -> None:
        self.queue.close()
        self.db.close()
