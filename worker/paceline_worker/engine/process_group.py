"""Resident processes, of which one runs at a time: asking them, and timing them in turns."""

import random
import select
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from paceline_core.model.cases import Case
from paceline_worker.engine.process import BenchmarkProcess, LaunchOptions, Problem, Reply
from paceline_worker.host.cores import ReservedCpus
from paceline_worker.watcher import Watcher

Side = TypeVar("Side", bound=str)

# Short turns keep the two halves of a pair close in time, which is what cancels the noise.
TURN_SECONDS = 0.01
MOST_TURNS = 18
# Time that a side gets for a case in a round: usually, and at most unless one step is longer.
USUAL_SECONDS = 0.25
LONGEST_SECONDS = 3.0
USUAL_TURNS = 10
# MXNet never frees some of what a case took. Past this much, the next case gets a new process.
LEFTOVER_BYTES = 1e9
OUT_OF_TIME = "the time budget ran out before its turn"

_WARM_SECONDS = 0.02
_GPU_WARM_SECONDS = 1.0  # Its clocks take this long to come up from idle.
_POLL_SECONDS = 0.1


class CaseError(Exception):
    """A case can't go on, for the reason given for each side at fault."""

    def __init__(self, problems: Mapping[Any, Problem]) -> None:
        self.problems = dict(problems)


@dataclass
class Turns:
    """One side's timings of one case in one round, in seconds a step."""

    steps: int = 0
    means: list[float] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Limits:
    timeout: float  # For a set-up or a step.
    memory: int  # Bytes, for all processes together.


class ProcessGroup(Generic[Side]):
    def __init__(self, cpus_reserved: ReservedCpus, limits: Limits, watcher: Watcher) -> None:
        self._reserved, self._limits, self._watcher = cpus_reserved, limits, watcher
        self._timeout = limits.timeout
        self.members: dict[Side, BenchmarkProcess] = {}

    def close(self) -> None:
        while self.members:
            self.members.popitem()[1].close()

    def take_turns(
        self, seconds: Mapping[Side, float], count: int | None = None, length: float = TURN_SECONDS
    ) -> dict[Side, Turns]:
        """Times what is set up. `seconds` is roughly what a step takes on each side."""
        slowest = max(seconds.values())
        # Equal counts meet costs that recur every so many steps equally, if the sides are alike.
        steps = {
            side: max(1, round(length / (slowest if 2 * own > slowest else own)))
            for side, own in seconds.items()
        }
        timings = {side: Turns() for side in seconds}
        # Chance picks who starts, and then they alternate: a side that went twice in a row would
        # find the caches warm.
        order = random.sample(list(seconds), len(seconds))
        for _ in range(count or turn_count(slowest)):
            for side in order:
                request = {"do": "turn", "steps": steps[side], "seconds": slowest}
                reply = self.ask({side: request})[side]
                timings[side].steps += steps[side]
                timings[side].means.append(max(reply["seconds"], 1e-9))
                timings[side].latencies += reply["latencies"]
        return timings

    def ask(self, requests: Mapping[Side, Reply], *, apart: bool = False) -> dict[Side, Reply]:
        """Waits for every reply. With `apart`, the sides work at once, each on cores of its own."""
        if apart:
            for side, cpus in self._places(list(requests)).items():
                self.members[side].pin(cpus)
        for side, request in requests.items():
            self.members[side].send(request)
        replies = self._wait(set(requests))
        if apart:
            for side in requests:
                self.members[side].pin(self._reserved.timing)
        if problems := {side: r for side, r in replies.items() if isinstance(r, Problem)}:
            raise CaseError(problems)
        return {side: reply for side, reply in replies.items() if not isinstance(reply, Problem)}

    def _places(self, sides: list[Side]) -> dict[Side, tuple[int, ...]]:
        places = (self._reserved.timing, self._reserved.spare)
        shuffled = random.sample(sides, len(sides))
        return {side: places[index % 2] for index, side in enumerate(shuffled)}

    def _wait(self, waiting: set[Side]) -> dict[Side, Reply | Problem]:
        replies: dict[Side, Reply | Problem] = {}
        deadline = time.monotonic() + self._timeout
        while waiting := waiting - set(replies):
            self._watcher.check()
            channels = {self.members[side].channel: side for side in waiting}
            ready = select.select(channels, [], [], _POLL_SECONDS)[0]
            for side in map(channels.__getitem__, ready):
                if (reply := self.members[side].receive()) is not None:
                    replies[side] = reply
            if not ready:
                self._check_memory(waiting)
                for side in waiting:
                    if self.members[side].has_ended():
                        replies[side] = self.members[side].crash()
                    elif time.monotonic() > deadline:
                        reason = (
                            f"timed out after {self._timeout:g} s; raise `timeout` if it is slow"
                        )
                        replies[side] = Problem("failed", reason)
        return replies

    def _check_memory(self, working: set[Side]) -> None:
        if sum(process.memory() for process in self.members.values()) > self._limits.memory:
            reason = f"killed at the memory cap of {self._limits.memory / 1e9:.3g} GB"
            raise CaseError(dict.fromkeys(working, Problem("memory", reason)))


def set_up_request(case: Case, launch: LaunchOptions, output_file: str | None = None) -> Reply:
    return {
        "do": "set_up",
        "case": case.model_dump(),
        "warm_seconds": _GPU_WARM_SECONDS if launch.gpu else _WARM_SECONDS,
        "output_file": output_file,
    }


def turn_count(step_seconds: float) -> int:
    turn = max(step_seconds, TURN_SECONDS)
    usual = min(MOST_TURNS, max(USUAL_TURNS, round(USUAL_SECONDS / turn)))
    return max(1, min(usual, round(LONGEST_SECONDS / turn)))
