"""Requests that a job waits for: repeated for a while, and given up when the job is stopped."""

import time
from collections.abc import Callable
from typing import TypeVar

from paceline_core.errors import UnreachableError
from paceline_core.waiting import interruptibly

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
    return patiently(lambda: interruptibly(ask, check), check)
