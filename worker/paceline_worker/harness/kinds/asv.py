"""An asv benchmark, found and set up by asv's own asv-runner."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import importlib
import inspect
import itertools
import json
import os
import pickle
import pkgutil
import re
import sys
from types import ModuleType
from typing import Any, Iterator

from .. import frameworks, imports
from ..options import Case, Hold, Options, Step
from ..recording import ELSEWHERE
from .command import run

_PATIENCE = 10  # asv leaves imports out of a benchmark's timeout.
_CACHE_PATIENCE = 600
_SET_UP_CACHE = """
import os, sys
sys.path.insert(0, sys.argv.pop(1))
from asv_runner.setup_cache import _setup_cache
os.chdir(sys.argv.pop(1))
_setup_cache(sys.argv[1:])
"""


def parts(case: Case, options: Options) -> Iterator[dict[str, Any]]:
    """A suite's modules, or a module's benchmarks."""
    folder = case["arguments"]["folder"]
    if "module" not in case["arguments"]:
        for module, file in _modules(options.root, folder, []):
            own = {"run": file, "arguments": {"folder": folder, "module": module}}
            yield {"name": module or file, "pending": True, **own}
        return
    with _inside(options.scratch):
        for benchmark in _benchmarks(case, options):
            for texts in _combinations(benchmark):
                place = {"benchmark": benchmark.name, "texts": texts}
                yield {
                    "name": benchmark.name,
                    "params": dict(zip(benchmark.param_names, texts)),
                    "arguments": {**case["arguments"], **place},
                    **_how_to_measure(benchmark, case),
                }


def preload(case: Case, options: Options) -> None:
    with _inside(options.scratch):
        list(_benchmarks(case, options, only=""))


def use(case: Case, options: Options, hold: Hold) -> None:
    with _inside(options.scratch):
        benchmark = _find(case, options)
    with _inside(_cache_folder(benchmark, case, options)), contextlib.ExitStack() as stack:
        if benchmark.setup_cache_key is not None:
            sys.audit(ELSEWHERE)
            with open("cache.pickle", "rb") as stream:
                benchmark.set_cache(pickle.load(stream))

        def load() -> Step:
            stack.close()
            frameworks.seed()
            if benchmark.do_setup():
                raise NotImplementedError("its `setup` skips it")
            stack.callback(benchmark.do_teardown)
            return _step(benchmark, case, options)

        hold(load, case["fresh"])


def _step(benchmark: Any, case: Case, options: Options) -> Step:
    arguments = benchmark._build_params()
    if case["reading"] == "single":
        return functools.partial(_figure, benchmark)
    if case["reading"] == "duration":
        timer, number = benchmark._get_timer(*arguments), benchmark.number or 1
        timer.env = {**options.child_variables(), **(timer.env or {})}
        return lambda: timer.timeit(number) / number
    function = benchmark.func

    def step() -> None:  # As under asv, what it returns is never looked at.
        function(*arguments)

    return step


def _figure(benchmark: Any) -> Any:
    value = benchmark.do_run()
    if value is None or value != value:
        raise NotImplementedError("it gave no figure")
    return value["samples"][0] if isinstance(value, dict) else value


def _how_to_measure(benchmark: Any, case: Case) -> dict[str, Any]:
    cached = benchmark.setup_cache_key is not None
    caching = (benchmark.setup_cache_timeout or _CACHE_PATIENCE) if cached else 0
    limits = {"timeout": benchmark.timeout or case["timeout"], "patience": _PATIENCE + caching}
    if type(benchmark).__name__ == "TimerawBenchmark":
        return {"reading": "duration", **limits}
    if type(benchmark).__name__ != "TimeBenchmark":
        return {"reading": "single", "unit": str(benchmark.unit or "unit"), **limits}
    sets_up, once = bool(benchmark._setups), benchmark.number == 1
    return {"fresh": sets_up and once, "renewable": sets_up and not once, **limits}


def _modules(root: str, folder: str, package: list[str]) -> Iterator[tuple[str, str]]:
    """Each one's name within the suite, and its file. None is imported."""
    if os.path.isfile(os.path.join(root, folder, "__init__.py")):
        yield ".".join(package), f"{folder}/__init__.py"
    for _, name, is_package in pkgutil.iter_modules([os.path.join(root, folder)]):
        if is_package:
            yield from _modules(root, f"{folder}/{name}", [*package, name])
        else:
            yield ".".join([*package, name]), f"{folder}/{name}.py"


