"""The ways to run a model, and all that has been found out about each."""

import math
import statistics
from dataclasses import dataclass, field
from typing import Any

from paceline_core import figures
from paceline_core.statistics import race
from paceline_core.text import plural
from paceline_worker.engine.process import Problem
from paceline_worker.engine.samples import SideSamples
from paceline_worker.search.backends import Environment
from paceline_worker.search.layout import Input
from paceline_worker.search.request import Request


@dataclass(frozen=True)
class Quality:
    """How well a candidate's outputs match the input model's, and the labels."""

    fidelity: float
    top1_agreement: float | None
    accuracy: float | None


@dataclass(eq=False)
class Variant:
    """A backend, provider and precision."""

    environment: Environment
    provider: str
    precision: str = "fp32"
    calibration: str | None = None
    form: str = ""
    quality: Quality | None = None
    size: int | None = None
    shares: dict[str, float] = field(default_factory=dict)  # Of its time, by provider.
    pruned: Problem | None = None

    @property
    def label(self) -> str:
        return variant_label(
            self.environment.backend, self.provider, self.precision, self.calibration
        )


@dataclass(eq=False)
class Candidate:
    """A variant at a batch size and a number of threads."""

    variant: Variant
    batch: int
    threads: int
    scores: dict[int, float] = field(default_factory=dict)
    samples: SideSamples = field(default_factory=SideSamples)
    quality: Quality | None = None  # At its own batch size.
    pruned: Problem | None = None

    @property
    def label(self) -> str:
        gpu = " on the GPU" if self.variant.environment.device == "gpu" else ""
        return f"{self.variant.label}{gpu}, batch {self.batch}, {plural(self.threads, 'thread')}"

    @property
    def peak(self) -> int | None:
        """The most memory that it took in a process of its own."""
        return max((turns.peak for turns in self.samples.rounds), default=0) or None

    def score(self, seconds: float, request: Request) -> float:
        return math.log(self._counted(request) / seconds)

    def seconds(self, request: Request) -> float:
        """What a step takes, by its mean score."""
        return self._counted(request) / math.exp(race.mean_score(self.scores))

    def missed(self, request: Request) -> Problem | None:
        """The constraint that it doesn't meet."""
        # Screening has too few steps for one slow one not to count.
        typical = min if set(self.scores) == {race.SCREEN} else statistics.median
        latency = 1000 * typical(self.samples.latencies())
        if request.max_latency and latency > request.max_latency:
            found, cap = map(figures.milliseconds, (latency, request.max_latency))
            return Problem("max_latency", f"latency of {found} is over the cap of {cap}")
        if request.max_memory and self.peak and self.peak > request.max_memory:
            found, cap = map(figures.size, (self.peak, request.max_memory))
            return Problem("max_memory", f"memory of {found} is over the cap of {cap}")
        return None

    def _counted(self, request: Request) -> int:
        return self.batch if request.goal == "throughput" else 1


def below_floor(quality: Quality, request: Request) -> Problem | None:
    # Rounding alone keeps the closest match from being exactly 1.
    if round(quality.fidelity, 6) >= request.min_fidelity:
        return None
    shown = math.floor(quality.fidelity * 1e4) / 1e4
    reason = f"fidelity of {shown:.4f} is under the floor of {request.min_fidelity:g}"
    return Problem("failed", reason)


def variant_label(backend: str, provider: str, precision: str, calibration: str | None) -> str:
    how = f" ({calibration})" if calibration else ""
    return f"{backend} {short_provider(provider)} {precision}{how}"


def short_provider(provider: str) -> str:
    return provider.removesuffix("ExecutionProvider")


def settings_of(candidate: Candidate, inputs: list[Input]) -> dict[str, Any]:
    """All that a backend is told."""
    variant = candidate.variant
    return {
        "backend": variant.environment.backend,
        "provider": variant.provider,
        "precision": variant.precision,
        "calibration": variant.calibration,
        "device": variant.environment.device,
        "batch": candidate.batch,
        "threads": candidate.threads,
        "inputs": {each.name: each.batched(candidate.batch) for each in inputs},
    }
