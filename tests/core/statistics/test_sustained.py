import dataclasses
import math
import statistics

import pytest

from paceline_core.statistics.stretches import Block, FreeRun, Stretch
from paceline_core.statistics.sustained import Turns, estimate, is_plain
from paceline_core.statistics.verdicts import Rule, is_sized, judge


def blocks(milliseconds, count=120, waiting=0, delay=0):
    """`milliseconds` of computing is a number, or a function of the step's index."""
    each = [milliseconds(i) if callable(milliseconds) else milliseconds for i in range(count)]
    times = ((own + waiting + delay, own, own, delay, delay) for own in each)
    return [Block(*(part / 1000 for part in block)) for block in times]


def side(long, free=None, **facts):
    turns = blocks(10, 18)
    own = FreeRun(free or long[:12], 1, brief=free is None, **facts)
    return Turns(18, [block.wall for block in turns], turns, long=Stretch(long, 1), free=own)


def every(period, milliseconds):
    return lambda index: milliseconds if index % period == period - 1 else 10


def found(*rounds):
    result = estimate(rounds, 0.015)
    return result.cause, pytest.approx(math.expm1(statistics.fmean(result.log_ratios)), abs=0.005)


STEADY = side(blocks(10))


def test_steady_steps_need_no_more_long_rounds():
    result = estimate([(STEADY, STEADY)], 0.015)

    assert (result.cause, result.wants_long_turns, result.wants_free_runs) == (None, False, False)


@pytest.mark.parametrize(
    ("head", "change"),
    [(every(30, 310), -0.5), (every(3, 16), -1 / 6), (lambda i: 10 if i < 60 else 15, -0.2)],
    ids=["stalls", "mildly", "later"],
)
def test_steps_that_the_median_drops_are_counted(head, change):
    assert found((STEADY, side(blocks(head)))) == ("uneven", change)


def test_a_machine_that_slows_both_sides_alike_changes_nothing():
    wandering = side(blocks(lambda i: 18 if 30 < i < 70 else 10))

    assert found((wandering, wandering)) == (None, 0)


def test_unevenness_that_does_not_come_again_was_noise():
    assert found((STEADY, side(blocks(10.4))), (STEADY, STEADY)) == (None, 0)


def test_a_large_stall_is_not_forgotten_because_the_next_round_had_none():
    cause, _ = found((STEADY, side(blocks(every(100, 400)))), (STEADY, STEADY))

    assert cause == "uneven"


def test_stalls_by_the_clock_are_counted_as_often_as_a_plain_loop_meets_them():
    head = side(blocks(every(20, 110)), blocks(every(40, 110)))

    assert found((side(blocks(10), blocks(10)), head)) == ("clock", -0.2)


@pytest.mark.parametrize(("background", "cause"), [(True, "background"), (False, "pauses")])
def test_a_wait_that_passes_while_a_side_is_paused_is_counted(background, cause):
    base = side(blocks(10), blocks(10), background=background)
    head = side(blocks(10), blocks(10, waiting=8), background=background)

    assert found((base, head), (base, head)) == (cause, -4 / 9)


def test_a_loader_that_keeps_up_is_timed_in_turns_after_two_free_runs():
    both = [side(blocks(10), blocks(10), background=True)] * 2

    assert [found(*[both] * count)[0] for count in (1, 2)] == ["background", None]


def test_turns_that_cost_one_side_what_they_save_the_other_are_given_up():
    base = side(blocks(10, waiting=0.3), blocks(10), background=True)
    head = side(blocks(10), blocks(10, waiting=0.3), background=True)

    assert found((base, head), (base, head)) == ("background", -0.03)


def test_helpers_that_make_turns_uneven_are_timed_in_free_runs():
    base = side(blocks(10), blocks(10), background=True)
    head = side(blocks(every(10, 20)), blocks(every(10, 23)), background=True)

    assert found((base, head), (base, head)) == ("background", 1 / 1.13 - 1)


def test_a_loader_on_a_machine_that_is_never_calm_is_never_unchanged():
    crowded = [side(blocks(10), blocks(10, delay=10), background=True)] * 2

    result = estimate([crowded] * 20, 0.015)

    judgement = judge(result.log_ratios, Rule(), result.doubt)
    assert judgement.verdict == "inconclusive"
    assert judgement.interval[0] < -0.1 < judgement.interval[1] < 0.01


def test_a_plain_slowdown_goes_on_until_its_size_is_known():
    rough = [-0.8, -0.9, -1.0, -0.7, -0.9]

    assert judge(rough, Rule()).verdict == "slower"
    assert (is_sized(rough, Rule()), is_sized(rough * 4, Rule())) == (False, True)


def test_sides_that_are_uneven_alike_get_the_level_of_a_plain_loop():
    both = [side(blocks(every(3, 22)))] * 2

    result = estimate([both], 0.015)

    assert result.cause is None
    assert result.seconds == pytest.approx([0.014, 0.014], rel=0.02)


def test_a_wait_that_only_some_steps_of_a_free_run_have_is_counted():
    base = side(blocks(10), blocks(10))
    head = side(blocks(10), (blocks(10, 3) + blocks(10, 1, waiting=30)) * 30)

    assert found((base, head), (base, head)) == ("pauses", -3 / 7)
    assert found((base, head), (base, base)) == (None, 0)


def test_a_head_whose_backlog_never_clears_is_not_faster():
    head = side(blocks(5), blocks(5), background=True, restless=True)

    result = estimate([(side(blocks(10), blocks(10)), head)] * 3, 0.015)

    judgement = judge(result.log_ratios, Rule(), result.doubt)
    assert (judgement.verdict, result.unfinished) == ("inconclusive", True)
    assert judgement.interval[0] < -0.1


def test_nor_is_one_whose_backlog_cleared_in_only_one_round():
    base = side(blocks(10), blocks(10))
    cleared = side(blocks(5), blocks(5), background=True, debt=0.0)
    owing = side(blocks(5), blocks(5), background=True, restless=True)

    result = estimate([(base, cleared)] + [(base, owing)] * 3, 0.015)

    assert judge(result.log_ratios, Rule(), result.doubt).verdict == "inconclusive"


def test_a_round_in_which_one_side_alone_ran_freely_still_counts():
    head = side(blocks(every(3, 16)))
    paused = dataclasses.replace(head, free=None)

    assert found((STEADY, head), (side(blocks(10), blocks(10)), paused)) == ("uneven", -1 / 6)


def test_one_small_stall_is_checked_by_a_like_round_before_more_is_spent_on_it():
    small, large = (estimate([(STEADY, side(blocks(every(100, ms))))], 0.015) for ms in (40, 400))

    assert (small.slight, small.wants_free_runs) == (True, False)
    assert (large.slight, large.wants_free_runs) == (False, True)


def screened(run):
    return dataclasses.replace(side(run), free=None, screened=True)


def test_a_screen_that_agrees_with_the_typical_step_needs_no_long_round():
    wandering = screened(blocks(lambda index: 12 if index % 3 else 6))

    assert found((screened(blocks(10)), wandering)) == (None, 0)


def test_slow_steps_that_only_a_screen_saw_are_counted():
    assert found((screened(blocks(10)), screened(blocks(every(3, 16))))) == ("uneven", -1 / 6)


def test_a_run_that_stalls_or_waits_passes_no_screen():
    runs = (blocks(10), blocks(every(30, 60)), blocks(10, waiting=1))

    assert [is_plain(Stretch(each, 1), 0.015) for each in runs] == [True, False, False]
