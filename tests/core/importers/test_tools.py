import contextlib
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from paceline_core.errors import PacelineError
from paceline_core.importers.read import read
from paceline_core.importers.source import Options

SPEEDOMETER = "".join(
    f"INFO:root:Epoch[0] Batch [{batch}]\tSpeed: {speed:.2f} samples/sec\t{metric}=0.1\n"
    for batch, speed in enumerate([5, 100, 110, 120, 130, 900])
    for metric in ("accuracy", "top5")
)
SCORE = """INFO:root:network: alexnet
INFO:root:device: gpu(0)
INFO:root:batch size  1, image/sec: 6.5
INFO:root:network: vgg
INFO:root:batch size 32, dtype float16, images/sec: 2.25
"""
OPPERF = """| Operator | Avg Forward Time (ms) | Avg. Backward Time (ms) | Mem (Bytes) | Inputs |
| :---: | :---: | :---: | :---:| :--- |
| relu | 0.5 | 0.75 | 40.0 | (8, 8) |
| sign | 0.25 | --- | 40.0 | (8, 8) |
"""
PYTEST = {
    "machine_info": {"node": "box"},
    "commit_info": {"id": "abc", "time": "2024-01-01T09:00:00+09:00"},
    "benchmarks": [
        {
            "name": "test_fib[10]",
            "fullname": "b.py::test_fib[10]",
            "param": "10",
            "params": {"n": 10},
            "stats": {"median": 0.5, "mean": 9, "iqr": 0.1},
        }
    ],
}
GOOGLE = {
    "context": {"host_name": "box", "date": "2024-01-01 10:00:00"},
    "benchmarks": [
        *({"name": "a/8", "real_time": t, "cpu_time": 1, "time_unit": "us"} for t in (4, 5, 90)),
        {"name": "a/8_mean", "run_name": "a/8", "aggregate_name": "mean", "real_time": 33},
        {"name": "b_median", "run_name": "b", "aggregate_name": "median", "real_time": 7},
        {"name": "c", "error_occurred": True, "real_time": 1},
    ],
}
ASV = {
    "commit_hash": "abc",
    "date": 1704067200000,
    "params": {"machine": "box"},
    "result_columns": ["result", "params"],
    "results": {"m.time_a": [[1, 2, None, 4], [["1", "2"], ["'x'", "'y'"]]], "m.mem_b": [[64], []]},
}
COMPARISON = {
    "base": "old",
    "head": "new",
    "cases": [{"name": "a", "params": {"n": 1}, "unit": "samples/sec", "base": 8, "head": 7}],
}
CSV = 'name,value,unit,commit,time,batch\na,"1,038.5",ms,c1,17/02/2024,1\nb,2,s,c2,2024-03-01,2\n'
MARKDOWN = "## layers = 2\nNet | batch | PR (ms)\n-|-|-\nvgg | 1 | 3.5\n | 2 | 4\n"
DOCUMENTS = [PYTEST, GOOGLE, ASV, COMPARISON]
mangling = settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])


def test_a_training_log_gives_the_median_after_warm_up(rows):
    assert rows(SPEEDOMETER, ["name", "value", "spread"], name="net") == [("net", 120, 20)]


def test_a_score_log_gives_a_case_for_each_network_and_batch(rows):
    assert rows(SCORE) == [
        ("alexnet", {"batch": 1, "device": "gpu(0)"}, "samples/sec", 6.5),
        ("vgg", {"batch": 32, "device": "gpu(0)", "dtype": "float16"}, "samples/sec", 2.25),
    ]


def test_opperf_gives_forward_and_backward_times(rows):
    assert rows(OPPERF) == [
        ("relu", {"inputs": "(8, 8)", "phase": "forward"}, "ms", 0.5),
        ("relu", {"inputs": "(8, 8)", "phase": "backward"}, "ms", 0.75),
        ("sign", {"inputs": "(8, 8)", "phase": "forward"}, "ms", 0.25),
    ]


