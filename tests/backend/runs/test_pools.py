from tests.support.api import ScriptedWorker


def test_pools_show_who_is_alive_and_the_order_that_jobs_will_start_in(api, repo):
    repo.start_project()
    api.add_project(repo)
    worker = ScriptedWorker(api)
    api.start_run("master")
    worker.work(lambda *_: {"head": 1})
    running = api.start_run(repo.commit(), pools=["cpu", "gpu"])
    worker.claim()
    (backfill,) = api.post("/api/projects/p/backfill", range=f"{repo.commit()}..")["items"]
    urgent = api.start_run(repo.commit())

    cpu, gpu = api.items("/api/pools")
    assert [job["run"] for job in cpu["jobs"]] == [running, urgent, backfill["id"]]
    starts = [job["starts_at"] for job in cpu["jobs"]]
    assert starts == sorted(set(starts))
    assert [each["alive"] for each in cpu["workers"]] == [True]
    assert (gpu["workers"], gpu["waiting"], gpu["jobs"][0]["starts_at"]) == ([], 1, None)
