"""Puts jobs through faults on Postgres, Redis, a server and four workers, and checks the outcome.

python benchmarks/faults.py [--jobs 1000] [--faults 100] [--seed 1] [--only KIND ...] [--keep DIR]

The seed fixes the order of the faults and their lengths, not what each one interrupts.
It needs Linux, two CPUs and libfaketime, and exits with 1 if a check fails.
"""

import argparse
import contextlib
import itertools
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parents[1]))
from fault_kinds import FAULTS
from fault_trial import RESULTS, GivenUpError, Trial
from faulty_fleet import HOSTS, Fleet

from tests.support.services import wait_for

JOBS_A_FAULT = 3  # The fewest that do.
STALL_SECONDS = 120


def inflict(trial, random, kinds, count):
    """Yields the name of each that struck. A tenth of the jobs is for faults that need more."""
    names = list(itertools.islice(itertools.cycle(kinds), count))
    random.shuffle(names)
    each = 0.9 * trial.jobs / (count or 1)
    for number, name in enumerate(names):
        pause, own = random.uniform(0, 1), Random(random.random())
        trial.begin(f"{number + 1} {name}", round(each * (number + 1)))
        try:
            trial.wait(lambda: len(trial.unfinished()) <= len(HOSTS), "the queue to shorten")
            trial.ask(round(each * (number + 0.6)))
            time.sleep(pause)
            trial.strike(trial.in_hand, "a job to be in hand")
        except GivenUpError:
            return
        left, started = trial.jobs - len(trial.asked) + len(trial.unfinished()), time.monotonic()
        print(f"{number + 1:3} {name}, with {left} jobs left", file=sys.stderr)
        with contextlib.suppress(GivenUpError):
            sign = FAULTS[name](trial, own)
            print(f"    {time.monotonic() - started:.0f} s: {sign}", file=sys.stderr)
            yield name


def finish(trial):
    trial.begin("the end", trial.jobs)
    with contextlib.suppress(GivenUpError):
        while len(trial.asked) < trial.jobs and not trial.findings["requests that failed"]:
            trial.ask(len(trial.asked) + len(HOSTS))
            trial.wait(lambda: len(trial.unfinished()) <= 2 * len(HOSTS), "the queue to shorten")
        trial.carry_on()


def check_record(fleet, asked):
    """What went wrong, by the name of each check."""
    runs = [fleet.server.api.run(run) for run in asked]
    done = [run for run in runs if run["state"] == "done"]
    ((jobs, again),) = fleet.query("SELECT count(*), count(*) FILTER (WHERE attempt > 1) FROM jobs")
    print(f"Jobs: {len(done)} done of {len(asked)}, {again} of them taken up again")

    def measured(run):
        return Counter(case["machine"] for case in run["cases"] if case["head"])

    miscounted = """SELECT run_id FROM jobs
        WHERE finished != (SELECT count(*) FROM results WHERE job_id = jobs.id)"""
    extra_rounds = """SELECT id FROM results WHERE (data ->> 'rounds')::int
        != (SELECT count(*) FROM rounds WHERE result_id = results.id)"""
    points = """SELECT runs.id, count(points.value) FROM runs
        LEFT JOIN points ON points.commit_id = runs.commit_id GROUP BY runs.id"""
    points = dict(fleet.query(points))
    return {
        "jobs lost or failed": [
            (run["id"], run["state"], run["error"]) for run in runs if run["state"] != "done"
        ],
        "jobs that nobody asked for": ["a job"] * (jobs - len(asked)),
        "results missing": [
            (run["id"], [case["reason"] for case in run["cases"]])
            for run in done
            if len(measured(run)) < RESULTS
        ],
        "results doubled": [run["id"] for run in runs if len(run["cases"]) > RESULTS]
        + fleet.query(miscounted)
        + fleet.query(extra_rounds),
        "points missing": [run["id"] for run in done if points[run["id"]] < RESULTS],
        "points doubled": [run["id"] for run in runs if points[run["id"]] > RESULTS],
    }


def check_workers(fleet):
    """A worker that no longer hears the broker would go unnoticed while another does its share."""
    api, workers = fleet.server.api, [worker.process for worker in fleet.workers]
    commits = [run["commit"] for run in api.items("/api/projects/p/runs")][: len(workers)]
    takers = "SELECT token_id FROM jobs WHERE run_id >= %s"
    first, deadline = api.start_run(commits[0]), time.monotonic() + STALL_SECONDS
    deaf = fleet.workers
    while deaf and time.monotonic() < deadline:
        for commit in commits:
            api.start_run(commit)
        time.sleep(1)
        deaf = [each for each in deaf if (each.token_id,) not in fleet.query(takers, first)]
    died = [process.args for process in [*workers, fleet.server] if process.poll() is not None]
    for process in workers:
        process.terminate()
    unclean = [process.args for process in workers if process.wait(STALL_SECONDS)]
    fleet.server.terminate()
    unclean += [fleet.server.args] if fleet.server.wait(STALL_SECONDS) else []
    with contextlib.suppress(AssertionError):
        wait_for(lambda: not fleet.paceline.strays(), 10)
    return {
        "workers that take no more jobs": [worker.name for worker in deaf],
        "processes that died by themselves": died,
        "processes that SIGTERM didn't end cleanly": unclean,
        "processes left": [process.cmdline() for process in fleet.paceline.strays()],
    }


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--only", nargs="+", choices=FAULTS, default=FAULTS, metavar="KIND", help=", ".join(FAULTS)
    )
    parser.add_argument("--lease", type=float, default=10, help="seconds")
    parser.add_argument("--keep", type=Path, help="a new folder for the logs and the homes")
    options = parser.parse_args()
    if options.faults < 0 or options.lease < 3:
        parser.error("--faults must be at least 0, and --lease at least 3")
    if options.jobs < (least := max(len(HOSTS), JOBS_A_FAULT * options.faults)):
        parser.error(f"--jobs must be at least {least}, so that every fault finds one running")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists already; name a new folder")
    return options


def main():
    options, started = parse_options(), time.monotonic()
    with contextlib.ExitStack() as stack:
        folder = Path(options.keep or stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        fleet = Fleet(stack, folder, options.lease)
        for worker in fleet.workers:
            worker.start()
        trial = Trial(stack, fleet, options.jobs)
        for worker in fleet.workers:
            worker.await_ready()
        faults = Counter(inflict(trial, Random(options.seed), options.only, options.faults))
        finish(trial)
        trial.probe.close()
        kinds = (f"{faults[name]} {name}" for name in FAULTS if faults[name])
        print(f"Faults: {faults.total()}", *kinds, sep=", ")
        slowest = (f"{what} {seconds:.2f} s" for what, seconds in trial.probe.slowest.items())
        print(f"Slowest of {trial.probe.answers} probes, outages aside:", ", ".join(slowest))
        print(f"Slowest job, from its request to its end: {trial.slowest_job:.0f} s")
        findings = trial.findings | check_record(fleet, trial.asked) | check_workers(fleet)
    for name, found in findings.items():
        print(f"{len(found):4} {name}", *found[:5], sep="\n       ")
    print(f"Took {time.monotonic() - started:.0f} s")
    sys.exit(any(findings.values()))


if __name__ == "__main__":
    main()
