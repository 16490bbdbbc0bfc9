"""What each framework needs to be timed fairly. None is imported unless the benchmark does so."""

from __future__ import annotations

import contextlib
import functools
import importlib
import random
import sys
from typing import Any, Iterator

from ..import_hook import ImportHook
from ..options import Options, Step
from ..profiles import Profile
from .base import Framework, Wait

# A file here, named after its package, and its class. They read and profile in this order.
FRAMEWORKS = {
    "mxnet": "MXNet",
    "torch": "Torch",
    "jax": "Jax",
    "cupy": "CuPy",
    "onnxruntime": "OnnxRuntime",
    "numpy": "NumPy",
}
_ALL: list[Framework] = [
    getattr(importlib.import_module(f".{file}", __name__), name)()
    for file, name in FRAMEWORKS.items()
]


def install(options: Options) -> None:
    for each in _ALL:
        each.configure(options)
        sys.meta_path.insert(0, ImportHook(each.module, functools.partial(_import, each, options)))


def seed(value: int = 0) -> None:
    """Seeds what is loaded. The import hook seeds whatever the set-up imports later."""
    random.seed(value)
    for each, module in _loaded():
        with contextlib.suppress(AttributeError):
            each.seed(module, value)


def waiter() -> Wait:
    """A function of a step's output that returns once all queued work is done."""
    waits = [wait for each, module in _loaded() if (wait := each.waiter(module))]

    def wait_for_all(output: Any) -> None:
        for wait in waits:
            wait(output)

    return waits[0] if len(waits) == 1 else wait_for_all  # One call less in the timed loop.


def read(value: Any) -> Any:
    """A framework's array as NumPy's, and anything else as it is."""
    for each in _ALL:
        value = each.read(value)
    return value


def profile(step: Step, options: Options) -> Profile | None:
    """By operator, if the step runs any of a framework's."""
    wait = waiter()
    offers = (each.profile(module, lambda: wait(step()), options) for each, module in _loaded())
    return next(filter(None, offers), None)


def _loaded() -> list[tuple[Framework, Any]]:
    return [(each, module) for each in _ALL if (module := sys.modules.get(each.module))]


@contextlib.contextmanager
def _import(framework: Framework, options: Options, module: Any) -> Iterator[None]:
    framework.before_import()
    yield
    with contextlib.suppress(AttributeError):  # A project's own module may have the same name.
        framework.seed(module, 0)
        framework.after_import(module, options)
