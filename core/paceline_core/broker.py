"""Celery settings that server and workers must agree on."""

from pathlib import Path
from typing import Any

from paceline_core.errors import PacelineError
from paceline_core.text import hide_credentials

_FILESYSTEM = "filesystem://"

SWITCH_TO_REDIS = (
    "This server keeps its queue in a folder, which other hosts can't reach. Start Redis, set "
    "PACELINE_BROKER_URL=redis://:PASSWORD@HOST:6379/0 and restart `paceline serve` with "
    "--host 0.0.0.0. Waiting runs are kept. For a worker on this same host, `paceline token "
    "create NAME --role worker` is enough."
)


def embedded_url(folder: Path) -> str:
    return f"{_FILESYSTEM}{folder}"


def embedded_folder(url: str) -> Path | None:
    return Path(url.removeprefix(_FILESYSTEM)) if url.startswith(_FILESYSTEM) else None


def celery_settings(url: str) -> dict[str, Any]:
    """A message only wakes a worker: the database says what is to be done, and by whom.

    So Redis need not track messages in hand. If it did, an acknowledgement that failed while it was
    down would use up the worker's prefetch for good.
    """
    options: dict[str, Any] = {
        "socket_connect_timeout": 2,
        "socket_timeout": 10,
        "ack_emulation": False,
    }
    if folder := embedded_folder(url):
        url = f"{_FILESYSTEM}localhost//"
        options = {
            "data_folder_in": str(folder),
            "data_folder_out": str(folder),
            "control_folder": str(folder.with_name("queue-control")),
            "polling_interval": 0.2,
        }
    elif not url.startswith(("redis://", "rediss://")):
        raise PacelineError(
            f"PACELINE_BROKER_URL is {hide_credentials(url)!r}. Write it like "
            "redis://:PASSWORD@HOST:6379/0, or unset it to keep the queue in a folder."
        )
    return {
        "broker_url": url,
        "broker_transport_options": options,
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
        "task_ignore_result": True,
        "worker_prefetch_multiplier": 1,
        "worker_enable_remote_control": False,
        "worker_cancel_long_running_tasks_on_connection_loss": False,
    }
