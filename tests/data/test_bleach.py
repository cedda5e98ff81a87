"""The bleach frame, and the checks on a curve."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frap_tables import AFTER, BEFORE, TIMES, assert_true_curve, noisy, only, read, save, truth
from identiflow.errors import InputError
from identiflow.frap.curves.bleach import find_bleach


@pytest.fixture
def path(tmp_path):
    return tmp_path / "cell.csv"


@given(
    before=st.integers(0, 40),
    after=st.integers(12, 300),
    tau=st.floats(2, 100),
    sigma=st.sampled_from([0, 0.001, 0.02]),
    fading=st.floats(0, 0.2),
    scale=st.floats(1e-3, 1e5),
    seed=st.integers(0, 1000),
)
def test_a_plain_bleach_is_found_on_any_scale(before, after, tau, sigma, fading, scale, seed):
    values = np.r_[np.ones(before), 0.9 - 0.5 * np.exp(-np.arange(after) / tau)]
    values = scale * noisy(values * np.exp(-np.linspace(0, fading, len(values))), sigma, seed)
    bleach = find_bleach(np.arange(len(values), dtype=float), values)
    assert (bleach.before, bleach.first) == (before, before)


def test_the_largest_drop_is_not_always_the_bleach():
    values = noisy(truth(depth=0.3))
    values[30] = 0.1
    assert find_bleach(TIMES, values).first == BEFORE
    values[31] = 0.1
    with pytest.raises(InputError, match=r"drops both at 1.5 s and at 7.5 s.*--prebleach-frames"):
        find_bleach(TIMES, values)
    assert find_bleach(TIMES + (TIMES[BEFORE] <= TIMES), values).first == BEFORE


def test_a_longer_step_marks_a_bleach_that_noise_hides():
    times = np.arange(300.0) + 3 * (np.arange(300) >= 20)
    shape = np.r_[np.ones(20), 1 - 0.15 * np.exp(-np.arange(280) / 40)]
    traces = [noisy(shape, 0.05, seed) for seed in range(30)]
    assert sum(np.diff(values).argmin() == 19 for values in traces) < 15
    assert sum(find_bleach(times, values).first == 20 for values in traces) >= 28


def test_a_longer_step_without_a_drop_is_only_a_pause():
    assert find_bleach(TIMES + (TIMES > 6), noisy(truth())).first == BEFORE
    assert find_bleach((TIMES + (TIMES > 3))[BEFORE:], noisy(truth())[BEFORE:]).first == 0


@pytest.mark.parametrize("during", [[800, 600], [4095, 4095, 4095], [0, 0], [0], [12, 11, 12]])
def test_frames_taken_while_bleaching_are_left_out(path, during):
    values = np.insert(noisy(1000 * truth(), 1), BEFORE, during)
    curve = only(save(path, "time,y", 0.25 * np.arange(len(values)), values))
    assert_true_curve(curve, atol=0.005)


def test_a_curve_scaled_to_start_at_zero_keeps_its_first_point(path):
    values = (truth(0.3) - 0.4) / 0.6
    assert len(only(save(path, "time,y", TIMES, values.round(12))).times) == AFTER


@pytest.mark.parametrize("zero", [BEFORE, BEFORE - 1, BEFORE - 0.5])
def test_negative_times_mark_the_bleach(path, zero):
    assert_true_curve(only(save(path, "time,y", TIMES - 0.25 * zero, 40 * truth())))


@pytest.mark.parametrize("rise", [0, 0.01, 0.05, 0.5])
def test_a_table_that_starts_low_is_a_recovery_however_flat(path, rise):
    for seed in range(15):
        values = noisy(7 - rise * np.exp(-TIMES / 3), 0.02, seed)
        curve = only(save(path, "time,y", TIMES + 2, values))
        np.testing.assert_allclose(curve.times, TIMES)
        np.testing.assert_allclose(curve.intensity, values)
        assert len(curve.prebleach) == 0


@pytest.mark.parametrize(
    ("times", "values", "reason"),
    [
        (TIMES - 1.5, noisy(np.ones(46)), "no bleach"),
        (TIMES - 1.5, np.exp(-TIMES / 20), "no bleach"),
        (TIMES, np.exp(-TIMES / 5), "only falls"),
        (TIMES, noisy(2 - truth()), "photo-activation"),
        (TIMES - 1.5, noisy(2 - truth()), "photo-activation"),
        (TIMES[:9], truth()[:9], "too short"),
        (TIMES[:2], truth()[:2], "too short"),
    ],
)
def test_curves_that_cannot_be_fitted(path, times, values, reason):
    with pytest.raises(InputError, match=reason):
        read(save(path, "time,y", times, values))


@pytest.mark.parametrize(
    ("tau", "warning"), [(1.5, None), (15, "still rising"), (0.2, "first two frames")]
)
def test_warnings(path, tau, warning):
    warnings = only(save(path, "time,y", TIMES, noisy(truth(tau)))).warnings
    assert [warning in text for text in warnings] == ([True] if warning else [])
