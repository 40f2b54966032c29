"""Peaks, thresholds and GPD fits."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from tailcast import TailcastError, TailcastWarning, extremes


def test_peaks_match_a_plain_loop(daily):
    series = daily.round(1).drop(daily.index[100:400])
    over = series[series > 3]
    storms = (over.index.to_series().diff() > pd.Timedelta("5D")).cumsum()
    for separation in ("5D", 5):
        found = extremes.peaks(series, above=3, separation=separation)
        pd.testing.assert_series_equal(found, over[over.groupby(storms).idxmax()])
    assert extremes.peaks(-series, below=-3, separation=5).equals(-found)


def test_the_extremal_index(rng):
    series = np.zeros(40)
    series[np.cumsum([0, 1, 1, 17, 1, 19])] = 1
    assert extremes.extremal_index(series, above=0.5) == approx(0.846886)
    noise = rng.normal(size=200_001)
    pairs = np.maximum(noise[1:], noise[:-1])  # its index is 1/2
    assert extremes.extremal_index(pairs, above=np.quantile(pairs, 0.99)) == approx(0.5, abs=0.05)


def test_clusters_are_found_by_default_and_independent_values_are_left_alone(daily):
    alone = extremes.fit_gpd(daily, above=4)
    assert alone.count == (daily > 4).sum()
    lasting = daily.rolling(3, min_periods=1).max()
    assert extremes.fit_gpd(lasting, above=4).rate == approx(alone.rate, rel=0.12)
    with pytest.warns(TailcastWarning, match="come in clusters"):
        extremes.fit_gpd(lasting, above=4, separation=0)


def test_a_season_is_no_cluster(daily):
    stormy = daily + 4 * np.cos(2 * np.pi * daily.index.day_of_year / 365.25)
    assert extremes.extremal_index(stormy, above=6.5) < 0.6  # far under the 1 of lone values
    assert len(extremes.peaks(stormy, above=6.5)) == (stormy > 6.5).sum()


@pytest.mark.parametrize("shape", [-0.6, -0.2, 0, 0.3, 0.8])
def test_fits_are_scipys(rng, shape):
    values = stats.genpareto.rvs(shape, 0, 2, 300, random_state=rng)
    theirs, _, scale = stats.genpareto.fit(values, floc=0)
    for factor in (1, 1e-9, 1e9):
        fit = extremes.fit_gpd(values * factor, above=0)
        assert (fit.shape, fit.scale / factor) == approx((theirs, scale), abs=1e-3)
    expected = stats.genpareto.logpdf(values * factor, fit.shape, 0, fit.scale).sum()
    assert fit.log_likelihood == approx(expected)


def test_the_scale_and_its_error_are_those_at_the_threshold(rng):
    """Smith (1987): n Var σ = 2σ² (1 + ξ). The point process's own σ has the rate's error too."""
    values = stats.genpareto.rvs(0.8, 0, 2, 20_000, random_state=rng)
    fit = extremes.fit_gpd(values, above=0)
    expected = fit.scale * np.sqrt(2 * (1 + fit.shape) / len(values))
    assert fit.parameters.standard_error["scale"] == approx(expected, rel=0.02)


def test_the_rate_is_per_observed_year(daily, rng):
    series = daily.drop(daily["1970":"1979"].index).mask(lambda x: rng.random(len(x)) < 0.3)
    for data in (series, series.dropna()):
        fit = extremes.fit_gpd(data, above=3, separation=0)
        assert fit.years == approx(series.count() / 365.2425)
        assert fit.rate == approx(365.25 * np.exp(-3), rel=0.1)
    level = 3 + stats.genpareto.isf(1 / (50 * fit.rate), fit.shape, 0, fit.scale)
    assert fit.return_level(50).level[50] == approx(level)
    assert fit.return_period(level).period.iloc[0] == approx(50)


def test_the_lower_tail_mirrors_the_upper(daily):
    upper, lower = extremes.fit_gpd(daily), extremes.fit_gpd(-daily, tail="lower")
    assert (lower.threshold, lower.shape) == (-upper.threshold, upper.shape)
    assert lower.return_level(100).lower[100] == -upper.return_level(100).upper[100]


def test_the_default_threshold_clears_a_body_that_is_no_gpd(rng):
    body = rng.uniform(0, 5, 20_000)
    values = np.where(rng.random(20_000) < 0.02, 5 + rng.exponential(size=20_000), body).round(2)
    scan = extremes.thresholds(values)
    assert 4.98 < scan.chosen < 5.6 and scan.chosen not in values
    fit = extremes.fit_gpd(values)
    assert (fit.threshold, fit.reason) == (scan.chosen, scan.reason) and fit.reason in repr(fit)
    row = scan.table.loc[scan.chosen]
    assert row.mean_excess == approx(values[values > scan.chosen].mean() - scan.chosen)
    assert row.shape_upper - row["shape"] == approx(
        1.96 * fit.parameters.standard_error["shape"], rel=0.2
    )


def test_many_columns_each_with_its_own_threshold(daily):
    frame = pd.DataFrame({"a": daily, "b": 10 * daily, "calm": daily / 10})
    with pytest.warns(TailcastWarning, match="calm.*0 of its 14,610 values"):
        fit = extremes.fit_gpd(frame, above=pd.Series({"b": 40, "a": 4, "calm": 4}))
    assert fit.scale["b"] == approx(10 * fit.scale["a"]) and np.isnan(fit.scale["calm"])
    for interval in fit.intervals:
        alone = extremes.fit_gpd(daily, above=4).return_level(interval=interval)
        np.testing.assert_allclose(fit.return_level(interval=interval).loc["a"], alone, rtol=1e-6)


def test_refusals(daily):
    fit = extremes.fit_gpd(daily, above=5)
    for call, message in [
        (lambda: extremes.fit_gpd(daily, above=99), "0 of its 14,610 values lie beyond 99"),
        (lambda: extremes.peaks(daily, above=99), "no peaks"),
        (lambda: extremes.fit_gpd(daily * 0), "constant"),
        (lambda: extremes.fit_gpd(daily[:15]), "no threshold leaves 10 peaks"),
        (lambda: extremes.fit_gpd(daily, above=3, below=1), "one threshold"),
        (lambda: extremes.fit_gpd(daily, per_year=365), "dates say"),
        (lambda: extremes.fit_gpd(daily.to_numpy(), separation="2D"), "count of steps"),
        (lambda: extremes.fit_gpd(daily.to_numpy()).return_level(100), "per_year="),
        (lambda: fit.return_level(0.2), "shortest period"),
        (lambda: fit.return_period(2), "levels start at 5"),
    ]:
        with pytest.raises(TailcastError, match=message):
            call()


def test_a_list_of_peaks_is_not_taken_for_a_series_full_of_gaps(daily):
    peaks = extremes.peaks(daily, above=4, separation=0)
    for above in (4, 5):
        with pytest.warns(TailcastWarning, match="list of peaks"):
            fit = extremes.fit_gpd(peaks, above=above)
        assert fit.rate == approx(extremes.fit_gpd(daily, above=above).rate, rel=0.02)
    assert extremes.block_maxima(peaks).equals(extremes.block_maxima(daily))
