"""A case's metrics besides speed: their verdicts, and what further rounds they need."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from paceline_core.metrics import JUDGED
from paceline_core.model.cases import Case, MetricSpec
from paceline_core.results import MetricResult
from paceline_core.statistics.readings import judge_metric, log_ratios, margin_of

# A metric that isn't in `gate` gets this many rounds at most, and only while it seems changed.
_MOST_ROUNDS = 8
_SPIKE = math.log(1.3)


@dataclass(frozen=True)
class Readings:
    """One side's metrics in one round."""

    values: Mapping[str, Sequence[float]]  # Of the user's own, one for each of the first steps.
    clean: bool  # Whether no other case had been in its process.


@dataclass(frozen=True)
class MetricSamples:
    """One metric on both sides, or on head alone, by round."""

    name: str
    spec: MetricSpec
    base: list[float]
    head: list[float]
    clean: list[bool]
    gated: bool
    cases: int  # In the whole report.

    @property
    def needs_own_process(self) -> bool:
        """What earlier cases leave adds to a peak, and what they import is spared a start-up.

        A process for every case would cost an import each, so only a sign of a change buys one.
        """
        if self.name not in ("peak_memory", "gpu_memory", "startup_time"):
            return False
        if self.gated or not self.base:
            return self.gated
        gaps = [new - old for old, new in zip(self.base, self.head, strict=True)]
        if self.name == "gpu_memory":  # It is only ever read from such a process.
            return max(map(abs, gaps)) > self.spec.floor
        shared = judge_metric(self.base, self.head, self.spec, self.cases).verdict
        if self.name == "peak_memory":
            beyond = min(gaps) > self.spec.floor or max(gaps) < -self.spec.floor
            return (beyond and len(gaps) > 1) or shared in ("better", "worse")
        # A slower import shows only where the case came first. The first round also compiles.
        rounds = list(zip(gaps, log_ratios(self.base, self.head), self.clean, strict=True))[1:]
        spikes = [(gap > self.spec.floor and log > _SPIKE, clean) for gap, log, clean in rounds]
        always = len(spikes) > 1 and all(spike for spike, _ in spikes)
        return always or shared in ("better", "worse") or (True, True) in spikes

    def result(self) -> MetricResult:
        base, head = self._counted()
        result = judge_metric(base, head, self.spec, self.cases)
        if self.name == "startup_time" and not any(self.clean) and result.verdict == "unchanged":
            result.verdict = "inconclusive"  # Other cases had made its imports.
        if self.name == "gpu_memory" and base and not self.needs_own_process:
            result.verdict = "unchanged"  # The driver's count has no noise.
        return result

    def wants_rounds(self) -> bool:
        base, head = self._counted()
        if self.result().verdict != "inconclusive":
            return False
        bound = math.log1p(margin_of(self.spec, [*base, *head]))
        ratios = log_ratios(base, head)
        # Only a process of its own would add to what is known of a start-up.
        adds = self.name != "startup_time" or self.needs_own_process
        leaning = adds and (min(ratios) > bound or max(ratios) < -bound)
        unseen = self.needs_own_process and sum(self.clean) < 3
        return self.gated or unseen or (leaning and len(ratios) < _MOST_ROUNDS)

    def _counted(self) -> tuple[list[float], list[float]]:
        kept = range(len(self.head))
        if self.needs_own_process or (self.name == "startup_time" and any(self.clean)):
            # With no clean round yet, one figure, which decides nothing.
            indices = [index for index in kept if self.clean[index]] or [0]
            return [self.base[i] for i in indices if self.base], [self.head[i] for i in indices]
        return self.base, self.head


def metric_samples(
    case: Case, sides: Sequence[Sequence[Readings]], gate: Collection[str], cases: int
) -> list[MetricSamples]:
    """`sides` are base's and head's rounds, or those of head alone."""
    found = []
    for name, spec in {**JUDGED, **case.metrics}.items():
        rounds = [each for each in zip(*sides, strict=False) if all(name in r.values for r in each)]
        if rounds:
            # The latest step that both sides took.
            last = [min(len(side.values[name]) for side in each) - 1 for each in rounds]
            values = [
                [side.values[name][step] for side in each]
                for each, step in zip(rounds, last, strict=True)
            ]
            base = [each[0] for each in values if len(each) > 1]
            clean = [all(side.clean for side in each) for each in rounds]
            head = [each[-1] for each in values]
            found.append(MetricSamples(name, spec, base, head, clean, name in gate, cases))
    return found
