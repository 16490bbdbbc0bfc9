"""What is measured of a case. Reports, charts and downloads take their columns from here."""

import importlib

from paceline_core.metrics.metric import Metric

# Each is a module beside this one, with its `METRICS`. They are shown in this order.
_MODULES = ("throughput", "latency", "memory", "speedup", "fidelity")

METRICS: dict[str, Metric] = {
    metric.name: metric
    for module in _MODULES
    for metric in importlib.import_module(f"{__name__}.{module}").METRICS
}
