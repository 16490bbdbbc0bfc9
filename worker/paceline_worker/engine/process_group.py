"""The processes of a round, for comparisons and searches alike. One is timed at a time."""

import contextlib
import math
import random
import select
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from paceline_core.model.cases import Case
from paceline_core.statistics.stretches import Block
from paceline_core.statistics.sustained import Turns
from paceline_worker.builds.environments import Build
from paceline_worker.engine.process import BenchmarkProcess, LaunchOptions, Problem, Reply
from paceline_worker.host.cores import Host, ReservedCpus
from paceline_worker.host.gpus import Gpu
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

TIMED_OUT = "timed out"

_WARM_SECONDS = 0.02
_GPU_WARM_SECONDS = 1.0  # Its clocks take this long to come up from idle.
_POLL_SECONDS = 0.1
_PAUSE_SECONDS = 1.0  # Between two looks. It wasn't running, and perhaps the benchmark wasn't.
_SWAP_SECONDS = 0.025  # A virtual core keeps one of its speeds for far longer.


class CaseError(Exception):
    """A case can't go on, for the reason given for each side at fault."""

    def __init__(self, problems: Mapping[Any, Problem]) -> None:
        self.problems = dict(problems)
        self.problem = next(iter(problems.values()))  # The only one, if one side was asked.
        self.causes = {problem.cause for problem in problems.values()}


@dataclass(frozen=True)
class Resources:
    """What measuring may use of a host, and whom it reports to."""

    host: Host
    threads: int  # The most that any process uses.
    gpu: Gpu | None
    timeout: float  # Seconds, for a set-up or a step.
    memory: int  # Bytes, for all processes together.
    watcher: Watcher

    @contextlib.contextmanager
    def process_group(self, *, wide: bool = False) -> Iterator["ProcessGroup[Any]"]:
        """Holds the cores for processes that all end with the block: all cores, if `wide`."""
        with (
            self.host.reserve(self.threads, self.watcher, wide=wide) as cpus,
            contextlib.closing(ProcessGroup[Any](self, cpus)) as group,
        ):
            yield group


