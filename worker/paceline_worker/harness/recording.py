"""Notes every Python function that runs in this process, and every file that it opens."""

from __future__ import annotations

import cProfile
import ctypes
import gc
import os
import resource
import sys
import threading
from types import CodeType, FrameType, FunctionType
from typing import Any

from . import imports, tasks

ELSEWHERE = "paceline.elsewhere"  # An audit event: the case uses what another process has made.
_STARTS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.exec", "os.fork")
# Libraries ask these about the machine, and pytest-benchmark about the checkout.
_HARMLESS = {"ldconfig", "uname", "lscpu", "sysctl", "file", "objdump", "nvidia-smi", "git", "hg"}
_MAY_PROFILE = (__file__, threading.__file__)
_IMPORTERS = (
    "importlib._bootstrap_external",
    "_frozen_importlib_external",
    "_pytest.assertion.rewrite",
)
_ALL_THREADS = sys.version_info >= (3, 12)  # Whether one profile sees them.


class Recorder:
    """It starts when it is made. A fork goes on from what its parent had seen."""

    def __init__(self) -> None:
        self._profiles: list[cProfile.Profile] = []
        self._codes: list[CodeType] = []
        self._opened: set[str] = set()
        self._elsewhere = self._asked_harmlessly = self._ended = self._displaced = False
        self._thread_states = _thread_states()
        sys.addaudithook(self._audit)
        threading.setprofile(None if _ALL_THREADS else self._watch_thread)
        self._watch_thread()

    def fork(self) -> int:
        """A fork of Paceline's own, which hides nothing."""
        elsewhere, pid = self._elsewhere, os.fork()
        self._elsewhere = elsewhere
        self._asked_harmlessly &= bool(pid)  # A fork has had no children.
        return pid

    def end(self) -> dict[str, Any]:
        """The first lines of the functions that ran, by file; or why they aren't all known."""
        self._ended = True
        threading.setprofile(None)
        for profile in self._profiles:
            profile.disable()
        if unseen := self._unseen():
            return {"unseen": unseen}
        lines: dict[str, set[int]] = {}
        ran: list[Any] = [entry.code for each in self._profiles for entry in each.getstats()]
        for code in ran + self._codes:
            lines.setdefault(code.co_filename, set()).add(
                0 if code.co_name == "<module>" else code.co_firstlineno
            )
        return {
            "lines": {file: sorted(own) for file, own in lines.items() if _may_be_own(file)},
            "opened": sorted(filter(_may_be_own, self._opened)),
        }

    def _unseen(self) -> str | None:
        ended = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
        if self._elsewhere or tasks.descendants() or (ended and not self._asked_harmlessly):
            return "another process"
        if self._displaced:
            return "a profiler or tracer of its own"
        if _ALL_THREADS:
            return None
        if self._thread_states is None:
            native = len(tasks.threads()) > threading.active_count()
        else:
            native = (_thread_states() or 0) - self._thread_states > len(self._profiles)
        return "a native thread" if native else None

    def _watch_thread(self, *event: object) -> None:
        self._profiles.append(cProfile.Profile(builtins=False))
        if event:  # A thread's first call has begun already.
            self._codes.append(sys._getframe(1).f_code)
        self._profiles[-1].enable()

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        if self._ended:
            return
        if event == "open":
            if isinstance(details[0], (str, bytes, os.PathLike)) and not _is_importing():
                self._opened.add(os.path.abspath(os.fsdecode(details[0])))
        elif event == "object.__getattr__":
            # Compilers like Numba and TorchScript read a function, and never call it.
            if details[1] == "__code__" and isinstance(details[0], FunctionType):
                self._codes += _code_of(details[0])
        elif event in ("sys.setprofile", "sys.settrace"):
            self._displaced |= sys._getframe(1).f_code.co_filename not in _MAY_PROFILE
        elif event == ELSEWHERE or event.startswith(_STARTS):
            harmless = bool(details) and os.path.basename(str(details[0])) in _HARMLESS
            self._asked_harmlessly |= harmless
            self._elsewhere |= not harmless


def _is_importing() -> bool:
    """Whether what raised the audit event reads a module in order to run it."""
    frame: FrameType | None = sys._getframe(2)
    while frame and frame.f_globals.get("__name__", "").startswith("pathlib"):
        frame = frame.f_back
    return bool(frame and frame.f_globals.get("__name__") in _IMPORTERS)


def _code_of(function: FunctionType) -> list[CodeType]:
    """Asking for `__code__` would raise the audit event again."""
    return [each for each in gc.get_referents(function) if isinstance(each, CodeType)]


def _may_be_own(file: str) -> bool:
    standard = file.startswith(imports.STANDARD_LIBRARY) and "-packages" not in file
    return not (standard or file.startswith("<") or file.endswith(".pyc"))


def _thread_states() -> int | None:
    """A number that rises whenever a thread enters Python, as it does with this call."""
    api, found = ctypes.pythonapi, []
    if not hasattr(api, "PyThreadState_GetID"):  # Before Python 3.9.
        return None
    api.PyThreadState_Get.restype = ctypes.c_void_p

    def read() -> None:
        found.append(api.PyThreadState_GetID(ctypes.c_void_p(api.PyThreadState_Get())))

    thread = threading.Thread(target=read)
    thread.start()
    thread.join()
    return int(found[0])
