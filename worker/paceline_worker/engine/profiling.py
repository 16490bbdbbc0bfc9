"""Profiles both sides of a case that changed, to find the cause."""

import math
import os
import statistics
import time
from collections.abc import Iterator, Sequence

from paceline_core.results import SideName
from paceline_core.statistics.culprits import functions_behind
from paceline_core.statistics.flame_graph import flame_graph
from paceline_core.statistics.operators import OUTSIDE, attribute
from paceline_core.statistics.stacks import Sampled, Stacks
from paceline_worker.engine.frames import FrameReader
from paceline_worker.engine.process_group import ProcessGroup
from paceline_worker.engine.provenance import Provenance
from paceline_worker.engine.rounds import ComparisonRound
from paceline_worker.engine.sampler import RawStacks, SamplerError, sampling
from paceline_worker.engine.samples import CaseSamples

# A side's sampling takes longer the smaller the change is, as that needs more samples to show.
_SAMPLING_SECONDS = 1.5
_LEAST_SECONDS, _MOST_SECONDS = 0.6, 5.0
_USUAL_CHANGE = math.log(1.25)

_StepSeconds = dict[SideName, float]


def profile(
    this_round: ComparisonRound,
    group: ProcessGroup[SideName],
    samples: CaseSamples,
    provenance: Provenance,
) -> None:
    """Fills in what lies behind a change. The launch must have been for profiling."""
    try:
        _Profiler(this_round, group, samples, provenance).run()
    except SamplerError as error:  # The verdict stands without it.
        samples.sampled = Sampled(problem=f"its Python code wasn't profiled: {error}")
        group.close()  # They are in the middle of the case.
    if samples.wide:
        group.close()


class _Profiler:
    """By operator if a framework can tell, and by Python function for what operators leave."""

    def __init__(
        self,
        this_round: ComparisonRound,
        group: ProcessGroup[SideName],
        samples: CaseSamples,
        provenance: Provenance,
    ) -> None:
        self._round, self._group = this_round, group
        self._samples, self._provenance = samples, provenance
        self._log_ratio = samples.profiled_log_ratio()
        self._turns: int | None = None
        if samples.estimate().cause in ("uneven", "clock"):  # It has to meet the slow steps.
            rounds = samples.sides["head"].rounds
            self._turns = max(len(each.long.blocks) for each in rounds if each.long)
        self._operators: dict[SideName, dict[str, float]] = {}
        self._stacks: dict[SideName, RawStacks] = {}
        self._qualified = True

    def run(self) -> None:
        samples = self._samples
        for seconds in self._set_ups(samples.running):
            if not self._take_operators(seconds):
                self._take_stacks(seconds)
        if not self._stacks:
            base, head = self._operators["base"], self._operators["head"]
            samples.operators = attribute(base, head, self._log_ratio)
            if not samples.operators or samples.operators[0].name != OUTSIDE:
                return
        for seconds in self._set_ups([n for n in samples.running if n not in self._stacks]):
            self._take_stacks(seconds)
        stacks = self._compared_stacks()
        functions = functions_behind(stacks)
        # After the row that they explain. The others there would repeat the operators.
        explaining = [each for each in functions if each.changed] or functions[:1]
        samples.operators[1:1] = explaining if samples.operators else functions
        samples.sampled = Sampled(flame_graph(stacks))

    def _set_ups(self, sides: Sequence[SideName]) -> Iterator[_StepSeconds]:
        groups = [[name] for name in sides] if self._samples.alternating else [sides]
        for together in filter(None, groups):
            with self._round.loaded(self._samples.case, dict.fromkeys(together)) as ready:
                yield {name: reply["seconds"] for name, reply in ready.items()}

    def _take_operators(self, seconds: _StepSeconds) -> bool:
        """Returns whether every side runs some."""
        group = self._group
        seeing = [n for n in seconds if group.ask({n: {"do": "start_profile"}})[n]["started"]]
        turns = group.take_turns(seconds, self._turns) if len(seeing) == len(seconds) else {}
        replies = group.ask({name: {"do": "stop_profile"} for name in seeing})
        for name, own in turns.items():
            totals = replies[name]["seconds"].items()
            self._operators[name] = {key: 1000 * total / own.steps for key, total in totals}
        return bool(turns)

    def _take_stacks(self, seconds: _StepSeconds) -> None:
        """One side after the other: only proportions count, so the machine's speed doesn't."""
        group, wanted = self._group, _SAMPLING_SECONDS * _USUAL_CHANGE / abs(self._log_ratio)
        # It takes far more samples to tell changed functions apart than to see where time went.
        most = _MOST_SECONDS if self._provenance.changes.functions else _SAMPLING_SECONDS
        for name, step in seconds.items():
            reply = group.ask({name: {"do": "allow_sampling", "worker": os.getpid()}})[name]
            self._qualified &= reply["qualified"]
            with sampling(group.members[name].pid, self._provenance.builds[name].user) as stacks:
                until = time.monotonic() + min(max(wanted, _LEAST_SECONDS), most)
                while time.monotonic() < until:
                    group.take_turns({name: step}, self._turns or 1)
            self._stacks[name] = stacks

    def _compared_stacks(self) -> Stacks:
        reader = FrameReader(self._provenance, qualified=self._qualified)
        counts = {name: reader.steps(name, own) for name, own in self._stacks.items()}
        if not all(counts.values()):
            raise SamplerError("no sample fell within a step; give the step more work to do")
        level = 1000 * statistics.geometric_mean(self._samples.estimate().seconds)
        half = math.exp(self._log_ratio / 2)
        return Stacks.of(counts, {"base": level * half, "head": level / half})
