"""What rounds have measured, and whether it is enough."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from paceline_core.metrics.throughput import SPEED
from paceline_core.model.cases import Case
from paceline_core.results import Figures, Operator, SideName, gain
from paceline_core.statistics import sustained, verdicts
from paceline_core.statistics.outputs import Capture
from paceline_core.statistics.stacks import Sampled
from paceline_core.statistics.stretches import FreeRun
from paceline_core.statistics.sustained import Turns
from paceline_worker.engine import reported
from paceline_worker.engine.budget import Standing
from paceline_worker.engine.metrics import MetricSamples, Readings, metric_samples
from paceline_worker.engine.process import Problem

ROUNDS_ALONE = 3
OUT_OF_TIME = Problem("budget", "the time budget ran out before its turn")


@dataclass
class SideSamples:
    """All that the rounds have shown of one side of a case, or of a search's candidate."""

    rounds: list[Turns] = field(default_factory=list)
    outputs: list[list[Capture]] = field(default_factory=list)  # By round, then by step.
    broken: dict[int, float] = field(default_factory=dict)  # See `later_outputs.Broken`.
    first_steps: list[float] = field(default_factory=list)  # Seconds.
    readings: list[Readings] = field(default_factory=list)  # By round.
    extras: dict[str, Any] = field(default_factory=dict)  # Further fields of `Figures`.
    problem: Problem | None = None

    def seconds(self) -> float:
        """The typical step."""
        return statistics.geometric_mean(statistics.median(turns.means) for turns in self.rounds)

    def latencies(self) -> list[float]:
        return [seconds for turns in self.rounds for seconds in turns.latencies]

    def free_runs(self) -> list[FreeRun]:
        return [turns.free for turns in self.rounds if turns.free]

    def log_ratios(self, base: "SideSamples") -> list[float]:
        """Its typical speed over base's in each round, if they took all their rounds together."""
        return list(map(sustained.typical_log_ratio, zip(base.rounds, self.rounds, strict=False)))

    def figures(self) -> Figures | None:
        if self.problem or not self.rounds:
            return None
        median, p95 = 1000 * np.percentile(self.latencies(), [50, 95])
        # The least, since what an earlier case left in the process can only add to it.
        peak = min(turns.peak for turns in self.rounds) or None
        alone = (each.values for each in self.readings if each.clean)
        starts = [seconds for values in alone for seconds in values.get("startup_time", ())]
        others = {"startup_seconds": statistics.median(starts) if starts else None, **self.extras}
        return Figures(median_ms=median, p95_ms=p95, peak_memory_bytes=peak, **others)


@dataclass(eq=False)
class CaseSamples:
    """The samples of one case on each side, from which its verdict comes."""

    case: Case
    sides: dict[SideName, SideSamples]
    rule: verdicts.Rule
    gate: Sequence[str] = (SPEED,)
    alternating: bool = False
    wide: bool = False  # Whether it starts threads or processes, which get all the host's cores.
    cost: float = 0  # Seconds that its last round took.
    exclusive: bool = False  # Whether it alternates because its GPU takes only one process.
    operators: list[Operator] = field(default_factory=list)
    sampled: Sampled = field(default_factory=Sampled)
    _estimates: dict[object, sustained.Estimate] = field(default_factory=dict)

    @property
    def running(self) -> list[SideName]:
        """The sides still worth timing. Once head is out, one round shows whether base runs."""
        base, head = self.sides.get("base"), self.sides["head"]
        if head.problem and (not base or base.rounds or head.problem.cause != "skipped"):
            return []
        return [name for name, side in self.sides.items() if not side.problem]

    @property
    def paired(self) -> bool:
        return len(self.running) == 2

    @property
    def rounds(self) -> int:
        return min((len(self.sides[name].rounds) for name in self.running), default=0)

    @property
    def is_timed(self) -> bool:
        """Whether Paceline times its steps. If not, they report a figure."""
        return self.case.reading == "loop"

    @property
    def needs_own_process(self) -> bool:
        return not self.is_timed or any(each.needs_own_process for each in self.metrics())

    def start_again(self) -> None:
        """What was timed so far was timed in the wrong way."""
        self._estimates = {}
        self.sides = {name: SideSamples(problem=side.problem) for name, side in self.sides.items()}

    def metrics(self) -> list[MetricSamples]:
        sides = [self.sides[name].readings for name in self.running]
        return metric_samples(self.case, sides, self.gate, self.rule.cases)

    def value(self, name: SideName) -> float:
        """One side's figure by itself, in the case's unit."""
        if self.is_timed:
            return self.case.samples / self.estimate(name).seconds[0]
        return reported.level(self.case, self.sides[name].rounds)

    def log_ratios(self) -> list[float]:
        if self.is_timed:
            return self.estimate().log_ratios
        return reported.log_ratios(self.case, self.sides["base"].rounds, self.sides["head"].rounds)

    def estimate(self, *names: SideName) -> sustained.Estimate:
        """Of the sides named, or else of those running. They must have had a round."""
        sides = names or tuple(self.running)
        rounds = list(zip(*(self.sides[name].rounds for name in sides), strict=False))
        if (key := (sides, len(rounds))) not in self._estimates:
            self._estimates[key] = sustained.estimate(rounds, self.rule.resolution / 2)
        return self._estimates[key]

    def judgement(self) -> verdicts.Judgement:
        doubt = self.estimate().doubt if self.is_timed else 0
        return verdicts.judge(self.log_ratios(), self.rule, doubt)

    def is_settled(self) -> bool:
        if not self.paired or not self.rounds:
            return not self.running or self.rounds >= ROUNDS_ALONE
        if self.rounds >= verdicts.LOOKS[-1]:
            return True
        # More rounds wouldn't lift the doubt about work that is left unfinished.
        doubt = self.estimate().doubt if self.is_timed and not self.estimate().unfinished else 0
        settled = verdicts.is_settled(self.log_ratios(), self.rule, doubt)
        if not settled or self.rule.precision:
            return settled
        sized = verdicts.is_sized(self.log_ratios(), self.rule)
        return sized and not any(metric.wants_rounds() for metric in self.metrics())

    def standing(self, usual_cost: float) -> Standing:
        if not self.rounds or not self.paired:
            return Standing(self.rounds, self.cost if self.rounds else usual_cost, 0, decided=False)
        judgement = self.judgement()
        decided = judgement.verdict != "inconclusive"
        return Standing(
            self.rounds, self.cost, gain(judgement.change, self.case.direction), decided
        )

    def profiled_log_ratio(self) -> float:
        """The part of the change that turns can show, and so a profile."""
        if self.estimate().cause in (None, "uneven", "clock"):
            return statistics.fmean(self.estimate().log_ratios)
        return statistics.fmean(self.sides["head"].log_ratios(self.sides["base"]))

    def is_worth_a_profile(self) -> bool:
        if self.rule.precision or not (self.paired and self.rounds and self.is_timed):
            return False
        judgement = self.judgement()
        changed = judgement.verdict in ("slower", "faster")
        return changed and 0.5 < self.profiled_log_ratio() / math.log1p(judgement.change) < 2
