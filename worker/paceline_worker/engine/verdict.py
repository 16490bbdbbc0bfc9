"""The result that a case's samples come to, with its reasons in words."""

import math
import statistics
from collections.abc import Iterator

from paceline_core import figures
from paceline_core.metrics.fidelity import fidelity_dropped
from paceline_core.model.cases import Case
from paceline_core.report.gaps import why_inconclusive
from paceline_core.results import CaseResult, Machine, Round
from paceline_core.statistics.later_outputs import check_later_steps, check_steps
from paceline_core.statistics.sustained import Cause
from paceline_core.statistics.verdicts import ratio_error
from paceline_worker.engine import reported
from paceline_worker.engine.process import Problem
from paceline_worker.engine.samples import OUT_OF_TIME, CaseSamples, SideSamples
from paceline_worker.host.sandbox import ITS_LIMIT

_CAUSES: dict[Cause, str] = {
    "uneven": "some steps are slower than others",
    "clock": "some steps stall, at intervals of time",
    "pauses": "it waits for something that goes on between steps",
    "background": "its threads or processes work between steps",
    "queue": "queued work overlaps the next step",
}
_HOW_TO_RENEW = {
    "function": "set `fresh = true`",
    "asv": "give it a `setup`, and `number = 1`",
    "pytest": "use `benchmark.pedantic` with a `setup`",
}
_WORTH_SAYING = math.log(1.05)
_FIRST_STEP_FACTOR = 3
_FIRST_STEP_SECONDS = 0.001  # Cold caches alone can cost a first step this much.


def case_result(samples: CaseSamples, machine: Machine) -> CaseResult:
    base, head = samples.sides.get("base", SideSamples()), samples.sides["head"]
    case, rounds = samples.case, samples.rounds
    result = CaseResult(
        name=case.name,
        params=case.params,
        verdict="measured",
        machine=machine.name,
        threads=machine.threads,
        method="alone",
        rounds=rounds,
        base_figures=base.figures(),
        head_figures=head.figures(),
        operators=samples.operators,
        flame_graph=list(samples.sampled.flame_graph),
        unit=case.unit,
        better=case.direction,
        gate=list(samples.gate),
        mute=case.terms.mute,
        timings=[
            Round(base_ms=_milliseconds(base, index), head_ms=_milliseconds(head, index))
            for index in range(rounds)
            if case.is_timing
        ],
    )
    if head.problem:
        _explain_failure(result, samples, base, head.problem)
    elif not rounds:
        result.verdict = "inconclusive" if "base" in samples.sides else "skipped"
        result.reason = OUT_OF_TIME.reason
    else:
        result.metrics = {metric.name: metric.result() for metric in samples.metrics()}
        result.horizon = min(_horizon(samples.sides[name]) for name in samples.running)
        if not samples.paired:
            _describe_alone(result, samples, base)
        elif samples.is_timed:
            _compare(result, samples, base, head)
        else:
            result.method = "alternating" if samples.alternating else "turns"
            reported.describe(result, case, base.rounds, head.rounds, samples.judgement())
        if result.change is not None:
            result.standard_error = ratio_error(samples.log_ratios())
    return result


def left_out(case: Case, machine: Machine) -> CaseResult:
    return CaseResult(
        **case.model_dump(include={"name", "params", "unit"}),
        verdict="unaffected",
        machine=machine.name,
        threads=machine.threads,
        better=case.direction,
        mute=case.terms.mute,
    )


def _describe_alone(result: CaseResult, samples: CaseSamples, base: SideSamples) -> None:
    if (value := samples.value("head")) > 0:
        result.head = value
        result.reason = _disagreement(samples, None) if samples.is_timed else None
    else:
        result.reason = f"its figure is {figures.number(value)}"
    if base.problem:  # A case is not new if base has run it, or only the sandbox stopped that.
        could_run = base.rounds or ITS_LIMIT in base.problem.reason
        result.verdict = "inconclusive" if could_run else "new"
        result.reason = f"on base: {base.problem.reason}"


def _explain_failure(
    result: CaseResult, samples: CaseSamples, base: SideSamples, problem: Problem
) -> None:
    ran_on_base = bool(base.rounds) and not base.problem
    result.verdict = "skipped" if problem.cause == "skipped" and not ran_on_base else "failed"
    result.reason = problem.reason
    if ran_on_base:
        result.base = max(samples.value("base"), 0) or None
        result.horizon = _horizon(base)
    elif base.problem and base.problem.cause != "skipped":
        result.reason, result.base_failed = f"{problem.reason}; base fails too", True
    elif result.verdict == "skipped" and "base" in samples.sides and not base.problem:
        result.verdict, result.reason = "inconclusive", OUT_OF_TIME.reason  # Base may still run it.