def test_pytest_benchmark_gives_its_commit_and_machine_unless_told_others(rows):
    assert rows(PYTEST) == [("b.py::test_fib", {"n": 10}, "s", 0.5)]
    assert rows(PYTEST, ["commit", "machine"]) == [("abc", "box")]
    assert rows(PYTEST, ["commit", "machine"], commit="v1", machine="ci") == [("v1", "ci")]


def test_google_benchmark_gives_the_median_of_repetitions(rows):
    assert rows(GOOGLE) == [("a/8", {}, "µs", 5), ("b", {}, "ns", 7)]
    assert rows(GOOGLE, ["value", "machine"], columns=["cpu_time"]) == [(1, "box")]


def test_asv_sweeps_unfold_in_both_versions(rows):
    first = {"result": [1, 2, None, 4], "params": [["1", "2"], ["'x'", "'y'"]]}
    assert rows(ASV | {"results": {"m.time_a": first, "m.mem_b": 64}}) == rows(ASV)
    assert rows(ASV) == [
        ("m.time_a", {"param1": 1, "param2": "x"}, "s", 1),
        ("m.time_a", {"param1": 1, "param2": "y"}, "s", 2),
        ("m.time_a", {"param1": 2, "param2": "y"}, "s", 4),
        ("m.mem_b", {}, "bytes", 64),
    ]


@pytest.mark.parametrize(("path", "commits"), [("", {"abc", "def"}), ("box/abc.json", {"abc"})])
def test_an_asv_folder_names_the_parameters(tmp_path, path, commits):
    (tmp_path / "box").mkdir()
    for name, document in {
        "benchmarks": {"m.time_a": {"param_names": ["n", "kind"]}, "version": 2},
        "box/machine": {"machine": "box", "version": 1},
        "box/abc": ASV,
        "box/def": ASV | {"commit_hash": "def"},
    }.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(document))
    results = list(read(tmp_path / path, Options()).results())
    assert results[0]["params"] == {"n": 1, "kind": "x"}
    assert {result["commit"] for result in results} == commits


def test_json_copied_with_its_fence_is_read(rows):
    assert rows(f"```json\n{json.dumps(GOOGLE)}\n```\n") == rows(GOOGLE)


def test_a_comparison_gives_each_side_at_its_commit(rows):
    assert rows(COMPARISON, ["commit", "value"]) == [("old", 8), ("new", 7)]
    assert rows(COMPARISON, ["commit", "value"], commit="v1", columns=["head"]) == [("v1", 7)]


def read_or_refuse(found, content):
    with contextlib.suppress(PacelineError):
        findings = found(content, commit="c", machine="m")
        assert sum(len(batch.rows) for batch in findings.batches()) == len(findings)
        json.dumps(list(findings.results()), allow_nan=False)


@mangling
@given(data=st.data())
def test_a_mangled_file_is_read_or_refused_in_words(found, data):
    texts = [SPEEDOMETER, SCORE, OPPERF, CSV, MARKDOWN, *map(json.dumps, DOCUMENTS)]
    content = data.draw(st.sampled_from(texts)).encode()
    junk = st.binary(max_size=4) | st.text('|,;"\n\r-.0123456789e[]{} #²', max_size=6).map(
        str.encode
    )
    for _ in range(data.draw(st.integers(1, 4))):
        at = data.draw(st.integers(0, len(content)))
        content = content[:at] + data.draw(junk) + content[at + data.draw(st.integers(0, 30)) :]
    read_or_refuse(found, content)


@mangling
@given(data=st.data())
def test_json_of_the_wrong_shape_is_read_or_refused_in_words(found, data):
    document = node = json.loads(json.dumps(data.draw(st.sampled_from(DOCUMENTS))))
    while True:
        key = data.draw(st.sampled_from(list(node if isinstance(node, dict) else range(len(node)))))
        if not (node[key] and isinstance(node[key], dict | list) and data.draw(st.integers(0, 3))):
            break
        node = node[key]
    odd = st.sampled_from([None, [], {}, [[]], 10**400, "\ud800", "\0", " ", "9" * 40])
    node[key] = data.draw(odd | st.floats() | st.text())
    read_or_refuse(found, document)