class ProcessGroup(Generic[Side]):
    """Benchmark processes, one for each side, that share reserved cores and take turns on them."""

    def __init__(self, resources: Resources, cpus: ReservedCpus) -> None:
        self._resources, self._reserved = resources, cpus
        self._timeout = resources.timeout
        self.deadline = math.inf  # On the monotonic clock. No reply is waited for past it.
        self.members: dict[Side, BenchmarkProcess] = {}
        self.pauses = 0  # How often this process stood still while a side was at work.

    @property
    def can_work_apart(self) -> bool:
        """Whether two sides can work at once, and not be in each other's way."""
        return not self._resources.gpu and self._reserved.spare != self._reserved.timing

    def start(self, builds: Mapping[Side, Build], launch: LaunchOptions) -> None:
        """Starts a process for each side that has none with that many threads."""
        if launch.gpu and launch.gpu.exclusive:
            for other in self.members.keys() - builds.keys():
                self.drop(other)
        for side, cpus in self._places(list(builds)).items():
            if side in self.members and self.members[side].launch.threads != launch.threads:
                self.drop(side)
            if side not in self.members:
                self.members[side] = BenchmarkProcess(builds[side], launch, cpus[: launch.threads])

    def drop(self, side: Side) -> None:
        self.log_output(side)
        self.members.pop(side).close()

    def close(self) -> None:
        while self.members:
            self.members.popitem()[1].close()

    def log_output(self, side: Side, prefix: str = "") -> None:
        if text := self.members[side].take_output().rstrip():
            self._resources.watcher.log(f"--- {prefix}{side} printed:\n{text}\n")

    def set_up_one(self, side: Side, case: Case) -> float:
        """Returns roughly what a step takes."""
        return float(self.ask_one(side, self._set_up_request(side, case, None))["seconds"])

    def set_up_all(self, case: Case, output_files: Mapping[Side, str | None]) -> dict[Side, Reply]:
        """Sets one case up on the sides named: at the same time, if there are cores for that."""
        self._timeout = case.timeout or self._resources.timeout
        requests = {side: self._set_up_request(side, case, f) for side, f in output_files.items()}
        if self.can_work_apart:
            replies = self.ask(requests, apart=True, patience=case.patience)
        else:
            replies = self._one_by_one(requests, case.patience)
        self._check_memory(set(requests))
        # Only now, since frameworks size their thread pools by the cores that they start with.
        for side in requests if self._reserved.wide else ():
            self.members[side].pin(self._reserved.wide)
        return replies

    def run_round(
        self, seconds: Mapping[Side, float], count: int | None = None, length: float = TURN_SECONDS
    ) -> dict[Side, Turns]:
        """Takes turns, and then adds each side's peak memory."""
        turns = self.take_turns(seconds, count, length)
        for side, reply in self.ask({side: {"do": "finish"} for side in seconds}).items():
            turns[side].peak = reply["peak"]
        return turns

    def take_turns(
        self,
        seconds: Mapping[Side, float],
        count: int | None = None,
        length: float = TURN_SECONDS,
        most: float = math.inf,
    ) -> dict[Side, Turns]:
        """Times what is set up, until a side has had `count` turns or `most` seconds.

        `seconds` is roughly what a step takes on each side.
        """
        slowest, steps = max(seconds.values()), steps_a_turn(seconds, length)
        timings = {side: Turns() for side in seconds}
        # Chance picks who starts, and then they alternate: a side that went twice in a row would
        # find the caches warm.
        order = random.sample(list(seconds), len(seconds))
        spent = dict.fromkeys(order, 0.0)
        for _ in range(count or turn_count(slowest)):
            if max(spent.values()) > most:
                break
            for side in order:
                started = time.monotonic()
                request = {"do": "turn", "steps": steps[side], "seconds": slowest}
                reply = self.ask({side: request})[side]
                spent[side] += time.monotonic() - started
                timings[side].steps += steps[side]
                timings[side].means.append(max(reply["seconds"], 1e-9))
                timings[side].blocks.append(Block(*reply["block"]))
                timings[side].latencies += reply["latencies"]
        return timings

    def ask(
        self,
        requests: Mapping[Side, Reply],
        *,
        apart: bool = False,
        swapping: bool = False,
        patience: float = 0,
    ) -> dict[Side, Reply]:
        """Waits for every reply, for `patience` seconds more than the timeout.

        With `apart`, the sides work at once, each on cores of its own. With `swapping` too, they
        keep exchanging those, so that neither has the faster ones.
        """
        places = self._places(list(requests)) if apart else {}
        self._pin(places)
        asked = time.monotonic()
        for side, request in requests.items():
            self.members[side].send(request)
        replies = self._wait(set(requests), asked, patience, places if swapping else {})
        if apart:
            for side in requests:
                self.members[side].pin(self._reserved.timing)
        if problems := {side: r for side, r in replies.items() if isinstance(r, Problem)}:
            raise CaseError(problems)
        return {side: reply for side, reply in replies.items() if not isinstance(reply, Problem)}

    def ask_one(self, side: Side, request: Reply) -> Reply:
        """Logs what the side printed, and drops it if it fails."""
        try:
            reply = self.ask({side: request})[side]
        except CaseError as error:
            if error.problem.cause != "skipped":
                self.drop(side)
            raise
        self.log_output(side)
        return reply

    def _set_up_request(self, side: Side, case: Case, output_file: str | None) -> Reply:
        cold = self.members[side].launch.gpu and self.members[side].is_new
        return {
            "do": "set_up",
            "case": case.model_dump(),
            "warm_seconds": _GPU_WARM_SECONDS if cold else _WARM_SECONDS,
            "output_file": output_file,
        }

    def _one_by_one(self, requests: dict[Side, Reply], patience: float) -> dict[Side, Reply]:
        """On shared cores, spinning threads would make two set-ups at once slower than both."""
        replies: dict[Side, Reply] = {}
        problems: dict[Side, Problem] = {}
        for side in random.sample(list(requests), len(requests)):
            self.members[side].pin(self._reserved.timing)  # It may have started on spare ones.
            try:
                replies |= self.ask({side: requests[side]}, patience=patience)
            except CaseError as error:
                problems[side] = error.problem
                if error.problem.cause == "memory":
                    break
        if problems:
            raise CaseError(problems)
        return replies

    def _places(self, sides: list[Side]) -> dict[Side, tuple[int, ...]]:
        places = (self._reserved.timing, self._reserved.spare)
        shuffled = random.sample(sides, len(sides))
        return {side: places[index % 2] for index, side in enumerate(shuffled)}

    def _pin(self, places: Mapping[Side, tuple[int, ...]]) -> None:
        for side, cpus in places.items():
            self.members[side].pin(cpus)

    def _wait(
        self,
        waiting: set[Side],
        looked: float,
        patience: float,
        swapped: Mapping[Side, tuple[int, ...]],
    ) -> dict[Side, Reply | Problem]:
        replies: dict[Side, Reply | Problem] = {}
        left = self._timeout + patience
        while waiting := waiting - set(replies):
            self._resources.watcher.check()
            if time.monotonic() > self.deadline:
                raise CaseError(dict.fromkeys(waiting, Problem("budget", "the time ran out")))
            channels = {self.members[side].channel: side for side in waiting}
            ready = select.select(channels, [], [], _SWAP_SECONDS if swapped else _POLL_SECONDS)[0]
            swapped = dict(zip(swapped, reversed(list(swapped.values())), strict=True))
            self._pin(swapped)
            for side in map(channels.__getitem__, ready):
                if (reply := self.members[side].receive()) is not None:
                    replies[side] = reply
            before, looked = looked, time.monotonic()
            self.pauses += looked - before > _PAUSE_SECONDS
            left -= min(looked - before, _PAUSE_SECONDS)
            if not ready:
                self._check_memory(waiting)
                for side in waiting:
                    if self.members[side].has_ended():
                        replies[side] = self.members[side].crash()
                    elif left < 0:
                        reason = (
                            f"{TIMED_OUT} after {self._timeout:g} s; raise `timeout` if it is slow"
                        )
                        replies[side] = Problem("failed", reason)
        return replies

    def _check_memory(self, working: set[Side]) -> None:
        if sum(process.memory() for process in self.members.values()) > self._resources.memory:
            reason = f"killed at the memory cap of {self._resources.memory / 1e9:.3g} GB"
            raise CaseError(dict.fromkeys(working, Problem("memory", reason)))


def steps_a_turn(seconds: Mapping[Side, float], length: float = TURN_SECONDS) -> dict[Side, int]:
    """Equal counts meet costs that recur every so many steps equally, if the sides are alike."""
    slowest = max(seconds.values())
    return {
        side: max(1, round(length / (slowest if 2 * own > slowest else own)))
        for side, own in seconds.items()
    }


def turn_count(step_seconds: float) -> int:
    turn = max(step_seconds, TURN_SECONDS)
    usual = min(MOST_TURNS, max(USUAL_TURNS, round(USUAL_SECONDS / turn)))
    return max(1, min(usual, round(LONGEST_SECONDS / turn)))
