"""Several horizons from one fit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import isotonic_regression
from scipy.signal import lfilter
from scipy.stats import norm

import tailcast as tc
from tailcast.core.distributions.monotone import pool_violators
from tailcast.core.protocols import Traits
from tailcast.methods import registry
from tailcast.model.archive import read_archive, write_archive

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.TailcastWarning")

HORIZONS = ["1h", "3h", "6h", "12h"]


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    values = lfilter([1], [1, -0.9], rng.normal(size=(2, 700)))
    values[0, 300:303] = np.nan
    index = pd.date_range("2020-01-01", periods=700, freq="h")
    return pd.DataFrame({"x": values[0], "other": values[1]}, index)


@dataclass(frozen=True)
class Bells:
    centres: np.ndarray

    def above(self, levels):
        return norm.sf(levels, self.centres)

    def below(self, levels):
        return norm.cdf(levels, self.centres)


@dataclass(frozen=True)
class WaywardPredictor:
    steps: int

    def start(self):
        return None

    def advance(self, state, rows, wanted):
        return None, Bells(np.sin(self.steps * rows.target[wanted]))


@dataclass(frozen=True)
class Wayward:
    """Its horizons contradict each other at almost every origin."""

    traits = Traits("wayward")

    def fit(self, past, question, seed) -> WaywardPredictor:
        return WaywardPredictor(question.horizon)


class WaywardSharing(Wayward):
    def fit_horizons(self, past, questions, seed):
        return tuple(WaywardPredictor(-each.horizon) for each in questions)


@pytest.mark.parametrize("growth", [1, -1])
def test_pooling_is_scipys_isotonic_regression(growth):
    rng = np.random.default_rng(1)
    table = np.where(rng.random((200, 6)) < 0.2, np.nan, rng.random((200, 6)))
    weights = rng.random(6) + 0.1
    expected = table.copy()
    for row in expected:
        known = ~np.isnan(row)
        row[known] = isotonic_regression(
            row[known], weights=weights[known], increasing=growth > 0
        ).x
    pool_violators(table, weights, growth)
    np.testing.assert_allclose(table, expected)


@pytest.mark.parametrize(
    ("outcome", "side"), [("max", "above"), ("min", "below"), ("rise", "above"), ("fall", "above")]
)
def test_no_chance_falls_however_it_is_asked(data, outcome, side):
    model = tc.fit(data.x, horizon=HORIZONS, outcome=outcome, method=Wayward())
    forecast = model.forecast(data.x[:100])
    chances = getattr(forecast, side)(0.5)
    assert list(chances.columns) == HORIZONS
    assert (np.diff(chances) >= 0).all()
    for name in HORIZONS:
        for one in (forecast.at(name), model.at(name).forecast(data.x[:100])):
            np.testing.assert_array_equal(getattr(one, side)(0.5), chances[name])
    first = forecast.first_crossing(**{side: 0.5})
    np.testing.assert_allclose(first.cumsum(axis=1), chances)
    limits = forecast.quantile(0.8)
    assert (np.diff(limits) * (1 if side == "above" else -1) >= 0).all()
    again = getattr(forecast.at("3h"), side)(limits["3h"])
    np.testing.assert_allclose(again, 0.2 if side == "above" else 0.8)
    np.testing.assert_array_equal(forecast.at(3).quantile(0.8), limits["3h"])


def test_other_outcomes_are_those_of_separate_fits(data):
    options = {"target": "x", "outcome": "end", "known_ahead": "other", "method": "regression-cdf"}
    several = tc.fit(data, horizon=[6, 2], **options).forecast(data)
    assert list(several.above([1, 2]).columns) == [(1, 2), (1, 6), (2, 2), (2, 6)]
    alone = tc.fit(data, horizon=2, **options).forecast(data)
    np.testing.assert_allclose(several.above(1)[2], alone.above(1))
    with pytest.raises(tc.TailcastError, match="no first crossing"):
        several.first_crossing(above=1)


@pytest.mark.parametrize(
    "options",
    [
        {"target": "x"},
        {"target": "x", "method": "analogues"},
        {"limits": {"x": 2, "other": 2}, "lasting": 2, "method": "persistence"},
    ],
)
def test_a_saved_model_gives_the_same_chances(data, tmp_path, options):
    model = tc.fit(data, horizon=HORIZONS[1:], **options)
    for each in (model, model.at("6h")):
        each.save(tmp_path / "m")
        loaded = tc.load(tmp_path / "m")
        assert loaded.forecast(data).above(1).equals(each.forecast(data).above(1))


def test_a_method_that_shares_its_work_is_asked_once_and_saves(data, tmp_path, monkeypatch):
    apart = tc.fit(data.x, horizon=HORIZONS, method=Wayward())
    together = tc.fit(data.x, horizon=HORIZONS, method=WaywardSharing())
    assert together.predictor.steps == -apart.predictor.steps
    monkeypatch.setattr(registry, "CLASSES", {"wayward": None})
    monkeypatch.setattr(registry, "resolve", lambda name: WaywardSharing())
    for model in (apart, together):
        model.save(tmp_path / "m")
        loaded = tc.load(tmp_path / "m")
        assert loaded.forecast(data.x).above(1).equals(model.forecast(data.x).above(1))


def test_a_repeated_array_is_stored_once(tmp_path):
    weights = np.random.default_rng(0).random(10_000)
    arrays = {"a": weights, "b": weights, "c": weights.copy(), "d": weights.reshape(100, 100)}
    write_archive(tmp_path / "m", "any", arrays)
    assert (tmp_path / "m").stat().st_size < 2.1 * weights.nbytes
    read = read_archive(tmp_path / "m").arrays
    np.testing.assert_equal(read, arrays)
    assert read["a"] is read["c"]


def test_a_backtest_is_asked_one_horizon_at_a_time(data):
    several = tc.backtest(data.x, horizon=HORIZONS, method="persistence", outcome="end")
    alone = tc.backtest(data.x, horizon="3h", method="persistence", outcome="end")
    assert several.at("3h").scores(above=1).equals(alone.scores(above=1))
    np.testing.assert_array_equal(several.outcomes["3h"], alone.outcomes)
    with pytest.raises(tc.TailcastError, match=r"\.at\('12h'\)"):
        several.scores(above=1)


def test_paths_are_kept_by_each_horizon(data):
    several = tc.fit(data.x, horizon=[2, 5], method="analogues").forecast(data.x)
    alone = tc.fit(data.x, horizon=5, method="analogues").forecast(data.x)
    assert several.at(5).first_crossing(above=1).equals(alone.first_crossing(above=1))


def test_refusals_say_what_to_do(data):
    one = tc.fit(data.x, horizon=12, method=Wayward()).forecast(data.x)
    with pytest.raises(tc.TailcastError) as refusal:
        one.first_crossing(above=1)
    assert refusal.value.remedies == {"horizon": [3, 6, 9, 12], "method": "analogues"}
    with pytest.raises(tc.TailcastError, match="no horizon of 5 hours here, only 12"):
        one.at("5h")
    for horizon, words in [([], "0 horizons"), (["1D", 24], "both"), ("1,000", "comma")]:
        with pytest.raises(tc.TailcastError, match=words):
            tc.fit(data.x, horizon=horizon)
