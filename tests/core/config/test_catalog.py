import pydantic
import pytest

from paceline_core.config.catalog import SUITES, SuiteOptions, suite_cases
from paceline_core.errors import PacelineError

OWN = {"name": "mine", "symbol": "m.json", "parameters": "m.params", "calibration": "m.npy"}


def cases(suite, size="quick", device="cpu", **options):
    return suite_cases(suite, size, device, SuiteOptions(**options))


def labels(*args, **options):
    return [case.label for case in cases(*args, **options)]


def test_the_quick_cnn_suite_has_two_inference_cases_and_one_of_training():
    assert labels("cnn") == [
        "cnn/resnet18[mode=inference,batch=1,precision=fp32]",
        "cnn/resnet18[mode=training,batch=2,precision=fp32]",
        "cnn/mobilenet[mode=inference,batch=1,precision=fp32]",
    ]


def test_only_int8_has_a_calibration():
    assert labels("quantized") == [
        "quantized/resnet18[precision=fp32,batch=1]",
        "quantized/resnet18[precision=int8,calibration=naive,batch=1]",
    ]


@pytest.mark.parametrize(
    ("suite", "device", "count"),
    [
        ("rnn", "cpu", 4 * 2 * 2 * 2),
        ("cnn", "cpu", 8 * 9 * 2),
        ("cnn", "gpu", 8 * 9 * 2 * 2),
        ("quantized", "cpu", 4 * 4 * 2),
        ("operators", "cpu", 6 * 2 * 2 + 4 + 10),
    ],
)
def test_a_full_suite_has_every_combination_once(suite, device, count):
    full = cases(suite, "full", device)
    assert len(full) == len({case.key for case in full}) == count


@pytest.mark.parametrize("suite", SUITES)
def test_a_step_counts_as_its_batch(suite):
    assert all(case.samples == case.params["batch"] for case in cases(suite, "full"))


def test_any_model_can_be_chosen_at_either_size():
    assert labels("cnn", only=["vgg16"]) == ["cnn/vgg16[mode=inference,batch=1,precision=fp32]"]
    assert {case.name for case in cases("cnn", "full", only=["resnet18"])} == {"cnn/resnet18"}


def test_overrides_replace_values_and_leave_no_duplicates():
    assert labels("cnn", only=["resnet18"], params={"mode": "training", "batch": [4, 8, 4]}) == [
        "cnn/resnet18[mode=training,batch=4,precision=fp32]",
        "cnn/resnet18[mode=training,batch=8,precision=fp32]",
    ]


def test_an_override_leaves_alone_the_workloads_without_that_parameter():
    assert labels("operators", only=["depthwise", "sparse"], params={"storage": "csr"}) == [
        "operators/depthwise[mode=inference,batch=4]",
        "operators/sparse[operator=dense,storage=csr,batch=64]",
    ]


def test_own_models_join_the_quantized_suite():
    *_, case = cases("quantized", models=[OWN])
    assert case.label == "quantized/mine[precision=int8,calibration=naive,batch=1]"
    assert case.arguments["files"]["symbol"] == "m.json"
    assert len(cases("quantized", models=[OWN], only=["mine"])) == 2


def test_memory_grows_with_the_batch_and_is_not_estimated_for_a_gpu():
    options = {"only": ["resnet152"], "params": {"mode": "training", "batch": [1, 256]}}
    small, large = (case.memory / 2**30 for case in cases("cnn", **options))
    assert 1 < small < 3
    assert 40 < large < 60
    assert {case.memory for case in cases("cnn", device="gpu", **options)} == {None}


def test_int8_outputs_may_differ_more_than_fp32_ones():
    assert [case.tolerance for case in cases("quantized")] == [None, 0.1]


@pytest.mark.parametrize(
    ("suite", "options", "message"),
    [
        ("rn", {}, "no suite 'rn'. Did you mean 'rnn'"),
        ("cnn", {"only": ["mobilnet"]}, "suite.cnn.only: .* Did you mean 'mobilenet'"),
        ("rnn", {"params": {"layer": 2}}, "suite.rnn.params: .* Did you mean 'layers'"),
        ("rnn", {"params": {"mode": "train"}}, "params.mode: .* Did you mean 'training'"),
        ("cnn", {"params": {"precision": "int8"}}, "params.precision: .* Choose from fp32, fp16"),
        ("rnn", {"params": {"batch": 0}}, "params.batch: 0 is not a whole number"),
        ("rnn", {"params": {"batch": True}}, "params.batch: True is not a whole number"),
        ("rnn", {"params": {"batch": []}}, "params.batch: give at least one"),
        ("rnn", {"params": {"bidirectional": 1}}, "params.bidirectional: .* from false, true"),
        ("rnn", {"params": {"bidirectional": "true"}}, "write true without quotes"),
        ("cnn", {"models": [OWN]}, "only the quantized suite"),
        ("quantized", {"models": [OWN, OWN]}, "'mine' is taken"),
    ],
)
def test_a_mistake_is_named_with_its_cure(suite, options, message):
    with pytest.raises(PacelineError, match=message):
        cases(suite, **options)


def test_an_own_model_is_not_named_like_a_path():
    with pytest.raises(pydantic.ValidationError, match="name"):
        SuiteOptions(models=[{**OWN, "name": "../mine"}])
