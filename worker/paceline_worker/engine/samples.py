"""What rounds have measured, and the result that it comes to."""

import math
import statistics
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from paceline_core.metrics.fidelity import fidelity_dropped
from paceline_core.model.cases import Case
from paceline_core.report.summary import why_inconclusive
from paceline_core.results import CaseResult, Figures, Machine, Operator, Round, SideName
from paceline_core.statistics import verdicts
from paceline_core.statistics.outputs import Capture, check_outputs
from paceline_worker.engine.process import Problem

ROUNDS_ALONE = 3
OUT_OF_TIME = Problem("budget", "the time budget ran out before its turn")


@dataclass
class Turns:
    """One side's timings of one case in one round, in seconds a step."""

    steps: int = 0
    means: list[float] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)
    peak: int = 0  # Bytes of memory; 0 if it wasn't asked for.


@dataclass
class SideSamples:
    """All that the rounds have shown of one side of a case, or of a search's candidate."""

    rounds: list[Turns] = field(default_factory=list)
    outputs: list[Capture] = field(default_factory=list)
    extras: dict[str, Any] = field(default_factory=dict)  # Further fields of `Figures`.
    problem: Problem | None = None

    def seconds(self) -> float:
        return statistics.geometric_mean(statistics.median(turns.means) for turns in self.rounds)

    def latencies(self) -> list[float]:
        return [seconds for turns in self.rounds for seconds in turns.latencies]

    def log_ratios(self, base: "SideSamples") -> list[float]:
        """Its speed over base's in each round, if they took all their rounds together."""
        pairs = zip(base.rounds, self.rounds, strict=False)
        return [verdicts.round_log_ratio(theirs.means, own.means) for theirs, own in pairs]

    def figures(self) -> Figures | None:
        if self.problem or not self.rounds:
            return None
        median, p95 = 1000 * np.percentile(self.latencies(), [50, 95])
        # The least, since what an earlier case left in the process can only add to it.
        peak = min(turns.peak for turns in self.rounds)
        return Figures(median_ms=median, p95_ms=p95, peak_memory_bytes=peak, **self.extras)


@dataclass(eq=False)
class CaseSamples:
    """The samples of one case on each side, from which its verdict comes."""

    case: Case
    sides: dict[SideName, SideSamples]
    alternating: bool = False
    operators: list[Operator] = field(default_factory=list)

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

    def log_ratios(self) -> list[float]:
        return self.sides["head"].log_ratios(self.sides["base"])

    def is_settled(self, rule: verdicts.Rule) -> bool:
        if self.paired:
            return verdicts.is_settled(self.log_ratios(), rule)
        return not self.running or self.rounds >= ROUNDS_ALONE

    def has_changed(self, rule: verdicts.Rule) -> bool:
        if rule.precision or not self.paired or not self.rounds:
            return False
        return verdicts.judge(self.log_ratios(), rule).verdict in ("slower", "faster")

    def result(self, rule: verdicts.Rule, machine: Machine) -> CaseResult:
        base, head = self.sides.get("base", SideSamples()), self.sides["head"]
        result = CaseResult(
            name=self.case.name,
            params=self.case.params,
            verdict="measured",
            machine=machine.name,
            threads=machine.threads,
            method="alone",
            rounds=self.rounds,
            base_figures=base.figures(),
            head_figures=head.figures(),
            operators=self.operators,
            timings=[
                Round(base_ms=_milliseconds(base, index), head_ms=_milliseconds(head, index))
                for index in range(self.rounds)
            ],
        )
        if head.problem:
            self._explain_failure(result, base, head.problem)
        elif not self.rounds:
            result.verdict = "inconclusive" if self.paired else "skipped"
            result.reason = OUT_OF_TIME.reason
        elif self.paired:
            self._compare(result, base, head, rule)
        else:
            result.head = self.case.samples / head.seconds()
            if base.problem:
                result.verdict, result.reason = "new", f"on base: {base.problem.reason}"
        return result

    def _explain_failure(self, result: CaseResult, base: SideSamples, problem: Problem) -> None:
        ran_on_base = bool(base.rounds) and not base.problem
        result.verdict = "skipped" if problem.cause == "skipped" and not ran_on_base else "failed"
        result.reason = problem.reason
        if ran_on_base:
            result.base = self.case.samples / base.seconds()
        elif base.problem and base.problem.cause != "skipped":
            result.reason += "; base fails too"

    def _compare(
        self, result: CaseResult, base: SideSamples, head: SideSamples, rule: verdicts.Rule
    ) -> None:
        judgement = verdicts.judge(self.log_ratios(), rule)
        # Both figures come from one level and the paired change, so the table adds up.
        level = self.case.samples / math.sqrt(base.seconds() * head.seconds())
        result.base = level / math.sqrt(1 + judgement.change)
        result.head = level * math.sqrt(1 + judgement.change)
        result.verdict = judgement.verdict
        result.change, result.interval = judgement.change, judgement.interval
        result.method = "alternating" if self.alternating else "turns"
        check = check_outputs(base.outputs, head.outputs, self.case.tolerance)
        result.output = check.output

        reasons = [check.reason]
        if judgement.verdict == "inconclusive":
            reasons.append(why_inconclusive(self.rounds))
        if self.alternating:
            reasons.append("both sides didn't fit in memory, so fresh processes alternated")
        old, new = (f and f.fidelity for f in (result.base_figures, result.head_figures))
        if old and new and fidelity_dropped(old, new):
            result.fidelity_dropped = True
            reasons.append("fidelity to fp32 dropped")
        result.reason = "; ".join(filter(None, reasons)) or None


def _milliseconds(side: SideSamples, index: int) -> list[float]:
    means = side.rounds[index].means if index < len(side.rounds) else []
    return [float(f"{1000 * seconds:.5g}") for seconds in means]
