"""How long a case's rounds should be, to decide it soonest."""

import math
import statistics
from collections.abc import Sequence

import numpy as np

from paceline_core.statistics.sustained import Round, typical_log_ratio

_FEWEST_PAIRS, _MOST_PAIRS = 5, 100
_LONGEST_SECONDS = 6
# Of the resolution. Any verdict takes a few rounds, so rounds that agree more closely save little.
_CLOSE_ENOUGH = 0.4


def best_pairs(rounds: Sequence[Round], overhead: float, resolution: float) -> int:
    """Pairs of turns for the next round, which costs `overhead` seconds besides them.

    More pairs average out the scatter within a round, but only more rounds the bias of a process.
    """
    pairs = [np.log(base.means) - np.log(head.means) for base, head in rounds]
    deviations = np.concatenate([np.abs(each - np.median(each)) for each in pairs])
    # Of a median of n pairs, times √n: 1.48 makes a standard deviation, and 1.25 is its own loss.
    scatter = 1.48 * 1.25 * float(np.median(deviations))
    explained = statistics.fmean(scatter**2 / len(each) for each in pairs)
    between = statistics.variance(map(typical_log_ratio, rounds)) if len(rounds) > 1 else 0
    bias = math.sqrt(max(between - explained, 0))
    cost = sum(statistics.median(block.wall for block in side.blocks) for side in rounds[-1])
    best = scatter / math.hypot(bias, _CLOSE_ENOUGH * resolution) * math.sqrt(overhead / cost)
    most = max(1, min(_MOST_PAIRS, round(_LONGEST_SECONDS / cost)))
    return min(max(round(best), _FEWEST_PAIRS), most)
