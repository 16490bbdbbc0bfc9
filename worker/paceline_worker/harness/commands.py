from __future__ import annotations

import contextlib
import gc
import os
import statistics
import sys
import time
import traceback
from types import ModuleType
from typing import Any, Callable

from . import (
    capture,
    cuda,
    figures,
    first_steps,
    frameworks,
    helpers,
    imports,
    kinds,
    memory,
    profiles,
    record,
    tracing,
)
from .channel import Channel
from .kinds.command import CommandError
from .loop import Loop
from .meter import Meter
from .options import Options, Step
from .recording import Recorder

_LATENCIES_A_TURN = 40
_SPEEDUP_TURNS = 9
_OUT_OF_MEMORY = ("out of memory", "bad_alloc", "failed to allocate", "cannot allocate memory")
_MAY_SKIP = ("set_up", "call", "parts", "read")


class Harness:
    """What the worker can ask of a benchmark's process: a public method for each command."""

    def __init__(
        self, channel: Channel, paths: list[str], installed_first: bool, **options: Any
    ) -> None:
        first = [] if installed_first else paths
        sys.path[:] = sys.path + paths if installed_first else paths + sys.path
        if installed_first:
            imports.let_hooks_win()
        for folder in first:
            imports.let_win(folder, filter(imports.is_standard, imports.modules_in(folder)))
        self._channel, self._options = channel, Options(root=os.getcwd(), paths=first, **options)
        self._loop: Loop | None = None
        self._profile: profiles.Profile | None = None
        self._recorder: Recorder | None = None
        self._reported: set[str] = set()
        self._helpers = helpers.totals()  # As the latest set-up left them.
        frameworks.install(self._options)
        helpers.watch()

    def serve(self, until: str | None = None) -> None:
        """Answers requests. The one named is left for the caller to answer."""
        while (command := (request := self._channel.receive()).pop("do")) != until:
            self._channel.send(self._answer(command, request))

    def call(self, case: dict[str, Any]) -> dict[str, Any]:
        """Runs the case's function once, untimed, for what it returns."""
        reply: dict[str, Any] = {}
        kinds.use(case, self._options, lambda load, _: reply.update(value=load()))
        return reply

    def parts(self, case: dict[str, Any]) -> dict[str, Any]:
        return {"parts": list(kinds.SUITES[case["kind"]].parts(case, self._options))}

    def record(self, case: dict[str, Any], steps: int, seconds: float) -> dict[str, Any]:
        """What the case runs. The process is good for nothing else afterwards."""
        self._recorder = self._recorder or Recorder()
        return record.record(self._recorder, case, self._options, steps, seconds)

    def set_up(
        self, case: dict[str, Any], output_file: str | None, warm_seconds: float
    ) -> dict[str, Any]:
        """Replies once the case is ready, and returns the reply to its `release`.

        Outputs go to files whose names start with `output_file`.
        """
        self._loop = None
        memory.reset_peak()
        started = time.perf_counter()

        def hold(load: Callable[[], Step], fresh: bool) -> None:
            self._loop = Loop(load, fresh=fresh)
            ready = {}
            if case["reading"] == "loop":
                ready = first_steps.take(self._loop, case, started, output_file, warm_seconds)
                self._check_device(case)
            self._helpers = helpers.totals()
            self._channel.send({**ready, "modules": self._new_modules()})
            self.serve(until="release")
            self._loop = None

        kinds.use(case, self._options, hold)
        return self.release()

    def read(self, timed: bool = False) -> dict[str, Any]:
        """One step of a case that reports its own figure, or whose figure is that step's time."""
        assert self._loop
        started = time.perf_counter()
        figure = self._loop.first() if timed else figures.number(self._loop.step(), "its figure")
        return {"figure": figure, "seconds": time.perf_counter() - started}

    def turn(self, steps: int, seconds: float) -> dict[str, Any]:
        assert self._loop
        with contextlib.closing(Meter()) as meter:
            if seconds < first_steps.SHORT_SECONDS and not self._profile:
                self._loop.time_one()
            around = self._profile.running if self._profile else contextlib.nullcontext
            block, times = self._loop.block(meter, steps, around=around)
        # An odd stride doesn't fall in step with work that recurs every second or tenth call.
        stride = len(times) // _LATENCIES_A_TURN | 1
        return {"seconds": sum(times) / steps, "latencies": times[::stride], "block": block}

    def seed(self, seed: int) -> dict[str, Any]:
        frameworks.seed(seed)
        return {}

    def free_run(self, **plan: Any) -> dict[str, Any]:
        assert self._loop
        reply = self._loop.run_freely(**plan)
        reply["helped"] |= helpers.were_busy(self._helpers)  # They may work only now and then.
        return reply

    def finish(self, of_children: bool = False) -> dict[str, Any]:
        peak, exact = memory.childrens_peak() if of_children else (memory.peak(), True)
        return {"peak": peak, "exact": exact}

    def latest_output(self) -> dict[str, Any]:
        assert self._loop
        return {"step": self._loop.count, "broken": capture.broken_share(self._loop.output)}

    def against_fp32(self) -> dict[str, Any]:
        """Fidelity and speed-up of a built-in int8 case."""
        int8: Any = self._loop
        if not hasattr(int8.step, "fp32"):
            return {}
        fp32 = Loop(int8.step.fp32)
        fp32.first()
        turns = max(2, min(_SPEEDUP_TURNS, int(3 / fp32.warm(0))))
        ratios = [fp32.warm(0.01) / int8.warm(0.01) for _ in range(turns)]
        return {"speedup": statistics.median(ratios), "fidelity": int8.step.fidelity()}

    def release(self) -> dict[str, Any]:
        self._loop = None
        gc.collect()
        frameworks.waiter()(None)
        memory.give_back()
        return {}

    def start_profile(self) -> dict[str, Any]:
        assert self._loop
        self._profile = frameworks.profile(self._loop.step, self._options)
        return {"started": self._profile is not None}

    def stop_profile(self) -> dict[str, Any]:
        assert self._profile
        seconds, self._profile = self._profile.seconds(), None
        return {"seconds": seconds}

    def allow_sampling(self, worker: int) -> dict[str, Any]:
        """Replies whether its frames' names include their classes."""
        tracing.allow(worker)
        return {"qualified": sys.version_info >= (3, 11)}

    def _answer(self, command: str, request: dict[str, Any]) -> dict[str, Any]:
        try:
            reply: dict[str, Any] = getattr(self, command)(**request)
        except BaseException as error:
            if isinstance(error, NotImplementedError) and command in _MAY_SKIP:
                return {"problem": "skipped", "reason": str(error) or "not implemented"}
            traceback.print_exc()
            short = isinstance(error, MemoryError) or any(
                sign in str(error).lower() for sign in _OUT_OF_MEMORY
            )
            return {"problem": "memory" if short else "failed", **self._describe(error)}
        return reply

    def _check_device(self, case: dict[str, Any]) -> None:
        """Frameworks fall back to the CPU without a word."""
        if self._options.device == "gpu" and not cuda.is_in_use():
            if case["entry"]:  # Nothing told it to.
                raise NotImplementedError("it doesn't use the GPU")
            raise RuntimeError(
                "the step never used the GPU; check that this pool installs a CUDA build, "
                "and that the benchmark puts its work on `device`"
            )

    def _new_modules(self) -> dict[str, Any]:
        """Where each module from outside the standard library came from, if not yet reported."""
        found = {}
        for name, module in list(sys.modules.items()):
            facts = vars(module) if isinstance(module, ModuleType) else {}
            file, version = facts.get("__file__"), facts.get("__version__")
            ours = name.startswith(("_paceline", "__"))
            if ours or name in self._reported or not isinstance(file, str):
                continue
            if "-packages" in file or not file.startswith(imports.STANDARD_LIBRARY):
                found[name] = {
                    "path": file,
                    "version": version if isinstance(version, str) else None,
                    "framework": name in frameworks.FRAMEWORKS,
                }
        self._reported.update(found)
        return found

    def _describe(self, error: BaseException) -> dict[str, str]:
        """The reason is one line: the error, and the innermost place in the checkout behind it."""
        name, root = type(error).__name__, self._options.root
        lines = [line.strip() for line in str(error).splitlines() if line.strip()]
        # MXNet puts its C++ stack before the message in some releases, and after it in others.
        message = (lines[-1] if lines[0].startswith("Traceback") else lines[0]) if lines else ""
        message = message.split(f"{name}: ", 1)[-1][:500]
        places = [
            f" ({os.path.relpath(frame.filename, root)}, line {frame.lineno})"
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename.startswith(root + os.sep)
        ]
        name = "" if isinstance(error, CommandError) else name  # Its message says it all.
        reason = f"{name}: {message}".strip(": ") + "".join(places[-1:])
        return {"reason": reason, "bad_input": message.rstrip(": ") if name == "ValueError" else ""}
