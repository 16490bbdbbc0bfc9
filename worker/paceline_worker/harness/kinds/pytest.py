"""A test with the `benchmark` fixture or mark. pytest itself runs it, with a plug-in of ours."""

from __future__ import annotations

import importlib.util
import os
from types import ModuleType
from typing import Any, Iterator

from .. import imports
from ..options import Case, Hold, Options


def parts(case: Case, options: Options) -> Iterator[dict[str, Any]]:
    """A suite's files, or a file's tests."""
    plugin = _plugin()
    if case["arguments"].get("file"):
        for test in plugin.list_tests(case["run"], options):
            place = {"test": test["name"], "param": test.pop("param")}
            yield {**test, "arguments": place}
        return
    for path, name in plugin.list_files(case["run"], options):
        # One that can't be imported is worth a word only if it may hold benchmarks.
        with open(path, "rb") as stream:
            likely = b"benchmark" in stream.read()
        file = os.path.relpath(path, options.root)
        own = {"file": True, "optional": not likely and "bench" not in file.lower()}
        yield {"name": name, "run": file, "pending": True, "arguments": own}


def preload(case: Case, options: Options) -> None:
    _plugin().list_tests(case["run"], options)


def use(case: Case, options: Options, hold: Hold) -> None:
    _plugin().run_test(case["run"], case["arguments"].get("test"), options, hold)


def _plugin() -> ModuleType:
    with imports.without_the_project():
        for needed_later in ("pdb", "doctest", "unittest"):
            importlib.import_module(needed_later)
        if not importlib.util.find_spec("pytest"):
            raise ImportError("pytest isn't installed in the measured environment")
    return importlib.import_module("..pytest_plugin", __package__)
