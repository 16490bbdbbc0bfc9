"""MXNet: imperative, hybridized, fused by oneDNN, and int8 with each calibration."""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any, Callable
from unittest import mock

import mxnet as mx
from mxnet.contrib import quantization

from ... import build, conversion
from ..mxnet_model import BLOCK, BLOCK_PARAMETERS
from ..work import Feed, Work

READS = "mxnet"
ENVIRONMENTS = {
    "mxnet": ("cpu", ["mxnet==1.9.1", "numpy==1.23.5", "onnx==1.14.1"]),
    "mxnet-gpu": ("gpu", ["mxnet-cu117==1.9.1", "numpy==1.23.5"]),
}


def variants(device: str) -> list[dict[str, Any]]:
    build.context(device)
    library = "oneDNN" if device == "cpu" else "cuDNN"
    fp32 = ["hybridized", "imperative", *([library] if device == "cpu" else [])]
    return [{"provider": name, "precision": "fp32", "form": name} for name in fp32] + [
        {"provider": library, "precision": "int8", "calibration": mode, "form": f"{library}-{mode}"}
        for mode in ("naive", "none", "entropy")
    ]


def convert(work: Work, settings: dict[str, Any], folder: Path) -> None:
    if settings["provider"] == "imperative":
        if not (work.folder / BLOCK).exists():
            raise NotImplementedError("a symbol is always run as a graph")
        for name in (BLOCK, BLOCK_PARAMETERS):
            shutil.copy(work.folder / name, folder)
        return
    symbol, arguments, states = mx.model.load_checkpoint(str(work.folder / "model"), 0)
    if settings["provider"] != "hybridized":
        conversion.require_support(settings["device"], settings["precision"])
        if settings["precision"] == "int8":
            symbol, arguments, states = _quantize(work, settings, symbol, arguments, states)
        else:
            symbol = symbol.get_backend_symbol(build.ONEDNN)
    mx.model.save_checkpoint(str(folder / "model"), 0, symbol, arguments, states)


def load(folder: Path, settings: dict[str, Any]) -> Callable[[Feed], list[Any]]:
    import json
    import operator
    import os

    os.environ["OMP_NUM_THREADS"] = str(settings["threads"])  # MXNet reads it when imported.
    import mxnet as mx

    ctx, prefix = mx.gpu() if settings["device"] == "gpu" else mx.cpu(), str(folder / "model")
    if settings["precision"] == "int8":
        # Not through Gluon, which wants a gradient that the int8 LSTM doesn't have.
        symbol, *weights = mx.model.load_checkpoint(prefix, 0)
        arguments, states = ({k: v.as_in_context(ctx) for k, v in w.items()} for w in weights)
        arguments.update({k: mx.nd.zeros(shape, ctx) for k, shape in settings["inputs"].items()})
        executor = symbol.bind(ctx, arguments, grad_req="null", aux_states=states)
        return lambda feed: [each.asnumpy() for each in executor.forward(**feed)]
    if settings["provider"] == "imperative":
        block = json.loads((folder / "block.json").read_text())
        net = operator.attrgetter(block["maker"])(mx.gluon)(**block["options"])
        net.load_parameters(str(folder / "block.params"), ctx)
    else:
        names = list(settings["inputs"])
        net = mx.gluon.SymbolBlock.imports(
            f"{prefix}-symbol.json", names, f"{prefix}-0000.params", ctx
        )
        net.hybridize(static_alloc=True, static_shape=True)

    def run(feed):  # type: ignore[no-untyped-def]
        outputs = net(*(mx.nd.array(feed[name], ctx) for name in settings["inputs"]))
        return [each.asnumpy() for each in (outputs if isinstance(outputs, list) else [outputs])]

    return run


def _quantize(work: Work, settings: dict[str, Any], symbol: Any, *weights: Any) -> Any:
    options = {
        "data_names": list(settings["inputs"]),
        "label_names": None,
        "calib_mode": settings["calibration"],
        "calib_data": _Calibration(work),
        "quantize_mode": "full",
    }
    # Entropy calibration insists on scipy.stats, though it never uses it.
    with mock.patch.object(quantization, "stats", object(), create=True):
        if settings["device"] == "gpu":
            shapes = {name: array.shape for name, array in work.feed(1).items()}
            unfit = conversion.unfit_for_cudnn(symbol, shapes)
            made = quantization.quantize_model(
                symbol, *weights, ctx=mx.gpu(), excluded_sym_names=unfit, **options
            )
        else:
            made = quantization.quantize_model_mkldnn(
                symbol, *weights, quantized_dtype="auto", **options
            )
    if not any("quantize" in node["op"] for node in json.loads(made[0].tojson())["nodes"]):
        raise NotImplementedError("MXNet has int8 kernels for none of its operators")
    return made


class _Calibration(mx.io.DataIter):  # type: ignore[misc]
    """The calibration samples, as MXNet reads them."""

    def __init__(self, work: Work) -> None:
        super().__init__(batch_size=1)
        self._feeds = work.feeds(1, "calibration")
        self.provide_data = [(name, array.shape) for name, array in work.feed(1).items()]
        self.provide_label: list[Any] = []

    def next(self) -> Any:
        return mx.io.DataBatch([mx.nd.array(array) for array in next(self._feeds).values()])
