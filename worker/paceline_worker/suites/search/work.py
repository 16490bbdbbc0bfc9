from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Dict, Iterator

import numpy as np

from .. import seeded

Feed = Dict[str, Any]

SYNTHETIC = {"calibration": 16, "samples": 32}


class Work:
    """A search's folder: the input model, and the samples that it is run on."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder)
        layout = json.loads((self.folder / "layout.json").read_text())
        self.inputs: list[dict[str, Any]] = layout["inputs"]
        self.least_batch: int = layout["batch"] or 1

    def synthesise(self) -> None:
        for seed, (part, count) in enumerate(SYNTHETIC.items()):
            for index, each in enumerate(self.inputs):
                np.save(self._file(part, index), _synthetic(each, count, 2 * index + seed + 1))

    def count(self, part: str = "samples") -> int:
        return len(np.load(self._file(part, 0), mmap_mode="r"))

    def feed(self, batch: int, start: int = 0, part: str = "samples") -> Feed:
        """A batch as the model takes it. Past the last sample, it starts again from the first."""
        feed = {}
        for index, each in enumerate(self.inputs):
            samples = np.load(self._file(part, index), mmap_mode="r")
            rows = np.asarray(samples[np.arange(start, start + batch) % len(samples)])
            array = rows[0] if each["axis"] is None else np.moveaxis(rows, 0, each["axis"])
            feed[each["name"]] = np.array(array, order="C")
        return feed

    def feeds(self, batch: int, part: str = "samples") -> Iterator[Feed]:
        return (self.feed(batch, start, part) for start in range(0, self.count(part), batch))

    def rows(self, output: Any, batch: int) -> Any:
        """An output with a row for each sample."""
        output = np.asarray(output)
        if batch == 1:
            return output.reshape(1, -1)
        axes = [axis for axis, size in enumerate(output.shape) if size == batch]
        if not axes:
            raise NotImplementedError(f"an output of shape {output.shape} has no batch of {batch}")
        own = self.inputs[0]["axis"]
        return np.moveaxis(output, own if own in axes else axes[0], 0).reshape(batch, -1)

    def _file(self, part: str, index: int) -> Path:
        return self.folder / f"{part}-{index}.npy"


def _synthetic(spec: dict[str, Any], count: int, seed: int) -> Any:
    shape, dtype = spec["shape"], np.dtype(spec["dtype"])
    if dtype.kind != "f":
        if "mask" in spec["name"]:  # Zeros would hide the other inputs.
            return np.ones((count, *shape), dtype)
        # Of a table of unknown size, only rows 0 and 1 are sure to be there.
        return (
            np.random.RandomState(seed)
            .randint(spec["rows"] or 2, size=(count, *shape))
            .astype(dtype)
        )
    if len(shape) == 3 and shape[0] == 3:
        pictures = seeded.images(count, max(shape[1:]), seed)
        return pictures[:, :, : shape[1], : shape[2]].astype(dtype)
    return seeded.uniform((count, *shape), seed).astype(dtype)
