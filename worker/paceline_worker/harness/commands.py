from __future__ import annotations

import contextlib
import ctypes
import gc
import inspect
import os
import statistics
import sys
import time
import traceback
from types import ModuleType
from typing import Any

from . import capture, frameworks, kinds, memory, profiles
from .frameworks.base import Wait
from .options import Options, Step

_LATENCIES_A_TURN = 40
# A step this short is mostly cache misses after the other side's turn, so one goes untimed.
_COLD_SECONDS = 0.002
# After a first step this long, the cost of being first is too small to be worth another.
_LONG_SECONDS = 10
_SPEEDUP_TURNS = 9
_OUT_OF_MEMORY = ("out of memory", "bad_alloc", "failed to allocate", "cannot allocate memory")
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


class Harness:
    """What the worker can ask of a benchmark's process: a public method for each command."""

    def __init__(self, paths: list[str], installed_first: bool, **options: Any) -> None:
        sys.path[:] = sys.path + paths if installed_first else paths + sys.path
        self._options = Options(root=os.getcwd(), **options)
        self._step: Any = None
        self._wait: Wait = lambda output: None
        self._profile: profiles.Profile | None = None
        self._reported: set[str] = set()
        frameworks.install(self._options)

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        command = request.pop("do")
        try:
            reply: dict[str, Any] = getattr(self, command)(**request)
        except BaseException as error:
            if isinstance(error, NotImplementedError) and command in ("set_up", "call"):
                return {"problem": "skipped", "reason": str(error) or "not implemented"}
            traceback.print_exc()
            short = isinstance(error, MemoryError) or any(
                sign in str(error).lower() for sign in _OUT_OF_MEMORY
            )
            return {"problem": "memory" if short else "failed", **self._describe(error)}
        finally:
            with contextlib.suppress(Exception):
                sys.stdout.flush()
                sys.stderr.flush()
        return reply

    def call(self, case: dict[str, Any]) -> dict[str, Any]:
        """Runs the case's function once, untimed, for what it returns."""
        return {"value": kinds.load(case, self._options)}

    def set_up(
        self, case: dict[str, Any], output_file: str | None, warm_seconds: float
    ) -> dict[str, Any]:
        memory.reset_peak()
        self._step = kinds.load(case, self._options)
        if not callable(self._step):
            raise TypeError(
                f"{case['run']} must return the step to time, a function of no arguments, "
                f"not {type(self._step).__name__}"
            )
        started = time.perf_counter()
        output = self._step()
        if inspect.isgenerator(output) or inspect.iscoroutine(output):
            raise TypeError(
                f"the step returned a {type(output).__name__}, so its work would never be timed; "
                "run it to its end inside the step"
            )
        self._wait = frameworks.waiter()
        self._wait(output)
        seconds = time.perf_counter() - started
        if self._options.device == "gpu":
            _require_gpu_in_use()
        parts = capture.save(output, output_file) if output_file else []
        del output
        if seconds < _LONG_SECONDS:
            seconds = self._warm(self._step, warm_seconds)
        return {"seconds": seconds, "output": parts, "modules": self._new_modules()}

    def turn(self, steps: int, seconds: float) -> dict[str, Any]:
        if seconds < _COLD_SECONDS and not self._profile:
            self._time(self._step, 1)
        with self._profile.running() if self._profile else contextlib.nullcontext():
            times = self._time(self._step, steps)
        # An odd stride doesn't fall in step with work that recurs every second or tenth call.
        stride = len(times) // _LATENCIES_A_TURN | 1
        return {"seconds": sum(times) / steps, "latencies": times[::stride]}

    def finish(self) -> dict[str, Any]:
        return {"peak": memory.peak()}

    def against_fp32(self) -> dict[str, Any]:
        """Fidelity and speed-up of a built-in int8 case."""
        if not hasattr(self._step, "fp32"):
            return {}
        fp32 = self._step.fp32()
        self._warm(fp32, 0)
        turns = max(2, min(_SPEEDUP_TURNS, int(3 / self._warm(fp32, 0))))
        ratios = [self._warm(fp32, 0.01) / self._warm(self._step, 0.01) for _ in range(turns)]
        return {"speedup": statistics.median(ratios), "fidelity": self._step.fidelity()}

    def release(self) -> dict[str, Any]:
        self._step = None
        gc.collect()
        self._wait(None)
        memory.give_back()
        return {}

    def start_profile(self) -> dict[str, Any]:
        self._profile = frameworks.profile(self._step, self._options)
        return {}

    def stop_profile(self) -> dict[str, Any]:
        assert self._profile
        seconds, self._profile = self._profile.seconds(), None
        return {"seconds": seconds}

    def _time(self, step: Step, steps: int) -> list[float]:
        wait, clock, times = self._wait, time.perf_counter, []
        for _ in range(steps):
            started = clock()
            output = step()
            wait(output)
            times.append(clock() - started)
            del output
        return times

    def _warm(self, step: Step, seconds: float) -> float:
        """Runs the step for about this long, and returns what one takes."""
        until = time.perf_counter() + seconds
        times = self._time(step, 1)
        while time.perf_counter() < until:
            times += self._time(step, 1)
        return max(statistics.median(times), 1e-8)

    def _new_modules(self) -> dict[str, Any]:
        """Where each module from outside the standard library came from, if not yet reported."""
        found = {}
        for name, module in list(sys.modules.items()):
            facts = vars(module) if isinstance(module, ModuleType) else {}
            file, version = facts.get("__file__"), facts.get("__version__")
            ours = name.startswith(("_paceline", "__"))
            if ours or name in self._reported or not isinstance(file, str):
                continue
            if "-packages" in file or not file.startswith(_STANDARD_LIBRARY):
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
        reason = f"{name}: {message}".rstrip(": ") + "".join(places[-1:])
        return {"reason": reason, "bad_input": message.rstrip(": ") if name == "ValueError" else ""}


def _require_gpu_in_use() -> None:
    """Asks the driver, since frameworks fall back to the CPU without a word."""
    flags, active = ctypes.c_uint(), ctypes.c_int()
    with contextlib.suppress(OSError):
        driver = ctypes.CDLL("libcuda.so.1")
        driver.cuDevicePrimaryCtxGetState(0, ctypes.byref(flags), ctypes.byref(active))
    if not active.value:
        raise RuntimeError(
            "the step never used the GPU; check that this pool installs a CUDA build, "
            "and that the benchmark puts its work on `device`"
        )