def _benchmarks(case: Case, options: Options, only: str | None = None) -> Iterator[Any]:
    """Those of one module. Making one reads its source, so a known name spares the others."""
    folder, name = case["arguments"]["folder"], case["arguments"]["module"]
    discovery = _runner(options, folder)
    frameworks.seed()
    module = importlib.import_module(".".join(filter(None, [os.path.basename(folder), name])))
    for key, value in list(vars(module).items()):
        is_class = inspect.isclass(value) and not inspect.isabstract(value)
        members = inspect.getmembers(value) if is_class else [(key, value)]
        for member, function in members if key[:1] != "_" else ():
            if not (inspect.isfunction(function) or (is_class and inspect.ismethod(function))):
                continue
            usual = f"{value.__name__}.{member}" if is_class else function.__name__
            if only is None or only.endswith(getattr(function, "benchmark_name", usual)):
                found = discovery._get_benchmark(
                    member, module, value if is_class else None, function
                )
                yield from filter(None, [found])


def _find(case: Case, options: Options) -> Any:
    place = case["arguments"]
    for benchmark in _benchmarks(case, options, place.get("benchmark")):
        if benchmark.name == place.get("benchmark"):
            known, wanted = _combinations(benchmark), place["texts"]
            if wanted not in known and "{" in str(wanted):  # A set prints in any order.
                known, wanted = [sorted(str(texts)) for texts in known], sorted(str(wanted))
            if wanted in known:
                benchmark.set_param_idx(known.index(wanted))
                return benchmark
    raise LookupError("the suite has no such benchmark, with these parameters, at this commit")


def _combinations(benchmark: Any) -> list[list[str]]:
    """Parameters as asv saves them, but with no address, which the next process won't repeat."""
    axes = []
    for axis in benchmark.params:
        plain = [re.sub(r" at 0x[0-9a-fA-F]+", "", text) for text in axis]
        axes.append([f"{t} ({i})" if plain.count(t) > 1 else t for i, t in enumerate(plain)])
    return [list(texts) for texts in itertools.product(*axes)]


def _cache_folder(benchmark: Any, case: Case, options: Options) -> str:
    """Where it runs. `setup_cache` fills that once for a build, in a process of its own."""
    suite, key = os.path.join(options.root, case["arguments"]["folder"]), benchmark.setup_cache_key
    folder = os.path.join(
        options.scratch, hashlib.sha256(f"{suite} {key}".encode()).hexdigest()[:16]
    )
    os.makedirs(folder, exist_ok=True)
    if key is not None and not os.path.exists(done := f"{folder}.done"):
        script = [sys.executable, "-c", _SET_UP_CACHE, _lent(options), folder]
        run([*script, suite, benchmark.name, json.dumps({})], options._replace(root=folder))
        open(done, "w").close()
    return folder


def _runner(options: Options, folder: str) -> ModuleType:
    os.environ["ASV"] = "true"
    with imports.without_the_project(_lent(options)):
        discovery = importlib.import_module("asv_runner.discovery")
    _put_on_path(discovery, os.path.join(options.root, folder))
    return discovery


@functools.lru_cache(maxsize=None)
def _put_on_path(discovery: ModuleType, suite: str) -> None:
    name = os.path.basename(suite)
    if name in sys.modules:
        raise ImportError(f"another package is called {name} too; rename the suite's folder")
    discovery.update_sys_path(suite)


def _lent(options: Options) -> str:
    """A folder with the asv-runner of the worker, and none of its unrelated packages."""
    folder = os.path.join(options.scratch, "lent")
    os.makedirs(folder, exist_ok=True)
    for package in options.lent:
        with contextlib.suppress(FileExistsError):
            os.symlink(package, os.path.join(folder, os.path.basename(package)))
    return folder


@contextlib.contextmanager
def _inside(folder: str) -> Iterator[None]:
    before = os.getcwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)
