"""Does one job, from its claim to its outcome."""

import dataclasses
import logging
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from functools import partial

from paceline_core.config.benchmark_snapshot import BenchmarkSnapshot
from paceline_core.config.project_file import parse
from paceline_core.errors import PacelineError, UnreachableError, is_disk_full
from paceline_core.git.command import stoppable
from paceline_core.git.mirror import object_format_of
from paceline_core.model.cases import Case, Device, is_unlisted
from paceline_core.results import Comparison, Machine, SideName
from paceline_core.settings import Settings
from paceline_core.text import printable
from paceline_core.wire import JobOutcome, JobSpec, Listing
from paceline_worker.builds.builder import Builder, BuildError
from paceline_worker.builds.environments import Build
from paceline_worker.builds.large_files import pointer_notes
from paceline_worker.builds.mxnet_wheels import check_wheels
from paceline_worker.builds.native_changes import comparison_notes, history_notes
from paceline_worker.builds.not_built import check_not_built
from paceline_worker.client import Client
from paceline_worker.engine.reference import ReferenceRunner
from paceline_worker.engine.runner import Runner, Scope, open_runner
from paceline_worker.fleet.outbox import Outbox
from paceline_worker.fleet.patience import request
from paceline_worker.fleet.reporter import Reporter
from paceline_worker.fleet.source import ServerMirror
from paceline_worker.host.holding import BreachError
from paceline_worker.host.user import work_folder
from paceline_worker.watcher import StoppedError

logger = logging.getLogger(__name__)

DISK_FULL = "The worker's disk is full. Free some space, or lower PACELINE_CACHE_GB."

# Once there are builds: the job with its suites' cases listed, and a runner for it.
_WithCases = Callable[[Mapping[SideName, Build]], tuple[Runner, JobSpec]]


@dataclasses.dataclass(frozen=True)
class WorkerContext:
    """What all jobs of a worker share."""

    settings: Settings
    client: Client
    outbox: Outbox
    device: Device
    abandon: threading.Event  # Set to hand running jobs back.


def do_job(context: WorkerContext, spec: JobSpec, key: str) -> Exception | None:
    """Returns what stopped it, if anything did. The server has been told either way."""
    failure, path = None, f"/api/worker/jobs/{spec.job}/{spec.attempt}"
    fields = spec.model_dump(include={"project", "run", "job", "attempt"})
    logger.info(
        "Run %d of %s: measuring %s", spec.run, spec.project, spec.commit[:10], extra=fields
    )
    context = dataclasses.replace(context, client=context.client.with_key(key))
    reporter = Reporter(context.client, context.outbox, path, key, context.abandon)
    try:
        with stoppable(reporter.check):
            comparison = _measure(context, spec, path, reporter)
        outcome = JobOutcome(
            state="failed" if comparison.no_verdict else "done",
            error=comparison.no_verdict,
            notes=comparison.notes,
            loaded=comparison.loaded,
        )
    except Exception as error:
        failure, outcome = error, _outcome_of(error, spec, reporter)
    if outcome.error:
        reporter.log(f"{outcome.error.splitlines()[0]}\n")
    reporter.finish(outcome)
    logger.info("Run %d of %s: %s", spec.run, spec.project, outcome.state, extra=fields)
    return failure


def _outcome_of(error: Exception, spec: JobSpec, reporter: Reporter) -> JobOutcome:
    message = printable(str(error))
    if is_disk_full(error):
        return JobOutcome(state="failed", error=f"{DISK_FULL}\n{message}")
    if isinstance(error, BreachError):
        reporter.log("A frozen process woke up on this host, so unfinished cases start afresh.\n")
        return JobOutcome(state="returned")
    if isinstance(error, UnreachableError) or (isinstance(error, StoppedError) and not message):
        return JobOutcome(state="returned", error=message or None)
    if isinstance(error, BuildError) and spec.age < error.patience and not spec.always_time:
        return JobOutcome(state="returned", waits_for=f"the wheel of {error.commit[:10]}")
    if not isinstance(error, PacelineError | StoppedError | OSError):
        logger.exception("A job failed unexpectedly")
        reporter.log(traceback.format_exc())
        message = f"The worker failed, which is a bug in Paceline: {error!r}"
    unbuilt = error.commit if isinstance(error, BuildError) else None
    return JobOutcome(state="failed", error=message, unbuilt=unbuilt)


