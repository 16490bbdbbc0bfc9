"""Where a network to quantise comes from, with its inputs: built in, or the user's files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import mxnet as mx
import numpy as np

from . import networks, seeded
from .build import MXNET_2
from .conversion import without_loss

CALIBRATION_INPUTS = 16
HELD_OUT_INPUTS = 32


class BuiltIn:
    """A built-in network, with seeded weights and inputs."""

    def __init__(self, name: str) -> None:
        self.name = name

    def network(self, ctx: Any) -> Any:
        return networks.network(self.name, ctx)

    def calibration_inputs(self) -> Any:
        return seeded.images(CALIBRATION_INPUTS, networks.pixels(self.name), seed=1)

    def held_out_inputs(self, count: int) -> Any:
        return seeded.images(count, networks.pixels(self.name), seed=2)


class Own:
    """A network and its inputs from the user's files."""

    def __init__(self, name: str, symbol: str, parameters: str, calibration: str, input: str):
        for path in (symbol, parameters, calibration):
            if not Path(path).is_file():
                raise FileNotFoundError(f"The model {name!r} needs {path}, which doesn't exist.")
        self.name = name
        self.symbol = symbol
        self.parameters = parameters
        self.input = input
        self.inputs = _read_inputs(calibration, input)

    def network(self, ctx: Any) -> Any:
        symbol = mx.sym.load(self.symbol)[0]
        if self.input not in symbol.list_inputs():
            raise ValueError(
                f"{self.symbol} has no input {self.input!r}."
                f" Set `input`, perhaps to {symbol.list_inputs()[0]!r}."
            )
        data = mx.sym.var("data")
        symbol = without_loss(symbol(**{self.input: data}))
        if MXNET_2:
            symbol, data = symbol.as_np_ndarray(), data.as_np_ndarray()
        net = mx.gluon.SymbolBlock(symbol, data)
        (net.load_parameters if MXNET_2 else net.collect_params().load)(self.parameters, ctx)
        return net

    def calibration_inputs(self) -> Any:
        return self.inputs[:-HELD_OUT_INPUTS]

    def held_out_inputs(self, count: int) -> Any:
        return self.inputs[-HELD_OUT_INPUTS:].take(range(count), axis=0, mode="wrap")


def _read_inputs(path: str, name: str) -> Any:
    inputs = np.load(path)
    if not isinstance(inputs, np.ndarray):
        with inputs as archive:
            if name not in archive.files and len(archive.files) != 1:
                raise ValueError(f"{path} must hold a single array, or one named {name!r}.")
            inputs = archive[name if name in archive.files else archive.files[0]]
    if len(inputs) <= HELD_OUT_INPUTS:
        raise ValueError(
            f"{path} holds {len(inputs)} inputs. It needs more than {HELD_OUT_INPUTS}:"
            f" the last {HELD_OUT_INPUTS} measure fidelity, and the others calibrate."
        )
    return inputs.astype(np.float32, copy=False)
