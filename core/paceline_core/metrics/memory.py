from paceline_core import figures
from paceline_core.metrics.metric import Metric

_PATH = ("peak_memory_bytes",)

METRICS = (Metric("memory", "Peak memory", "MB", "lower", _PATH, show=figures.size, per_unit=1e6),)
