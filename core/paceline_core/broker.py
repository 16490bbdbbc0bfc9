"""Celery settings that server and workers must agree on."""

import os
import socket
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

from paceline_core.errors import PacelineError
from paceline_core.text import hide_credentials

_FILESYSTEM = "filesystem://"
_CERT_REQS = ("required", "optional", "none", "CERT_REQUIRED", "CERT_OPTIONAL", "CERT_NONE")
# A worker waits for messages with no time-out, so only these end a connection that has gone dead.
_KEEPALIVE = {"TCP_KEEPIDLE": 10, "TCP_KEEPINTVL": 5, "TCP_USER_TIMEOUT": 60_000}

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
        "socket_keepalive": True,
        "socket_keepalive_options": {
            getattr(socket, name): value
            for name, value in _KEEPALIVE.items()
            if hasattr(socket, name)
        },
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
    elif url.startswith("rediss://"):
        url = _checking_certificates(url)
    elif not url.startswith("redis://"):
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


def cannot_reach(error: Exception) -> str:
    """The cause of a failed connection, and the cure."""
    cure = "Check that it is up, and that PACELINE_BROKER_URL is its address from this host."
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        cure = (
            "In PACELINE_BROKER_URL, use the host name that its certificate has, and for an "
            "authority of your own add ?ssl_ca_certs=FILE. ?ssl_cert_reqs=none turns the check off."
        )
    return f"Can't reach the broker ({hide_credentials(str(error))}). {cure}"


def _checking_certificates(url: str) -> str:
    """Kombu checks none unless told to, nor when it doesn't know the word that it is told."""
    address, _, query = url.partition("?")
    options = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"} | dict(parse_qsl(query))
    if options["ssl_cert_reqs"] not in _CERT_REQS:
        raise PacelineError("In PACELINE_BROKER_URL, ssl_cert_reqs must be required or none.")
    if options["ssl_cert_reqs"] in ("none", "CERT_NONE"):
        options["ssl_check_hostname"] = "false"
    if (file := options.get("ssl_ca_certs")) and not os.access(file, os.R_OK):
        raise PacelineError(
            f"Can't read {file}, the broker's ssl_ca_certs. Put it there, or set "
            "PACELINE_BROKER_URL with its place on this host."
        )
    return f"{address}?{urlencode(options)}"
