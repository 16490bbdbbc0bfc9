"""Runs a case untimed, to learn what code it runs."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
import time
import traceback
from typing import Any, Callable

from . import kinds, tasks
from .loop import Loop
from .options import Case, Options, Step
from .recording import Recorder

_LEAST_SECONDS = 0.005  # For each step of the horizon. Timing gives short steps more too.


def record(
    recorder: Recorder, case: Case, options: Options, steps: int, seconds: float
) -> dict[str, Any]:
    """No case may find what another has cached, so each gets a fork, or else the whole process."""

    def hold(load: Callable[[], Step], fresh: bool) -> None:
        loop = Loop(load, fresh=fresh)
        started = time.perf_counter()
        loop.first()
        while case["reading"] == "loop" and (spent := time.perf_counter() - started) < seconds:
            if loop.count >= steps and spent >= steps * _LEAST_SECONDS:
                break
            loop.time_one()

    def run() -> dict[str, Any]:
        with contextlib.suppress(NotImplementedError):  # What it ran has decided that it skips.
            kinds.use(case, options, hold)
        return recorder.end()

    with contextlib.suppress(NotImplementedError):
        kinds.preload(case, options)
    if len(tasks.threads()) != 1:  # Threads don't survive a fork.
        return {**run(), "spent": True}
    return _in_fork(recorder, run)


def _in_fork(recorder: Recorder, run: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    with tempfile.TemporaryFile("w+") as file:
        if not (pid := recorder.fork()):
            try:
                json.dump(run(), file)
                file.flush()
                os._exit(0)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        if os.waitpid(pid, 0)[1]:
            raise RuntimeError("it fails")
        file.seek(0)
        reply: dict[str, Any] = json.load(file)
    # What it started may still be running.
    return {**reply, "spent": "unseen" in reply}
