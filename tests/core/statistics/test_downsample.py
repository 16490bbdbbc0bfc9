from hypothesis import given
from hypothesis import strategies as st

from paceline_core.statistics.downsample import thin


def test_a_short_series_is_left_whole():
    assert thin([3, 1, 2], 10) == [0, 1, 2]


@given(st.integers(100, 2400), st.integers(2600, 4900))
def test_spikes_and_both_sides_of_a_step_survive(spike, step):
    values = [100.0] * step + [90.0] * (5000 - step)
    values[spike] = 150
    kept = thin(values, 200, keep=[step - 1, step])
    assert {0, spike, step - 1, step, 4999} <= set(kept)
    assert len(kept) <= 202
