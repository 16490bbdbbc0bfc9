import json
import os

import pytest

from paceline_core.errors import PacelineError
from paceline_worker.host.cores import Host
from paceline_worker.host.gpus import claim_gpu, find_gpus, survey_gpus
from paceline_worker.watcher import Watcher
from tests.support import gpus as stand_in
from tests.support.comparing import benchmarks, compare, on_both_sides
from tests.support.gpus import Card
from tests.support.repos import PROJECT_FILE
from tests.support.services import wait_for

ONE_ROUND = ("--pool", "gpu", "--budget", "0.1s", *on_both_sides())
SLICED = Card("GPU-cccc", instances={0: ("MIG-c1", 1), 2: ("MIG-c3", 3)})
RECORD = """
import json, os, uuid
with open(f"{folder}/seen-{{uuid.uuid4()}}", "w") as file:
    json.dump(dict(os.environ), file)
"""


@pytest.fixture
def gpus(tmp_path):
    return stand_in.StandInGpus(tmp_path / "driver")


@pytest.mark.parametrize(("visible", "taken"), [("1", []), ("GPU-b", []), ("0,1", ["GPU-aaaa"])])
def test_a_job_gets_a_free_visible_gpu(paceline, repo, gpus, tmp_path, visible, taken):
    bench = stand_in.BENCH + RECORD.format(folder=tmp_path)
    repo.commit({"paceline.toml": PROJECT_FILE, "bench.py": bench})
    gpus.add_tenant("GPU-bbbb", os.getpid())
    variables = gpus.variables | {"CUDA_VISIBLE_DEVICES": visible}

    with Host(tmp_path / "locks").lock("GPU-aaaa") as other_job:
        if taken:
            other_job.take()
        report = compare(paceline, repo, *ONE_ROUND, **variables)

    seen = [json.loads(file.read_text()) for file in tmp_path.glob("seen-*")]
    settings = [
        (each["CUDA_VISIBLE_DEVICES"], each["MXNET_CUDNN_AUTOTUNE_DEFAULT"]) for each in seen
    ]
    (case,) = report["cases"]
    assert settings == [("GPU-bbbb", "0")] * 2
    assert case["machine"].startswith(stand_in.MODEL)
    assert case["head_figures"]["gpu_memory_bytes"] == stand_in.TENANT_BYTES
    assert "Other processes were using the GPU: 1." in report["notes"]


@pytest.mark.parametrize(
    ("visible", "found", "obstacle"),
    [
        (None, "GPU-aaaa GPU-bbbb MIG-c1 MIG-c3", ""),
        ("1, 0", "GPU-bbbb GPU-aaaa", ""),
        ("1,-1,0", "GPU-bbbb", ""),
        ("1,9,0", "GPU-bbbb", "'9' in CUDA_VISIBLE_DEVICES doesn't name exactly one GPU"),
        ("1st", "GPU-bbbb", ""),
        ("GPU-b,GPU-a", "GPU-bbbb GPU-aaaa", ""),
        ("GPU-", "", "doesn't name exactly one"),
        ("all", "", "doesn't name exactly one"),
        ("0,1,0", "", "names '0' twice"),
        ("MIG-c3", "MIG-c3", ""),
        ("MIG-GPU-cccc/3/0", "MIG-c3", ""),
        ("MIG-c3,2", "MIG-c3 MIG-c1", ""),
    ],
)
def test_cuda_visible_devices_chooses_and_orders_the_gpus(with_cards, visible, found, obstacle):
    with_cards(*stand_in.TWO_CARDS, SLICED, visible=visible)

    survey = survey_gpus()

    assert [gpu.uuid for gpu in survey.gpus] == found.split()
    assert [obstacle in each for each in survey.obstacles] == ([True] if obstacle else [])


def test_two_jobs_get_two_mig_instances_of_one_card(with_cards, tmp_path):
    with_cards(SLICED)
    host = Host(tmp_path / "locks")

    with claim_gpu(host, Watcher()) as first, claim_gpu(host, Watcher()) as second:
        assert (first.uuid, second.uuid) == ("MIG-c1", "MIG-c3")


def test_a_case_is_measured_on_a_mig_instance(paceline, repo, tmp_path):
    # As PyCUDA does, it makes a context of its own.
    bench = stand_in.BENCH.replace("cuDevicePrimaryCtxRetain", "cuCtxCreate_v2")
    repo.commit({"paceline.toml": PROJECT_FILE, "bench.py": bench})
    variables = stand_in.StandInGpus(tmp_path / "driver", [SLICED]).variables

    report = compare(paceline, repo, *ONE_ROUND, **variables | {"CUDA_VISIBLE_DEVICES": "MIG-c3"})

    (case,) = report["cases"]
    assert case["machine"].startswith(f"{stand_in.MODEL} MIG 3g.3gb")
    assert case["head_figures"]["gpu_memory_bytes"] == stand_in.TENANT_BYTES


