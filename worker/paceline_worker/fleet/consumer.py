"""The Celery side of a worker: hears from the broker that a pool has work."""

import logging
import threading
import time
from collections.abc import Callable

from celery import Celery

from paceline_core.broker import SWITCH_TO_REDIS, cannot_reach, celery_settings, embedded_folder
from paceline_core.errors import PacelineError
from paceline_core.wire import TASK, Hello, queue_name

logger = logging.getLogger(__name__)


def start_consuming(broker_url: str, worker: Hello, on_message: Callable[[], None]) -> None:
    """From now on `on_message` is called for each message, in a thread for each slot."""
    if (folder := embedded_folder(broker_url)) and not folder.is_dir():
        raise PacelineError(SWITCH_TO_REDIS)
    app = Celery("paceline", set_as_current=True)
    app.conf.update(celery_settings(broker_url))
    app.set_default()
    try:
        with app.connection_for_read() as connection:
            connection.ensure_connection(max_retries=2, interval_start=0.5)
    except Exception as error:
        raise PacelineError(cannot_reach(error)) from error

    def work() -> None:
        on_message()

    app.task(name=TASK)(work)
    threading.Thread(target=_keep_consuming, args=[app, worker], daemon=True).start()


def _keep_consuming(app: Celery, worker: Hello) -> None:
    """Celery gives up for good on a half-written message, which a full disk or a crash leaves."""
    while True:
        try:
            # Threads suffice, as all the work is in child processes; and signals stay ours.
            app.WorkController(
                hostname=f"paceline@{worker.name}",
                queues=[queue_name(worker.pool)],
                pool_cls="threads",
                concurrency=worker.slots,
                without_gossip=True,
                without_mingle=True,
                without_heartbeat=True,
            ).start()
        except Exception:
            logger.exception("Celery failed")
        logger.warning("Listening to the broker afresh")
        time.sleep(1)
