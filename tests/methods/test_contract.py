"""The laws that every method obeys."""

import copy
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import tailcast as tc
from tailcast.core.arrays import from_arrays, to_arrays
from tailcast.core.protocols import traits_of
from tailcast.methods import registry

ROWS, TRAINING, HORIZON, LEVEL = 1500, 1200, 3, 12.037
LEVELS = [7.013, 9.013, 10.013, 11.013, LEVEL, 13.013]

pytestmark = [
    pytest.mark.parametrize("name", registry.CLASSES),
    pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning"),
]


@cache
def series():
    """Daily values around 10, with memory, a driver, a weekly cycle and gaps."""
    rng = np.random.default_rng(7)
    driver = signal.lfilter([1], [1, -0.7], rng.normal(size=ROWS))
    y = signal.lfilter([1], [1, -0.7], 0.6 * rng.normal(size=ROWS) + 0.3 * np.roll(driver, 1))
    y += 10 + 0.4 * np.sin(np.arange(ROWS) * 2 * np.pi / 7)
    y[[200, 1310, 1311, 1400]] = y[500:530] = driver[1350:1360] = np.nan
    return pd.DataFrame({"y": y, "driver": driver}, pd.date_range("2001-01-01", periods=ROWS))


def traits(name):
    return traits_of(registry.resolve(name))


def fit(name, data, **options):
    covariates = ["driver"] if traits(name).covariates else []
    options = {"horizon": HORIZON, "covariates": covariates, "method": name} | options
    return tc.fit(data[:TRAINING], target="y", **options)


@cache
def model(name):
    return fit(name, series(), above=LEVEL)


@cache
def answers(name):
    return model(name).forecast(series()).above(LEVEL)


def test_answers_are_chances_on_the_datas_own_index(name):
    chances = answers(name)
    assert chances.index.equals(series().index)
    assert chances[series().y.isna()].isna().all()
    assert chances[TRAINING:].notna().mean() > 0.7
    assert chances.dropna().between(0, 1).all()


def test_the_future_does_not_leak(name):
    garbled = series().copy()
    garbled.iloc[1380:] = np.random.default_rng(0).normal(30, 9, (ROWS - 1380, 2))
    chances = model(name).forecast(garbled).above(LEVEL)
    np.testing.assert_allclose(chances[:1380], answers(name)[:1380], atol=1e-9)


def test_chances_fall_as_the_level_rises(name):
    forecast = model(name).forecast(series())
    if traits(name).one_level:
        with pytest.raises(tc.TailcastError, match="mixture"):
            forecast.above(LEVELS)
        return
    table = forecast.above(LEVELS).dropna().to_numpy()
    assert (np.diff(table) <= 1e-12).all()
    assert table[:, 0].mean() > table[:, -1].mean()


def test_quantiles_invert_the_chances(name):
    forecast = model(name).forecast(series()[TRAINING:])
    if traits(name).one_level:
        with pytest.raises(tc.TailcastError, match="mixture"):
            forecast.quantile(0.9)
        return
    levels = forecast.quantile(0.97)
    assert levels.notna().any()
    assert (forecast.above(levels + 1e-3).dropna() <= 0.03 + 1e-6).all()
    assert (forecast.above(levels - 1e-3).dropna() >= 0.03 - 1e-6).all()


def test_any_chunking_gives_the_same_answers(name):
    fitted = model(name)
    grid = fitted.schema.record(series()).grid.reaching(fitted.question.reach)
    cuts = [0, 1, 2, 40, 510, 520, 700, *range(1305, 1316), 1355, 1499, ROWS]
    state, chances = fitted.predictor.start(), np.full(ROWS, np.nan)
    for start, stop in pairwise(cuts):
        rows = grid[start:stop]
        wanted = ~np.isnan(rows.target) & (start != 40)
        fitted.predictor.advance(state, rows, wanted)  # must leave the state as it was
        state, distribution = fitted.predictor.advance(state, rows, wanted)
        chances[start:stop][wanted] = distribution.above(np.full(wanted.sum(), LEVEL))
    expected = answers(name).to_numpy(copy=True)
    expected[40:510] = np.nan
    np.testing.assert_allclose(chances, expected, atol=1e-6)


def test_a_seed_repeats(name):
    again = fit(name, series(), above=LEVEL).forecast(series()).above(LEVEL)
    pd.testing.assert_series_equal(again, answers(name))


def test_a_predictor_turned_into_arrays_and_back_answers_alike(name):
    predictor = model(name).predictor
    arrays = to_arrays(predictor)
    assert all(array.dtype != object for array in arrays.values())
    rebuilt = copy.copy(model(name))
    object.__setattr__(rebuilt, "predictor", from_arrays(type(predictor), arrays))
    pd.testing.assert_series_equal(rebuilt.forecast(series()).above(LEVEL), answers(name))


def test_the_minimum_of_the_negated_series_mirrors_the_maximum(name):
    negated = series().assign(y=-series().y)
    mirror = fit(name, negated, outcome="min", below=-LEVEL).forecast(negated).below(-LEVEL)
    np.testing.assert_allclose(mirror, answers(name), atol=0.01)


@pytest.mark.parametrize(("factor", "offset"), [(1e-6, 0), (1e6, 0), (1, 273.15)])
def test_units_do_not_matter(name, factor, offset):
    converted, level = series() * factor + offset, LEVEL * factor + offset
    chances = fit(name, converted, above=level).forecast(converted).above(level)
    np.testing.assert_allclose(chances, answers(name), atol=0.01)
