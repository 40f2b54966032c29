import numpy as np
import pytest
from scipy import signal

import tailcast as tc
from tailcast.extrapolation.models.residual import Recent, fill_gaps
from tailcast.signal.autoregression import Autoregression


def bridged(x, coefficients):
    model = Autoregression(np.array(coefficients), 1.0)
    return fill_gaps(Recent.none(model.order), np.array(x, float), model)[1][-len(x) :]


def test_a_random_walk_crosses_a_gap_in_a_straight_line():
    assert bridged([1, np.nan, np.nan, 4, np.nan], [1.0]) == pytest.approx([1, 2, 3, 4, 4])


def test_a_gap_takes_its_conditional_mean():
    covariance = 0.8 ** np.abs(np.arange(5)[:, None] - np.arange(5))
    expected = covariance[1:4, ::4] @ np.linalg.solve(covariance[::4, ::4], [2, -1])
    assert bridged([2, np.nan, np.nan, np.nan, -1], [0.8])[1:4] == pytest.approx(expected)


@pytest.mark.parametrize("method", ["ssa", "collocation"])
def test_thick_gaps_in_a_smooth_series_do_not_feed_on_each_other(method):
    t = np.arange(1030)
    truth = np.sin(2 * np.pi * t / 12) + 0.5 * np.sin(2 * np.pi * t / 30)
    x = np.where(np.random.default_rng(0).random(1030) < 0.3, np.nan, truth)[:1000]
    mean = tc.extrapolate(x, horizon=20, method=method).mean
    assert np.abs(mean - truth[mean.index]).max() < 0.3


def test_each_gap_takes_the_least_shocks_that_reach_its_end():
    coefficients = [0.9, -0.4, 0.1]
    x = np.random.default_rng(0).normal(size=60)
    gaps = [(10, 11), (20, 26), (27, 29)]
    for start, stop in gaps:
        x[start:stop] = np.nan
    expected = x.copy()
    denominator = [1, *-np.array(coefficients)]
    for start, stop in gaps:
        state = signal.lfiltic([1], denominator, expected[:start][::-1])
        impulses = np.eye(stop + 1 - start)
        free = signal.lfilter([1], denominator, np.zeros(len(impulses)), zi=state)[0]
        responses = signal.lfilter([1], denominator, impulses, axis=0)
        shocks = np.linalg.lstsq(responses[-1:], [x[stop] - free[-1]])[0]
        expected[start:stop] = (free + responses @ shocks)[:-1]
    assert bridged(x, coefficients) == pytest.approx(expected)
