"""Waits that can be given up."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from paceline_core.git.command import check_wanted

Value = TypeVar("Value")


def within(seconds: float, call: Callable[[], Value]) -> Value:
    """Raises `TimeoutError` after that long, and leaves the call to end by itself.

    A socket's own timeout starts again with each byte, so a reply that trickles never meets it.
    """
    answer: Future[Value] = Future()

    def work() -> None:
        try:
            answer.set_result(call())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    end = time.monotonic() + seconds
    while not wait([answer], 0.2).done:
        check_wanted()
        if time.monotonic() > end:
            raise TimeoutError
    return answer.result()
