"""What befalls a job half-way, with a real server, real workers and real child processes."""

import os
import signal

import pytest
import redis

from paceline_backend.queue import Queue
from paceline_core.wire import queue_name
from tests.support.gate import children
from tests.support.services import free_port, running_redis, wait_for

# With two threads, and not before one whole round has been timed.
IN_THE_SECOND_CASE = (
    'os.environ["OMP_NUM_THREADS"] == "2" and (folder / "starts").open("a").write("x")'
    ' and (folder / "starts").stat().st_size > 2'
)


def attempts(run):
    return run["state"], run["jobs"][0]["attempt"]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_a_killed_workers_job_is_taken_up_with_finished_cases_and_no_other_timing(paceline, gate):
    api = paceline.serve("--no-worker", PACELINE_LEASE_SECONDS="5").api
    worker = paceline.start("worker")
    # No budget, which a first round could use up.
    measure = 'threads = [1, 2]\nmargin = "15%"\nresolution = "45%"\nhorizon = 5'
    run = gate.start_run(api, measure, IN_THE_SECOND_CASE, base="master")
    (finished,) = wait_for(lambda: api.run(run)["cases"])
    worker.kill()
    wait_for(lambda: not children(paceline))

    gate.open()
    paceline.start("worker", NAP_SECONDS="0.02")
    kept, resumed = api.ended(run)["cases"]
    assert (api.run(run)["state"], kept) == ("done", finished)
    rounds = api.get(f"/api/results/{resumed['id']}/rounds")["items"]
    # The first worker's steps took 2 ms.
    assert min(ms for each in rounds for ms in each["base_ms"] + each["head_ms"]) >= 20


def test_a_cancel_a_deadline_and_a_time_out_leave_no_process(paceline, gate):
    api = paceline.serve().api
    run = gate.start_run(api)
    assert "sleep" in [process.name() for process in children(paceline)]
    api.post(f"/api/runs/{run}/cancel")
    wait_for(lambda: not children(paceline))

    assert "timeout" in api.ended(gate.start_run(api, "timeout = 3"))["cases"][0]["reason"]
    wait_for(lambda: not children(paceline))

    assert "past its deadline" in api.ended(gate.start_run(api, "deadline = 6"))["error"]
    wait_for(lambda: not children(paceline))


def test_a_job_runs_once_whatever_redis_redelivers_or_loses(paceline, gate):
    port = free_port()
    with running_redis(port) as url:
        api = paceline.serve("--no-worker", PACELINE_BROKER_URL=url).api
        busy = paceline.start("worker")
        run = gate.start_run(api)
        idle = paceline.start("worker")
        wait_for(lambda: "ready" in idle.output())
        queue = Queue(url)
        with redis.from_url(url) as client:
            for _ in range(3):
                queue.wake(["cpu"])
            wait_for(lambda: not client.llen(queue_name("cpu")))
            client.flushall()
        queue.close()
    with running_redis(port):
        gate.open()
        assert attempts(api.ended(run)) == ("done", 1)
        assert (busy.output() + idle.output()).count("measuring") == 1
        assert attempts(api.ended(api.start_run("master"))) == ("done", 1)


def test_a_half_written_message_does_not_leave_a_worker_deaf(paceline, repo):
    repo.start_project()
    server = paceline.serve()
    message = paceline.folder / "home" / "queue" / f"1_torn.{queue_name('cpu')}.msg"
    message.touch()
    wait_for(lambda: not message.exists())
    server.api.add_project(repo)
    assert server.api.ended(server.api.start_run("master"))["state"] == "done"


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda n: n.name
)
def test_a_stopped_server_leaves_no_process_and_resumes(paceline, gate, number):
    port = free_port()
    # No lease runs out here: the job is handed back, or taken from the old worker's token.
    server = paceline.serve(port=port, PACELINE_LEASE_SECONDS="3600")
    run = gate.start_run(server.api)
    server.send_signal(number)
    wait_for(lambda: server.poll() is not None and not paceline.strays())
    assert "Traceback" not in server.output()
    gate.open()
    api = paceline.serve(port=port).api
    assert (attempts(api.ended(run)), len(api.run(run)["cases"])) == (("done", 2), 1)
    handed_back = "handed the job back" in api.get("/api/jobs/1/log")["text"]
    assert (handed_back, server.returncode) == (
        (False, -9) if number == signal.SIGKILL else (True, 0)
    )


def test_results_wait_on_the_workers_disk_while_the_server_is_away(paceline, gate):
    port = free_port()
    server = paceline.serve("--no-worker", port=port)
    worker = paceline.start("worker")
    run = gate.start_run(server.api)
    server.kill()
    gate.open()
    wait_for(lambda: ": done" in worker.output())
    worker.kill()

    api = paceline.serve("--no-worker", port=port).api
    paceline.start("worker")
    assert (attempts(api.ended(run)), len(api.run(run)["cases"])) == (("done", 1), 1)
    assert "\nnap: " in api.get("/api/jobs/1/log")["text"]


def test_sigterm_lets_a_worker_finish_its_job_and_take_no_other(paceline, gate):
    api = paceline.serve("--no-worker").api
    worker = paceline.start("worker")
    run, waiting = gate.start_run(api), api.start_run("master")
    worker.terminate()
    wait_for(lambda: "Finishing the job" in worker.output())
    gate.open()
    assert worker.wait(60) == 0
    assert [api.run(each)["state"] for each in (run, waiting)] == ["done", "queued"]
