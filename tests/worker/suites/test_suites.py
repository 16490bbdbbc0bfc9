from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from paceline_core.config.catalog import SUITES, SuiteOptions, suite_cases


def quick(suite, **options):
    return suite_cases(suite, "quick", "cpu", SuiteOptions(**options))


DEEP = {"mode": "training", "layers": 2, "bidirectional": True, "sequence": 8, "hidden": 32}
CASES = [
    *(case for suite in SUITES for case in quick(suite)),
    *quick("rnn", params=DEEP),
    *quick("operators", only=["deconvolution", "sparse-dot"], params={"mode": "training"}),
]
SAVE_OUTPUTS = """
    for index, case in enumerate(cases):
        step = set_up(case)
        np.savez(f"{index}-first", *arrays(step()))
        np.savez(f"{index}-second", *arrays(step()))
        if hasattr(step, "fidelity"):
            scores = step.forms.held_out_scores(None)
            result = {**step.fidelity(), "classes": len(set(scores.argmax(axis=1)))}
"""


@pytest.fixture(scope="module")
def builds(mxnet_python, mxnet2_python, run_script, tmp_path_factory):
    """For 1.9.1 and 2.0: a folder with each case's outputs, and ResNet-18's int8 fidelity."""
    pythons = [mxnet_python, mxnet2_python]
    folders = [tmp_path_factory.mktemp("out") for _ in pythons]
    with ThreadPoolExecutor() as pool:
        results = pool.map(lambda *where: run_script(*where, SAVE_OUTPUTS, CASES), pythons, folders)
    return dict(zip(folders, results, strict=True))


def assert_alike(expected_file, found_file, case):
    with np.load(expected_file) as expected, np.load(found_file) as found:
        for name, values in expected.items():
            assert 1e-3 < values.std() < 1e3, case.label
            difference = np.linalg.norm(found[name] - values) / np.linalg.norm(values)
            assert difference < (case.tolerance or 1e-4), case.label


def test_outputs_agree_between_mxnet_1_and_2(builds):
    old, new = builds
    for index, case in enumerate(CASES):
        assert_alike(old / f"{index}-first.npz", new / f"{index}-first.npz", case)


def test_every_step_repeats_the_one_before_even_in_training(builds):
    for folder in builds:
        for index, case in enumerate(CASES):
            assert_alike(folder / f"{index}-first.npz", folder / f"{index}-second.npz", case)


def test_calibrated_int8_follows_fp32_on_inputs_of_many_classes(builds):
    for fidelity in builds.values():
        assert fidelity["classes"] >= 16
        assert fidelity["top1_agreement"] >= 0.7
        assert 0.98 < fidelity["centred_cosine"] < 1


def test_inception_bn_has_the_published_number_of_parameters(mxnet_python, run_script, tmp_path):
    script = """
        from suites.networks import network
        net = network("inception-bn", mx.cpu())
        net(mx.nd.zeros((1, 3, 224, 224)))
        result = sum(p.data().size for p in net.collect_params().values() if p.grad_req != "null")
    """
    # From the table of pretrained models in github.com/osmr/imgclsmob.
    assert run_script(mxnet_python, tmp_path, script) == 11_295_240


def test_a_gpu_case_never_runs_on_the_cpu(mxnet_python, run_script, tmp_path):
    script = """
        result = []
        for case in cases:
            try:
                set_up(case, "gpu")
            except RuntimeError as error:
                result.append(f"{type(error).__name__}: {error}")
    """
    errors = run_script(mxnet_python, tmp_path, script, CASES)
    assert len(errors) == len(CASES)
    assert all(error.startswith("RuntimeError: This MXNet build has no CUDA") for error in errors)
