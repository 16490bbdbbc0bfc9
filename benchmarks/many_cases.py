"""How the time and memory of `paceline compare` grow with the number of cases.

usage: python benchmarks/many_cases.py [COUNT ...]

The cases are short and coarsely judged, so that nearly all of the time is Paceline's own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from planted import History

PROJECT_FILE = """
[measure]
resolution = "30%"
horizon = 10

[[benchmark]]
name = "add"
run = "bench.py:add"
params = {{ start = {starts} }}
"""
BENCH = "def add(start):\n    return lambda: sum(range(start, start + 20_000))\n"


def measure(folder: Path, count: int) -> str:
    (source := folder / "source").mkdir(parents=True)
    files = {"paceline.toml": PROJECT_FILE.format(starts=list(range(count))), "bench.py": BENCH}
    history = History(folder / "repo", files, source)
    base, head = history.commit(), history.commit()
    history.paceline("compare", base, head, "--filter=add[start=0]")  # Builds both.
    command = [sys.executable, "-m", "paceline_cli", "compare", base, head]
    started, own, children = time.monotonic(), [0], [0]
    process = psutil.Popen(command, cwd=history.folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            own.append(process.memory_info().rss)
            children += [each.memory_info().rss for each in process.children(recursive=True)]
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.5)
    if process.returncode:
        sys.exit(f"The comparison of {count} cases exited with {process.returncode}.")
    seconds = time.monotonic() - started
    times = f"{seconds:.0f} s | {seconds / count:.2f} s"
    return f"| {count:,} | {times} | {max(own) / 1e6:.0f} MB | {max(children) / 1e6:.0f} MB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[100, 1000])
    counts = parser.parse_args().counts
    print("| Cases | Time | A case | Command's memory | Largest benchmark process |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PACELINE_HOME"] = f"{folder}/home"
        for count in counts:
            print(measure(Path(folder) / str(count), count), flush=True)


if __name__ == "__main__":
    main()