@pytest.mark.parametrize(
    ("card", "message"),
    [
        (Card("GPU-aaaa", mode=stand_in.PROHIBITED), "'prohibited'.*nvidia-smi -c DEFAULT"),
        (Card("GPU-aaaa", instances={}), "MIG mode, with no instance"),
    ],
)
@pytest.mark.parametrize("beside", [[], [Card("GPU-bbbb")]], ids=["alone", "beside another"])
def test_a_gpu_that_cannot_be_used_is_passed_over_or_explained(with_cards, card, message, beside):
    with_cards(card, *beside)

    if beside:
        assert [gpu.uuid for gpu in find_gpus()] == ["GPU-bbbb"]
    else:
        with pytest.raises(PacelineError, match=message):
            find_gpus()


def test_a_gpu_job_never_runs_on_the_cpu(paceline, repo, gpus):
    bench = "def falls_back(device): return int\ndef deviceless(): return int"
    repo.commit({"paceline.toml": benchmarks("falls_back", "deviceless"), "bench.py": bench})

    report = compare(paceline, repo, "--pool", "gpu", *on_both_sides(), **gpus.variables)

    falls_back, deviceless = report["cases"]
    assert (falls_back["verdict"], deviceless["verdict"]) == ("failed", "skipped")
    assert "the step never used the GPU" in falls_back["reason"]


def test_without_a_gpu_nothing_is_measured(paceline, repo, gpus):
    repo.start_project()
    variables = gpus.variables | {"CUDA_VISIBLE_DEVICES": ""}

    done = paceline("compare", *ONE_ROUND, cwd=repo.path, **variables)

    assert (done.returncode, done.stdout) == (2, "")
    assert "No GPU found" in done.stderr


def test_workers_of_two_pools_serve_one_run(paceline, repo, gpus, postgres, redis_url):
    project_file = f'[measure]\npools = ["cpu", "gpu"]\n{PROJECT_FILE}'
    commit = repo.commit({"paceline.toml": project_file, "bench.py": stand_in.BENCH})
    database = postgres.new_database()
    server = paceline.serve(
        "--no-worker", PACELINE_DATABASE_URL=database, PACELINE_BROKER_URL=redis_url
    )
    api = server.api
    api.add_project(repo)
    run = api.start_run(commit)

    def jobs():
        return {job["pool"]: (job["state"], job["has_worker"]) for job in api.run(run)["jobs"]}

    paceline.start("worker", "--server", server.url, "--pool", "cpu")
    wait_for(lambda: jobs()["cpu"][0] not in ("queued", "running"))
    assert jobs() == {"cpu": ("done", True), "gpu": ("queued", False)}
    assert [(c["pool"], c["verdict"]) for c in api.run(run)["cases"]] == [("cpu", "measured")]

    paceline.start("worker", "--server", server.url, "--pool", "gpu", **gpus.variables)
    ended = api.ended(run)

    cases = {case["pool"]: case for case in ended["cases"]}
    assert (ended["state"], cases["gpu"]["verdict"]) == ("done", "measured")
    assert cases["gpu"]["machine"] == f"{stand_in.MODEL}, {cases['cpu']['machine']}"
    assert len(api.items("/api/projects/p/series")) == 2


def test_the_sides_alternate_by_process_on_an_exclusive_gpu(paceline, repo, tmp_path):
    bench = stand_in.BENCH.replace("ctypes.CDLL", "assert not ctypes.CDLL")
    repo.commit({"paceline.toml": PROJECT_FILE, "bench.py": bench})
    gpus = stand_in.StandInGpus(tmp_path / "driver", [Card("GPU-aaaa", mode=stand_in.EXCLUSIVE)])

    (case,) = compare(paceline, repo, *ONE_ROUND, **gpus.variables)["cases"]

    assert (case["method"], case["rounds"]) == ("alternating", 1)
    assert "the GPU is in exclusive mode" in case["reason"]


SHARING = """
import ctypes, os, sys, time

def a(device, name="a"):
    ctypes.CDLL("libcuda.so.1").cuDevicePrimaryCtxRetain()
    with open(os.environ["SET_UPS"], "a") as file:
        print(os.getpid(), name, file=file)
    return lambda: time.sleep(0.01)

def b(device): return a(device, "b")
def idle(device): return int
"""


def test_cases_share_processes_once_each_has_been_seen_alone(paceline, repo, gpus, tmp_path):
    repo.commit({"paceline.toml": benchmarks("a", "b", "idle"), "bench.py": SHARING})
    options, log = ("--pool", "gpu", *on_both_sides()), tmp_path / "set-ups"

    cases = compare(paceline, repo, "HEAD", *options, SET_UPS=str(log), **gpus.variables)["by_name"]

    by_process = {}
    for pid, name in map(str.split, log.read_text().splitlines()):
        by_process.setdefault(pid, set()).add(name)
    assert [len(names) for names in by_process.values()][:6] == [1, 1, 1, 1, 2, 2]
    assert "never used the GPU" in cases["idle"]["reason"]
    assert cases["a"]["metrics"]["gpu_memory"]["verdict"] == "unchanged"
