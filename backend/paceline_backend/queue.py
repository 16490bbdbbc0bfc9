import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from celery import Celery

from paceline_core.broker import cannot_reach, celery_settings
from paceline_core.wire import TASK, queue_name

logger = logging.getLogger(__name__)


class Queue:
    """Wakes workers, through the Celery broker."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._celery = Celery("paceline", set_as_current=False)
        self._celery.conf.update(celery_settings(url))
        self._sender = ThreadPoolExecutor(1, "queue")
        self._unsent: set[str] = set()

    def wake(self, pools: Iterable[str]) -> None:
        """Call it after the commit. It never waits or fails: an idle worker gets woken again."""
        for pool in set(pools) - self._unsent:
            self._unsent.add(pool)
            self._sender.submit(self._send, pool)

    def close(self) -> None:
        self._sender.shutdown(cancel_futures=True)
        self._celery.close()

    def _send(self, pool: str) -> None:
        self._unsent.discard(pool)
        try:
            self._celery.send_task(TASK, queue=queue_name(pool), retry=False, ignore_result=True)
        except Exception as error:
            logger.warning("%s", cannot_reach(error))
