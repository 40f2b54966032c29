"""First crossings and barriers."""

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.core.answers.paths import first_exits
from tailcast.methods import Analogues
from tests.methods.simulated import autoregression, garch, noise


def fair_walk(rows):
    return np.cumsum(np.sign(noise(rows)))


@pytest.mark.parametrize("match", ["level", "shifted", "shape"])
@pytest.mark.parametrize(
    ("question", "level"),
    [
        ({"outcome": "max", "lead": 2}, {"above": 21.0}),
        ({"outcome": "min"}, {"below": 19.0}),
        ({"outcome": "rise"}, {"above": 1.0}),
        ({"outcome": "fall", "relative": True, "lead": 1}, {"above": 0.05}),
        ({"outcome": "sum"}, {"above": 81.0}),
        ({"outcome": "mean", "lead": 1}, {"above": 20.5}),
    ],
)
def test_first_crossings_add_up_to_the_share_of_outcomes_past_the_level(match, question, level):
    series = 20 + autoregression(0.8, 600).round(1)
    series[300] = np.nan
    method = Analogues(delays=2, neighbours=40, match=match)
    forecast = tc.fit(series, horizon=4, method=method, **question).forecast(series)
    table, ((side, value),) = forecast.first_crossing(**level), level.items()
    assert list(table) == [question.get("lead", 0) + step for step in (1, 2, 3, 4)]
    (part,) = forecast.parts
    shares = getattr(part.own.members(slice(None)), side)(np.full(599, value))
    np.testing.assert_allclose(table.dropna().sum(axis=1), shares)
    assert table.loc[300].isna().all()


def test_a_fair_walk_first_rises_at_the_times_that_the_ballot_theorem_gives():
    walk = fair_walk(10_000)
    method = Analogues(delays=1, neighbours=9000)
    model = tc.fit(walk, horizon=5, outcome="rise", method=method)
    table = model.forecast(walk, origins="last").first_crossing(above=0)
    np.testing.assert_allclose(table.iloc[0], [1 / 2, 0, 1 / 8, 0, 1 / 16], atol=0.015)


def test_a_fair_walk_gains_three_before_losing_two_with_the_gamblers_chance():
    walk = fair_walk(100_000)
    labels = tc.barrier_labels(walk, horizon=200, upper=3, lower=2)
    assert (labels.dropna() == 1).mean() == pytest.approx(0.4, abs=0.01)
    model = tc.fit(walk[:20_000], horizon=200, method=Analogues(delays=1, neighbours=10_000))
    chances = model.forecast(walk[:20_000], origins="last").barriers(upper=3, lower=2)
    np.testing.assert_allclose(chances.iloc[0], [0.4, 0.6, 0], atol=0.03)
    assert list(chances) == ["upper", "lower", "neither"]


@pytest.mark.parametrize("scaled", [False, True])
def test_labels_are_those_of_a_plain_loop(scaled):
    prices = pd.Series(100 * np.exp(np.cumsum(0.01 * noise(300))))
    prices[[50, 120, 121, 122]] = np.nan
    volatility = (prices / prices.shift() - 1).ewm(span=20, min_periods=10).std()
    unit, expected = volatility if scaled else pd.Series(0.01, prices.index), []
    for t in prices.index:
        gains = prices[t + 1 : t + 6] / prices[t] - 1
        touches = gains[(gains >= 2 * unit[t]) | (gains <= -1.5 * unit[t])]
        whole = len(gains) == 5 and gains.count() >= 4 and unit[t] > 0
        expected.append(np.sign(touches.iloc[0]) if len(touches) else 0 if whole else np.nan)
    size = 1 if scaled else 0.01
    options = {"upper": 2 * size, "lower": 1.5 * size, "scaled": scaled, "span": 20}
    labels = tc.barrier_labels(prices, horizon=5, relative=True, **options)
    np.testing.assert_array_equal(labels, expected)


def test_a_barrier_reached_exactly_is_touched_whatever_the_rounding():
    assert tc.barrier_labels(np.array([0.1, 0.3, 0.2]), horizon=1, upper=0.2, lower=0.1)[
        :2
    ].tolist() == [1, -1]


