"""Intervals cover the truth as often as they say, and the profile's ends are where they belong."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, stats

from tailcast import TailcastError, extremes

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")


def coverage(levels, truth):
    return ((levels.lower <= truth) & (truth <= levels.upper)).mean()


@pytest.mark.parametrize("shape", [-0.3, -0.1, 0, 0.1, 0.3])
def test_profile_intervals_cover_the_hundred_year_level(rng, shape):
    law = stats.genextreme(-shape, 10, 2)
    levels = extremes.fit_gev(law.rvs((50, 2000), rng)).return_level(100)
    assert 0.92 <= coverage(levels, law.ppf(0.99)) <= 0.98


@pytest.mark.parametrize("method", ["likelihood", "l-moments"])
@pytest.mark.parametrize("shape", [-0.2, 0.2])
def test_bootstrap_intervals_cover_it_too(rng, shape, method):
    law = stats.genextreme(-shape)
    fit = extremes.fit_gev(law.rvs((50, 200), rng), method=method)
    levels = fit.return_level(100, interval="bootstrap", samples=200)
    assert coverage(levels, law.ppf(0.99)) >= 0.9  # three standard errors under 0.95


@pytest.mark.parametrize("period", [0.5, 100])
def test_intervals_from_peaks_allow_for_the_rate(rng, period):
    law = stats.genpareto(0.1)
    fit = extremes.fit_gpd(
        law.rvs((1000, 400), rng), above=law.isf(0.06), per_year=50, separation=0
    )
    assert 0.91 <= coverage(fit.return_level(period), law.isf(1 / (50 * period))) <= 0.98


@pytest.mark.parametrize(("count", "shape"), [(12, -0.3), (25, -0.6), (25, 0.3)])
@pytest.mark.parametrize("period", [1.5, 100])
def test_profile_ends_lie_on_the_cut(rng, count, shape, period):
    """At each end, the best likelihood over all shapes and scales is 1.92 under the top."""
    values = stats.genextreme.rvs(-shape, size=count, random_state=rng)
    fit = extremes.fit_gev(values)
    top = fit.log_likelihood
    if fit.shape < -0.5:  # the top is then the best fit at -0.5
        edge = stats.genextreme.fit(values, fc=0.5, loc=fit.location, scale=2 * fit.scale)
        top = stats.genextreme.logpdf(values, *edge).sum()
    grid = np.stack(np.meshgrid(np.linspace(-0.999, 1.5, 60), np.linspace(-1, 1.5, 100))).reshape(
        2, -1
    )

    def fall(point, end):
        shape, scale = np.maximum(point[0], -0.9999), fit.scale * np.exp(point[1])
        location = end - scale * np.expm1(-shape * np.log(-np.log1p(-1 / period))) / shape
        logs = stats.genextreme.logpdf(values[:, None], -shape, location, scale)
        return np.minimum(top - logs.sum(axis=0), 1e9)

    for end in fit.return_level(period).iloc[0, 1:]:
        start = grid[:, fall(grid, end).argmin()]
        least = optimize.minimize(fall, start, (end,), "Nelder-Mead").fun
        assert least == approx(1.9207, abs=0.01)


@pytest.mark.parametrize("interval", ["profile", "delta", "bootstrap"])
def test_return_periods_invert_return_levels(port_pirie, interval):
    fit = extremes.fit_gev(port_pirie)
    table = fit.return_period(fit.return_level(10, interval=interval).iloc[0], interval=interval)
    assert [table.period.iloc[0], table.upper.iloc[1], table.lower.iloc[2]] == approx(
        [10] * 3, rel=1e-5
    )


def test_beyond_the_end_the_period_is_infinite_but_its_lower_limit_is_not(port_pirie):
    low, beyond = extremes.fit_gev(port_pirie).return_period([0, 9]).itertuples()
    assert (low.period, beyond.period, beyond.upper) == (1, np.inf, np.inf)
    assert 1e3 < beyond.lower < 1e6


def test_a_seed_repeats_and_confidence_widens(port_pirie):
    fit = extremes.fit_gev(port_pirie)
    first, again, other = (fit.return_level(50, interval="bootstrap", seed=s) for s in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)
    assert fit.return_level(50, confidence=0.99).upper[50] > fit.return_level(50).upper[50]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"periods": 1}, "above 1"),
        ({"periods": [10, "x"]}, "finite number"),
        ({"periods": []}, "finite number"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"interval": "profil"}, "Did you mean"),
        ({"interval": "bootstrap", "samples": 10**9}, "limit"),
        ({"at": "soon"}, "a year or a date"),
    ],
)
def test_refusals(port_pirie, options, message):
    with pytest.raises(TailcastError, match=message):
        extremes.fit_gev(port_pirie).return_level(**options)


@pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")
def test_ten_years_whose_fit_runs_to_the_edge_still_get_honest_intervals(rng):
    records = pd.DataFrame(stats.genextreme.rvs(0.3, size=(10, 600), random_state=rng))
    found, truth = extremes.fit_gev(records).return_level(100), stats.genextreme.isf(0.01, 0.3)
    assert ((found.lower <= truth) & (truth <= found.upper)).mean() > 0.93


def test_seasonal_intervals_are_sound_where_the_shape_is_held_at_its_limit(rng):
    months = pd.date_range("2000", periods=24, freq="MS")
    swing = np.cos(2 * np.pi * months.month / 12)
    records = [pd.Series(swing + rng.random(24), months) for _ in range(40)]
    fits = [extremes.fit_gev(each, location="season") for each in records]
    levels = pd.concat([fit.return_level([2, 100]) for fit in fits if fit.shape < -0.99])
    assert len(levels) >= 10 and levels.lower.between(1, 2).all()  # the values end at 2
    assert levels.upper[100].between(1.99, 100).all()  # so few may also fit a heavy tail
    assert (levels.lower < levels.level).all() and (levels.level < levels.upper).all()
