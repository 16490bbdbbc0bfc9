"""The log of a server or a worker, on standard error."""

import logging
import sys
import threading
from datetime import datetime
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from paceline_core.settings import Settings
from paceline_core.text import hide_credentials

logger = logging.getLogger(__name__)

_OWN = ("paceline_backend", "paceline_worker")
_COMMON_KEYS = ("time", "level", "logger", "message", "exception")


class _Text(logging.Formatter):
    """Formats a record for people to read."""

    def format(self, record: logging.LogRecord) -> str:
        level = "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
        time = datetime.fromtimestamp(record.created)
        return f"{time:%H:%M:%S} {level}{hide_credentials(super().format(record))}"


class _Json(JsonFormatter):
    """Formats a record as a line of JSON, with the `extra` keys of Paceline's own code."""

    def __init__(self) -> None:
        names = {"levelname": "level", "name": "logger", "exc_info": "exception"}
        super().__init__(
            ["time", "levelname", "name", "message"], rename_fields=names, timestamp="time"
        )

    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        return {
            key: value if isinstance(value, int | float) else hide_credentials(str(value))
            for key, value in (log_data | {"time": log_data["time"].isoformat()}).items()
            if key in _COMMON_KEYS or log_data["logger"].startswith(_OWN)
        }


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if settings.log_format == "json" else _Text())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for package in _OWN:
        logging.getLogger(package).setLevel(logging.INFO)
    # Else these two would go past the format, and past the hiding of credentials.
    logging.captureWarnings(True)
    threading.excepthook = lambda failure: logger.error(
        "A thread failed", exc_info=failure.exc_value
    )


def say_why_it_ends(text: str) -> None:
    """As plain text, unless that would break a log in JSON at its most important line."""
    if any(isinstance(handler.formatter, _Json) for handler in logging.getLogger().handlers):
        logger.critical("%s", text)
    else:
        print(hide_credentials(text), file=sys.stderr)
