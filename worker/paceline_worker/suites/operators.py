"""Single operators, called imperatively."""

from __future__ import annotations

import functools
from typing import Any, Callable, NamedTuple

import mxnet as mx
from mxnet import nd

from . import seeded
from .build import Step, context

SPARSE_DENSITY = 0.05


class Operator(NamedTuple):
    """An MXNet operator, with the shapes that it is timed on."""

    function: Callable[..., Any]
    sample: tuple[int, ...]  # The shape of one item of the batch.
    weights: tuple[tuple[int, ...], ...] = ()


def _filtering(function: Callable[..., Any], channels: int, size: int, **more: Any) -> Any:
    return functools.partial(
        function, num_filter=channels, kernel=(size, size), pad=(1, 1), no_bias=True, **more
    )


OPERATORS = {
    "convolution": Operator(_filtering(nd.Convolution, 64, 3), (64, 56, 56), ((64, 64, 3, 3),)),
    "depthwise": Operator(
        _filtering(nd.Convolution, 128, 3, num_group=128), (128, 56, 56), ((128, 1, 3, 3),)
    ),
    "deconvolution": Operator(
        _filtering(nd.Deconvolution, 64, 4, stride=(2, 2)), (64, 28, 28), ((64, 64, 4, 4),)
    ),
    "dense": Operator(
        functools.partial(nd.FullyConnected, num_hidden=1024), (2048,), ((1024, 2048), (1024,))
    ),
    "layernorm": Operator(nd.LayerNorm, (128, 768), ((768,), (768,))),
    "softmax": Operator(nd.softmax, (12, 128, 128)),
    "sparse-dot": Operator(nd.sparse.dot, (8192,), ((8192, 256),)),
}


def single(model: str, mode: str, batch: int, device: str) -> Step:
    """The forward pass; in training, the backward pass to the input and every weight as well."""
    ctx = context(device)
    operator = OPERATORS[model]
    operands = [nd.array(seeded.uniform((batch, *operator.sample), seed=0), ctx)]
    operands += _weights(operator, ctx)
    if mode == "inference":
        return lambda: operator.function(*operands)
    for operand in operands:
        operand.attach_grad()
    shape = operator.function(*operands).shape
    upstream = nd.array(seeded.uniform(shape, seed=len(operands)), ctx)

    def step() -> list[Any]:
        with mx.autograd.record():
            output = operator.function(*operands)
        output.backward(upstream)
        return [output, *(operand.grad for operand in operands)]

    return step


def sparse_input(operator: str, storage: str, batch: int, device: str) -> Step:
    """The forward pass on an input that is mostly zeros, stored as `storage` says."""
    ctx = context(device)
    function, sample, _ = OPERATORS[operator]
    if storage == "csr" and len(sample) > 1:
        raise NotImplementedError(f"CSR holds only matrices, so it can't feed a {operator}.")
    values = seeded.uniform((batch, *sample), seed=0)
    values[abs(values) < 1 - SPARSE_DENSITY] = 0
    inputs = nd.array(values, ctx).tostype("default" if storage == "dense" else storage)
    weights = _weights(OPERATORS[operator], ctx)
    return lambda: function(inputs, *weights)


def _weights(operator: Operator, ctx: Any) -> list[Any]:
    shapes = enumerate(operator.weights, start=1)
    return [nd.array(seeded.uniform(shape, seed), ctx) for seed, shape in shapes]
