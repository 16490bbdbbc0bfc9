"""A search from start to end."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from paceline_core.config.project_file import Recipe
from paceline_core.config.requirements import read_requirements
from paceline_core.errors import PacelineError
from paceline_core.settings import Settings
from paceline_worker.builds.environments import Environments
from paceline_worker.builds.mxnet_wheels import wheel_obstacle
from paceline_worker.engine.process import Problem
from paceline_worker.host import hardware
from paceline_worker.host.cores import Host
from paceline_worker.host.gpus import Gpu, claim_gpu, find_gpus
from paceline_worker.processes import CommandError
from paceline_worker.search import backends
from paceline_worker.search.backends import Environment
from paceline_worker.search.candidates import Candidate, Variant
from paceline_worker.search.context import SearchContext
from paceline_worker.search.final import Confirmation, confirm
from paceline_worker.search.layout import InputLayout
from paceline_worker.search.race import Race
from paceline_worker.search.request import Request
from paceline_worker.search.variants import prepare_variants, read_model
from paceline_worker.watcher import Watcher

BATCHES = {"cpu": [1, 4, 16], "gpu": [1, 16, 64]}
_PYTHON = "3.11"  # The last that MXNet's NumPy has wheels for.
_TIMEOUT = 1800
# How much of the budget may be gone when each stage ends.
_PREPARED, _SCREENED, _RACED = 0.45, 0.75, 0.9


@dataclass(frozen=True)
class Outcome:
    """All that a search found, from which its report is made."""

    context: SearchContext
    variants: list[Variant]  # The first is the input model.
    candidates: list[Candidate]
    leader: Candidate | None
    final: Confirmation | None
    seconds: float


@contextlib.contextmanager
def search(settings: Settings, request: Request, watcher: Watcher) -> Iterator[Outcome]:
    """The converted models last until the block ends."""
    chosen, host, pythons = _environments(request), Host(settings.lock_dir), request.pythons()
    threads = sorted(set(request.threads) or _thread_counts(), reverse=True)
    host.check_threads(threads[0])
    on_gpu = any(each.device == "gpu" for each in chosen)
    # The user's own files are run as the user.
    with (
        Environments(settings.model_copy(update={"measure_as": None}), watcher) as environments,
        claim_gpu(host, watcher) if on_gpu else contextlib.nullcontext() as gpu,
    ):
        memory, folder = hardware.usable_memory(), environments.scratch()
        context = SearchContext(host, threads[0], gpu, _TIMEOUT, memory, watcher, request, folder)

        def install(one: Environment) -> None:
            recipe, name = Recipe(python=_PYTHON, requirements=one.requirements), one.name
            build = environments.without_checkout(name, recipe, pythons.get(name))
            sandbox = build.sandbox and build.sandbox.reading(*request.files()).writing(folder)
            context.builds[name] = replace(build, sandbox=sandbox)

        install(chosen[0])
        # Before the other environments are made, so that a bad model is refused at once.
        layout, unbuilt = read_model(context, chosen[0]), []
        for each in chosen[1:]:
            if each.name not in pythons and (obstacle := _obstacle(each, gpu)):
                unbuilt.append(Variant(each, each.name, pruned=Problem("skipped", obstacle)))
                continue
            try:
                install(each)
            except CommandError as error:
                reason = f"can't be built: {' '.join(str(error).split())[:500]}"
                unbuilt.append(Variant(each, each.name, pruned=Problem("failed", reason)))
        built = [each for each in chosen if each.name in context.builds]
        outcome = _run(context, layout, built, threads)
        outcome.variants.extend(unbuilt)
        yield outcome


def _run(
    context: SearchContext, layout: InputLayout, built: list[Environment], threads: list[int]
) -> Outcome:
    request, started = context.request, time.monotonic()

    def after(share: float) -> float:
        return started + share * request.budget

    least = _batches(request, layout, "cpu")[0]
    variants = prepare_variants(context, built, least, after(_PREPARED))
    # Those that are quick to time and likely to win first, in case time runs out.
    candidates = [
        Candidate(variant, batch, count)
        for count in threads
        for variant in variants
        for batch in _batches(request, layout, variant.environment.device)
        if not variant.pruned
    ]
    candidates.sort(key=lambda each: (-each.threads, each.batch))
    race = Race(context)
    race.screen(candidates, candidates[0], after(_SCREENED))
    final = None
    while not final and (leader := race.leader(candidates, after(_RACED))):
        final = confirm(context, leader, variants[0], after(1))
    if leader:
        # Screening each variant under the floor shows what the floor costs.
        unfaithful = [each for each in variants if each.pruned and each.quality]
        if extra := [Candidate(each, leader.batch, leader.threads) for each in unfaithful]:
            race.screen(extra, leader, after(1))
            candidates += [each for each in extra if each.scores]
    return Outcome(context, variants, candidates, leader, final, time.monotonic() - started)


def _environments(request: Request) -> list[Environment]:
    """Those to try, of which the first runs the input model as it is."""
    own = "onnx" if request.source()["kind"] == "onnx" else "mxnet"
    able = [each for each in backends.environments().values() if each.reads in (own, "onnx")]
    home = next(each for each in able if each.reads == own)
    if unable := set(request.environment) - {each.name for each in able}:
        raise PacelineError(f"{min(unable)} can't run an ONNX file. Leave that --environment out.")
    devices = {"cpu", "gpu"} if _has_gpu() else {"cpu"}
    names = request.environment or [each.name for each in able if each.device in devices]
    return [home, *(each for each in able if each.name in names and each is not home)]


def _obstacle(environment: Environment, gpu: Gpu | None) -> str | None:
    requirements = read_requirements(environment.requirements, lambda _path: None)
    return wheel_obstacle(requirements, gpu) if gpu else None


def _has_gpu() -> bool:
    with contextlib.suppress(PacelineError):
        return bool(find_gpus())
    return False


def _thread_counts() -> set[int]:
    cores = hardware.socket_cores()
    return {1, max(1, cores // 2), cores}


def _batches(request: Request, layout: InputLayout, device: str) -> list[int]:
    usual = BATCHES[device] if request.goal == "throughput" else [1]
    return [layout.batch] if layout.batch else sorted(set(request.batch)) or usual
