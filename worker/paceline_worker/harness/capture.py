"""Writes what a step returned as doubles in a file, for the worker to compare."""

from __future__ import annotations

import array
import dataclasses
import hashlib
import sys
from typing import Any, Iterator, Mapping

from . import frameworks

_MOST_VALUES = 1 << 20  # Of one array; a larger one is summed in runs, so every element counts.
_MOST_PARTS = 2000
_DEEPEST = 16


def save(output: Any, file: str) -> list[dict[str, Any]]:
    """Describes each part of the output. What can't be read as numbers or text is passed over."""
    parts: list[dict[str, Any]] = []
    with open(file, "wb") as stream:
        for form, kind, data in _parts(output, "", 0):
            parts.append({"form": form, "kind": kind, "count": len(data) // 8})
            stream.write(data)
            if len(parts) == _MOST_PARTS:
                break
    return parts


def _parts(value: Any, place: str, depth: int) -> Iterator[tuple[str, str, bytes]]:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, (set, frozenset)):
        value = sorted(value, key=repr)
    if isinstance(value, (str, bytes, bytearray)) or (type(value) is int and abs(value) > 2**53):
        yield _digest(place, hex(value) if isinstance(value, int) else value)
    elif isinstance(value, (int, float)):
        yield f"{place}()", "float" if isinstance(value, float) else "exact", _doubles([value])
    elif depth > _DEEPEST:
        return
    elif isinstance(value, Mapping):
        for key in sorted(value, key=str):
            yield from _parts(value[key], f"{place}/{key}", depth + 1)
    elif isinstance(value, (list, tuple)):
        if value and all(isinstance(item, float) for item in value):
            yield f"{place}({len(value)},)", "float", _doubles(value)
        elif len(value) > 1 and all(isinstance(item, (int, str)) for item in value):
            yield _digest(place, repr(list(value)))
        else:
            for index, item in enumerate(value):
                yield from _parts(item, f"{place}/{index}", depth + 1)
    else:
        yield from _array_parts(value, place, depth)


def _array_parts(value: Any, place: str, depth: int) -> Iterator[tuple[str, str, bytes]]:
    half = "float16" in str(getattr(value, "dtype", ""))
    value = frameworks.read(value)
    if isinstance(value, complex):
        yield from _parts([value.real, value.imag], place, depth + 1)
    if not hasattr(value, "__array__") or "numpy" not in sys.modules:
        return
    np = sys.modules["numpy"]
    values = np.asarray(value)
    form = f"{place}{values.shape}"
    if values.dtype.kind == "c":
        values = np.stack([values.real, values.imag])
    if values.dtype.kind not in "biuf":
        yield from _parts(values.tolist(), form, depth + 1)
        return
    kind = "half" if half else "float" if values.dtype.kind == "f" else "exact"
    flat = values.ravel()
    if flat.size > _MOST_VALUES:
        starts = np.arange(0, flat.size, -(-flat.size // _MOST_VALUES))
        flat = np.add.reduceat(flat, starts, dtype="float64")
    yield form, kind, flat.astype("float64").tobytes()


def _doubles(values: Any) -> bytes:
    return array.array("d", values).tobytes()


def _digest(place: str, text: str | bytes | bytearray) -> tuple[str, str, bytes]:
    data = text.encode(errors="replace") if isinstance(text, str) else text
    return f"{place}#{hashlib.sha256(data).hexdigest()}", "exact", b""