def _measure(context: WorkerContext, spec: JobSpec, path: str, reporter: Reporter) -> Comparison:
    settings, project = context.settings, parse(spec.project_file)
    if project.measure.device(spec.pool) != context.device:
        raise PacelineError(
            f"The project expects pool {spec.pool!r} to measure on a "
            f"{project.measure.device(spec.pool).upper()}, but this worker has --device "
            f"{context.device}. Set `device` in [measure.pool.{spec.pool}], or restart the worker."
        )
    measure = project.measure.overridden({"threads": spec.threads})
    reporter.deadline = time.monotonic() + project.measure.deadline
    reporter.activity("Fetching the source")
    folder = work_folder(settings, "sources") / f"{spec.source}.git"
    object_format = object_format_of(spec.commit)
    mirror = ServerMirror(folder, context.client, path, reporter, object_format, spec.folder)
    mirror.obtain(spec.benchmarks_commit)
    benchmarks = BenchmarkSnapshot(spec.benchmarks_commit, project)
    with (
        open_runner(settings, measure, spec.pool, spec.size, reporter) as runner,
        Builder(
            settings,
            mirror,
            benchmarks,
            spec.pool,
            reporter,
            spec.keep,
            background=spec.background,
            urgent=not spec.waited,
        ) as builder,
    ):
        reporter.surroundings = runner.surroundings()
        check_wheels(builder, runner.gpu, [spec.commit, spec.base])
        _expect(runner, spec)

        def with_cases(builds: Mapping[SideName, Build]) -> tuple[Runner, JobSpec]:
            builder.set_urgent(True)
            own = spec
            if any(map(is_unlisted, spec.cases)):
                listing = Listing(
                    cases=runner.list_cases(builds, spec.cases, benchmarks.tree(mirror))
                )
                ask = partial(context.client.call, "POST", f"{path}/cases", listing, timeout=120)
                own = JobSpec(**request(ask, reporter.check))
                _expect(runner, own)
            done = set(own.finished)
            return dataclasses.replace(runner, report_cases=own.report_cases, finished=done), own

        if spec.base is None:
            return _measure_alone(builder, spec, with_cases)
        return _compare(builder, spec, spec.base, with_cases)


def _expect(runner: Runner, spec: JobSpec) -> None:
    # An earlier attempt on another kind of machine leaves results that this one adds to.
    wanted = {(machine.name, case.key) for machine in runner.machines for case in spec.cases}
    runner.watcher.expect(len(wanted | set(spec.finished)))


def _measure_alone(builder: Builder, spec: JobSpec, with_cases: _WithCases) -> Comparison:
    head = builder.build(spec.commit, private=not spec.trusted)
    runner, spec = with_cases({"head": head})

    def candidates(machine: Machine, case: Case) -> list[str]:
        known = spec.references.get(machine.name, {}).get(case.key)
        return known or list(filter(None, [spec.first_reference]))

    notes = history_notes(builder, spec.commit) + pointer_notes(builder, head)
    comparison = ReferenceRunner(runner, builder, head).measure(spec.cases, candidates)
    comparison.notes += notes
    return comparison


def _compare(builder: Builder, spec: JobSpec, base: str, with_cases: _WithCases) -> Comparison:
    not_built = check_not_built(builder, base, spec.commit)
    no_verdict, notes = not_built.no_verdict, not_built.notes
    if no_verdict and not spec.always_time:
        return Comparison(base=base, head=spec.commit, cases=[], no_verdict=no_verdict, notes=notes)
    builds: dict[SideName, Build] = {
        "base": builder.build(base, private=not spec.base_trusted),
        "head": builder.build(spec.commit, private=not spec.trusted),
    }
    notes += comparison_notes(builder, builds["base"], builds["head"], not_built.files)
    notes += pointer_notes(builder, builds["head"], builds["base"])
    runner, spec = with_cases(builds)
    scope: Scope = "bare" if spec.always_time else "affected" if spec.affected else "all"
    comparison = runner.compare(builds, builder.mirror, spec.cases, scope)
    if any(case.verdict == "slower" for case in comparison.cases):
        notes += not_built.left_out  # What was found slower is so all the same.
    elif no_verdict:
        comparison.no_verdict = no_verdict
    comparison.notes += notes
    return comparison
