import pytest

from paceline_core.config.plan import plan
from paceline_core.config.project_file import parse
from paceline_core.errors import PacelineError
from paceline_core.model.cases import case_key

BENCHMARK = '[[benchmark]]\nname = "encoder"\nrun = "bench.py:encoder"\n'
GRID = BENCHMARK + "params = { layers = [1, 5], batch = [1, 16] }\n"


def cases(text, *filters):
    return plan(parse(text), ["cpu"], "quick", filters)["cpu"]


def test_there_is_a_case_for_each_combination_and_a_step_counts_as_its_batch():
    assert [(case.label, case.samples) for case in cases(GRID)] == [
        ("encoder[layers=1,batch=1]", 1),
        ("encoder[layers=1,batch=16]", 16),
        ("encoder[layers=5,batch=1]", 1),
        ("encoder[layers=5,batch=16]", 16),
    ]


def test_without_a_batch_a_step_counts_as_samples():
    assert cases(BENCHMARK + "samples = 8")[0].samples == 8


@pytest.mark.parametrize(
    ("pattern", "count"),
    [
        ("encoder", 4),
        ("enc?der*", 4),
        ("*batch=16*", 2),
        ("encoder[layers=5,batch=1]", 1),
        ("encoder[batch=1,layers=5]", 1),
    ],
)
def test_a_filter_matches_names_and_labels(pattern, count):
    assert len(cases(GRID, pattern)) == count


@pytest.mark.parametrize(("pattern", "hint"), [("lstm", "rnn/lstm"), ("rnn/grw", "rnn/gru")])
def test_a_filter_that_matches_nothing_is_refused_with_near_matches(pattern, hint):
    with pytest.raises(PacelineError, match=f"matches no case. Did you mean '{hint}'"):
        cases('[measure]\nsuites = ["rnn"]', pattern)


def test_a_pool_with_nothing_left_to_do_is_left_out():
    project = parse('[measure]\nsuites = ["cnn"]')
    assert list(plan(project, ["cpu", "gpu"], "quick", ["*fp16*"])) == ["gpu"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "nothing to measure"),
        (BENCHMARK * 2, "encoder is defined twice"),
        (BENCHMARK + 'params = { batch = ["large"] }', "must be a positive number"),
        (
            BENCHMARK + "".join(f"params.p{n} = {list(range(100))}\n" for n in range(6)),
            "past the limit of 10,000",
        ),
    ],
    ids=range(4),
)
def test_a_file_that_makes_no_sound_list_of_cases_is_refused(text, complaint):
    with pytest.raises(PacelineError, match=complaint):
        cases(text)


def test_identity_ignores_the_order_and_spelling_of_parameters():
    assert case_key("a", {"x": 1, "y": 2.0}) == case_key("a", {"y": 2, "x": 1})
    assert case_key("a", {"x": 1}) != case_key("a", {"x": True})
