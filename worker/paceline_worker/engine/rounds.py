"""One round of a comparison."""

import contextlib
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from paceline_core.model.cases import Case
from paceline_core.results import SideName
from paceline_worker.engine.long_rounds import ClashError, Horizon, LongRound
from paceline_worker.engine.metrics import Readings
from paceline_worker.engine.outputs import read_output
from paceline_worker.engine.process import LaunchOptions, Reply
from paceline_worker.engine.process_group import LEFTOVER_BYTES, TIMED_OUT, CaseError, ProcessGroup
from paceline_worker.engine.provenance import Provenance
from paceline_worker.engine.reported import take_readings
from paceline_worker.engine.samples import CaseSamples

_OUTPUT_ROUNDS = 2  # Enough to tell whether a side repeats itself.
_MOST_REPEATS = 2  # After pauses. A case that makes the host swap causes them itself.
_GPU_SHARE = 0.8  # Libraries choose slower algorithms when memory is short.


class _SqueezedError(Exception):
    """The case has threads or processes of its own, and only one side's cores to run them on."""


class _UsedUpError(Exception):
    """The case's steps change what its set-up made, so it must be set up before each."""


class _PausedError(Exception):
    """The host or container stood still for a while, which would pass for a slow step."""


class ComparisonRound:
    """One round's processes, one for each build, which go through the cases together."""

    def __init__(
        self, group: ProcessGroup[SideName], provenance: Provenance, launch: LaunchOptions
    ) -> None:
        self._group, self._provenance, self._launch = group, provenance, launch
        self._builds = provenance.builds
        self._clean = True  # Whether the latest case was the first in its processes.
        self._repeats = 0  # Of the latest case.
        self.startup = 0.0  # Seconds for the first set-up, with the processes' start and imports.

    def time(self, samples: CaseSamples, horizon: Horizon) -> None:
        """Adds one round to a case's samples, or what went wrong. Or finds that it is wide."""
        goal, plan = samples.rounds + 1, _long_round(samples, horizon)
        self._repeats = 0
        if samples.needs_own_process:
            self._group.close()
        while sides := [name for name in samples.running if len(samples.sides[name].rounds) < goal]:
            if samples.alternating:
                sides = [random.choice(sides)]
            if samples.alternating or not self._may_share_gpu(samples):
                self._group.close()
            try:
                if samples.is_timed:
                    self._time_together(samples, sides, plan)
                else:
                    self._read_together(samples, sides)
            except _SqueezedError:
                samples.wide = True
                samples.start_again()
                break
            except _UsedUpError:
                _make_fresh(samples)
            except _PausedError:
                self._repeats += 1
                self._group.close()
            except CaseError as error:
                if "budget" in error.causes:
                    break
                if plan and isinstance(error, ClashError):
                    plan = replace(plan, screen=None)
                    continue
                if self._launch.gpu and not self._clean:  # Earlier cases may be to blame.
                    self._group.close()
                    continue
                if not samples.alternating and "memory" in error.causes:
                    samples.alternating = True  # Even one side gets another try, by itself.
                    continue
                if samples.case.renewable and _may_be_used_up(error):
                    _make_fresh(samples)
                    continue
                for name in sides:
                    samples.sides[name].problem = error.problems.get(name)
        if samples.rounds:  # All its rounds are to be alike.
            samples.case = samples.case.model_copy(update={"renewable": False})
        # Helpers would go on beside the next case.
        if samples.alternating or samples.wide or not samples.is_timed:
            self._group.close()

    def _may_share_gpu(self, samples: CaseSamples) -> bool:
        """A process keeps the GPU memory that earlier cases took, and seems to use the GPU whatever
        this one does. So a case shares only once it has been seen alone."""
        if not (gpu := self._launch.gpu):
            return True
        needs = [samples.sides[name].extras.get("gpu_memory_bytes") for name in samples.running]
        if not (all(needs) and gpu.memory_bytes):
            return False
        return sum([*filter(None, needs), *gpu.tenants().values()]) < _GPU_SHARE * gpu.memory_bytes

    def _time_together(
        self, samples: CaseSamples, sides: Sequence[SideName], plan: LongRound | None
    ) -> None:
        group, done = self._group, len(samples.sides[sides[0]].rounds)
        wanted = samples.paired and done < _OUTPUT_ROUNDS
        files = {name: str(self._builds[name].scratch / "output") for name in sides if wanted}
        with (
            self._without_pauses(),
            self.loaded(samples.case, files or dict.fromkeys(sides), logged=done == 0) as ready,
        ):
            self._provenance.add({name: reply["modules"] for name, reply in ready.items()})
            if any(reply["used_up"] for reply in ready.values()):
                raise _UsedUpError
            if any(reply["helped"] for reply in ready.values()) and not samples.wide:
                raise _SqueezedError
            seconds = {name: reply["seconds"] for name, reply in ready.items()}
            turns = group.run_round(seconds)
            latest = [self._latest_outputs(sides)] if wanted or plan else []
            if plan:
                if plan.extend(group, ready, turns) and not samples.wide:
                    raise _SqueezedError
                latest.append(self._latest_outputs(sides))
            for name in sides:
                extras = samples.sides[name].extras
                if (gpu := self._launch.gpu) and self._clean:
                    extras["gpu_memory_bytes"] = gpu.tenants().get(group.members[name].pid)
                if samples.case.builtin and done == 0:
                    extras |= group.ask({name: {"do": "against_fp32"}})[name]
        for name in sides:
            side, user = samples.sides[name], self._builds[name].user
            side.rounds.append(turns[name])
            side.first_steps.append(ready[name]["first"])
            values = {
                key: [each[key] for each in ready[name]["metrics"]] for key in samples.case.metrics
            }
            values |= {"peak_memory": [turns[name].peak], "startup_time": [ready[name]["startup"]]}
            if self._clean and (used := side.extras.get("gpu_memory_bytes")):
                values["gpu_memory"] = [used]
            side.readings.append(Readings(values, self._clean))
            read = (each[name] for each in latest if each[name]["broken"] is not None)
            side.broken |= {reply["step"]: reply["broken"] for reply in read}
            if wanted:
                saved = enumerate(ready[name]["outputs"])
                side.outputs.append(
                    [read_output(Path(f"{files[name]}{i}"), p, user) for i, p in saved]
                )

    def _read_together(self, samples: CaseSamples, sides: Sequence[SideName]) -> None:
        if first := not samples.sides[sides[0]].rounds:
            self._provenance.refuse_installed_copies()
        with (
            self._without_pauses(),
            self.loaded(samples.case, dict.fromkeys(sides), logged=first) as ready,
        ):
            self._provenance.add({name: reply["modules"] for name, reply in ready.items()})
            turns = take_readings(self._group, samples.case, sides, first_round=first)
        for name in sides:
            samples.sides[name].rounds.append(turns[name])
            values = {"peak_memory": [turns[name].peak]} if turns[name].peak else {}
            samples.sides[name].readings.append(Readings(values, clean=True))

    @contextlib.contextmanager
    def _without_pauses(self) -> Iterator[None]:
        before = self._group.pauses
        yield
        if self._group.pauses > before and self._repeats < _MOST_REPEATS:
            raise _PausedError

    def _latest_outputs(self, sides: Sequence[SideName]) -> dict[SideName, Reply]:
        return self._group.ask({name: {"do": "latest_output"} for name in sides})

    @contextlib.contextmanager
    def loaded(
        self, case: Case, output_files: Mapping[SideName, str | None], *, logged: bool = False
    ) -> Iterator[dict[SideName, Reply]]:
        """Keeps a case set up on the sides named, and gives what their set-ups replied."""
        group, started = self._group, time.monotonic()
        self._clean = set(group.members) != set(output_files)
        if self._clean:
            group.close()
            group.start({side: self._builds[side] for side in output_files}, self._launch)
        try:
            ready = group.set_up_all(case, output_files)
            self.startup = self.startup or time.monotonic() - started
            yield ready
            for side, process in group.members.items():
                if logged:
                    group.log_output(side, f"{case.label} on ")
                else:
                    process.take_output()
            group.ask({side: {"do": "release"} for side in output_files}, apart=True)
            if any(process.memory() > LEFTOVER_BYTES for process in group.members.values()):
                group.close()
        except CaseError as error:
            for side in group.members:
                group.log_output(side, f"{case.label} on ")
            if len(error.problems) < len(output_files) or error.causes != {"skipped"}:
                group.close()  # All of them, so that the sides keep the same history.
            raise
        except (_SqueezedError, _UsedUpError):
            group.close()  # They are in the middle of the case.
            raise


def _may_be_used_up(error: CaseError) -> bool:
    return any(
        p.cause == "failed" and not p.reason.startswith(TIMED_OUT) for p in error.problems.values()
    )


def _make_fresh(samples: CaseSamples) -> None:
    """A test has no set-up that could be repeated, except by a new process."""
    how = {"reading": "first"} if samples.case.kind == "pytest" else {"fresh": True}
    samples.case = samples.case.model_copy(update={**how, "renewable": False})
    samples.start_again()


def _long_round(samples: CaseSamples, horizon: Horizon) -> LongRound | None:
    """The first round is long, and so are the others while the typical step misleads."""
    if not samples.is_timed:
        return None
    earlier = {name: side.free_runs() for name, side in samples.sides.items()}
    if not samples.rounds:
        screen = None if samples.wide else samples.rule.resolution / 2
        return LongRound(horizon, True, samples.wide, earlier, screen)
    if not (estimate := samples.estimate()).cause:
        return None
    first = [samples.sides[name].rounds[0] for name in samples.running]
    if not estimate.slight:
        horizon = horizon.after(first, samples.rounds, uneven=estimate.cause == "uneven")
    return LongRound(horizon, estimate.wants_long_turns, estimate.wants_free_runs, earlier)
