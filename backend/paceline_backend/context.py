"""What every part of the backend works with."""

from dataclasses import dataclass, field

from paceline_backend.db.database import Database
from paceline_backend.queue import Queue
from paceline_core.broker import embedded_url
from paceline_core.settings import Settings


@dataclass(frozen=True)
class Backend:
    settings: Settings
    db: Database
    queue: Queue
    public_url: str = field(default="")  # Where people reach the dashboard.

    def close(self) -> None:
        self.queue.close()
        self.db.engine.dispose()


def open_database(settings: Settings) -> Database:
    return Database(settings.database_url or f"sqlite:///{settings.folder() / 'paceline.db'}")


def open_backend(settings: Settings, address: str = "") -> Backend:
    """Connects and migrates."""
    queue = Queue(settings.broker_url or embedded_url(settings.folder("queue")))
    db = open_database(settings)
    db.migrate()
    return Backend(settings, db, queue, (settings.public_url or address).rstrip("/"))
