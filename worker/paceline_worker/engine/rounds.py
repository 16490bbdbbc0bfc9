"""One case's part in a round: timing it, or profiling it."""

import contextlib
import os
import random
import stat
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paceline_core.results import SideName
from paceline_core.statistics.operators import attribute
from paceline_core.statistics.outputs import Capture, Part
from paceline_worker.engine.build_processes import BuildProcesses
from paceline_worker.engine.process import Problem, Reply
from paceline_worker.engine.process_group import CaseError
from paceline_worker.engine.provenance import Provenance
from paceline_worker.engine.samples import CaseSamples
from paceline_worker.host.gpus import Gpu
from paceline_worker.host.user import User

_OUTPUT_ROUNDS = 2  # Enough to tell whether a side repeats itself.


def time_case(
    processes: BuildProcesses[SideName],
    samples: CaseSamples,
    provenance: Provenance,
    gpu: Gpu | None,
) -> None:
    """Adds one round to the tally, or what went wrong."""
    goal = samples.rounds + 1
    while sides := [name for name in samples.running if len(samples.sides[name].rounds) < goal]:
        if samples.alternating:
            sides = [random.choice(sides)]
        # A GPU keeps what earlier cases took, and would seem in use whatever this one does.
        if samples.alternating or gpu:
            processes.close()
        try:
            _time_together(processes, samples, sides, provenance, gpu)
        except CaseError as error:
            _note_problems(samples, sides, error.problems)
    if samples.alternating:
        processes.close()


def _note_problems(
    samples: CaseSamples, sides: Sequence[SideName], problems: dict[SideName, Problem]
) -> None:
    if not samples.alternating and any(problem.kind == "memory" for problem in problems.values()):
        samples.alternating = True  # Even one side gets another try, in a process of its own.
        return
    for name in sides:
        samples.sides[name].problem = problems.get(name)


def _time_together(
    processes: BuildProcesses[SideName],
    samples: CaseSamples,
    sides: Sequence[SideName],
    provenance: Provenance,
    gpu: Gpu | None,
) -> None:
    done = len(samples.sides[sides[0]].rounds)
    wanted = samples.paired and done < _OUTPUT_ROUNDS
    files = {
        name: str(provenance.builds[name].scratch / "output") if wanted else None for name in sides
    }
    with processes.loaded(samples.case, files, logged=done == 0) as ready:
        provenance.add({name: reply["modules"] for name, reply in ready.items()})
        turns = processes.take_turns({name: reply["seconds"] for name, reply in ready.items()})
        finished = processes.ask({name: {"do": "finish"} for name in sides})
        for name in sides:
            extras = samples.sides[name].extras
            if gpu:
                extras["gpu_memory_bytes"] = gpu.tenants().get(processes.members[name].pid)
            if samples.case.builtin and done == 0:
                extras |= processes.ask({name: {"do": "against_fp32"}})[name]
    for name in sides:
        samples.sides[name].rounds.append(turns[name])
        samples.sides[name].peaks.append(finished[name]["peak"])
        if file := files[name]:
            user = provenance.builds[name].user
            samples.sides[name].outputs.append(read_output(Path(file), ready[name]["output"], user))


def read_output(file: Path, parts: list[Reply], user: User | None = None) -> Capture:
    """Measured code may have put a pipe there, or a link to what only the worker can read."""
    values, start, capture = np.empty(0), 0, []
    count, flags = sum(part["count"] for part in parts), os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    with contextlib.suppress(OSError), open(os.open(file, flags), "rb") as stream:
        facts = os.fstat(stream.fileno())
        if stat.S_ISREG(facts.st_mode) and (not user or facts.st_uid == user.uid):
            values = np.fromfile(stream, count=count)
    if len(values) < count:
        return []
    for part in parts:
        capture.append(Part(part["form"], part["kind"], values[start : start + part["count"]]))
        start += part["count"]
    return capture


def profile_case(processes: BuildProcesses[SideName], samples: CaseSamples) -> None:
    """Fills in the operators behind a change. The line must have been launched for profiling."""
    profiles: dict[SideName, dict[str, float]] = {}
    for sides in [[name] for name in samples.running] if samples.alternating else [samples.running]:
        with processes.loaded(samples.case, dict.fromkeys(sides)) as ready:
            for name in sides:
                processes.ask({name: {"do": "start_profile"}})
            turns = processes.take_turns({name: reply["seconds"] for name, reply in ready.items()})
            for name, reply in processes.ask(
                {name: {"do": "stop_profile"} for name in sides}
            ).items():
                profiles[name] = {
                    operator: 1000 * seconds / turns[name].steps
                    for operator, seconds in reply["seconds"].items()
                }
    ratios = samples.log_ratios()
    samples.operators = attribute(profiles["base"], profiles["head"], sum(ratios) / len(ratios))
