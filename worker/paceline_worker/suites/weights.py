"""Seeded weights that make an untrained convolutional network behave.

With independent random weights, a deep ReLU network either gives every input the same class or,
once normalised, blows rounding errors up. Here channels come in pairs of opposite sign. As
relu(x) - relu(-x) = x, the signal passes each layer intact while half of the activations are zero.
This is the "looks linear" initialisation.
"""

from __future__ import annotations

import zlib
from typing import Any, Sequence

import mxnet as mx
import numpy as np

from .build import gluon_array
from .seeded import uniform

RANGES = {
    "bias": (-0.01, 0.01),
    "beta": (-0.01, 0.01),
    "running_mean": (-0.01, 0.01),
    "gamma": (0.9, 1.1),
    "running_var": (0.9, 1.1),
}
# At full strength each residual block doubles the variance, and ResNet-152 overflows fp16.
RESIDUAL_SCALE = 0.2


class Seeded(mx.init.Initializer):  # type: ignore[misc]
    """An initialiser that fills one parameter, once the first pass has found its shape."""

    def __init__(self, role: str, position: int, scale: float, paired: bool) -> None:
        super().__init__()
        self.role = role
        self.seed = zlib.crc32(f"{position}.{role}".encode())
        self.scale = scale
        self.paired = paired

    def _init_weight(self, _name: str, array: Any) -> None:
        if self.role == "weight":
            values = _filters(array.shape, self.seed, self.paired)
        else:
            pairs = uniform(((len(array) + 1) // 2,), self.seed, *RANGES[self.role])
            values = pairs.repeat(2)[: len(array)] * np.float32(self.scale)
        array[:] = gluon_array(values.astype(array.dtype, copy=False), mx.cpu())


def initialize(net: Any, ctx: Any) -> None:
    """Seeds go by a layer's position, because the names of parameters differ between versions."""
    blocks: list[Any] = []
    net.apply(blocks.append)
    residual_ends = [
        block.body[-1]
        for block in blocks
        if hasattr(block, "downsample") and hasattr(block, "body")
    ]
    layers = [block for block in blocks if hasattr(block, "weight") or hasattr(block, "gamma")]
    for position, layer in enumerate(layers):
        for role in ("weight", *RANGES):
            parameter = getattr(layer, role, None)
            if parameter is not None:
                scale = RESIDUAL_SCALE if role == "gamma" and layer in residual_ends else 1.0
                parameter.initialize(Seeded(role, position, scale, layer is not layers[-1]), ctx)


def _filters(shape: Sequence[int], seed: int, paired: bool) -> Any:
    outputs, inputs, *kernel = shape
    area = int(np.prod(kernel))
    if inputs == 1:
        # Depthwise filters can't mix a pair. Positive ones pass both halves through the ReLU.
        return uniform((outputs // 2, 1, *kernel), seed, 0, 2 / area).repeat(2, axis=0)
    paired_inputs = inputs % 2 == 0  # All but the picture's three colours.
    rows = outputs // 2 if paired else outputs
    columns = inputs // 2 if paired_inputs else inputs
    bound = (3 / (columns * area)) ** 0.5
    filters = uniform((rows, columns, *kernel), seed, -bound, bound)
    if paired_inputs:
        filters = np.stack([filters, -filters], axis=2)
    if paired:
        filters = np.stack([filters, -filters], axis=1)
    return filters.reshape(shape)
