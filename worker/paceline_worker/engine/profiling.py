"""Profiles both sides of a case that changed, to find the cause."""

from paceline_core.results import SideName
from paceline_core.statistics.operators import attribute
from paceline_worker.engine.process_group import ProcessGroup
from paceline_worker.engine.rounds import ComparisonRound
from paceline_worker.engine.samples import CaseSamples


def profile(
    this_round: ComparisonRound, group: ProcessGroup[SideName], samples: CaseSamples
) -> None:
    """Fills in the operators behind a change. The launch must have been for profiling."""
    running = samples.running
    profiles: dict[SideName, dict[str, float]] = {}
    count = None
    if samples.estimate().cause in ("uneven", "clock"):  # It has to meet the slow steps.
        count = max(len(each.long.blocks) for each in samples.sides["head"].rounds if each.long)
    for sides in [[name] for name in running] if samples.alternating else [running]:
        with this_round.loaded(samples.case, dict.fromkeys(sides)) as ready:
            for name in sides:
                group.ask({name: {"do": "start_profile"}})
            seconds = {name: reply["seconds"] for name, reply in ready.items()}
            turns = group.take_turns(seconds, count)
            for name, reply in group.ask({n: {"do": "stop_profile"} for n in sides}).items():
                profiles[name] = {
                    operator: 1000 * seconds / turns[name].steps
                    for operator, seconds in reply["seconds"].items()
                }
    if samples.wide:
        group.close()
    ratio = samples.profiled_log_ratio()
    samples.operators = attribute(profiles["base"], profiles["head"], ratio)
