from functools import partial

from paceline_core.metrics.metric import Metric

_speedup = partial(Metric, show="{:.2f}×".format, heading="Speed-up", table="int8")

METRICS = (_speedup("speedup", "Speed-up over fp32", "×", "higher", ("speedup",)),)
