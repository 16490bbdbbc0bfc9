"""Whether the sandbox moves a verdict, and what it costs.

usage: python benchmarks/sandbox.py [--pairs N] [--starts N] [--budget SECONDS]

Real MXNet models are compared with their twins and with planted slowdowns, with the sandbox and
without. Then one build is timed in the sandbox against itself outside, in turns. It takes under
six minutes, and needs the machine to itself. It fails if the sandbox changed a decided verdict.
"""

import argparse
import math
import os
import statistics
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from planted import History

from paceline_core.settings import Settings
from paceline_worker.builds.builder import Builder
from paceline_worker.builds.environments import Build
from paceline_worker.engine.runner import open_runner
from paceline_worker.local import Selection, Workspace
from paceline_worker.processes import Child
from paceline_worker.watcher import Watcher

MODELS = ["lstm", "mobilenet", "dense"]
FILTERS = [f"*{model}*" for model in MODELS]
SLOWDOWN = 0.05
WAYS = {"Without": "false", "With": "true"}
# What the kernel does for a process is what namespaces could slow.
SYSTEM_CALLS = """
import os, subprocess

def files():
    return lambda: [os.stat(__file__) for _ in range(1000)]

def processes():
    return lambda: subprocess.run("/bin/true")
"""


@dataclass(frozen=True)
class Trial:
    planted: float
    seconds: float
    cases: dict[str, dict]


def compare(history: History, commits: list[str], planted: float, way: str, budget: int) -> Trial:
    options = [f"--budget={budget}", *(f"--filter={each}" for each in FILTERS)]
    report, seconds = history.paceline("compare", *commits, *options, PACELINE_SANDBOX=WAYS[way])
    return Trial(planted, seconds, {case["params"]["model"]: case for case in report["cases"]})


def print_verdicts(trials: dict[str, list[Trial]]) -> None:
    print(f"| Sandbox | Twins | {SLOWDOWN:.0%} planted | RMS error | Twins take | Planted take |")
    print("|---|---|---|---|---|---|")
    for way, made in trials.items():
        kinds = [[trial for trial in made if trial.planted == size] for size in (0, SLOWDOWN)]
        counts = [Counter(c["verdict"] for t in own for c in t.cases.values()) for own in kinds]
        changes = [(case["change"], t.planted) for t in made for case in t.cases.values()]
        errors = [change + planted for change, planted in changes if change is not None]
        cells = [", ".join(f"{n} {verdict}" for verdict, n in own.items()) for own in counts]
        cells.append(f"{math.sqrt(statistics.fmean(error**2 for error in errors)):.2%}")
        cells += [f"{statistics.median(trial.seconds for trial in own):.1f} s" for own in kinds]
        print(f"| {way} | {' | '.join(cells)} |")


def faults(trials: dict[str, list[Trial]]) -> list[str]:
    """Cases that are decided wrongly only in the sandbox. No decision shows nothing either."""
    found = []
    for without, within in zip(*trials.values(), strict=True):
        right = "slower" if without.planted else "unchanged"
        for model, case in within.cases.items():
            was, now = without.cases[model]["verdict"], case["verdict"]
            if was == right and now not in (right, "inconclusive"):
                found.append(f"{model} is {now}, not {was}")
        if all(case["verdict"] == "inconclusive" for case in within.cases.values()):
            found.append("a comparison decided nothing, so stop other work or raise --budget")
    return list(dict.fromkeys(found))


def start_milliseconds(build: Build) -> float:
    with open(os.devnull, "wb") as output:
        started = time.perf_counter()
        child = Child(["/bin/true"], build.root, {}, None, output.fileno(), sandbox=build.sandbox)
        child.exit_code(wait=60)
        child.close()
    return 1000 * (time.perf_counter() - started)


def print_costs(history: History, starts: int, budget: int) -> None:
    """Both sides have one environment, so only the sandbox tells them apart."""
    settings, watcher = Settings(sandbox=True, measure_as=None), Watcher()
    selection = Selection([*FILTERS, "files", "processes"], measure={"budget": budget})
    space = Workspace(settings, history.folder, selection)
    with (
        open_runner(settings, space.measure, space.pool, space.size, watcher) as runner,
        Builder(settings, space.mirror, space.benchmarks, space.pool, watcher) as builder,
    ):
        without, within = (builder.build(space.commit(None)) for _ in range(2))
        home = dict.fromkeys(("HOME", "TMPDIR"), str(without.scratch))
        without = replace(without, sandbox=None, variables=without.variables | home)
        times = [[start_milliseconds(each) for each in (without, within)] for _ in range(starts)]
        plain, walled = map(statistics.median, zip(*times, strict=True))
        print(f"\nAn empty process takes {plain:.0f} ms without it, {walled:.0f} ms with.")
        builds = {"base": without, "head": within}
        cases = runner.compare(builds, space.mirror, space.cases, "bare").cases
    print("\n| Case | Throughput in the sandbox | 95 % interval | Verdict |\n|---|---|---|---|")
    for case in cases:
        change = "" if case.change is None else f"{case.change:+.2%}"
        interval = " to ".join(f"{end:+.2%}" for end in case.interval or ())
        print(f"| {case.label} | {change} | {interval} | {case.verdict} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=2, help="of twins and a planted slowdown")
    parser.add_argument("--starts", type=int, default=50, help="of a process, each way")
    parser.add_argument("--budget", type=int, default=28, help="seconds for a comparison")
    arguments = parser.parse_args()
    trials: dict[str, list[Trial]] = {way: [] for way in WAYS}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PACELINE_HOME"] = f"{folder}/home"
        history = History(Path(folder) / "models", {"system_calls.py": SYSTEM_CALLS})
        with (history.folder / "paceline.toml").open("a") as file:
            for name in ("files", "processes"):
                file.write(f'\n[[benchmark]]\nname = "{name}"\nrun = "system_calls.py:{name}"\n')
        base = history.commit()
        for sandbox in WAYS.values():  # Warms the environments.
            history.paceline("compare", base, base, "--budget", "1", PACELINE_SANDBOX=sandbox)
        for index in range(arguments.pairs):
            for planted in (0, SLOWDOWN):
                head = history.commit(dict.fromkeys(MODELS, planted) if planted else {})
                for way in sorted(WAYS, reverse=index % 2 == 1):
                    trial = compare(history, [base, head], planted, way, arguments.budget)
                    trials[way].append(trial)
                    verdicts = {model: case["verdict"] for model, case in trial.cases.items()}
                    print(way, planted, f"{trial.seconds:.0f} s", verdicts, file=sys.stderr)
        print_verdicts(trials)
        history.commit()
        print_costs(history, arguments.starts, 2 * arguments.budget)
    sys.exit("; ".join(faults(trials)) or None)


if __name__ == "__main__":
    main()
