"""The GPD-Poisson model of Méndez et al. (2006), on records drawn from it."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, stats

from tailcast import TailcastError, extremes

TIMES = pd.date_range("1970-01-01", "2019-12-31 18:00", freq="6h")
SWING = np.cos(2 * np.pi * np.arange(len(TIMES)) / 4 / 365.2425)
RATE, SCALE = 10 * np.exp(0.8 * SWING), np.exp(0.3 * SWING)
PEAKS = {"above": 5, "separation": 0}


def record(rng, more=1.0):
    values = rng.uniform(0, 5, len(TIMES))
    storm = rng.random(len(TIMES)) < more * RATE / (4 * 365.2425)
    values[storm] = 5 + stats.genpareto.rvs(-0.1, 0, SCALE[storm], random_state=rng)
    return pd.Series(values, TIMES)


def yearly_rate(level, rows=slice(None)):
    return np.mean((RATE * stats.genpareto.sf(level, -0.1, 5, SCALE))[rows])


def test_estimates_scatter_as_they_should(rng):
    names = ["log_rate", "log_rate:season_cos", "log_scale", "log_scale:season_cos", "shape"]
    truth, scatter = np.array([2.303, 0.8, 0, 0.3, -0.1]), np.array([0.05, 0.07, 0.04, 0.05, 0.03])
    fits = [
        extremes.fit_gpd_poisson(record(rng), **PEAKS, rate="season", scale="season")
        for _ in range(40)
    ]
    estimates = np.array([fit.parameters.estimate[names] for fit in fits])
    errors = np.array([fit.parameters.standard_error[names] for fit in fits])
    assert (abs(estimates.mean(axis=0) - truth) < 0.7 * scatter).all()
    assert (abs(estimates - truth) < 3 * scatter).mean() > 0.95
    # Fisher's information for 563 peaks bounds the last three from below: √(2 (1 + shape) / n) is
    # 0.057 for the log scale, more with seasons, and (1 + shape) / √n is 0.038 for the shape.
    assert errors.mean(axis=0)[[2, 4]] == approx([0.06, 0.9 / np.sqrt(563)], rel=0.1)
    np.testing.assert_allclose(errors.mean(axis=0), estimates.std(axis=0), rtol=0.35)


def test_levels_and_chances_are_the_models(rng):
    series = record(rng)
    fit = extremes.fit_gpd_poisson(series.drop(series["1980":"1984"].index), **PEAKS)
    assert fit.years == approx(45, abs=0.01)
    assert fit.selection.groupby("parameter").term.first().tolist() == ["season", "season"]
    truth = optimize.brentq(lambda level: yearly_rate(level) - 1 / 50, 5, 20)
    for interval in fit.intervals:
        level, lower, upper = fit.return_level(50, interval=interval, samples=200).iloc[0]
        assert lower < truth < upper < lower + 4
    assert fit.chance(level, "2019-01-01", "2020-01-01") == approx(-np.expm1(-1 / 50), rel=0.05)
    january = -np.expm1(-yearly_rate(6, slice(4 * 31)) * 31 / 365.25)
    assert fit.chance(6, "2019-01-01", "2019-02-01") == approx(january, abs=0.08)
    assert stats.kstest(fit.diagnostics().observed, "expon").pvalue > 0.05


def test_with_no_terms_it_is_the_plain_gpd(rng):
    series = record(rng)
    flat = extremes.fit_gpd_poisson(-series, below=-5, separation=0, rate=[], scale=[])
    plain = extremes.fit_gpd(-series, below=-5, separation=0)
    for interval in ("profile", "delta"):
        levels = (fit.return_level([1, 100], interval=interval) for fit in (flat, plain))
        np.testing.assert_allclose(*levels, rtol=1e-5)


def test_a_covariate_is_found_and_must_then_be_given(rng):
    index = pd.Series(rng.normal(size=50), range(1970, 2020), name="nao")
    series = record(rng, np.exp(0.5 * index[TIMES.year].to_numpy()))
    fit = extremes.fit_gpd_poisson(series, **PEAKS, covariates=index)
    assert fit.parameters.estimate["log_rate:nao"] == approx(0.5, abs=0.12)
    simple = extremes.fit_gpd_poisson(series, **PEAKS, rate="season", scale=[])
    assert extremes.likelihood_ratio(simple, fit).p_value < 1e-9
    calm, stormy = (
        fit.return_level(10, at={"nao": x}, interval="delta").level[10] for x in (-1, 1)
    )
    assert calm < stormy
    with pytest.raises(TailcastError, match="depend on nao"):
        fit.return_level(10)
    with pytest.raises(TailcastError, match="no dates"):
        extremes.fit_gpd_poisson(series.to_numpy(), **PEAKS)
