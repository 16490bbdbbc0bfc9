"""Fifty workers at once, on each database."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import func, select

from paceline_backend.db.models import Job, Point, Result, RoundRow
from tests.support.api import ScriptedWorker
from tests.support.repos import PROJECT_FILE

WORKERS, JOBS, CASES = 50, 51, 2


def test_fifty_workers_never_share_a_job_nor_double_a_result(api, backend, repo):
    repo.commit({"paceline.toml": PROJECT_FILE + "params = { batch = [1, 2] }", "bench.py": ""})
    for _ in range(JOBS - 1):
        repo.git("commit", "--quiet", "--allow-empty", "--message", "Another")
    api.add_project(repo)
    api.post("/api/projects/p/backfill")
    together = threading.Barrier(WORKERS)

    def upload(worker, order, case):
        timings = [{"base_ms": [], "head_ms": [1]}]
        return worker.upload(order, case, head=order["attempt"], timings=timings).status_code

    def work(worker):
        """Every third job changes hands half-way, and its first worker then uploads late."""
        held = []
        together.wait()
        while order := worker.claim():
            held.append((order["job"], order["attempt"]))
            first, second = order["cases"]
            assert upload(worker, order, first) == 204
            if order["job"] % 3 == 0 and order["attempt"] == 1:
                assert worker.send(order, "end", state="returned").is_success
                assert upload(worker, order, second) == 409
            else:
                assert upload(worker, order, second) == 204
                assert worker.send(order, "end", state="done").is_success
        return held

    workers = [ScriptedWorker(api) for _ in range(WORKERS)]
    with ThreadPoolExecutor(WORKERS) as pool:
        held = [each for claims in pool.map(work, workers) for each in claims]
    together = threading.Barrier(1)
    held += work(workers[0])  # A claim passes over a run that a late upload has locked.

    jobs = range(1, JOBS + 1)
    assert sorted(held) == sorted([(job, 1) for job in jobs] + [(job, 2) for job in jobs[2::3]])
    with backend.db.read() as session:
        assert set(session.execute(select(Job.state, Job.finished))) == {("done", CASES)}
        attempts = Counter(data["head"] for data in session.scalars(select(Result.data)))
        assert attempts == {1: JOBS * CASES - JOBS // 3, 2: JOBS // 3}
        for table in (RoundRow, Point):
            assert session.scalar(select(func.count()).select_from(table)) == JOBS * CASES
