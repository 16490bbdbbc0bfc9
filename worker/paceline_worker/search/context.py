from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paceline_core.model.cases import Case
from paceline_worker.builds.environments import Build
from paceline_worker.engine.process import LaunchOptions
from paceline_worker.engine.process_group import CaseError, ProcessGroup, Resources
from paceline_worker.search.backends import Environment
from paceline_worker.search.candidates import Candidate, Quality, Variant, settings_of
from paceline_worker.search.layout import Input
from paceline_worker.search.request import Request

Group = ProcessGroup[str]

# Longer than a comparison's: candidates differ in how much a cold cache costs them.
TURN_SECONDS = 0.04
TURNS = 7


@dataclass(frozen=True)
class SearchContext(Resources):
    """What all stages of a search share: its environments, its folder and its way to the engine."""

    request: Request
    folder: Path
    builds: dict[str, Build] = field(default_factory=dict)  # By environment.
    inputs: list[Input] = field(default_factory=list)

    def files(self, variant: Variant) -> Path:
        return self.folder / f"{variant.environment.backend}-{variant.form}"

    def arguments(self, candidate: Candidate) -> dict[str, Any]:
        return {
            "folder": str(self.folder),
            "files": str(self.files(candidate.variant)),
            "settings": settings_of(candidate, self.inputs),
        }

    def call(self, group: Group, environment: Environment, function: str, **arguments: Any) -> Any:
        """What a function of `suites/search/trials.py` returns in that environment."""
        self._start(group, environment.name, environment, self.threads)
        request = {"do": "call", "case": _trial(function, arguments).model_dump()}
        return group.ask_one(environment.name, request)["value"]

    def quality(self, group: Group, candidate: Candidate) -> Quality:
        environment = candidate.variant.environment
        return Quality(**self.call(group, environment, "check", **self.arguments(candidate)))

    def set_up(self, group: Group, side: str, candidate: Candidate) -> float:
        """Loads a candidate in that side's process, and returns roughly what a step takes."""
        self._start(group, side, candidate.variant.environment, candidate.threads)
        return group.set_up_one(side, _trial("step", self.arguments(candidate)))

    def run_round(self, candidates: Sequence[Candidate]) -> None:
        """Adds a round, in fresh processes, to their samples. Any that fails is pruned instead."""
        sides, seconds = {each.label: each for each in candidates}, {}
        with self.process_group() as group:
            for side, candidate in sides.items():
                try:
                    seconds[side] = self.set_up(group, side, candidate)
                except CaseError as error:
                    candidate.pruned = error.problem
            while seconds:
                try:
                    turns = group.run_round(seconds, TURNS, TURN_SECONDS)
                except CaseError as error:
                    for side, problem in error.problems.items():
                        sides[side].pruned = problem
                        group.drop(side)
                        del seconds[side]
                    continue
                for side in seconds:
                    sides[side].samples.rounds.append(turns[side])
                return

    def _start(self, group: Group, side: str, environment: Environment, threads: int) -> None:
        launch = LaunchOptions(threads, self.gpu if environment.device == "gpu" else None)
        group.start({side: self.builds[environment.name]}, launch)


def _trial(function: str, arguments: dict[str, Any]) -> Case:
    return Case(name=function, run=f"search.trials:{function}", builtin=True, arguments=arguments)
