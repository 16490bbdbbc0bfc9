"""What NVIDIA's driver knows of this process."""

from __future__ import annotations

import ctypes


def is_in_use() -> bool | None:
    """Whether the process has started CUDA. None if there is no driver to ask."""
    flags, active = ctypes.c_uint(), ctypes.c_int()
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    # Until CUDA has started, both calls fail and write nothing. Neither starts it.
    driver.cuDevicePrimaryCtxGetState(0, ctypes.byref(flags), ctypes.byref(active))
    # A library such as PyCUDA makes a context of its own, and leaves the primary one alone.
    context = ctypes.c_void_p()
    driver.cuCtxGetCurrent(ctypes.byref(context))
    return bool(active.value or context.value)
