"""Reads the input model, converts it for each variant, and prunes those that answer wrongly."""

import time
from collections.abc import Sequence
from typing import Any

from paceline_core.errors import PacelineError
from paceline_worker.engine.process_group import OUT_OF_TIME
from paceline_worker.search import samples
from paceline_worker.search.backends import Environment
from paceline_worker.search.candidates import (
    Candidate,
    Quality,
    Variant,
    below_floor,
    short_provider,
)
from paceline_worker.search.context import CandidateProcesses, SearchContext, TrialError
from paceline_worker.search.layout import DeclaredInput, InputLayout, lay_out
from paceline_worker.search.request import Request, unknown_name


def read_model(track: SearchContext, request: Request, home: Environment) -> InputLayout:
    """Puts the model and its samples into the search's folder."""
    source = request.source()
    track.watcher.activity(f"Reading {request.model}")
    try:
        with track.heat() as heat:
            if source["kind"] == "zoo" and source["name"] not in (
                zoo := heat.call(home, "zoo_names")
            ):
                raise unknown_name(request.model, zoo)
            declared = [
                DeclaredInput(**each) for each in heat.call(home, "declared_inputs", model=source)
            ]
            layout = _lay_out(track, request, declared)
            folder, synthetic = str(track.folder), request.inputs is None
            heat.call(home, "store", model=source, folder=folder, synthetic=synthetic)
    except TrialError as error:
        fault = str(error).removeprefix("ValueError: ").rstrip(".")
        raise PacelineError(f"Can't read {request.model}: {fault}.") from error
    return layout


def _lay_out(
    track: SearchContext, request: Request, declared: Sequence[DeclaredInput]
) -> InputLayout:
    names = [each.name for each in declared]
    arrays = samples.read_inputs(request.inputs, names) if request.inputs else {}
    layout = lay_out(declared, request.shape, {k: v.shape[1:] for k, v in arrays.items()})
    if layout.batch and set(request.batch) - {layout.batch}:
        raise PacelineError(
            f"The model takes only batches of {layout.batch}. Leave --batch out, or export it "
            "with a free batch dimension."
        )
    track.inputs = layout.inputs
    (track.folder / "layout.json").write_text(layout.model_dump_json())
    if arrays:
        count = len(arrays[names[0]])
        labels = samples.read_labels(request.labels, count) if request.labels else None
        samples.write(track.folder, layout, arrays, labels)
    return layout


class Preparing:
    def __init__(
        self, track: SearchContext, request: Request, home: Environment, batch: int
    ) -> None:
        self._track, self._request, self._home, self._batch = track, request, home, batch

    def run(self, environments: Sequence[Environment], deadline: float) -> list[Variant]:
        """Every variant, of which the first is the input model."""
        with self._track.heat() as heat:
            first, *others = self._offered(heat, environments)
            others = [each for each in others if self._wanted(each)]
            self._track.watcher.expect(1 + len(others))
            self._prepare(heat, first)
            if first.pruned:
                fault = first.pruned.removeprefix("ValueError: ").rstrip(".")
                raise PacelineError(
                    f"{self._request.model} doesn't run as it is: {fault}. "
                    "Check the model, and its --shape or --inputs."
                )
            self._export(heat, others)
            # The quick ones first, in case time runs out.
            for variant in sorted(others, key=lambda each: each.precision):
                if not variant.pruned and time.monotonic() > deadline:
                    variant.pruned = OUT_OF_TIME
                self._prepare(heat, variant)
        return [first, *others]

    def _offered(
        self, heat: CandidateProcesses, environments: Sequence[Environment]
    ) -> list[Variant]:
        """Each once: every build of ONNX Runtime has the CPU provider."""
        found: dict[tuple[str, str], Variant] = {}
        for environment in environments:
            arguments = {"backend": environment.backend, "device": environment.device}
            try:
                offers: list[dict[str, Any]] = heat.call(environment, "variants", **arguments)
            except TrialError as error:
                offers = [{"provider": environment.name, "pruned": str(error)}]
            for variant in (Variant(environment, **offer) for offer in offers):
                found.setdefault((variant.label, environment.device), variant)
        return list(found.values())

    def _wanted(self, variant: Variant) -> bool:
        chosen, precision = self._request.environment, self._request.precision
        in_environment = not chosen or variant.environment.name in chosen
        return in_environment and precision in (None, variant.precision)

    def _export(self, heat: CandidateProcesses, variants: Sequence[Variant]) -> None:
        if waiting := [each for each in variants if each.environment.reads != self._home.reads]:
            self._track.watcher.activity("Exporting to ONNX")
            try:
                heat.call(self._home, "export_onnx", folder=str(self._track.folder))
            except TrialError as error:
                for variant in waiting:
                    variant.pruned = f"MXNet can't export it to ONNX: {error}"

    def _prepare(self, heat: CandidateProcesses, variant: Variant) -> None:
        if not variant.pruned:
            self._track.watcher.activity(f"Preparing {variant.label}")
            try:
                variant.pruned = self._examine(heat, variant)
            except TrialError as error:
                variant.pruned = str(error)
        self._track.watcher.advance()

    def _examine(self, heat: CandidateProcesses, variant: Variant) -> str | None:
        environment, files = variant.environment, self._track.files(variant)
        arguments = self._track.arguments(Candidate(variant, self._batch, self._track.threads))
        if not files.exists():
            heat.call(environment, "convert", **arguments)
        variant.size = sum(file.stat().st_size for file in files.iterdir())
        variant.shares = heat.call(environment, "providers_used", **arguments)
        if variant.shares and variant.provider not in variant.shares:
            used = " and ".join(map(short_provider, variant.shares))
            return f"{short_provider(variant.provider)} silently fell back to {used}"
        variant.quality = Quality(**heat.call(environment, "check", **arguments))
        return below_floor(variant.quality, self._request)
