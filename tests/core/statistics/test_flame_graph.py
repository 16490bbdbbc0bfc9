from paceline_core import limits
from paceline_core.statistics.flame_graph import flame_graph
from tests.support.stacks import stacks


def test_calls_follow_their_caller_with_both_sides_times_and_slight_ones_are_dropped():
    base = {"run:1 a:5~": 400, "run:2 b:9": 599, "run:3 slight:1": 1}

    calls = flame_graph(stacks(base, base | {"run:1 a:6! b:9": 200}))

    assert [(c.depth, c.name, c.base_ms, c.head_ms, c.changed) for c in calls] == [
        (0, "run", 1000, 1200, False),
        (1, "a", 400, 600, True),
        (2, "b", 0, 200, False),
        (1, "b", 599, 599, False),
    ]


def test_deep_and_wide_stacks_are_pruned_to_the_limits():
    base = {f"root{index}:1" + " again:2" * 500: 10 for index in range(20)}

    calls = flame_graph(stacks(base, base | {"root0:1": 10}))

    assert len(calls) == limits.FLAME_CALLS
    assert sum(not call.depth for call in calls) == 20
