"""Lets the sampling profiler, which is another process, read this one."""

from __future__ import annotations

import contextlib
import sys

_PR_SET_PTRACER = 0x59616D61


def allow(ancestor: int) -> None:
    """Yama otherwise lets only this process's own ancestors attach. Without Yama it is ignored."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError):  # A Python may be built without it.
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_PTRACER, *map(ctypes.c_ulong, (ancestor, 0, 0, 0)))
