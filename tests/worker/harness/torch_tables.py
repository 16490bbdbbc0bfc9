"""Prints the operator tables of some steps as JSON. It runs in a Python that has PyTorch."""

import contextlib
import json
import time
from types import SimpleNamespace
from unittest import mock

import torch
from torch.autograd import DeviceType
from torch.autograd.profiler_util import FunctionEvent

from paceline_worker.harness import frameworks
from paceline_worker.harness.options import Options

ADD = (
    "void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float> >"
    "(int, at::native::CUDAFunctor_add<float>)"
)


def table(step):
    profile = frameworks.profile(step, Options(".", ".", "cpu", threads=1, profiling=True))
    if profile is None:
        return None
    started = time.perf_counter()
    with profile.running():
        step()
    return {"rows": profile.seconds(), "wall": time.perf_counter() - started}


def on_cpu():
    torch.set_num_threads(1)
    x, layer = torch.rand(600, 600), torch.nn.Linear(600, 600)
    library = torch.library.Library("own", "DEF")
    library.define("nap(Tensor x) -> Tensor")
    library.impl("nap", lambda x: time.sleep(0.02) or x, "CPU")

    def annotated():
        with torch.profiler.record_function("own::block"):
            layer(x).sum().backward()

    return {
        "training": table(annotated),
        "custom": table(lambda: torch.ops.own.nap(x)),
        "plain": table(lambda: sorted(range(1000))),
    }


def made_up_gpu_events():
    """PyTorch's own event class, filled in the way that its profiler does. Times are in µs."""

    def event(name, device, length, **facts):
        return FunctionEvent(0, name, 0, 0, length, device_type=device, use_device="cuda", **facts)

    def launched(operator, kernel, length):
        on_host = event(operator, DeviceType.CPU, 7)
        on_host.append_kernel(kernel, 0, length)
        return [on_host, event(kernel, DeviceType.CUDA, length)]

    return [
        event("forward", DeviceType.CPU, 50, is_user_annotation=True, scope=7),
        event("forward", DeviceType.CUDA, 900, is_user_annotation=True),
        *launched("aten::mm", "ampere_sgemm_128x64_nn", 100),
        *launched("aten::add", ADD, 20),
        *launched("aten::copy_", "Memcpy HtoD (Pageable -> Device)", 5),
        *launched("triton_poi_fused_relu_0", "triton_poi_fused_relu_0", 30),
        *launched("triton_poi_fused_relu_7", "triton_poi_fused_relu_7", 10),
        event("cuLaunchKernel", DeviceType.CPU, 3),
        event("softmax_2", DeviceType.CUDA, 60),  # Written in Triton, and called directly.
        event("cudaGraphLaunch", DeviceType.CPU, 3),
        event("ampere_sgemm_128x64_nn", DeviceType.CUDA, 100),  # Replayed by that graph.
    ]


def on_gpu(*, flagged):
    events = made_up_gpu_events()
    if not flagged:
        for event in events:
            del event.is_user_annotation
    return table_of(events)


def table_of(events):
    profile = contextlib.nullcontext(SimpleNamespace(events=lambda: events))
    with mock.patch("torch.profiler.profile", return_value=profile):
        return table(int)


def compiled():
    """Made up too, with the name that PyTorch gives it: compiling takes most of a minute."""
    graph = FunctionEvent(0, "## Call CompiledFxGraph f0 ##", 0, 0, 50)
    product = FunctionEvent(1, "aten::mm", 0, 10, 30)
    graph.append_cpu_child(product)
    return table_of([graph, product])


if __name__ == "__main__":
    gpu = {"gpu": on_gpu(flagged=True), "older gpu": on_gpu(flagged=False)}
    print(json.dumps({**on_cpu(), "compiled": compiled(), **gpu}))
