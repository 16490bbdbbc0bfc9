"""Keeps routes that may wait for a repository or a forge out of the threads that others share."""

import functools
import threading
import weakref
from collections.abc import Awaitable, Callable
from typing import ParamSpec, TypeVar

from anyio import CapacityLimiter, to_thread

from paceline_backend.backend import Backend
from paceline_backend.db.models import Project
from paceline_core.errors import UnreachableError
from paceline_core.git.command import stoppable

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

_THREADS = 16  # For each project. Its further requests wait without one.
_limiters = weakref.WeakValueDictionary[str, CapacityLimiter]()


def apart(route: Callable[Arguments, Value]) -> Callable[Arguments, Awaitable[Value]]:
    """For a function that is given `backend` by name. Its waits end when the server stops.

    It runs in the threads of its `project`, or in one of its own if it isn't given any.
    """

    @functools.wraps(route)
    async def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        backend, project = kwargs["backend"], kwargs.get("project")
        assert isinstance(backend, Backend)
        limiter = CapacityLimiter(_THREADS)
        if isinstance(project, Project):
            limiter = _limiters.setdefault(project.key, limiter)

        def work() -> Value:
            with stoppable(functools.partial(_refuse_if, backend.stopping)):
                return route(*args, **kwargs)

        return await to_thread.run_sync(work, limiter=limiter)

    return run


def _refuse_if(stopping: threading.Event) -> None:
    if stopping.is_set():
        raise UnreachableError("The server is stopping. Try again when it is back.")
