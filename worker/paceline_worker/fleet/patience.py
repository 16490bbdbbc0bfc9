"""Requests that a job waits for: repeated for a while, and given up when the job is stopped."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from paceline_core.errors import UnreachableError

Value = TypeVar("Value")

_PATIENCE_SECONDS = 60  # Enough for the server or its database to restart.


def patiently(ask: Callable[[], Value], check: Callable[[], None]) -> Value:
    """A restart of the server shouldn't cost the job one of its few attempts."""
    end = None  # From the first failure, which may itself have taken a long time-out.
    while True:
        try:
            return ask()
        except UnreachableError:
            end = end or time.monotonic() + _PATIENCE_SECONDS
            if time.monotonic() >= end:
                raise
        check()
        time.sleep(1)


def request(ask: Callable[[], Value], check: Callable[[], None]) -> Value:
    """`patiently`, for an HTTP call. That can't be broken off, so it has a thread of its own."""

    def in_thread() -> Value:
        answer: Future[Value] = Future()

        def work() -> None:
            try:
                answer.set_result(ask())
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        while not wait([answer], 0.2).done:
            check()
        return answer.result()

    return patiently(in_thread, check)
