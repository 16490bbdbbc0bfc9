"""Checks importing against real result files, and times it on a large CSV.

python benchmarks/imports.py FOLDER [--rows 1000000]
"""

import argparse
import csv
import json
import os
import re
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from served import TOKEN, served

from paceline_core.errors import PacelineError
from paceline_core.importers.read import read
from paceline_core.importers.source import Options


def table_figures(text, columns):
    rows = [line.removeprefix("|").split("|") for line in text.splitlines() if "|" in line]
    cells = [cell.strip() for row in rows for cell in row[columns]]
    return [float(cell) for cell in cells if re.fullmatch(r"[\d.]+", cell)]


def speedometer_figures(text):
    reports = dict.fromkeys(re.findall(r"(Epoch.*?)Speed: (\S+)", text))
    return [statistics.median(float(speed) for _, speed in list(reports)[1:])]


def asv_figures(text):
    values = []
    for entry in json.loads(text)["results"].values():
        result = entry[0] if isinstance(entry, list) else entry
        result = result["result"] if isinstance(result, dict) else result
        values += result if isinstance(result, list) else [result]
    return values


# Each file's figures, picked out without any of Paceline's code.
FIGURES = {
    "rnn_*.md": lambda text: table_figures(text, slice(1, 3)),
    "cnn_*.md": lambda text: table_figures(text, slice(2, 4)),
    "wide_*.md": lambda text: table_figures(text, slice(1, 7)),
    "opperf_*.md": lambda text: table_figures(text, slice(1, 3)),
    "benchmark_score.log": lambda text: map(float, re.findall(r"sec: (\S+)", text)),
    "speedometer_*.log": speedometer_figures,
    "asv_v*.json": asv_figures,
    "pytest_*.json": lambda text: [b["stats"]["median"] for b in json.loads(text)["benchmarks"]],
    "googlebench_*.json": lambda text: [b.get("real_time") for b in json.loads(text)["benchmarks"]],
}


def check_files(folder):
    for pattern, figures in FIGURES.items():
        for path in sorted(folder.glob(pattern)):
            is_table = pattern.startswith(("rnn", "cnn", "wide"))
            try:
                found = read(path, Options(["*"], "samples/sec") if is_table else Options())
            except PacelineError as error:
                sys.exit(str(error))
            expected = [value for value in figures(path.read_text()) if value and value > 0]
            same = [result["value"] for result in found.results()] == expected
            print(
                f"{path.name}: {found.format}, {len(found)} results, {'same' if same else 'WRONG'}"
            )


def upload(client, project, path, **params):
    reply = client.post(
        f"/api/projects/{project}/imports", content=path.read_bytes(), params=params
    )
    return reply.json()


def check_rnn_table(client, path):
    client.post("/api/projects", json={"name": "rnn"})
    for side in ("master", "pr"):
        upload(client, "rnn", path, column=side, commit=side, machine="published")
    rows = client.get("/projects/rnn/compare?base=master&head=pr&format=json").json()["items"]
    shown = {(row["name"], row["head"], f"{row['change']:.2%}") for row in rows}
    published = re.findall(r"^\|(.+?) \|(\d+) \|.*\|(\S+%)", path.read_text(), re.MULTILINE)
    same = sum((name, float(head), change) in shown for name, head, change in published)
    print(f"The Compare page gives {same} of {len(published)} published relative differences.")


def history_rows(archive, each_run):
    """Most commits were run many times. With `each_run`, every run counts as a commit."""
    with tarfile.open(archive) as tar:
        runs = [run for each in tar if each.isfile() for run in json.load(tar.extractfile(each))]
    yield ["name", "metric", "value", "unit", "commit", "time"]
    for run in runs:
        name, commit, when = run["_id"]["test_name"], run["_id"]["git_commit"][:8], run["timestamp"]
        commit = f"{commit}@{when}" if each_run else commit
        for metric in run["metrics"]:
            if metric["name"] in ("ops_sec", "p50", "p99"):
                yield [name, metric["name"], metric["value"], metric["unit"], commit, when]


def check_history(client, archive, scratch, each_run):
    project = "rocksdb-by-run" if each_run else "rocksdb-by-commit"
    with (scratch / "rocksdb.csv").open("w", newline="") as file:
        csv.writer(file).writerows(history_rows(archive, each_run))
    client.post("/api/projects", json={"name": project})
    answer = upload(client, project, scratch / "rocksdb.csv", machine="nyrkio")
    print(f"{project}:", answer["receipt"], *answer["remarks"])
    changes, before = [], None
    while changes != before:  # Until detection has settled.
        time.sleep(5)
        reply = client.get(f"/api/projects/{project}/changes?limit=1000")
        before, changes = changes, reply.json()["items"]
    print(f"  {len(changes)} steps")
    for series in client.get(f"/api/projects/{project}/series").json()["items"]:
        if own := [change for change in changes if change["series"] == series["id"]]:
            steps = (f"{change['change']:+.1%} at {change['commit']}" for change in own)
            print(f"  {series['label']}: {', '.join(steps)}")


def time_import(rows, scratch):
    """A thousand series, on a new server. Peak memory is read as Linux reports it."""
    path = scratch / f"{rows}.csv"
    with path.open("w") as file:
        file.write("name,batch,value,unit,commit,time\n")
        for row in range(rows):
            commit, case = divmod(row, 1000)
            value, when = 1000 + case + row * 7919 % 10007 / 1000, 1_600_000_000 + commit * 3600
            file.write(
                f"net{case // 10},{2 ** (case % 10)},{value:.3f},img/s,{commit:040x},{when}\n"
            )
    with served(scratch / f"home-{rows}", "--no-worker") as (client, server):
        client.post("/api/projects", json={"name": "large"})
        command = [sys.executable, "-m", "paceline_cli", "import", path, "--project", "large"]
        variables = {"PACELINE_SERVER": str(client.base_url), "PACELINE_TOKEN": TOKEN}
        start = time.monotonic()
        process = subprocess.Popen([*command, "--machine", "m"], env=os.environ | variables)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        if status:
            sys.exit("The import failed.")
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server}/status").read_text())[1])
    print(
        f"{rows:,} rows: {seconds:.1f} s; command {usage.ru_maxrss / 1024:.0f} MB, "
        f"server {peak / 1024:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of real result files")
    parser.add_argument("--rows", type=int, help="also time a quarter, half and all of so many")
    arguments = parser.parse_args()
    check_files(arguments.folder)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        with served(scratch / "home", "--no-worker") as (client, _):
            check_rnn_table(client, arguments.folder / "rnn_pr_vs_master.md")
            archive = arguments.folder / "nyrkio_rocksdb_2023.tgz"
            for each_run in (False, True):
                check_history(client, archive, scratch, each_run)
        for part in (4, 2, 1) if arguments.rows else ():
            time_import(arguments.rows // part, scratch)


if __name__ == "__main__":
    main()
