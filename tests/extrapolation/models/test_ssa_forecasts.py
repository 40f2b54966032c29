import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import tailcast as tc
from tailcast.extrapolation.models import ssa


def textbook(x, vectors, steps):
    window, last = vectors.shape[1], vectors[:, -1]
    flipped = (vectors.T @ vectors @ sliding_window_view(x, window).T)[::-1]
    values = [flipped.diagonal(k).mean() for k in range(1 - window, len(x) - window + 1)]
    recurrence = last @ vectors[:, :-1] / (1 - last @ last)
    for _ in range(steps):
        values.append(recurrence @ values[1 - window :])
    return values[-steps:]


@pytest.mark.parametrize(("origins", "most_dense"), [(1, 1000), (40, 1000), (2, 0)])
def test_every_route_equals_the_textbook_recurrence(origins, most_dense, monkeypatch):
    monkeypatch.setattr(ssa, "_MOST_DENSE", most_dense)
    x = np.sin(np.arange(200) / 3) + np.random.default_rng(0).normal(0, 0.3, 200)
    vectors = np.linalg.svd(sliding_window_view(x, 30).T)[0].T[:3]
    model = ssa.SsaRecurrence(vectors)
    forecasts = model.run(sliding_window_view(x, model.memory)[-origins:], 9)
    np.testing.assert_allclose(forecasts[-1], textbook(x, vectors, 9), atol=1e-10)


@pytest.mark.parametrize("options", [{}, {"window": 120, "components": 5}])
def test_two_sines_are_continued_exactly(options):
    t = np.arange(299)
    x = np.sin(2 * np.pi * t / 12) + 0.5 * np.sin(2 * np.pi * t / 30)
    result = tc.extrapolate(x[:239], horizon=60, method=tc.methods.Ssa(**options))
    np.testing.assert_allclose(result.mean, x[239:], atol=1e-8)


def test_the_chosen_rank_leaves_the_noise_out():
    t = np.arange(1060)
    wave = np.exp(-t / 900) * np.sin(t / 4)
    x = wave[:1000] + np.random.default_rng(0).normal(0, 0.2, 1000)
    assert np.std(tc.extrapolate(x, horizon=60, method="ssa").mean - wave[1000:]) < 0.06


def test_an_explosive_recurrence_is_replaced_with_a_notice():
    x = 1.05 ** np.arange(200)
    with pytest.warns(tc.TailcastWarning, match="diverged"):
        result = tc.extrapolate(x, horizon=200, method=tc.methods.Ssa(degree=0))
    assert result.mean.abs().max() <= x[-1] + 10.001 * x.std()  # left alone: 17,000 times x[-1]
