import pytest

from paceline_worker.doctor.checks import inspect
from tests.support.gpus import DRIVER, EXCLUSIVE, MODEL, PROHIBITED, Card


def gpu_rows(settings):
    return [(each.state, each.detail) for each in inspect(settings) if each.check == "GPU"]


def test_an_ordinary_gpu_gets_no_warning(settings, with_cards):
    with_cards(Card("GPU-aaaa"))

    assert gpu_rows(settings) == [("ok", f"{MODEL}; driver {DRIVER}")]


@pytest.mark.parametrize(
    ("card", "warning"),
    [
        (Card("GPU-aaaa", mode=EXCLUSIVE), "alternate as fresh processes, which is noisier"),
        (Card("GPU-aaaa", mode=PROHIBITED), "no process can use it"),
        (Card("GPU-aaaa", capability=(9, 0)), "mxnet-cu117 1.9.1 can't run on the Stand-in GPU"),
    ],
)
def test_doctor_warns_of_what_a_gpu_cannot_do(settings, with_cards, card, warning):
    with_cards(card)

    _, (state, detail) = gpu_rows(settings)

    assert state == "warning"
    assert warning in detail
