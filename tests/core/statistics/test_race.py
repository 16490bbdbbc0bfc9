import math
import random

import pytest

from paceline_core.statistics.race import anchored, contenders, mean_score


def screened(**speeds):
    return {name: {0: math.log(speed)} for name, speed in speeds.items()}


def test_screening_drops_clear_losers_but_keeps_a_few_in_case_the_leader_was_lucky():
    records = screened(a=100, b=70, c=65, d=60, e=59, hopeless=20)

    assert contenders(records) == ["a", "b", "c", "d"]
    assert contenders(screened(a=100, hopeless=45)) == ["a"]


def test_screening_counts_only_until_there_is_a_full_round():
    assert mean_score({0: 9.0}) == 9.0
    assert mean_score({0: 9.0, 1: 1.0, 2: 2.0}) == 1.5


@pytest.mark.parametrize(
    ("gaps", "goes_on"),
    [
        ([0.05], True),
        ([0.12], False),
        ([0.05, 0.05], False),
        ([0.0, 0.1], True),
        ([0.0] * 7, False),
    ],
)
def test_rounds_go_only_to_those_that_may_still_gain_something(gaps, goes_on):
    leader = {0: 0.0} | dict.fromkeys(range(1, len(gaps) + 1), 0.0)
    other = {0: 0.0} | {number: -gap for number, gap in enumerate(gaps, start=1)}

    assert ("other" in contenders({"leader": leader, "other": other})) == goes_on


def test_one_dropped_behind_a_lucky_leader_returns_once_the_luck_is_known():
    records = screened(lucky=150, b=101, c=100, d=99, best=98)
    assert "best" not in contenders(records)

    for name, score in anchored(dict.fromkeys(contenders(records), 7.0), records).items():
        records[name][1] = score

    assert "best" in contenders(records)


def test_noisy_races_end_within_3_percent_of_the_best_in_a_fraction_of_the_rounds():
    chance, misses, spent = random.Random(0), 0, 0
    for _ in range(200):
        truth = {index: -abs(chance.gauss(0, 0.8)) for index in range(60)}
        records = {key: {0: speed + chance.gauss(0, 0.08)} for key, speed in truth.items()}
        for number in range(1, 7):
            if len(field := contenders(records)) > 1:
                drift, spent = chance.gauss(0, 0.2), spent + len(field)
                seen = {key: truth[key] + drift + chance.gauss(0, 0.02) for key in field}
                for key, score in anchored(seen, records).items():
                    records[key][number] = score
        misses += max(truth.values()) - truth[contenders(records)[0]] > 0.03

    assert misses <= 6
    assert spent / 200 < 60
