"""Why a chance is what it is."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.stats import norm

import tailcast as tc
from tailcast.core.answers.explanation import reasons
from tailcast.core.running import parts

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.TailcastWarning")


def river(seed, days=3000):
    """Rain reaches the gauge a day later. The last day is a downpour on a low river."""
    rng = np.random.default_rng(seed)
    rain = (rng.gamma(0.6, 10, days) * (rng.random(days) < 0.45)).round(1)
    rain[-12:] = [0] * 11 + [33]
    flow = 1 + lfilter([0, 0.4, 0.2], [1, -0.6], rain * rng.lognormal(0, 0.15, days))
    idle = lfilter([1], [1, -0.8], rng.normal(size=days))
    table = pd.DataFrame({"flow": flow, "idle": idle, "rain": rain})
    table.attrs["units"] = {"rain": "mm"}
    return table.set_index(pd.date_range("2010", periods=days))


@pytest.mark.parametrize("seed", range(4))
def test_the_true_driver_comes_first_and_an_idle_one_counts_for_little(seed):
    data = river(seed)
    model = tc.fit(data, target="flow", horizon=2, covariates="all")
    forecast = model.forecast(data)
    table = forecast.explain(above=12)
    assert set(table.index) == {"flow", "idle", "rain", "calendar"}
    assert table.index[0] == "rain"
    assert table.effect["rain"] > 0.5
    assert abs(table.effect["idle"]) < 0.05
    assert table.reason["rain"].endswith("without the last day's 33 mm of rain")
    dry = data.copy()
    dry.iloc[-1, -1] = 0
    assert table.otherwise["rain"] == pytest.approx(
        model.forecast(dry).above(12).iloc[-1], abs=1e-5
    )


@dataclass(frozen=True)
class Bells:
    centres: np.ndarray

    def above(self, levels):
        return norm.sf(levels, self.centres)


@dataclass(frozen=True)
class Sum:
    """The covariate now, plus the next value of the column known ahead. It counts its rows."""

    taken: list

    def fit(self, past, question, seed):
        return self

    def start(self):
        return None

    def advance(self, state, rows, wanted):
        self.taken.append(len(rows))
        return None, Bells((rows.covariates[:, 0] + rows.ahead[1 : len(rows) + 1, 0])[wanted])


def test_effects_are_those_of_the_closed_form_and_only_recent_rows_run_again():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(50_000, 3)), columns=["x", "c", "k"])
    data.iloc[-2:] = [[0, 2, 0], [np.nan, 0, -1]]
    method = Sum([])
    model = tc.fit(data, target="x", horizon=1, covariates="c", known_ahead="k", method=method)
    forecast = model.forecast(data)
    method.taken.clear()
    effects = forecast.explain(above=0.5).effect
    usual = data[:-1].median()
    expected = norm.sf(0.5, 1) - norm.sf(0.5, [usual.c - 1, 2 + usual.k, 1])
    np.testing.assert_allclose(effects[["c", "k", "x"]], expected, atol=1e-12)
    assert max(method.taken) <= parts.RECENT


@pytest.mark.parametrize(
    "options",
    [
        {"target": "flow", "method": "analogues"},
        {"target": "flow", "method": "climatology", "outcome": "sum"},
        {"target": "flow", "method": "persistence", "outcome": "rise", "relative": True},
        {"target": "flow", "method": "logistic", "above": 1, "covariates": "rain"},
        {"limits": {"flow": 12, "rain": 30}, "method": "persistence", "lasting": 2},
    ],
)
def test_an_earlier_origin_is_explained_without_what_followed(options):
    data = river(0, 900) / 5
    model = tc.fit(data, horizon=[2, 4], **options)
    whole = model.forecast(data).at(2)
    table = whole.explain(above=1, origin=data.index[700])
    cut = model.at(2).forecast(data[:701]).explain(above=1)
    np.testing.assert_allclose(table.effect, cut.effect[table.index], atol=1e-5)
    np.testing.assert_allclose(table.effect + table.otherwise, whole.above(1).iloc[700], atol=1e-5)


def test_a_season_is_put_down_to_the_calendar():
    days = pd.date_range("2000", "2010-01-15")
    values = 3 * np.cos(2 * np.pi * days.day_of_year / 365) + np.sin(np.arange(len(days)) ** 2)
    data = pd.Series(values, days, name="x")
    table = tc.fit(data, horizon=1, method="climatology").forecast(data).explain(above=2)
    assert table.index[0] == "calendar"
    assert table.effect.iloc[0] > 0.5
    assert table.effect["x"] == 0


def test_past_99_percent_the_effect_on_the_peak_is_told():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 3)), columns=["x", "c", "k"])
    data.iloc[-2:] = [[0, 4, 0], [np.nan, 0, 20]]
    model = tc.fit(data, target="x", horizon=1, covariates="c", known_ahead="k", method=Sum([]))
    table = model.forecast(data).explain(above=10)
    assert table.effect["c"] < 1e-9
    assert table.peak_effect["c"] == pytest.approx(4 - data.c[:-1].median())
    assert list(table.index[:2]) == ["k", "c"]
    assert [reason.count("peak of 24") for reason in reasons(table)] == [0, 1]
