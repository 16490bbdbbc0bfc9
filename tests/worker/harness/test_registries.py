"""Every framework and kind of benchmark is registered, and the harness stays light."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest

from paceline_worker.harness import frameworks, kinds
from paceline_worker.harness.frameworks.base import Framework


@pytest.mark.parametrize(
    ("package", "registered"), [(frameworks, frameworks.NAMES), (kinds, kinds.KINDS)]
)
def test_every_file_is_registered(package, registered):
    files = {file.stem for file in Path(package.__file__).parent.glob("*.py")}

    assert files - {"__init__", "base"} == set(registered)


@pytest.mark.parametrize("name", frameworks.NAMES)
def test_a_framework_watches_the_package_that_its_file_is_named_after(name):
    framework = importlib.import_module(f".{name}", frameworks.__name__).FRAMEWORK

    assert framework.module.partition(".")[0] == name


@pytest.mark.parametrize(("builtin", "name"), [(True, "suite"), (False, "function")])
def test_a_case_finds_its_kind(builtin, name):
    assert kinds.kind_of({"builtin": builtin}).load.__module__ == f"{kinds.__name__}.{name}"


@pytest.mark.parametrize("count", [1, 2])
def test_every_loaded_framework_is_given_the_output_to_wait_for(monkeypatch, count):
    seen = []

    class Queueing(Framework):
        module = "sys"

        def waiter(self, module):
            return seen.append

    monkeypatch.setattr(frameworks, "_ALL", [Queueing()] * count)

    frameworks.waiter()("output")

    assert seen == ["output"] * count


def test_starting_the_harness_imports_no_framework():
    script = """
import sys
from paceline_worker.harness import commands, frameworks

commands.Harness([], False, scratch=".", device="cpu", threads=1, profiling=True)
assert not set(frameworks.NAMES) & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
