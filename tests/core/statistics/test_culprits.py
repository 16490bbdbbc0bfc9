from paceline_core.statistics.culprits import functions_behind
from tests.support.stacks import stacks


def named(base, head):
    return [row.label for row in functions_behind(stacks(base, head))]


def test_a_changed_function_answers_for_the_unchanged_helper_that_it_now_calls_twice():
    base = {"run:1 edited:5~ helper:9": 500, "run:2": 500}

    (row,) = functions_behind(stacks(base, base | {"run:1 edited:6! helper:9": 500}))

    assert row.label == "edited (a.py:6, changed)"
    assert (row.base_ms, row.head_ms, row.share) == (500, 1000, 1)


def test_a_new_helper_counts_as_part_of_the_function_that_calls_it():
    base = {"edited:5~": 1000}

    assert named(base, base | {"edited:6! new:20+": 300}) == ["edited (a.py:6, changed)"]


def test_a_new_method_that_unchanged_code_calls_answers_for_itself():
    base = {"edited:5~ old:9": 1000}

    assert named(base, base | {"edited:5~ old:9 new:20+": 300}) == ["new (a.py:20, changed)"]


def test_of_nested_changed_functions_the_innermost_that_accounts_for_it_is_named():
    base = {"outer:1! inner:5~": 1000}

    assert named(base, base | {"outer:1! inner:6!": 300}) == ["inner (a.py:6, changed)"]


def test_a_changed_function_is_not_blamed_for_being_called_more_often():
    base = {"outer:1~ inner:5~": 300, "outer:1~ inner:6!": 700}
    again = {"outer:2! inner:5~": 300, "outer:2! inner:6!": 700}

    assert named(base, base | again) == ["outer (a.py:2, changed)"]


def test_when_no_edit_accounts_for_it_the_place_that_moved_most_is_named():
    base = {"edited:1! other:7": 500, "edited:2~ loop:9": 500}

    assert named(base, base | {"edited:2~ loop:9": 900}) == ["loop (a.py:9)"]


def test_a_speed_up_names_the_function_that_saves_the_time():
    head = {"edited:5~": 1000}

    (row,) = functions_behind(stacks(head | {"edited:6! helper:9": 400}, head))

    assert (row.name, row.base_ms, row.head_ms) == ("edited", 1400, 1000)
