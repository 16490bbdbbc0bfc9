"""Where a search's candidates run: its environments, its folder and its processes."""

import contextlib
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paceline_core.model.cases import Case
from paceline_worker.builds.environments import Build
from paceline_worker.engine.process import BenchmarkProcess, LaunchOptions, Reply
from paceline_worker.engine.process_group import CaseError, Limits, ProcessGroup, set_up_request
from paceline_worker.host.cores import Host, ReservedCpus
from paceline_worker.host.gpus import Gpu
from paceline_worker.search.backends import Environment
from paceline_worker.search.candidates import Candidate, Variant, settings_of
from paceline_worker.search.layout import Input
from paceline_worker.watcher import Watcher


class TrialError(Exception):
    """Something couldn't be converted or run. The message is the reason."""


@dataclass
class SearchContext:
    folder: Path
    host: Host
    threads: int  # The most that any candidate uses.
    gpu: Gpu | None
    limits: Limits
    watcher: Watcher
    builds: dict[str, Build] = field(default_factory=dict)
    inputs: list[Input] = field(default_factory=list)

    def files(self, variant: Variant) -> Path:
        return self.folder / f"{variant.environment.backend}-{variant.form}"

    def arguments(self, candidate: Candidate) -> dict[str, Any]:
        return {
            "folder": str(self.folder),
            "files": str(self.files(candidate.variant)),
            "settings": settings_of(candidate, self.inputs),
        }

    @contextlib.contextmanager
    def heat(self) -> Iterator["CandidateProcesses"]:
        """Holds the cores for processes that all end with it."""
        with (
            self.host.reserve(self.threads, self.watcher) as cpus_reserved,
            contextlib.closing(CandidateProcesses(self, cpus_reserved)) as heat,
        ):
            yield heat


class CandidateProcesses(ProcessGroup[str]):
    def __init__(self, track: SearchContext, cpus_reserved: ReservedCpus) -> None:
        super().__init__(cpus_reserved, track.limits, track.watcher)
        self._track = track
        self._threads: dict[str, int] = {}

    def call(self, environment: Environment, function: str, **arguments: Any) -> Any:
        """What a function of `suites/search/trials.py` returns in that environment."""
        side = environment.name
        self._start(side, environment, self._track.threads)
        request = {"do": "call", "case": _trial(function, arguments).model_dump()}
        return self.ask_one(side, request)["value"]

    def set_up(self, side: str, candidate: Candidate) -> float:
        """Loads a candidate in that process, and returns roughly what a step takes."""
        launch = self._start(side, candidate.variant.environment, candidate.threads)
        request = set_up_request(_trial("step", self._track.arguments(candidate)), launch)
        return float(self.ask_one(side, request)["seconds"])

    def ask_one(self, side: str, request: Reply) -> Reply:
        try:
            reply = self.ask({side: request})[side]
        except CaseError as error:
            problem = error.problems[side]
            if problem.kind != "skipped":
                self.leave(side)
            raise TrialError(problem.reason) from error
        self._log(side)
        return reply

    def leave(self, side: str) -> None:
        if side in self.members:
            self._log(side)
            self.members.pop(side).close()

    def _start(self, side: str, environment: Environment, threads: int) -> LaunchOptions:
        gpu = self._track.gpu if environment.device == "gpu" else None
        launch = LaunchOptions(threads, gpu, random.randrange(1, 2**32))
        if self._threads.get(side) != threads:
            self.leave(side)
        if side not in self.members:
            self._threads[side] = threads
            build, cpus = self._track.builds[environment.name], self._reserved.timing[:threads]
            self.members[side] = BenchmarkProcess(build, launch, cpus)
        return launch

    def _log(self, side: str) -> None:
        if text := self.members[side].take_output().rstrip():
            self._watcher.log(f"--- {side} printed:\n{text}\n")


def _trial(function: str, arguments: dict[str, Any]) -> Case:
    return Case(name=function, run=f"search.trials:{function}", builtin=True, arguments=arguments)
