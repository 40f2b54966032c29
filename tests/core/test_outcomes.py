"""Outcomes behind their one interface."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.stats import binom, norm

import tailcast as tc
from tailcast.core.outcomes import OUTCOMES, Outcome
from tests.methods.simulated import autoregression, noise


class Median(Outcome):
    def statistic(self, values, width):
        return np.median(sliding_window_view(values, width, axis=-1), axis=-1)


@pytest.mark.parametrize(
    "method", ["mixture", "analogues", "regression-cdf", "arma", "climatology"]
)
def test_a_new_outcome_is_one_class_and_one_line(method, monkeypatch, tmp_path):
    monkeypatch.setitem(OUTCOMES, "median", Median("the median {target} of", "mean"))
    series = noise(4000)
    tc.fit(series, horizon=3, outcome="median", method=method).save(tmp_path / "model")
    model = tc.load(tmp_path / "model")
    assert "the median" in repr(model)
    two_of_three = binom.sf(1, 3, norm.sf(0.5))
    assert model.forecast(series).above(0.5).mean() == pytest.approx(two_of_three, abs=0.03)


@pytest.mark.parametrize("name", OUTCOMES)
def test_a_compiled_fold_gives_the_statistic_of_whole_paths(name, monkeypatch):
    series = np.maximum(autoregression(0.8, 600), -1) + 3
    options = {"outcome": name, "relative": name == "fall", "lead": 2, "method": "harmonic-ar"}
    model = tc.fit(series, horizon=4, **options)
    folded = model.forecast(series).quantile([0.1, 0.9])
    monkeypatch.setitem(OUTCOMES, name, replace(OUTCOMES[name], fold=None))
    np.testing.assert_allclose(model.forecast(series).quantile([0.1, 0.9]), folded, atol=1e-9)


def test_a_window_past_the_limit_is_refused():
    with pytest.raises(tc.TailcastError, match="1,000,001 steps ahead"):
        tc.fit(noise(100), horizon=1, lead=1_000_000)
