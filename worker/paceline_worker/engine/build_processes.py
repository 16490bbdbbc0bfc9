"""Builds that set one case up together, to take turns at it."""

import contextlib
import random
from collections.abc import Iterator, Mapping

from paceline_core.model.cases import Case
from paceline_worker.builds.environments import Build
from paceline_worker.engine.process import BenchmarkProcess, LaunchOptions, Problem, Reply
from paceline_worker.engine.process_group import (
    LEFTOVER_BYTES,
    CaseError,
    Limits,
    ProcessGroup,
    Side,
    set_up_request,
)
from paceline_worker.host.cores import ReservedCpus
from paceline_worker.watcher import Watcher


class BuildProcesses(ProcessGroup[Side]):
    def __init__(
        self,
        builds: Mapping[Side, Build],
        launch: LaunchOptions,
        cpus_reserved: ReservedCpus,
        limits: Limits,
        watcher: Watcher,
    ) -> None:
        super().__init__(cpus_reserved, limits, watcher)
        self._builds, self._launch = builds, launch

    @contextlib.contextmanager
    def loaded(
        self, case: Case, output_files: Mapping[Side, str | None], *, logged: bool = False
    ) -> Iterator[dict[Side, Reply]]:
        """Keeps a case set up on the sides named, and gives what their set-ups replied."""
        self._timeout = case.timeout or self._limits.timeout
        try:
            yield self._set_up(case, output_files)
            self._collect_output(case, logged)
            self.ask({side: {"do": "release"} for side in output_files}, apart=True)
            if any(process.memory() > LEFTOVER_BYTES for process in self.members.values()):
                self.close()
        except CaseError as error:
            self._collect_output(case, logged=True)
            if len(error.problems) < len(output_files) or any(
                problem.kind != "skipped" for problem in error.problems.values()
            ):
                self.close()  # All of them, so that the sides keep the same history.
            raise

    def _set_up(self, case: Case, output_files: Mapping[Side, str | None]) -> dict[Side, Reply]:
        if set(self.members) != set(output_files):
            self.close()
            for side, cpus in self._places(list(output_files)).items():
                self.members[side] = BenchmarkProcess(self._builds[side], self._launch, cpus)
        requests = {
            side: set_up_request(case, self._launch, file) for side, file in output_files.items()
        }
        if self._launch.gpu or self._reserved.spare == self._reserved.timing:
            replies = self._one_by_one(requests)
        else:
            replies = self.ask(requests, apart=True)
        self._check_memory(set(requests))
        return replies

    def _one_by_one(self, requests: dict[Side, Reply]) -> dict[Side, Reply]:
        """On shared cores, spinning threads would make two set-ups at once slower than both."""
        replies: dict[Side, Reply] = {}
        problems: dict[Side, Problem] = {}
        for side in random.sample(list(requests), len(requests)):
            try:
                replies |= self.ask({side: requests[side]})
            except CaseError as error:
                problems |= error.problems
                if any(problem.kind == "memory" for problem in problems.values()):
                    break
        if problems:
            raise CaseError(problems)
        return replies

    def _collect_output(self, case: Case, logged: bool) -> None:
        for side, process in self.members.items():
            if (text := process.take_output().rstrip()) and logged:
                self._watcher.log(f"--- {case.label} on {side} printed:\n{text}\n")
