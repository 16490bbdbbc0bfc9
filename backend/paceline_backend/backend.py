from dataclasses import dataclass

from paceline_backend.db.database import Database
from paceline_backend.queue import Queue
from paceline_core.settings import Settings


@dataclass(frozen=True)
class Backend:
    """A server's settings and connections, which every floor above the database works with."""

    settings: Settings
    db: Database
    queue: Queue
    public_url: str = ""  # Where people reach the dashboard.

    def close(self) -> None:
        self.queue.close()
        self.db.close()
