import contextlib
import json
import shutil
import subprocess
import zipfile

import numpy as np
import pytest
from uv import find_uv_bin

from tests.support.browser import chromium, watched_page
from tests.support.processes import Paceline

MODELS = """
import mxnet as mx, numpy as np, onnx
from mxnet.gluon import nn
from onnx import helper, numpy_helper

mx.random.seed(0)
net = nn.HybridSequential()
net.add(nn.Conv2D(16, 3, activation="relu"), nn.Conv2D(16, 3, activation="relu"))
net.add(nn.Dense(10, prefix="é_"))
net.initialize(mx.init.Xavier())
net.hybridize()
inputs = np.random.RandomState(0).randn(40, 3, 16, 16).astype("float32")
labels = net(mx.nd.array(inputs)).asnumpy().argmax(axis=1)
labels[1:4] = (labels[1:4] + 1) % 10
net.export("<i>net")
np.save("inputs.npy", inputs)
np.save("labels.npy", labels)

def save(file, node, batch, weights=()):
    x, y = (helper.make_tensor_value_info(name, 1, [batch, 64]) for name in "xy")
    opsets = [helper.make_opsetid("", 13), helper.make_opsetid("ai.onnx.ml", 1)]
    graph = helper.make_graph([node], file, [x], [y], weights)
    onnx.save(helper.make_model(graph, opset_imports=opsets), file)

weights = numpy_helper.from_array(np.random.RandomState(0).randn(64, 64).astype("float32"), "w")
save("dense.onnx", helper.make_node("MatMul", ["x", "w"], ["y"]), "batch", [weights])
# OpenVINO has no such operator.
save("scaler.onnx", helper.make_node("Normalizer", ["x"], ["y"], domain="ai.onnx.ml", norm="L2"), 2)
"""
QUICK = ("--threads", 1, "--batch", 4)


@pytest.fixture(scope="module")
def paceline(tmp_path_factory, forked, mxnet_python):
    """One for all tests, so that its environments are made once. Its folder holds the models."""
    folder = tmp_path_factory.mktemp("search")
    packages = ("--with", "mxnet==1.9.1", "--with", "numpy==1.23.5", "--with", "onnx==1.14.1")
    command = [
        find_uv_bin(),
        "run",
        "-q",
        "--no-project",
        "--isolated",
        "--python",
        "3.11",
        *packages,
    ]
    subprocess.run([*command, "python", "-c", MODELS], cwd=folder, check=True)
    with contextlib.closing(Paceline(folder, forked=forked)) as opened:
        yield opened
        assert opened.strays() == []


@pytest.fixture(scope="module")
def report(paceline):
    files = ("--inputs", "inputs.npy", "--labels", "labels.npy", "--out", "best.zip")
    return paceline.json("search", "<i>net-symbol.json", *QUICK, *files, "--html", "report.html")


def kinds(report):
    keys = ("backend", "provider", "precision", "calibration")
    return {tuple(each[key] for key in keys): each for each in report["candidates"]}


def unpack_and_run(bundle, folder):
    with zipfile.ZipFile(bundle) as archive:
        archive.extractall(folder)
    uv = find_uv_bin()
    subprocess.run([uv, "venv", "-q", "--python", "3.11", "env"], cwd=folder, check=True)
    install = [uv, "pip", "install", "-q", "--python", "env", "-r", "requirements.txt"]
    subprocess.run(install, cwd=folder, check=True)
    return lambda: subprocess.run(
        ["env/bin/python", "run.py"], cwd=folder, capture_output=True, text=True
    )


def test_every_backend_and_precision_is_tried_and_a_pruned_one_says_why(report):
    found = kinds(report)
    imperative = found.pop(("mxnet", "imperative", "fp32", None))

    assert (imperative["state"], imperative["reason"]) == (
        "pruned",
        "a symbol is always run as a graph",
    )
    assert set(found) == {
        ("mxnet", "hybridized", "fp32", None),
        ("mxnet", "oneDNN", "fp32", None),
        *(("mxnet", "oneDNN", "int8", how) for how in ("none", "naive", "entropy")),
        *(
            ("onnxruntime", f"{provider}ExecutionProvider", *form)
            for provider in ("CPU", "OpenVINO")
            for form in (("fp32", None), ("int8", "minmax"), ("int8", "dynamic"))
        ),
    }
    assert all(each["fidelity"] > 0.9999 for key, each in found.items() if "fp32" in key)
    assert 0.9 < found["mxnet", "oneDNN", "int8", "naive"]["fidelity"] < 1


def test_the_winner_is_set_beside_the_input_model_at_its_own_batch_and_threads(report):
    best, original = report["best"], report["input"]

    assert best == report["candidates"][0]
    assert (original["provider"], original["batch"], original["threads"]) == ("hybridized", 4, 1)
    assert best["speedup"] == pytest.approx(best["throughput"] / original["throughput"])
    assert best["fidelity"] >= 0.95
    assert all(
        each[key] > 0
        for each in (best, original)
        for key in ("p95_ms", "memory_bytes", "size_bytes")
    )


def test_accuracy_comes_from_the_inputs_that_did_not_calibrate(report):
    assert report["synthetic_inputs"] is False
    assert report["input"]["accuracy"] == pytest.approx(27 / 30)


