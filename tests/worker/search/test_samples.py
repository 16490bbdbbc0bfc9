import numpy as np
import pytest

from paceline_core.errors import PacelineError
from paceline_worker.search import samples
from paceline_worker.search.layout import Input, InputLayout


def test_what_calibrates_is_spread_over_the_file_and_never_judges(tmp_path):
    layout = InputLayout(inputs=[Input(name="x", dtype="float32", shape=[], axis=0)], batch=None)

    samples.write(tmp_path, layout, {"x": np.arange(12)}, np.arange(12))

    calibration, judged, labels = (
        np.load(tmp_path / f"{name}.npy").tolist()
        for name in ("calibration-0", "samples-0", "labels")
    )
    assert calibration == [0, 5, 11]
    assert judged == labels == [1, 2, 3, 4, 6, 7, 8, 9, 10]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": np.ones(9)}, "an array for each of the model's inputs: a, b"),
        ({"a": np.ones(9), "b": np.ones(8)}, "same number of samples"),
        ({"a": np.ones(3), "b": np.ones(3)}, "holds 3 samples"),
        ({"a": np.full(9, np.nan), "b": np.ones(9)}, "no NaN"),
        ({"a": np.array(["text"] * 9), "b": np.ones(9)}, "only arrays of numbers"),
        ({"a": np.array([{}] * 9), "b": np.ones(9)}, "isn't an array of numbers"),
    ],
)
def test_unfit_inputs_are_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "inputs.npz", **arrays)

    with pytest.raises(PacelineError, match=message):
        samples.read_inputs(tmp_path / "inputs.npz", ["a", "b"])


@pytest.mark.parametrize("save", [np.save, np.savez_compressed])
def test_a_file_cut_short_anywhere_is_refused(tmp_path, save):
    file = tmp_path / "inputs"
    with file.open("wb") as stream:
        save(stream, np.arange(9.0))
    whole = file.read_bytes()

    for length in range(len(whole)):
        file.write_bytes(whole[:length])
        with pytest.raises(PacelineError):
            samples.read_inputs(file, ["x"])


@pytest.mark.parametrize("labels", [[0, 1], [0, 1, -1], [0, 1, 0.5], np.eye(3)])
def test_labels_are_one_class_number_for_each_input(tmp_path, labels):
    np.save(tmp_path / "labels.npy", labels)

    with pytest.raises(PacelineError, match="a class number for each of the 3 inputs"):
        samples.read_labels(tmp_path / "labels.npy", 3)
