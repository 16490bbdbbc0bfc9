"""Real frameworks in the harness, and stand-ins for the CUDA queues of PyTorch and CuPy."""

import pytest

from paceline_core.results import Operator
from tests.support.comparing import benchmarks, compare, compare_sides, on_both_sides, verdicts

ONE_ROUND = ("--budget", "0.1s")


@pytest.mark.slow
def test_mxnet_loads_on_a_new_numpy_and_its_engine_is_waited_for(paceline, repo):
    bench = """
        import time
        import mxnet as mx

        class Nap(mx.operator.CustomOp):
            def forward(self, is_train, req, in_data, out_data, aux):
                time.sleep(0.01)

        @mx.operator.register("nap")
        class NapProperties(mx.operator.CustomOpProp):
            def create_operator(self, context, shapes, types):
                return Nap()

        def queued():
            x, y = mx.nd.ones(1), mx.nd.ones(1)
            return lambda: mx.nd.Custom(x, op_type="nap", out=y)  # So that steps can't overlap.
        """
    environment = (
        '[environment]\npython = "3.11"\nrequirements = ["mxnet==1.9.1", "numpy==1.26.4"]\n'
    )
    repo.commit({"paceline.toml": environment + benchmarks("queued"), "bench.py": bench})

    (case,) = compare(paceline, repo, "HEAD")["cases"]

    assert case["head_figures"]["median_ms"] >= 10
    assert case["head"] <= 110


@pytest.mark.slow
def test_operators_are_named_even_in_a_static_graph_of_an_old_mxnet(paceline, repo):
    bench = """
        import mxnet as mx
        from size import REPEATS

        def work():
            net = mx.gluon.nn.HybridSequential()
            for _ in range(REPEATS):
                net.add(mx.gluon.nn.Activation("relu"), mx.gluon.nn.Conv2D(16, 3, padding=1))
            net.add(mx.gluon.nn.Activation("relu"))
            net.initialize()
            net.hybridize(static_alloc=True, static_shape=True)
            x = mx.nd.ones((1, 16, 32, 32))
            return lambda: net(x)
        """
    requirements = ["mxnet==1.6.0", "numpy==1.23.5"]
    project_file = f'[environment]\npython = "3.11"\nrequirements = {requirements}\n'
    files = {"paceline.toml": project_file + benchmarks("work"), "bench.py": bench}
    repo.commit(files | {"size.py": "REPEATS = 1"})
    repo.write({"size.py": "REPEATS = 20"})

    (case,) = compare(paceline, repo, "HEAD")["cases"]

    assert case["verdict"] == "slower"
    assert case["operators"][0]["name"] == "Convolution"


def test_pytorchs_cuda_queue_is_waited_for(paceline, repo):
    torch = """
        import time

        class cuda:
            queued = 0

            def is_initialized():
                return True

            def synchronize():
                time.sleep(cuda.queued)
                cuda.queued = 0

        def launch():
            cuda.queued += 0.02
        """
    bench = "import torch\ndef queued(): return torch.launch"
    repo.commit({"paceline.toml": benchmarks("queued"), "bench.py": bench, "torch.py": torch})

    (case,) = compare(paceline, repo, *on_both_sides(), *ONE_ROUND)["cases"]

    assert case["head_figures"]["median_ms"] >= 20


CUPY = """
import time, types

queued = []

def synchronize():
    time.sleep(sum(queued))
    queued.clear()

cuda = types.SimpleNamespace(runtime=types.SimpleNamespace(deviceSynchronize=synchronize))
"""


def test_cupys_queue_is_waited_for(paceline, repo):
    bench = "import cupy\ndef queued(): return lambda: cupy.queued.append(0.02)"
    repo.commit({"paceline.toml": benchmarks("queued"), "bench.py": bench, "cupy.py": CUPY})

    (case,) = compare(paceline, repo, *on_both_sides(), *ONE_ROUND)["cases"]

    assert case["head_figures"]["median_ms"] >= 20


def test_a_new_wait_for_the_device_loses_the_overlap_with_the_next_step(paceline, repo):
    torch = """
        import time

        class cuda:
            done_at = 0

            def is_initialized():
                return True

            def synchronize():
                time.sleep(max(0, cuda.done_at - time.monotonic()))

        def launch():
            cuda.done_at = max(cuda.done_at, time.monotonic()) + 0.005
        """
    bench = """
        import time, torch
        from side import HEAD

        def queued():
            return lambda: (time.sleep(0.005), torch.launch(), HEAD and torch.cuda.synchronize())[0]
        """
    repo.write({"torch.py": torch})

    (case,) = compare_sides(paceline, repo, benchmarks("queued"), bench)["cases"]

    assert case["verdict"] == "slower"
    assert "queued work overlaps the next step" in case["reason"]


@pytest.mark.slow
def test_jax_is_waited_for_even_if_the_step_returns_nothing(paceline, repo):
    bench = """
        import jax

        def queued():
            step, x = jax.jit(lambda x: x @ x @ x), jax.numpy.eye(1200)  # 7 billion operations.
            return lambda: step(x) is None
        """
    environment = '[environment]\nrequirements = ["jax==0.10.2"]\n'
    repo.commit({"paceline.toml": environment + benchmarks("queued"), "bench.py": bench})

    (case,) = compare(paceline, repo, "HEAD", "--budget", "40s")["cases"]

    assert case["head_figures"]["median_ms"] >= 10


NUMPY = """
import numpy as np
from size import REPEATS

def work():
    x = np.random.rand(20_000)
    return lambda: [x.argsort() for _ in range(REPEATS)][-1]
"""
ONNX_RUNTIME = """
import numpy as np, onnxruntime
from onnx import TensorProto, helper
from size import REPEATS

def work():
    nodes = [helper.make_node("MatMul", [f"y{i}", "w"], [f"y{i + 1}"]) for i in range(REPEATS)]
    nodes.append(helper.make_node("Relu", [f"y{REPEATS}"], ["z"]))
    y, w, z = (helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in ("y0", "w", "z"))
    graph = helper.make_graph(nodes, "g", [y, w], [z])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    session = onnxruntime.InferenceSession(model.SerializeToString())
    inputs = {"y0": np.random.rand(200, 200).astype("f"), "w": np.eye(200, dtype="f")}
    return lambda: session.run(None, inputs)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("requirements", "bench", "operator"),
    [(["numpy"], NUMPY, "(bench.py:7)"), (["onnx", "onnxruntime"], ONNX_RUNTIME, "MatMul")],
    ids=["numpy", "onnxruntime"],
)
def test_a_slowdown_comes_with_its_operator_or_line(paceline, repo, requirements, bench, operator):
    project_file = f"[environment]\nrequirements = {requirements}\n{benchmarks('work')}"
    repo.commit({"paceline.toml": project_file, "bench.py": bench, "size.py": "REPEATS = 1"})
    repo.write({"size.py": "REPEATS = 20"})

    report = compare(paceline, repo, "HEAD")

    (case,) = report["cases"]
    assert (verdicts(report), case["output"]) == ({"work": "slower"}, "same")
    assert operator in Operator(**case["operators"][0]).label
