from functools import partial

from paceline_core import figures
from paceline_core.metrics.metric import Metric

_latency = partial(Metric, unit="ms", better="lower", show=figures.milliseconds)

METRICS = (
    _latency("median", "Median latency", path=("median_ms",), heading="Median"),
    _latency("p95", "95th-percentile latency", path=("p95_ms",), heading="95th percentile"),
)
