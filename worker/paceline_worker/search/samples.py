"""The user's own inputs and labels."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.typing import NDArray

from paceline_core.errors import PacelineError
from paceline_worker.search.layout import InputLayout

Array = NDArray[np.generic]

FEWEST = 8
_MOST_CALIBRATING = 32


def read_inputs(file: Path, names: Sequence[str]) -> dict[str, Array]:
    """An array for each of the model's inputs, with the samples along its first axis."""
    arrays = _read(file)
    if len(names) == len(arrays) == 1:
        arrays = dict(zip(names, arrays.values(), strict=True))
    if not set(names) <= set(arrays):
        raise PacelineError(
            f"{file} must be an .npz with an array for each of the model's inputs: "
            f"{', '.join(names)}."
        )
    counts = {len(arrays[name]) for name in names}
    if len(counts) > 1:
        raise PacelineError(f"The arrays in {file} must all have the same number of samples.")
    if min(counts) < FEWEST:
        raise PacelineError(
            f"{file} holds {min(counts)} samples along its first axis. Give at least {FEWEST}."
        )
    return {name: arrays[name] for name in names}


def read_labels(file: Path, count: int) -> Array:
    arrays = list(_read(file).values())
    labels = arrays[0].astype(float).ravel() if len(arrays) == 1 else np.empty(0)
    if len(labels) != count or np.any(labels < 0) or np.any(labels % 1):
        raise PacelineError(f"{file} must hold a class number for each of the {count:,} inputs.")
    return labels.astype(np.int64)


def write(
    folder: Path, layout: InputLayout, arrays: Mapping[str, Array], labels: Array | None
) -> None:
    """Sets a few aside to calibrate int8. Only the others judge it."""
    count = len(next(iter(arrays.values())))
    # Spread out, as a file is often sorted by class.
    aside = np.zeros(count, bool)
    aside[np.linspace(0, count - 1, min(count // 4, _MOST_CALIBRATING), dtype=int)] = True
    for index, each in enumerate(layout.inputs):
        for part, chosen in (("calibration", aside), ("samples", ~aside)):
            values = arrays[each.name][chosen].astype(each.dtype, copy=False)
            np.save(folder / f"{part}-{index}.npy", values)
    if labels is not None:
        np.save(folder / "labels.npy", labels[~aside])


def count_written(folder: Path) -> int:
    return len(np.load(folder / "samples-0.npy", mmap_mode="r"))


def _read(file: Path) -> dict[str, Array]:
    try:
        with file.open("rb") as stream:
            loaded = np.load(stream, allow_pickle=False)
            arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, EOFError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        raise PacelineError(
            f"{file} isn't an array of numbers, or is damaged. Write it with numpy.save or savez."
        ) from error
    for array in arrays.values():
        numeric = isinstance(array, np.ndarray) and array.dtype.kind in "biuf" and array.ndim
        if not numeric or not np.isfinite(array).all():
            raise PacelineError(
                f"{file} must hold only arrays of numbers, with no NaN or infinity."
            )
    return arrays
