"""A built-in benchmark: `module:function` of `suites/`."""

import importlib
from types import ModuleType
from typing import Any

from ..options import Case, Options
from .function import call_function


def load(case: Case, options: Options) -> Any:
    return call_function(case, _import, device=options.device, scratch=options.scratch)


def _import(name: str) -> ModuleType:
    return importlib.import_module(f"_paceline_suites.{name}")
