from functools import partial

from paceline_core import figures
from paceline_core.metrics.metric import Metric

_memory = partial(Metric, unit="MB", better="lower", show=figures.size, per_unit=1e6)

METRICS = (
    _memory("memory", "Peak memory", path=("peak_memory_bytes",)),
    _memory("gpu_memory", "GPU memory", path=("gpu_memory_bytes",)),
)