def test_scaled_barriers_use_only_the_past_and_their_chances_add_up():
    series = autoregression(0.9, 700)
    model = tc.fit(series[:500], horizon=5, method=Analogues(delays=2))
    whole, early = (
        model.forecast(x).barriers(upper=2, lower=1, scaled=True) for x in (series, series[:600])
    )
    pd.testing.assert_frame_equal(whole[:600], early)
    assert whole[:10].isna().all(axis=None)
    np.testing.assert_allclose(whole[10:].sum(axis=1), 1)
    assert whole.lower.mean() > whole.upper.mean()


def scaled_barrier_check(prices, cut):
    """Return the bias in the calm, middle and wild thirds after ``cut``, and the Brier skill."""
    barriers = {"upper": 3, "lower": 3, "scaled": True}
    labels = tc.barrier_labels(prices, horizon=10, **barriers).dropna()
    events = pd.DataFrame({"upper": labels == 1, "lower": labels == -1, "neither": labels == 0})
    later = events.loc[prices.index[cut] :].astype(float)
    model = tc.fit(prices[:cut], horizon=10, method="analogues")
    errors = model.forecast(prices, origins=later.index).barriers(**barriers) - later
    blind = events.loc[: prices.index[cut - 10]].mean() - later
    thirds = pd.qcut(prices.pct_change().ewm(span=100).std()[later.index], 3, labels=False)
    skill = 1 - (errors**2).mean(axis=None) / (blind**2).mean(axis=None)
    return errors.groupby(thirds).mean(), skill


@pytest.mark.parametrize("seed", [10, 11])
def test_scaled_barriers_of_garch_prices_are_calibrated_in_calm_and_wild_spells(seed):
    prices = pd.Series(100 * np.exp(np.cumsum(0.01 * garch(12_000, seed)[0])))
    bias, skill = scaled_barrier_check(prices, 6000)
    assert bias.abs().max(axis=None) < 0.08
    assert skill > 0


def test_the_chance_that_the_s_and_p_500_touches_a_scaled_barrier_is_calibrated(shared):
    prices = tc.read(shared / "data/raw/yahoo_resaved_us_dates.csv")["Close"]
    bias, skill = scaled_barrier_check(prices, int(0.6 * len(prices)))
    # Which of the two is touched follows each third's own drift, which the past does not tell.
    assert bias["neither"].abs().max() < 0.08
    assert skill > 0


@pytest.mark.parametrize(
    ("method", "ask", "remedies"),
    [
        ("persistence", lambda f: f.first_crossing(above=1), {"horizon", "method"}),
        ("persistence", lambda f: f.barriers(upper=1, lower=1), {"method"}),
        (Analogues(delays=1), lambda f: f.barriers(upper=1, lower=-1), {"upper", "lower"}),
        (Analogues(delays=1), lambda f: f.first_crossing(below=1), {"above"}),
        (Analogues(delays=1), lambda f: f.first_crossing(), {"above", "below"}),
    ],
)
def test_what_cannot_be_given_is_refused(method, ask, remedies):
    forecast = tc.fit(noise(99), horizon=2, outcome="rise", method=method).forecast(noise(99))
    with pytest.raises(tc.TailcastError) as refusal:
        ask(forecast)
    assert refusal.value.remedies.keys() == remedies


@pytest.mark.parametrize(("stride", "width"), [(1, 5), (4, 4)])
def test_first_exits_are_those_of_plain_numpy(stride, width):
    values = np.where(noise(200, seed=1) > 1, np.nan, noise(200).round(1))
    starts = range(0, len(values), stride)
    low, high = np.full(len(starts), -1.0), np.abs(noise(len(starts), seed=2)).round(1)
    expected = []
    for start, bottom, top in zip(starts, low, high, strict=True):
        run = values[start : start + width]
        met = np.flatnonzero((run >= top) | (run <= bottom))
        stop = met[0] + 1 if len(met) else len(run)
        side = (1 if run[stop - 1] >= top else -1) if len(met) else 0
        expected.append((side * stop, np.count_nonzero(~np.isnan(run[:stop]))))
    np.testing.assert_array_equal(
        np.transpose(first_exits(values, stride, width, low, high)), expected
    )


def test_a_relative_change_from_zero_has_no_first_crossing():
    series = 20 + autoregression(0.8, 600)
    model = tc.fit(series, horizon=3, outcome="rise", relative=True, method="harmonic-ar")
    series[-1] = 0
    assert model.forecast(series, origins="last").first_crossing(above=0.1).isna().all(axis=None)
