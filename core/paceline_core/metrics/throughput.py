from paceline_core.metrics.metric import Metric

MARGIN = 0.01  # A share of the base, which the stopping rule applies to its interval.

METRICS = (Metric("value", "Steadied", None, "higher"), Metric("raw", "Raw", None, "higher"))
