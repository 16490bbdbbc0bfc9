import pytest

from paceline_core.errors import PacelineError
from paceline_worker.search.layout import DeclaredInput, lay_out


def laid_out(shape=None, options=(), sample=None, usual=None):
    declared = [DeclaredInput(name="x", dtype="float32", shape=shape, usual=usual)]
    layout = lay_out(declared, options, {"x": sample} if sample else {})
    return layout.inputs[0].batched(layout.batch or 99)


@pytest.mark.parametrize(
    ("given", "shape"),
    [
        ({"shape": ["batch_size", 3, 8]}, [99, 3, 8]),
        ({"shape": ["", 8]}, [99, 8]),
        ({"shape": [50, "batch", 8]}, [50, 99, 8]),
        ({"shape": [4, 8]}, [4, 8]),
        ({"shape": [50, 4, 8], "options": ["50,N,8"]}, [50, 4, 8]),
        ({"shape": [1, "words"], "options": ["x=N,12"]}, [1, 12]),
        ({"shape": ["n", "words"], "sample": (12,)}, [99, 12]),
        ({"options": ["x=(50, n, 8)"]}, [50, 99, 8]),
        ({"usual": [3, 224, 224]}, [99, 3, 224, 224]),
        ({"usual": [3, 224, 224], "options": ["Nx3x64x64"]}, [99, 3, 64, 64]),
    ],
)
def test_the_model_the_option_and_the_samples_together_give_the_shape(given, shape):
    assert laid_out(**given) == shape


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "like --shape x=N,3,224,224"),
        ({"shape": ["batch", "words"]}, "like --shape x=N,128"),
        ({"options": ["y=N,3"]}, "no input 'y'. It has x"),
        ({"options": ["x=N,0"]}, "Can't read --shape"),
        ({"options": ["x=1,3"]}, "Mark it with N"),
        ({"shape": ["batch", 8], "sample": (9,)}, r"\(8,\) by the model and \(9,\) by --inputs"),
    ],
)
def test_a_shape_that_is_missing_or_at_odds_is_refused_with_the_cure(given, message):
    with pytest.raises(PacelineError, match=message):
        laid_out(**given)


def test_an_input_without_a_batch_is_shared_by_the_whole_batch():
    declared = [
        DeclaredInput(name=name, dtype="float32", shape=shape)
        for name, shape in {"x": ["batch", 8], "mask": [8, 8], "scale": []}.items()
    ]

    assert [each.batched(5) for each in lay_out(declared, [], {}).inputs] == [[5, 8], [8, 8], []]


def test_one_shape_serves_all_inputs_that_are_declared_alike():
    declared = [DeclaredInput(name=name, dtype="int64", shape=["batch", "words"]) for name in "ab"]

    assert [each.shape for each in lay_out(declared, ["b=N,12"], {}).inputs] == [[12], [12]]
