"""Accuracy and time of `paceline compare` on planted slowdowns, beside `asv continuous`.

usage: python benchmarks/verdicts.py [--asv PATH] [--beside REVISION]

asv (`pip install asv virtualenv`), or another revision of Paceline, runs with its defaults on the
same commits, between Paceline's comparisons. It all takes about half an hour, and needs the
machine to itself.
"""

import argparse
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from planted import MODELS, History, neighbours, unpacked

ASV_FILES = {
    "asv.conf.json": json.dumps(
        {
            "version": 1,
            "project": "models",
            "repo": ".",
            "branches": ["master"],
            "environment_type": "virtualenv",
            "matrix": {"req": {"mxnet": ["1.9.1"], "numpy": ["1.23.5"]}},
            "benchmark_dir": "asv_benchmarks",
        }
    ),
    "setup.py": "import setuptools\n"
    "setuptools.setup(name='models', version='1', py_modules=['models', 'planted'])\n",
    ".gitignore": "env/\nresults/\n",
    "asv_benchmarks/__init__.py": "",
    "asv_benchmarks/steps.py": f"""
from models import make_step

class Steps:
    params = {MODELS!r}

    def setup(self, model):
        self.step = make_step(model)
        self.step()

    def time_step(self, model):
        self.step()
""",
}


@dataclass(frozen=True)
class Trial:
    planted: dict[str, float]
    busy: bool
    seconds: float
    changes: dict[str, float]
    verdicts: dict[str, str]


def with_paceline(history: History, base: str, head: str, **variables) -> tuple[float, dict, dict]:
    report, seconds = history.paceline("compare", base, head, **variables)
    cases = {case["params"]["model"]: case for case in report["cases"]}
    changes = {model: case["change"] for model, case in cases.items()}
    return seconds, changes, {model: case["verdict"] for model, case in cases.items()}


def with_asv(asv: str, history: History, base: str, head: str) -> tuple[float, dict, dict]:
    started = time.monotonic()
    printed = run_asv(asv, history, "continuous", base, head)
    seconds = time.monotonic() - started
    times = []
    for commit in (base, head):
        (file,) = history.folder.glob(f"results/*/{commit[:8]}*.json")
        times.append(json.loads(file.read_text())["results"]["steps.Steps.time_step"][0])
    changes = {model: old / new - 1 for model, old, new in zip(MODELS, *times, strict=True)}
    marks = {model: mark for mark, model in re.findall(r"^\| ([+-]) .*'(\w+)'", printed, re.M)}
    words = {"+": "slower", "-": "faster", None: "unchanged"}
    return seconds, changes, {model: words[marks.get(model)] for model in MODELS}


def run_asv(asv: str, history: History, *arguments: str) -> str:
    variables = os.environ | {"OMP_NUM_THREADS": "1", "HOME": str(history.folder.parent)}
    command = [asv, *arguments]
    done = subprocess.run(
        command, cwd=history.folder, env=variables, capture_output=True, text=True
    )
    return done.stdout


def summarise(name: str, trials: list[Trial]) -> str:
    errors = [t.changes[m] + t.planted.get(m, 0) for t in trials for m in MODELS]
    cells = [name, f"{math.sqrt(statistics.fmean(e**2 for e in errors)):.2%}"]
    for size in (0.05, 0.03):
        verdicts = [t.verdicts[m] for t in trials for m in MODELS if t.planted.get(m) == size]
        cells.append(f"{verdicts.count('slower')} of {len(verdicts)}")
    for busy in (False, True):
        clean = [t for t in trials if not t.planted and t.busy == busy]
        alarms = sum(bool({"slower", "faster"} & set(t.verdicts.values())) for t in clean)
        seconds = f"{statistics.median(t.seconds for t in clean):.0f} s" if clean else "not run"
        cells += [f"{alarms} of {len(clean)}", seconds]
    slowed = [t.seconds for t in trials if t.planted]
    cells.append(f"{statistics.median(slowed):.0f} s" if slowed else "not run")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--asv", help="asv's executable; without it only Paceline is measured")
    parser.add_argument("--beside", metavar="REVISION", help="of this repository, to measure too")
    parser.add_argument("--planted", type=int, default=12, help="comparisons with slowdowns")
    parser.add_argument(
        "--clean", type=int, default=10, help="every other one is beside neighbours"
    )
    parser.add_argument("--asv-every", type=int, default=4, help="asv joins every Nth comparison")
    arguments = parser.parse_args()
    sizes = (0.05, 0.03)
    schedule = [({}, index % 2 == 1) for index in range(arguments.clean)] + [
        ({model: sizes[(index + at) % 2] for at, model in enumerate(MODELS)}, False)
        for index in range(arguments.planted)
    ]
    trials: dict[str, list[Trial]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PACELINE_HOME"] = f"{folder}/home"
        history = History(Path(folder) / "models", ASV_FILES)
        base = history.commit()
        versions: dict[str, dict[str, str]] = {"Paceline": {}}
        if arguments.beside:
            versions[arguments.beside] = unpacked(arguments.beside, Path(folder) / "beside")
        for variables in versions.values():  # Warms the environments.
            history.paceline("compare", base, base, "--budget", "1", **variables)
        if arguments.asv:
            run_asv(arguments.asv, history, "machine", "--yes")
            run_asv(arguments.asv, history, "run", "--quick", f"{base}^!")
        for index, (planted, busy) in enumerate(schedule):
            head = history.commit(planted)
            with neighbours(2 if busy else 0):
                made = {
                    name: with_paceline(history, base, head, **v) for name, v in versions.items()
                }
                if arguments.asv and index % arguments.asv_every == 0:
                    made["asv"] = with_asv(arguments.asv, history, base, head)
            for name, outcome in made.items():
                trials[name].append(Trial(planted, busy, *outcome))
                print(name, trials[name][-1], file=sys.stderr, flush=True)
    print("| | RMS error | 5 % found | 3 % found | Alarms | Time | Busy: alarms | Time | Slowed |")
    print("|---|---|---|---|---|---|---|---|---|")
    for name, made in trials.items():
        print(summarise(name, made))


if __name__ == "__main__":
    main()
