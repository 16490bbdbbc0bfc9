from paceline_core.statistics.allocation import best_pairs
from paceline_core.statistics.stretches import Block
from paceline_core.statistics.sustained import Turns


def turns(means):
    return Turns(len(means), means, [Block(each, each, each, 0, 0) for each in means])


def a_round(scatter, bias=0, step=0.01):
    head = [step * (1 + bias + scatter * sign) for sign in (-1, 1) * 9]
    return turns([step] * 18), turns(head)


def test_steady_turns_get_the_fewest_pairs():
    assert best_pairs([a_round(0.001)], 0.5, 0.03) == 5


def test_scatter_and_a_slow_set_up_buy_more_pairs():
    calm, noisy = [a_round(0.01)], [a_round(0.04)]

    assert best_pairs(calm, 0.5, 0.03) < best_pairs(noisy, 0.5, 0.03) < best_pairs(noisy, 2, 0.03)


def test_processes_that_differ_get_shorter_rounds():
    alike, unlike = [a_round(0.04)] * 2, [a_round(0.04, -0.05), a_round(0.04, 0.05)]

    assert best_pairs(unlike, 0.5, 0.03) < best_pairs(alike, 0.5, 0.03)


def test_a_very_long_step_gets_one_pair():
    assert best_pairs([a_round(0.04, step=20)], 100, 0.03) == 1
