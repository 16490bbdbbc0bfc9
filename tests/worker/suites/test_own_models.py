import pytest

from paceline_core.config.catalog import SuiteOptions, suite_cases

SAVE_CHECKPOINT = """
    from suites.seeded import images, uniform
    net = mx.sym.Convolution(mx.sym.var("image"), kernel=(3, 3), num_filter=16, name="filters")
    net = mx.sym.Activation(net, act_type="relu")
    net = mx.sym.SoftmaxOutput(mx.sym.FullyConnected(net, num_hidden=10, name="top"), name="loss")
    shapes = dict(zip(net.list_arguments(), net.infer_shape(image=(1, 3, 16, 16))[0]))
    weights = {
        name: mx.nd.array(uniform(shape, seed))
        for seed, (name, shape) in enumerate(shapes.items())
        if name.endswith(("weight", "bias"))
    }
    mx.model.save_checkpoint("mine", 0, net, weights, {})
    np.savez("inputs", image=images(40, 16))
    np.save("few", images(32, 16))
    # Calibrated on faint inputs, int8 clips the ordinary ones that are held out.
    np.save("faint", np.concatenate([images(8, 16) / 1000, images(32, 16, seed=1)]))
    result = None
"""


def int8_case(name, mode="naive", **changes):
    model = {
        "name": name,
        "symbol": "mine-symbol.json",
        "parameters": "mine-0000.params",
        "calibration": "inputs.npz",
        "input": "image",
    }
    params = {"precision": "int8", "calibration": mode, "batch": 5}
    options = SuiteOptions(models=[model | changes], only=[name], params=params)
    (case,) = suite_cases("quantized", "quick", "cpu", options)
    return case


@pytest.fixture(scope="module")
def checkout(mxnet_python, run_script, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    run_script(mxnet_python, folder, SAVE_CHECKPOINT)
    return folder


@pytest.mark.parametrize("python", ["mxnet_python", "mxnet2_python"])
def test_fidelity_tells_a_sound_calibration_from_a_broken_one(
    python, request, run_script, checkout
):
    script = """
        steps = [set_up(case) for case in cases]
        result = [steps[0]().shape, steps[0].fp32()().shape, *(step.fidelity() for step in steps)]
    """
    cases = [int8_case(python, "entropy"), int8_case(f"{python}-faint", calibration="faint.npy")]
    int8, fp32, sound, broken = run_script(request.getfixturevalue(python), checkout, script, cases)
    assert int8 == fp32 == [5, 10]
    assert sound["centred_cosine"] > 0.98
    assert broken["centred_cosine"] < 0.8
    assert broken["top1_agreement"] < sound["top1_agreement"]


def test_a_mistake_in_a_model_s_files_is_explained(mxnet_python, run_script, checkout):
    script = """
        result = []
        for case in cases:
            try:
                set_up(case)
            except (OSError, ValueError) as error:
                result.append(str(error))
    """
    cases = [
        int8_case("lost", symbol="lost.json"),
        int8_case("few", calibration="few.npy"),
        int8_case("misnamed", input="data"),
    ]
    lost, few, misnamed = run_script(mxnet_python, checkout, script, cases)
    assert "lost.json, which doesn't exist" in lost
    assert "holds 32 inputs. It needs more than 32" in few
    assert "has no input 'data'. Set `input`, perhaps to 'image'" in misnamed
