"""What a search found, as data. Its JSON is public."""

from dataclasses import asdict
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from paceline_core.results import Machine
from paceline_core.statistics.race import SCREEN
from paceline_worker.engine.process import Cause, Problem
from paceline_worker.host import hardware
from paceline_worker.search import samples
from paceline_worker.search.candidates import Candidate, Variant, short_provider, variant_label
from paceline_worker.search.final import Confirmation
from paceline_worker.search.request import Goal
from paceline_worker.search.run import Outcome

_NOTABLE_SHARE = 0.01


class Entry(BaseModel):
    """One candidate's row in the report, or that of a variant that was never timed."""

    backend: str
    provider: str  # The one that really ran.
    requested_provider: str
    device: str
    precision: str
    calibration: str | None
    batch: int | None = None
    threads: int | None = None
    state: Literal["best", "beaten", "pruned"] = "beaten"
    reason: str | None = None
    cause: Cause | None = Field(None, exclude=True)  # Of its pruning; not in the JSON.
    rounds: int = 0
    speedup: float | None = None
    interval: tuple[float, float] | None = None
    throughput: float | None = None
    latency_ms: float | None = None
    p95_ms: float | None = None
    memory_bytes: int | None = None
    size_bytes: int | None = None
    fidelity: float | None = None
    top1_agreement: float | None = None
    accuracy: float | None = None

    @property
    def label(self) -> str:
        name = variant_label(self.backend, self.provider, self.precision, self.calibration)
        return f"{name} on the GPU" if self.device == "gpu" else name

    def prune(self, problem: Problem) -> None:
        self.state, self.cause, self.reason = "pruned", problem.cause, problem.reason


class Report(BaseModel):
    """The answer of a search, with every candidate."""

    model: str
    machine: str
    goal: Goal
    min_fidelity: float
    synthetic_inputs: bool
    seconds: float
    notes: list[str]
    best: Entry | None
    input: Entry | None  # The input model, at the winner's batch size and threads.
    candidates: list[Entry]


def make_report(outcome: Outcome) -> Report:
    context, request, final = outcome.context, outcome.context.request, outcome.final
    entries = [_entry(each, outcome) for each in outcome.candidates if each is not outcome.leader]
    timed = {each.variant for each in outcome.candidates}
    entries += [_variant_entry(each) for each in outcome.variants if each not in timed]
    entries.sort(key=lambda each: (each.state == "pruned", -(each.speedup or each.throughput or 0)))
    best, original = _finalists(final) if final else (None, None)
    gpu = context.gpu and context.gpu.model
    return Report(
        model=Path(request.model).name,
        machine=Machine(cpu=hardware.cpu_model(), threads=context.threads, gpu=gpu).name,
        goal=request.goal,
        min_fidelity=request.min_fidelity,
        synthetic_inputs=request.inputs is None,
        seconds=outcome.seconds,
        notes=_notes(outcome, entries),
        best=best,
        input=original,
        candidates=[best, *entries] if best else entries,
    )


def _variant_entry(variant: Variant) -> Entry:
    shares, provider = variant.shares, variant.provider
    elsewhere = [
        f"{share:.0%} of its time ran on {short_provider(name)}"
        for name, share in shares.items()
        if name != provider and share >= _NOTABLE_SHARE
    ]
    entry = Entry(
        backend=variant.environment.backend,
        provider=provider
        if provider in shares or not shares
        else max(shares, key=shares.__getitem__),
        requested_provider=provider,
        device=variant.environment.device,
        precision=variant.precision,
        calibration=variant.calibration,
        reason="; ".join(elsewhere) or None,
        size_bytes=variant.size,
        **(asdict(variant.quality) if variant.quality else {}),
    )
    if variant.pruned:
        entry.prune(variant.pruned)
    return entry


def _timed_entry(candidate: Candidate, seconds: float | None) -> Entry:
    entry = _variant_entry(candidate.variant)
    entry = entry.model_copy(update=asdict(candidate.quality) if candidate.quality else {})
    entry.batch, entry.threads = candidate.batch, candidate.threads
    entry.memory_bytes = candidate.peak
    if candidate.pruned and not candidate.variant.pruned:
        entry.prune(candidate.pruned)
    if seconds:
        entry.throughput, entry.latency_ms = candidate.batch / seconds, 1000 * seconds
    return entry


def _entry(candidate: Candidate, outcome: Outcome) -> Entry:
    """On the scale of the winner's fresh figures, so that all rows can be compared."""
    request, leader, final = outcome.context.request, outcome.leader, outcome.final
    if not candidate.scores:
        return _timed_entry(candidate, None)
    if not (leader and final):
        return _timed_entry(candidate, float(np.median(candidate.samples.latencies())))
    seconds = candidate.seconds(request) * final.seconds[final.winner] / leader.seconds(request)
    entry = _timed_entry(candidate, seconds)
    entry.rounds = len(set(candidate.scores) - {SCREEN})
    if base := final.seconds.get(final.original):
        gain = candidate.score(seconds, request) - final.original.score(base, request)
        entry.speedup = float(np.exp(gain))
    return entry


def _finalists(final: Confirmation) -> tuple[Entry, Entry]:
    best, original = (
        _timed_entry(each, final.seconds.get(each)) for each in (final.winner, final.original)
    )
    for entry, candidate in ((best, final.winner), (original, final.original)):
        if entry.latency_ms and original.latency_ms:
            entry.speedup = original.latency_ms / entry.latency_ms
        if entry.latency_ms:
            entry.rounds = len(final.winner.samples.rounds)
            entry.p95_ms = 1000 * float(np.percentile(candidate.samples.latencies(), 95))
    best.state = "best"
    if final.judgement and (interval := final.judgement.interval):
        best.interval = (1 + interval[0], 1 + interval[1])
    return best, best if final.original is final.winner else original


def _notes(outcome: Outcome, entries: list[Entry]) -> list[str]:
    request, count = outcome.context.request, samples.count_written(outcome.context.folder)
    notes = [
        f"Fidelity is measured on {count:,} of your inputs; the others calibrated int8."
        if request.inputs
        else f"Fidelity is measured on {count} synthetic inputs, so it says little about accuracy "
        "on yours. Give --inputs and --labels for that."
    ]
    if request.source()["kind"] == "zoo" and not request.params:
        notes.append("The weights are seeded, not trained. Give --params for a model to ship.")
    if outcome.final and (fault := outcome.final.original.pruned):
        notes.append(
            f"There is no speed-up, as the input model failed at this batch size: {fault.reason}"
        )
    if untried := sum(each.cause == "budget" for each in entries):
        notes.append(f"The time ran out with {untried} of the candidates untried. Raise --budget.")
    return notes
