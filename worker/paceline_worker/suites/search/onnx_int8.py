"""Turns an ONNX model into int8 with ONNX Runtime's tools."""

from __future__ import annotations

import math
import tempfile
from pathlib import Path

import onnx
import onnxruntime
from onnxruntime import quantization
from onnxruntime.quantization import QuantType

from .work import Feed, Work

_INTEGERS = (onnx.TensorProto.INT8, onnx.TensorProto.UINT8)
_LEAST_SHARE = 0.1  # Of the weights, for a model to count as int8.
_DYNAMIC = ["MatMul", "Attention", "LSTM"]  # Its dynamic convolution is slower than fp32.


def quantize(work: Work, source: Path, target: Path, calibration: str) -> None:
    opsets = onnx.load(source, load_external_data=False).opset_import
    per_channel = any(each.domain in ("", "ai.onnx") and each.version >= 13 for each in opsets)
    with tempfile.TemporaryDirectory(dir=work.folder) as drafts:
        fused = Path(drafts, source.name)
        source = _with_fixed_recurrent_weights(work, source, Path(drafts, "fixed.onnx"))
        quantization.quant_pre_process(source, fused, skip_symbolic_shape=True)
        if calibration == "dynamic":
            quantization.quantize_dynamic(fused, target, _DYNAMIC, per_channel, _would_saturate())
        else:
            symmetric = calibration == "symmetric"  # All that TensorRT takes.
            quantization.quantize_static(
                fused,
                target,
                _Calibration(work),
                per_channel=per_channel,
                reduce_range=not symmetric and _would_saturate(),
                activation_type=QuantType.QInt8 if symmetric else QuantType.QUInt8,
                extra_options={"ActivationSymmetric": symmetric, "QuantizeBias": not symmetric},
            )
    sizes = [(t.data_type, math.prod(t.dims)) for t in onnx.load(target).graph.initializer]
    if sum(n for kind, n in sizes if kind in _INTEGERS) <= _LEAST_SHARE * sum(n for _, n in sizes):
        raise NotImplementedError("this calibration leaves nearly all its weights in fp32")


def _would_saturate() -> bool:
    """Without VNNI, x86 adds pairs of products in 16 bits, so weights may use only seven."""
    cpuinfo = Path("/proc/cpuinfo")
    flags = cpuinfo.read_text() if cpuinfo.exists() else ""
    return "avx2" in flags and "vnni" not in flags


def _with_fixed_recurrent_weights(work: Work, source: Path, target: Path) -> Path:
    """MXNet's export cuts them from one vector at run time, and only constants are quantised."""
    model = onnx.load(source)
    graph, outputs = model.graph, len(model.graph.output)
    fixed = {tensor.name for tensor in graph.initializer}
    layers = [node for node in graph.node if node.op_type == "LSTM"]
    names = sorted({name for node in layers for name in node.input[1:4] if name} - fixed)
    if not names:
        return source
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), None, ["CPUExecutionProvider"]
    )
    for name, values in zip(names, session.run(names, work.feed(work.least_batch))):
        graph.initializer.append(onnx.numpy_helper.from_array(values, f"{name}_fixed"))
    for node in layers:
        node.input[:] = [f"{name}_fixed" if name in names else name for name in node.input]
    del graph.output[outputs:]
    kept = onnx.utils.Extractor(onnx.shape_inference.infer_shapes(model))
    onnx.save(kept.extract_model(list(work.feed(1)), [each.name for each in graph.output]), target)
    return target


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    """The calibration samples, as ONNX Runtime reads them."""

    def __init__(self, work: Work) -> None:
        self._feeds = work.feeds(work.least_batch, "calibration")

    def get_next(self) -> Feed | None:
        return next(self._feeds, None)
