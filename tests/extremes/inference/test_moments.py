"""Fits by L-moments, and log-Pearson III."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from tailcast import TailcastError, extremes


def test_l_moments_are_scipys(port_pirie):
    lmoment = getattr(stats, "lmoment", None) or pytest.skip("needs SciPy 1.15")
    assert extremes.l_moments(port_pirie).tolist() == approx(lmoment(port_pirie.to_numpy()))


@pytest.mark.parametrize("shape", [-0.4, 0, 0.2])
def test_l_moment_fits_recover_a_law_from_its_quantiles(shape):
    chances = (np.arange(20_000) + 0.5) / 20_000
    fit = extremes.fit_gev(stats.genextreme.ppf(chances, -shape, 10, 2), method="l-moments")
    assert (fit.location, fit.scale, fit.shape) == approx((10, 2, shape), abs=3e-3)
    values = stats.genpareto.ppf(chances, shape, 10, 2)
    fit = extremes.fit_gpd(values, above=10, method="l-moments")
    assert (fit.scale, fit.shape) == approx((2, shape), abs=3e-3)


def test_the_gumbel_by_l_moments_has_a_closed_form(port_pirie):
    fit, moments = (
        extremes.fit_gumbel(port_pirie, method="l-moments"),
        extremes.l_moments(port_pirie),
    )
    assert fit.scale == approx(moments["l_scale"] / np.log(2))
    assert fit.location == approx(moments["mean"] - np.euler_gamma * fit.scale)
    with pytest.raises(TailcastError, match="bootstrap"):
        fit.return_level(100, interval="profile")


@pytest.mark.parametrize("skew", [-0.7, 0.5])
def test_log_pearson_levels_are_scipys_quantiles(rng, skew):
    logs = stats.pearson3.rvs(skew, 3, 0.3, 60, random_state=rng)
    law = stats.pearson3(stats.skew(logs, bias=False), logs.mean(), logs.std(ddof=1))
    floods = extremes.fit_log_pearson3(10**logs, low_threshold=0)
    droughts = extremes.fit_log_pearson3(10**logs, tail="lower")
    assert floods.return_level([2, 100]).level.tolist() == approx(10 ** law.ppf([0.5, 0.99]))
    assert droughts.return_level(10).level[10] == approx(10 ** law.ppf(0.1))
    assert [floods.skew, droughts.skew] == approx([law.args[0]] * 2)
    assert floods.return_period(10 ** law.ppf(0.98)).period.iloc[0] == approx(50)


def test_log_pearson_intervals_cover(rng):
    law = stats.pearson3(-0.2, 3, 0.3)
    levels = extremes.fit_log_pearson3(10 ** law.rvs((50, 300), rng)).return_level(100, samples=200)
    assert (
        np.mean((levels.lower < 10 ** law.ppf(0.99)) & (10 ** law.ppf(0.99) < levels.upper)) > 0.9
    )


def test_a_regional_skew_is_weighted_by_its_error():
    flows = 10 ** np.linspace(2, 3, 10)  # no skew, whose error in ten years is 0.468
    fit = extremes.fit_log_pearson3(flows, regional_skew=0.6)
    assert fit.skew == approx(0.6 * 0.468 / (0.468 + 0.302), abs=1e-3)
    level, lower, upper = fit.return_level(100).iloc[0]
    assert lower < level < upper


def test_dry_years_are_low_outliers_of_floods_and_scale_the_chances_of_droughts(rng):
    logs = rng.normal(2, 0.3, 40)
    law = stats.pearson3(stats.skew(logs, bias=False), logs.mean(), logs.std(ddof=1))
    flows = np.append(10**logs, np.zeros(10))
    floods, droughts = (extremes.fit_log_pearson3(flows, tail=t) for t in ("upper", "lower"))
    assert (floods.count, floods.dry_share) == approx((50, 0.2))
    levels = floods.return_level([1.1, 100])
    assert floods.low_outliers >= 10
    assert levels.level.tolist() == approx([0, 10 ** law.isf(0.01 / 0.8)], rel=0.05)
    assert (levels.lower <= levels.level).all() and (levels.level <= levels.upper).all()
    assert droughts.return_level([2, 10]).level.tolist() == approx([10 ** law.ppf(0.3 / 0.8), 0])
    period, lower, upper = droughts.return_period(0).iloc[0]
    assert lower < period == approx(5) and upper > 5
    assert (droughts.diagnostics().observed == 0).sum() == 10
    with pytest.raises(TailcastError, match="1 of its 20 values are negative"):
        extremes.fit_log_pearson3(np.arange(20) - 1)
