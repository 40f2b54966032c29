"""The test of fit passes true models, and catches wrong ones."""

import numpy as np
import pytest
from scipy import stats

from tailcast import extremes


@pytest.mark.parametrize("rounding", [0.01, 0.5])
def test_true_models_are_seldom_doubted_even_if_rounded(rng, rounding):
    records = (stats.genextreme.rvs(-0.1, 20, size=(100, 40), random_state=rng) / rounding).round()
    tests = [
        extremes.fit_gev(each, shape_prior=(0, 0.25)).goodness_of_fit(samples=200)
        for each in records
    ]
    assert np.mean([test.verdict == "good" for test in tests]) >= 0.9


def test_every_family_passes_its_own_kind(daily):
    maxima = extremes.block_maxima(daily)
    for fit in (
        extremes.fit_gumbel(maxima, method="l-moments"),
        extremes.fit_gev(maxima, location="trend"),
        extremes.fit_r_largest(extremes.r_largest(daily, 3)),
        extremes.fit_gpd(daily, trend=True),
        extremes.fit_gpd_poisson(daily),
        extremes.fit_log_pearson3(maxima),
    ):
        assert fit.goodness_of_fit().p_value > 0.01, fit


def test_one_flood_far_beyond_the_fit_is_caught(rng):
    test = extremes.fit_gumbel(np.append(rng.gumbel(200, 50, 60), 1200)).goodness_of_fit()
    assert test.verdict == "poor" and "most extreme value" in str(test)


def test_two_populations_are_caught(rng):
    values = 20 + np.append(rng.normal(0, 1, 40), rng.normal(8, 1, 30))
    for fit in (
        extremes.fit_gev(values),
        extremes.fit_gpd(values, above=15, separation=0, shape_prior=(0, 0.25)),
    ):
        assert fit.goodness_of_fit().verdict == "poor"
