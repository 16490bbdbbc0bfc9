"""Fewer points to draw, with nothing of note lost."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np


def thin(values: Sequence[float], most: int, keep: Iterable[int] = ()) -> list[int]:
    """Indices of the ends, of `keep`, and of each stretch's lowest and highest point.

    Those extremes are what spikes and steps consist of.
    """
    if len(values) <= most:
        return list(range(len(values)))
    array, kept = np.asarray(values), {0, len(values) - 1, *keep}
    edges = np.linspace(0, len(values), most // 2).astype(int)
    for start, end in itertools.pairwise(edges):
        kept |= {int(start + array[start:end].argmin()), int(start + array[start:end].argmax())}
    return sorted(kept)
