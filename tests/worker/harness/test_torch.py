"""The operator table, from real PyTorch. Events of a GPU and of torch.compile are made up."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import paceline_worker

OUTSIDE = "(Python, outside operators)"


@pytest.fixture(scope="module")
def tables(torch_python, tmp_path_factory):
    """From one process, as PyTorch is slow to import."""
    variables = {
        "PYTHONPATH": str(Path(paceline_worker.__file__).parents[1]),
        "PYTHONDONTWRITEBYTECODE": "1",
        "TORCHINDUCTOR_CACHE_DIR": str(tmp_path_factory.mktemp("inductor")),
    }
    command = [torch_python, Path(__file__).with_name("torch_tables.py")]
    return json.loads(subprocess.check_output(command, env=os.environ | variables))


def test_operators_within_operators_and_annotations_are_counted_once(tables):
    rows = tables["training"]["rows"]

    assert {"aten::linear", "aten::addmm", "aten::mm"} <= set(rows)  # `mm` is the backward pass.
    assert all(name.startswith("aten::") for name in rows.keys() - {OUTSIDE})
    assert rows["aten::linear"] < rows["aten::addmm"]
    assert sum(rows.values()) <= tables["training"]["wall"]


def test_a_projects_own_operator_is_named(tables):
    assert tables["custom"]["rows"]["own::nap"] >= 0.02


def test_a_step_without_operators_is_left_to_the_sampler(tables):
    assert tables["plain"] is None


def test_compiled_code_has_a_row_apart_from_the_operators_that_it_calls(tables):
    rows = tables["compiled"]["rows"]

    assert (rows["(code from torch.compile)"], rows["aten::mm"]) == pytest.approx((30e-6, 20e-6))


@pytest.mark.parametrize("release", ["gpu", "older gpu"])
def test_on_a_gpu_each_kernel_is_named_and_counted_once(tables, release):
    rows = tables[release]["rows"]

    assert {name: round(rows[name] * 1e6) for name in rows.keys() - {OUTSIDE}} == {
        "ampere_sgemm_128x64_nn": 200,
        "vectorized_elementwise_kernel<4, CUDAFunctor_add<float> >": 20,
        "Memcpy HtoD (Pageable -> Device)": 5,
        "triton_poi_fused_relu": 40,
        "softmax_2": 60,
    }