def _compare(
    result: CaseResult, samples: CaseSamples, base: SideSamples, head: SideSamples
) -> None:
    estimate, judgement = samples.estimate(), samples.judgement()
    # Both figures come from one level and the paired change, so the table adds up.
    level = samples.case.samples / statistics.geometric_mean(estimate.seconds)
    result.base = level / math.sqrt(1 + judgement.change)
    result.head = level * math.sqrt(1 + judgement.change)
    result.verdict = judgement.verdict
    result.change, result.interval = judgement.change, judgement.interval
    result.typical_change = math.expm1(statistics.fmean(head.log_ratios(base)))
    result.method = "alternating" if samples.alternating else "turns"
    check = check_steps(base.outputs, head.outputs, samples.case.tolerance)
    check = check_later_steps(base.broken, head.broken, check)
    result.output = check.output

    reasons = [check.reason, _disagreement(samples, result.typical_change)]
    if estimate.unfinished:
        reasons.append(
            "only head's threads or processes never come to rest, so it may leave work undone; "
            "have the step wait for them now and then"
        )
    elif estimate.doubt:
        reasons.append("other work crowded its threads or processes in every round")
    elif judgement.verdict == "inconclusive":
        reasons.append(why_inconclusive(samples.rounds))
    if not samples.case.fresh and not samples.case.builtin:
        reasons += _first_step_warnings(base, head, _HOW_TO_RENEW[samples.case.kind])
    if samples.exclusive:
        reasons.append("the GPU is in exclusive mode, so fresh processes alternated")
    elif samples.alternating:
        reasons.append("both sides didn't fit in memory, so fresh processes alternated")
    old, new = (f and f.fidelity for f in (result.base_figures, result.head_figures))
    if old and new and fidelity_dropped(old, new):
        result.fidelity_dropped = True
        reasons.append("fidelity to fp32 dropped")
    reasons.append(samples.sampled.problem)
    result.reason = "; ".join(filter(None, reasons)) or None


def _disagreement(samples: CaseSamples, typical_change: float | None) -> str | None:
    """Says so if a plain loop doesn't go at the pace of the typical step."""
    estimate, sides = samples.estimate(), [samples.sides[name] for name in samples.running]
    if typical_change is not None:
        gap = math.log1p(typical_change) - statistics.fmean(estimate.log_ratios)
        if abs(gap) > _WORTH_SAYING:
            typical = figures.percent(typical_change, 1)
            return f"the typical step's speed changed by {typical}, but {_why(samples)}"
    gaps = [
        math.log(own / side.seconds()) for own, side in zip(estimate.seconds, sides, strict=True)
    ]
    # Slow steps can't make a loop quicker. If it was, the machine's own speed changed.
    gap = max(gaps if estimate.cause in (None, "uneven", "clock") else map(abs, gaps))
    return _why(samples) if gap > 3 * _WORTH_SAYING else None


def _why(samples: CaseSamples) -> str:
    estimate = samples.estimate()
    times = (
        f"{_time(own)}{f' on {name}' if samples.paired else ''} "
        f"(typically {_time(samples.sides[name].seconds())})"
        for name, own in zip(samples.running, estimate.seconds, strict=True)
    )
    cause = _CAUSES[estimate.cause or "uneven"]
    return f"{cause}, so a plain loop's steps average {' and '.join(times)}"


def _first_step_warnings(base: SideSamples, head: SideSamples, cure: str) -> Iterator[str]:
    """A step that sorts its input in place, or fills a cache, does its work only once."""
    for name, own, other in (("head", head, base), ("base", base, head)):
        first, later = min(own.first_steps), own.seconds()
        usual = max(1, min(other.first_steps) / other.seconds())
        quicker = _FIRST_STEP_FACTOR * later < 2 * other.seconds()
        if quicker and first > _FIRST_STEP_FACTOR * usual * later + _FIRST_STEP_SECONDS:
            yield (
                f"only on {name} are later steps far quicker than the first "
                f"({_time(later)} against {_time(first)}); "
                f"if only the first does the work, {cure}"
            )


def _time(seconds: float) -> str:
    return figures.milliseconds(1000 * seconds)


def _horizon(side: SideSamples) -> int:
    """A case that reports its own figure takes one step at a time."""
    runs = (each for turns in side.rounds for each in (turns.long, turns.free) if each)
    return max((each.horizon for each in runs), default=1)


def _milliseconds(side: SideSamples, index: int) -> list[float]:
    means = side.rounds[index].means if index < len(side.rounds) else []
    return [float(f"{1000 * max(seconds, 1e-12):.5g}") for seconds in means]
