"""Export, restore, a scrape of the metrics and retention, on a large database of either kind.

usage: python benchmarks/operating.py [--results 1000000] [--jobs 100000]

It starts its own Postgres. The rows are synthetic: each result has a point and a round.
"""

import argparse
import contextlib
import filecmp
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from sqlalchemy import text

from paceline_backend.context import open_backend
from paceline_backend.monitoring.stored import StoredMetrics
from paceline_backend.tasks.retention import delete_expired
from paceline_core.settings import Settings

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.services import running_postgres

FILL = """
    INSERT INTO projects (id, name, key, notify, created_at, poll_at, scheduled_at,
        silence_announced)
    VALUES (1, 'p', 'p', '[]', now(), now(), now(), false);
    INSERT INTO commits (id, project_id, sha, position, subject, author, time)
    SELECT n, 1, md5(n::text), n, '', '', now() FROM generate_series(1, :jobs) n;
    INSERT INTO series (id, project_id, key, case_key, name, params, label, machine, unit,
        lower_is_better, updated_at)
    SELECT n, 1, n, n, n, '{}', n, 'box', 'ms', true, now()
    FROM generate_series(1, :results / :jobs) n;
    INSERT INTO runs (id, project_id, kind, state, commit_id, trusted, size, filters, yardstick,
        project_file, definitions, fingerprint, notes, tally, created_at)
    SELECT id, 1, 'history', 'done', id, true, 'quick', '[]', sha, '', '{}', sha, '[]', '{}', now()
    FROM commits;
    INSERT INTO jobs (id, run_id, pool, priority, state, expected, finished, attempt, losses,
        heartbeat, activity, log_bytes, notes, loaded, finished_at)
    SELECT id, id, 'cpu', 1, 'done', 1, 1, 1, 0, 0, '', 0, '[]', '{}',
        now() - interval '730 days' * (:jobs - id) / :jobs
    FROM runs;
    INSERT INTO results (job_id, series_id, case_key, machine, data)
    SELECT j.id, s.id, s.key, 'box', json_build_object('head', random())
    FROM jobs j, series s ORDER BY j.id;
    INSERT INTO points (series_id, commit_id, position, value, raw, steadied, excluded)
    SELECT series_id, job_id, job_id, random(), random(), false, false FROM results;
    INSERT INTO rounds SELECT id, 0, '[]', json_build_array(random(), random()) FROM results;
    ANALYZE
"""


def command(settings: Settings, *arguments: str) -> None:
    variables = {
        "PACELINE_HOME": str(settings.home),
        "PACELINE_DATABASE_URL": settings.database_url or "",
    }
    started, line = time.perf_counter(), [sys.executable, "-m", "paceline_cli", *arguments]
    _, status, used = os.wait4(os.posix_spawn(sys.executable, line, os.environ | variables), 0)
    if status:
        sys.exit(f"{arguments[0]} failed")
    print(
        f"  {time.perf_counter() - started:.0f} s, {used.ru_utime + used.ru_stime:.0f} s of its "
        f"own CPU, {used.ru_maxrss // 1024} MB at most",
        flush=True,
    )


def scrape_and_tidy(settings: Settings) -> None:
    with contextlib.closing(open_backend(settings)) as backend:
        seconds = []
        for work in [StoredMetrics(backend.db).collect] * 9 + [lambda: delete_expired(backend)] * 2:
            started = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - started)
        print(
            f"{backend.db.engine.name}: a scrape {1000 * statistics.median(seconds[:9]):.0f} ms; "
            f"removing half of the rounds {seconds[9]:.1f} s, and then none {seconds[10]:.1f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=int, default=1_000_000)
    parser.add_argument("--jobs", type=int, default=100_000)
    sizes = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as folder, running_postgres(settings=()) as postgres:
        source, sqlite, back = (
            Settings(home=Path(folder), database_url=url)
            for url in (postgres.new_database(), None, postgres.new_database())
        )
        with contextlib.closing(open_backend(source)) as backend:
            for statement in FILL.split(";"):
                with backend.db.write() as session:
                    session.execute(text(statement), sizes)
        first, second = f"{folder}/first.jsonl.gz", f"{folder}/second.jsonl.gz"
        command(source, "export", first)
        command(sqlite, "restore", first)
        command(sqlite, "export", second)
        command(back, "restore", second)
        if not filecmp.cmp(first, second, shallow=False):
            sys.exit("The two exports differ.")
        print(f"The two exports are the same {os.path.getsize(first) / 2**20:.0f} MB.")
        scrape_and_tidy(sqlite)
        scrape_and_tidy(back)


if __name__ == "__main__":
    main()
