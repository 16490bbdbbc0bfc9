"""Reads the input model, converts it for each variant, and prunes those that answer wrongly."""

import time
from collections.abc import Sequence
from typing import Any

from paceline_core.errors import PacelineError
from paceline_worker.engine.process import Problem
from paceline_worker.engine.process_group import CaseError
from paceline_worker.engine.samples import OUT_OF_TIME
from paceline_worker.search import samples
from paceline_worker.search.backends import Environment
from paceline_worker.search.candidates import Candidate, Variant, below_floor, short_provider
from paceline_worker.search.context import Group, SearchContext
from paceline_worker.search.layout import DeclaredInput, InputLayout, lay_out
from paceline_worker.search.request import unknown_name


def read_model(context: SearchContext, home: Environment) -> InputLayout:
    """Puts the model and its samples into the search's folder."""
    request, source = context.request, context.request.source()
    context.watcher.activity(f"Reading {request.model}")
    try:
        with context.process_group() as group:
            if source["kind"] == "zoo":
                zoo = context.call(group, home, "zoo_names")
                if source["name"] not in zoo:
                    raise unknown_name(request.model, zoo)
            declared = context.call(group, home, "declared_inputs", model=source)
            layout = _lay_out(context, [DeclaredInput(**each) for each in declared])
            folder, synthetic = str(context.folder), request.inputs is None
            context.call(group, home, "store", model=source, folder=folder, synthetic=synthetic)
    except CaseError as error:
        raise PacelineError(f"Can't read {request.model}: {_fault(error.problem)}.") from error
    return layout


def prepare_variants(
    context: SearchContext, environments: Sequence[Environment], batch: int, deadline: float
) -> list[Variant]:
    """Every variant, converted and checked. The first environment's first is the input model."""
    request, home = context.request, environments[0]
    with context.process_group() as group:
        first, *offered = _offered(context, group, environments)
        others = [
            each
            for each in offered
            if (not request.environment or each.environment.name in request.environment)
            and request.precision in (None, each.precision)
        ]
        context.watcher.expect(1 + len(others))
        _prepare(context, group, first, batch)
        if first.pruned:
            raise PacelineError(
                f"{request.model} doesn't run as it is: {_fault(first.pruned)}. "
                "Check the model, and its --shape or --inputs."
            )
        if waiting := [each for each in others if each.environment.reads != home.reads]:
            context.watcher.activity("Exporting to ONNX")
            try:
                context.call(group, home, "export_onnx", folder=str(context.folder))
            except CaseError as error:
                reason = f"MXNet can't export it to ONNX: {error.problem.reason}"
                for variant in waiting:
                    variant.pruned = Problem("failed", reason)
        # The quick ones first, in case time runs out.
        for variant in sorted(others, key=lambda each: each.precision):
            if not variant.pruned and time.monotonic() > deadline:
                variant.pruned = OUT_OF_TIME
            _prepare(context, group, variant, batch)
    return [first, *others]


def _fault(problem: Problem) -> str:
    return (problem.bad_input or problem.reason).rstrip(".")


def _lay_out(context: SearchContext, declared: Sequence[DeclaredInput]) -> InputLayout:
    request, names = context.request, [each.name for each in declared]
    arrays = samples.read_inputs(request.inputs, names) if request.inputs else {}
    layout = lay_out(declared, request.shape, {k: v.shape[1:] for k, v in arrays.items()})
    if layout.batch and set(request.batch) - {layout.batch}:
        raise PacelineError(
            f"The model takes only batches of {layout.batch}. Leave --batch out, or export it "
            "with a free batch dimension."
        )
    context.inputs[:] = layout.inputs
    (context.folder / "layout.json").write_text(layout.model_dump_json())
    if arrays:
        count = len(arrays[names[0]])
        labels = samples.read_labels(request.labels, count) if request.labels else None
        samples.write(context.folder, layout, arrays, labels)
    return layout


def _offered(
    context: SearchContext, group: Group, environments: Sequence[Environment]
) -> list[Variant]:
    """Each once: every build of ONNX Runtime has the CPU provider."""
    found: dict[tuple[str, str], Variant] = {}
    for environment in environments:
        arguments = {"backend": environment.backend, "device": environment.device}
        try:
            offers: list[dict[str, Any]] = context.call(group, environment, "variants", **arguments)
        except CaseError as error:
            offers = [{"provider": environment.name, "pruned": error.problem}]
        for variant in (Variant(environment, **offer) for offer in offers):
            found.setdefault((variant.label, environment.device), variant)
    return list(found.values())


def _prepare(context: SearchContext, group: Group, variant: Variant, batch: int) -> None:
    if not variant.pruned:
        context.watcher.activity(f"Preparing {variant.label}")
        try:
            variant.pruned = _examine(context, group, Candidate(variant, batch, context.threads))
        except CaseError as error:
            variant.pruned = error.problem
    context.watcher.advance()


def _examine(context: SearchContext, group: Group, candidate: Candidate) -> Problem | None:
    variant, arguments = candidate.variant, context.arguments(candidate)
    environment, files = variant.environment, context.files(variant)
    if not files.exists():
        context.call(group, environment, "convert", **arguments)
    variant.size = sum(file.stat().st_size for file in files.iterdir())
    variant.shares = context.call(group, environment, "providers_used", **arguments)
    if variant.shares and variant.provider not in variant.shares:
        used = " and ".join(map(short_provider, variant.shares))
        return Problem("failed", f"{short_provider(variant.provider)} silently fell back to {used}")
    variant.quality = context.quality(group, candidate)
    return below_floor(variant.quality, context.request)
