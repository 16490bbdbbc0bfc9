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
    end = time.monotonic() + seconds

    def check() -> None:
        check_wanted()
        if time.monotonic() > end:
            raise TimeoutError

    return interruptibly(call, check)


def interruptibly(call: Callable[[], Value], check: Callable[[], None]) -> Value:
    """Leaves a call that can't be broken off to a thread of its own. `check` raises to give up."""
    answer: Future[Value] = Future()

    def work() -> None:
        try:
            answer.set_result(call())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    while not wait([answer], 0.2).done:
        check()
    return answer.result()
