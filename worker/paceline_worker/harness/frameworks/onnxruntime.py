from __future__ import annotations

import json
import os
import time
import weakref
from typing import Any

from ..options import Options, Step
from ..profiles import Profile
from .base import Framework

_profiled_sessions: weakref.WeakSet[Any] = weakref.WeakSet()


class OnnxRuntime(Framework):
    """ONNX Runtime, whose threads and profiling are fixed as each session starts."""

    module = "onnxruntime"

    def after_import(self, module: Any, options: Options) -> None:
        original = module.InferenceSession.__init__

        def init(
            self: Any, path_or_bytes: Any, sess_options: Any = None, *a: Any, **k: Any
        ) -> None:
            own = sess_options or module.SessionOptions()
            # It ignores OMP_NUM_THREADS.
            own.intra_op_num_threads = own.intra_op_num_threads or options.threads
            if options.profiling:
                own.enable_profiling = True
                own.profile_file_prefix = os.path.join(options.scratch, f"session-{id(self)}")
                _profiled_sessions.add(self)
            original(self, path_or_bytes, own, *a, **k)

        module.InferenceSession.__init__ = init

    def profile(self, module: Any, step: Step, options: Options) -> Profile | None:
        """With no trial step, since a session's profile can be read only once."""
        return _Profile() if _profiled_sessions else None


class _Profile(Profile):
    """Operators' times from all sessions, counted from when it was made."""

    def __init__(self) -> None:
        super().__init__()
        self._since_ns = time.time_ns()

    def seconds(self) -> dict[str, float]:
        for session in list(_profiled_sessions):
            _profiled_sessions.discard(session)
            since = (self._since_ns - session.get_profiling_start_time_ns()) / 1000
            with open(session.end_profiling()) as file:
                for event in json.load(file):
                    if event["name"].endswith("_kernel_time") and event["ts"] >= since:
                        self._totals[event["args"]["op_name"]] += event["dur"] / 1e6
        return super().seconds()
