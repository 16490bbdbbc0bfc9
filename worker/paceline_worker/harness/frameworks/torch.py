from __future__ import annotations

import contextlib
import os
import re
import sys
from typing import Any, Iterator, Sequence

from ..options import Options, Step
from ..profiles import Profile, if_it_sees_operators
from .base import Framework, Wait

_OPERATOR = re.compile(r"\w+::\w+")  # `aten::mm`, `quantized::linear`, or a project's own.
_COMPILED = "(code from torch.compile)"
_USER_SCOPE = 7  # The profiler's `RecordScope.USER_SCOPE`.
_LONGEST_NAME = 120


class Torch(Framework):
    """PyTorch, which queues work only on a GPU."""

    module = "torch"

    def configure(self, options: Options) -> None:
        if options.profiling and options.device == "gpu":
            # Each turn starts the profiler anew, which can crash a process that has CUDA graphs.
            # PyTorch sets these itself only for the graphs of torch.compile.
            os.environ.setdefault("TEARDOWN_CUPTI", "0")
            os.environ.setdefault("DISABLE_CUPTI_LAZY_REINIT", "1")

    def seed(self, module: Any, seed: int) -> None:
        module.manual_seed(seed)

    def waiter(self, module: Any) -> Wait | None:
        if not module.cuda.is_initialized():
            return None
        synchronize = module.cuda.synchronize
        return lambda output: synchronize()

    def read(self, value: Any) -> Any:
        if not hasattr(value, "detach"):
            return value
        tensor = value.detach().cpu()
        half = "float16" in str(getattr(value, "dtype", ""))  # NumPy has no bfloat16.
        return (tensor.float() if half else tensor).numpy()

    def profile(self, module: Any, step: Step, options: Options) -> Profile | None:
        return if_it_sees_operators(_Profile, step)


class _Profile(Profile):
    """Kernels' times if any ran on the GPU, else operators' own times on the CPU."""

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        torch = sys.modules["torch"]
        kinds = torch.profiler.ProfilerActivity
        # By default a CUDA build's profiler starts CUDA, and would take a GPU from its owner.
        activities = [kinds.CPU, kinds.CUDA] if torch.cuda.is_initialized() else [kinds.CPU]
        with torch.profiler.profile(activities=activities) as profile, super().running():
            yield
        events = _without_annotations(profile.events())
        # The device has one event for each kernel or copy, whoever launched it: an operator,
        # Triton, or a CUDA graph. An operator's device time repeats some of those, so is unused.
        rows = [
            (_kernel_name(event.name), event.time_range.elapsed_us())
            for event in events
            if event.device_type == torch.autograd.DeviceType.CUDA
        ]
        for name, microseconds in rows or _operators(events):
            self._totals[name] += microseconds / 1e6


def _without_annotations(events: Sequence[Any]) -> list[Any]:
    """A `record_function` range shows on the device too, where it spans the kernels within it."""
    ranges = {event.name for event in events if event.scope == _USER_SCOPE}
    # Older releases have no flag, and only the name tells.
    return [e for e in events if not getattr(e, "is_user_annotation", e.name in ranges)]


def _operators(events: Sequence[Any]) -> Iterator[tuple[str, float]]:
    for event in events:
        if _OPERATOR.fullmatch(event.name):
            yield event.name, event.self_cpu_time_total
        elif event.name.startswith("## Call CompiledFxGraph"):
            # Its kernels have no events of their own, unless they are compiled anew for that.
            yield _COMPILED, event.self_cpu_time_total


def _kernel_name(name: str) -> str:
    """A name that fits in a table, and is the same on both sides."""
    if name.startswith("triton_") and "_fused" in name:
        return re.sub(r"_\d+$", "", name)  # Its place in the graph, which any change can shift.
    name = re.sub(r"^void |\(anonymous namespace\)::|\b(at|native|c10|std|detail)::", "", name)
    name = re.sub(r"(?<=[\w>])\([^()]*\)$", "", name)  # The parameters' types.
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
