"""How closely an int8 model follows its fp32 original."""

from paceline_core.metrics.metric import Metric
from paceline_core.results import Fidelity

METRICS = (
    Metric(
        "agreement",
        "Top-1 agreement",
        "share of inputs",
        "higher",
        path=("fidelity", "top1_agreement"),
        margin=0.15,  # It moves in whole inputs, so it is given more room than the cosine.
        show="{:.2f}".format,
        table="int8",
        charted=False,
    ),
    Metric(
        "fidelity",
        "Fidelity to fp32",
        "centred cosine",
        "higher",
        path=("fidelity", "centred_cosine"),
        margin=0.02,
        show="{:.3f}".format,
        heading="Centred cosine",
        table="int8",
    ),
)


def fidelity_dropped(before: Fidelity, after: Fidelity) -> bool:
    return any(m.got_worse(vars(before)[m.path[-1]], vars(after)[m.path[-1]]) for m in METRICS)
