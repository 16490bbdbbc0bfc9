import torch
import triton
import triton.language as tl
from planted import SLOWDOWNS as SLOWED


def _matrix(size=4096):
    return torch.rand(size, size, device="cuda")


def eager_step():
    x = _matrix(2048)

    def step():
        with torch.profiler.record_function("block"):
            if SLOWED:
                x.cumsum(0)
            return (x @ x).mean()

    return step


def python_step():
    x = _matrix(256)

    def step():
        sum(range(30_000 if SLOWED else 10_000))
        return (x @ x).mean()

    return step


@triton.jit
def _waves(source, target, ROUNDS: tl.constexpr):
    places = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    values = tl.load(source + places)
    for _ in range(ROUNDS):
        values = tl.sin(values)
    tl.store(target + places, values)


def triton_step():
    x, y = _matrix(), _matrix()
    return lambda: (_waves[(x.numel() // 1024,)](x, y, 60 if SLOWED else 40), x.mean())[1]


def compiled_step():
    x = _matrix(8192)
    fused = torch.compile(lambda a: (a.sin() * a).relu())

    def step():
        if SLOWED:
            fused(x)
        return fused(x)[0, :8]

    return step


def graph_step():
    x, graph = _matrix(2048), torch.cuda.CUDAGraph()
    x @ x  # cuBLAS can't start within a capture.
    with torch.cuda.graph(graph):
        y = (x @ x).mean()
        if SLOWED:
            x.cumsum(0)
    return lambda: (graph.replay(), x, y)[2]


def memory_step():
    x, kept = _matrix(2048), _matrix(16384 if SLOWED else 8192)
    return lambda: ((x @ x).mean(), kept)[0]


def training_step():
    layer, x = torch.nn.LSTM(512, 512, 2).cuda(), torch.rand(50, 64, 512, device="cuda")

    def step():
        layer.zero_grad()
        loss = layer(x)[0].square().mean()
        loss.backward()
        return loss

    return step


def cpu_step():
    x = torch.rand(256, 256)
    return lambda: (x @ x).mean()
