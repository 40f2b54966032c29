"""Maxima of the cumulant function, on clouds whose own are known."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pytest import approx
from scipy import signal, stats

from tailcast import TailcastError, TailcastWarning, extremes
from tailcast.extremes.multivariate import cumulant

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")

DELTA, SIGMA = np.array([0.7, 0.5]), np.diag([1.2, 0.5])


def at_raw_modulus(rows, modulus, **options):
    scale = np.sqrt(np.linalg.eigvalsh(np.cov(rows.T, bias=True))[-1])
    return extremes.directions(rows, modulus=modulus * scale, **options)


def angles(patterns):
    x, y = np.asarray(patterns).T
    return np.degrees(np.arctan2(y, x)) % 360


def skew_normal(rng, count):
    rest = rng.multivariate_normal([0, 0], SIGMA - np.outer(DELTA, DELTA), count)
    return np.abs(rng.normal(size=(count, 1))) * DELTA + rest


@pytest.mark.parametrize(
    ("correlation", "modulus"),
    [(0, 2.0323), (0.5, 1.9529), (0.8, 1.6518), (0.85, 1.5338), (0.9, 1.3631)],
)
def test_the_modulus_rule(rng, correlation, modulus):
    assert extremes.modulus_for(612, autocorrelation=correlation) == approx(modulus, abs=1e-4)
    noise = rng.normal(0, np.sqrt(1 - correlation**2), (1500, 700))
    series = signal.lfilter([1], [1, -correlation], noise)[:, -612:]
    heights = np.log(np.exp(modulus * series).mean(axis=1))
    assert 0.05 < heights.var() < 0.11  # the rule is slightly cautious
    assert -0.07 < heights.mean() - modulus**2 / 2 < -0.01


def test_four_rows():
    found = at_raw_modulus(np.array([[3.0, 0], [-1, 1], [-1, -1], [-1, 0]]), 1)
    np.testing.assert_allclose(found.patterns, [[1, 0], [-1, 0]], atol=1e-6)
    assert found.summary.cumulant.tolist() == approx([1.6672, 0.7184], abs=1e-4)
    weights = np.exp([3, -1, -1, -1])
    assert found.summary.effective_rows[0] == approx(weights.sum() ** 2 / (weights**2).sum())


def test_normal_data_give_both_ends_of_the_first_component(rng):
    found = at_raw_modulus(rng.normal(size=(20_000, 2)) * [2, 1], 0.75)
    assert sorted((angles(found.patterns) + 90) % 360) == approx([90, 270], abs=2)
    assert found.summary.cumulant.tolist() == approx([1.125] * 2, abs=0.05)


def test_skew_normal_data(rng):
    found = at_raw_modulus(skew_normal(rng, 50_000), 2, samples=0)
    assert angles(found.patterns) == approx([344.5, 158.1], abs=2)
    assert found.summary.cumulant.tolist() == approx([1.9795, 1.9069], abs=0.08)


def exact_maxima(points, masses, modulus):
    """Climb on a quadrature of the law itself, which is free of sampling error."""
    masses = masses / masses.sum()
    points, found = points - masses @ points, np.array([[1.0, 0.3], [-1, -0.3]])
    for _ in range(150):
        found = cumulant.unit(cumulant.step(points, found, modulus, masses))
    return angles(found), np.log(np.exp(modulus * found @ points.T) @ masses)


def test_the_skew_normal_law():
    axis = np.linspace(-9, 9, 91)
    points = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    lean = np.linalg.solve(SIGMA, DELTA)
    masses = stats.multivariate_normal(cov=SIGMA).pdf(points)
    masses *= stats.norm.cdf(points @ lean / np.sqrt(1 - DELTA @ lean))
    found, heights = exact_maxima(points, masses, 2)
    assert (found, heights) == (
        approx([344.5, 158.1], abs=0.06),
        approx([1.9795, 1.9069], abs=1e-4),
    )


@pytest.mark.parametrize(
    ("modulus", "expected", "errors"), [(0.3, [63.0, 246.6], [1, 1]), (0.7, [45.5, 247.2], [15, 1])]
)
def test_gamma_data(rng, modulus, expected, errors):
    """X_i = Z_0 + Z_i. At 0.7 the estimate of the heavy side has no finite variance."""
    degrees = np.arange(0, 360, 0.05)
    a, b = modulus * np.cos(np.radians(degrees)), modulus * np.sin(np.radians(degrees))
    exact = -2 * np.log(1 - a - b) - 0.5 * np.log(1 - a) - 4 * np.log(1 - b) - 2.5 * a - 6 * b
    assert degrees[signal.argrelmax(exact)] == approx(expected, abs=0.1)
    parts = rng.gamma([2, 0.5, 4], size=(100_000, 3))
    found = angles(at_raw_modulus(parts[:, :1] + parts[:, 1:], modulus, samples=0).patterns)
    assert (abs(found[[0, -1]] - expected) < errors).all()


@pytest.mark.parametrize("shape", [1, 2, 4])
@pytest.mark.parametrize("seed", [4, 5])
def test_the_default_modulus_keeps_enough_rows_of_a_heavy_tail(shape, seed):
    rng, truth = np.random.default_rng(seed), np.array([1, 0.6, 0])
    rows = rng.gamma(shape, size=(3000, 1)) * truth + rng.normal(size=(3000, 3))
    found = extremes.directions(rows, samples=0)
    assert found.summary.effective_rows[0] >= 100
    assert found.patterns.iloc[0] @ cumulant.unit(truth) > np.cos(np.radians(6))


def test_light_tails_keep_the_modulus_of_the_rule(rng):
    found = extremes.directions(rng.uniform(size=(612, 2)) * [2, 1], autocorrelation=0, samples=0)
    assert found.modulus == extremes.modulus_for(612)


@pytest.mark.parametrize(
    ("rows", "columns", "memory"), [(300, 2, 0), (600, 20, 0), (100, 200, 0), (600, 3, 0.9)]
)
def test_isotropic_noise_has_no_pattern(rng, rows, columns, memory):
    noise = signal.lfilter([1], [1, -memory], rng.normal(size=(rows, columns)), axis=0)
    with pytest.warns(TailcastWarning, match="No pattern"):
        found = extremes.directions(noise)
    assert found.patterns.shape == (0, columns) and len(found.maxima) > 0


def test_a_skewed_direction_of_low_variance_is_found_where_pca_misses_it(rng):
    rows = rng.normal(size=(3000, 8))
    rows[:, 7] = 0.9 * (rng.exponential(size=3000) - 1)
    found = extremes.directions(rows, modulus=1.2)
    assert found.patterns.iloc[0, 7] > 0.9 and found.summary.gaussian_chance[0] < 0.02
    assert extremes.pca(rows).patterns[7].abs().max() < 0.3
    np.testing.assert_allclose(
        found.projections, (rows - rows.mean(axis=0)) @ found.patterns.T.to_numpy()
    )


@pytest.mark.parametrize(("memory", "centre", "spread"), [(0, -0.19, 0.10), (0.9, -0.28, 0.11)])
def test_short_blocks_make_gaussian_tails_look_bounded(rng, memory, centre, spread):
    series = signal.lfilter([1], [1, -memory], rng.normal(size=600))
    row = extremes.directions(series, block=10, samples=200).summary.iloc[0]
    assert (row.gaussian_lower, row.gaussian_upper) == approx(
        (centre - 2 * spread, centre + 2 * spread), abs=0.07
    )


def test_the_same_input_gives_the_same_patterns_in_any_units(rng):
    rows = skew_normal(rng, 2000)
    first, again, scaled = (extremes.directions(each) for each in (rows, rows, 1e6 * rows + 3))
    assert first.summary.equals(again.summary) and first.patterns.equals(again.patterns)
    np.testing.assert_allclose(scaled.patterns, first.patterns, atol=1e-6)


@pytest.fixture
def field(rng):
    times = pd.date_range("1980", periods=360, freq="MS")
    values = rng.gamma(3, size=(360, 1, 1)) * np.linspace(0.5, 1, 12).reshape(3, 4)
    values += 0.1 * rng.normal(size=values.shape)
    values[:, 0, 0] = np.nan
    return xr.DataArray(values, {"time": times, "lat": [0, 30, 60]}, ("time", "lat", "lon"))


def test_a_field_with_masked_cells_and_area_weights(field):
    found = extremes.directions(field.transpose("lon", "time", "lat"), weights="area")
    by_hand = extremes.directions(
        (field * np.sqrt(np.cos(np.radians(field.lat)))).transpose("time", "lon", "lat")
    )
    np.testing.assert_allclose(found.patterns, by_hand.patterns, atol=1e-6)
    shape = (found.maps[0] / found.maps[0].max()).T.to_numpy().ravel()
    assert np.isnan(shape[0]) and shape[1:] == approx(np.linspace(0.5, 1, 12)[1:], abs=0.03)


def test_trend_and_season_are_removed(field, rng):
    cycle = xr.DataArray(np.tile(rng.normal(0, 9, (12, 4)), (30, 1)), dims=("time", "lon"))
    spoilt = field + cycle + 0.1 * xr.DataArray(np.arange(360), dims="time")
    clean, cleaned = (
        extremes.directions(each, remove=["trend", "season"]) for each in (field, spoilt)
    )
    np.testing.assert_allclose(cleaned.patterns, clean.patterns, atol=1e-3)


def test_gaps_are_told(field):
    field[5], field[9, 1, 1] = np.nan, np.nan
    with pytest.warns(TailcastWarning, match="left out 1 row.*mean in 1 gap"):
        assert len(extremes.directions(field).projections) == 359


def test_refusals(rng):
    rows = rng.normal(size=(50, 3))
    for data, options, message in [
        (np.ones((50, 3)), {}, "constant"),
        (rows[:2], {}, "At least 3 rows"),
        (rows * np.nan, {}, "mostly observed"),
        (rows, {"weights": "area"}, "lat or latitude"),
        (rows, {"weights": [1, 2]}, "each of the 3 columns"),
        (rows, {"remove": "season"}, "dated"),
        (rows, {"tolerance": 0}, "above 0"),
        (rows, {"autocorrelation": 1}, "from 0 to 0.99"),
        (rows, {"samples": 5}, "from 50"),
    ]:
        with pytest.raises(TailcastError, match=message):
            extremes.directions(data, **options)


def test_the_first_components_of_a_wide_table_are_the_svds(rng):
    rows = rng.normal(size=(350, 320)) * np.linspace(1, 3, 320)
    _, sizes, axes = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    found = extremes.pca(rows)
    assert found.explained.tolist() == approx(sizes[:3] ** 2 / (sizes**2).sum())
    np.testing.assert_allclose(np.abs(found.patterns), np.abs(axes[:3]), atol=1e-8)