def test_the_zip_runs_in_a_fresh_environment_and_checks_its_outputs(paceline, report, tmp_path):
    run = unpack_and_run(paceline.folder / "best.zip", tmp_path)

    assert "The outputs match" in run().stdout
    assert json.loads((tmp_path / "report.json").read_text())["best"] == report["best"]
    np.savez(tmp_path / "outputs.npz", np.zeros((4, 10)))
    assert run().returncode == 1


def test_the_page_needs_no_network_and_charts_every_timed_candidate(paceline, report):
    url = (paceline.folder / "report.html").as_uri()
    with chromium() as browser, watched_page(browser, url) as page:
        page.goto(url)
        page.wait_for_selector("#chart .point")

        assert page.inner_text("h1") == "<i>net-symbol.json"
        assert page.locator(".wide tr").count() == len(report["candidates"]) + 1
        timed = sum(each["throughput"] is not None for each in report["candidates"])
        assert page.locator("#chart .scatterlayer .point").count() == timed


def test_a_zoo_model_goes_by_name_and_a_floor_of_1_prunes_int8(paceline, tmp_path):
    only = ("--environment", "mxnet", "--shape", "N,4,8", "--min-fidelity", 1)

    # MXNet's int8 LSTM fails in its AVX-512 kernels, and would be pruned for that instead.
    report = paceline.json(
        "search", "lstm", *QUICK, *only, "--out", "lstm.zip", DNNL_MAX_CPU_ISA="AVX2"
    )

    found = kinds(report)
    assert found["mxnet", "imperative", "fp32", None]["throughput"] > 0
    assert "under the floor of 1" in found["mxnet", "oneDNN", "int8", "naive"]["reason"]
    assert report["best"]["precision"] == "fp32"
    assert "synthetic inputs" in report["notes"][0]
    assert "The outputs match" in unpack_and_run(paceline.folder / "lstm.zip", tmp_path)().stdout


def test_a_provider_that_falls_back_is_reported_as_the_one_that_ran(paceline):
    report = paceline.json("search", "scaler.onnx", "--threads", 1, "--precision", "fp32")

    best, fallen = report["candidates"]
    assert (best["provider"], best["batch"], best["speedup"]) == ("CPUExecutionProvider", 2, 1)
    assert (fallen["requested_provider"], fallen["provider"]) == (
        "OpenVINOExecutionProvider",
        "CPUExecutionProvider",
    )
    assert fallen["reason"] == "OpenVINO silently fell back to CPU"


@pytest.mark.parametrize(("goal", "batch"), [("throughput", 512), ("latency", 1)])
def test_the_goal_decides_the_batch_size(paceline, goal, batch):
    only = ("--environment", "onnxruntime", "--precision", "fp32", "--threads", 1)

    report = paceline.json(
        "search", "dense.onnx", *only, "--batch", 1, "--batch", 512, "--goal", goal
    )

    assert report["best"]["batch"] == batch


@pytest.mark.parametrize(
    ("cap", "hint"), [("--max-latency=0.1us", "quickest"), ("--max-memory=1MB", "smallest")]
)
def test_constraints_that_nothing_meets_get_the_nearest_and_no_zip(paceline, cap, hint):
    done = paceline(
        "search", "dense.onnx", *QUICK, "--environment", "onnxruntime", cap, "--out", "no.zip"
    )

    assert done.returncode == 1
    assert f"No candidate meets the constraints. The {hint}" in done.stdout
    assert not (paceline.folder / "no.zip").exists()


def test_when_time_runs_out_there_is_still_an_answer_and_a_note(paceline):
    report = paceline.json("search", "dense.onnx", *QUICK, "--budget", "0.001s")

    assert report["best"] == report["input"]
    assert "5 of the candidates untried" in report["notes"][-1]


def test_an_environment_that_is_broken_prunes_only_its_own_candidates(paceline, mxnet_python):
    options = ("--precision", "fp32", "--python", f"openvino={mxnet_python}")

    best, broken = paceline.json("search", "dense.onnx", *QUICK, *options)["candidates"]

    assert best["state"] == "best"
    assert (broken["provider"], broken["state"]) == ("openvino", "pruned")
    assert "No module named 'onnxruntime'" in broken["reason"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["resnet19_v1"], "no file or zoo model 'resnet19_v1'. Did you mean 'resnet18_v1'"),
        (["cut.onnx"], "Can't read cut.onnx: it isn't ONNX, or is damaged"),
        (["cut-symbol.json", "--params", "<i>net-0000.params"], "isn't a symbol of MXNet"),
        (["<i>net-symbol.json", "--params", "cut.params"], "cut.params isn't MXNet's parameters"),
        (["<i>net-symbol.json"], "like --shape data=N,3,224,224"),
        (["<i>net-symbol.json", "--shape", "N,3,9,9"], "doesn't run as it is"),
        (["scaler.onnx", "--batch", 4], "takes only batches of 2"),
        (["dense.onnx", "--out", "nowhere/best.zip"], "Can't write nowhere/best.zip"),
    ],
)
def test_a_model_that_cannot_be_searched_gets_a_clear_answer(paceline, arguments, message):
    for whole, cut in (
        ("dense.onnx", "cut.onnx"),
        ("<i>net-symbol.json", "cut-symbol.json"),
        ("<i>net-0000.params", "cut.params"),
    ):
        with open(shutil.copy(paceline.folder / whole, paceline.folder / cut), "r+b") as file:
            file.truncate(300)

    done = paceline("search", *arguments, "--threads", 1)

    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
