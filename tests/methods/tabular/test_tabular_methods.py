"""The classifiers, the vote and the regression spread, through the public interface."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, poisson
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import BaggingRegressor, RandomForestRegressor, VotingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import LinearSVC

import tailcast as tc
from tailcast.core.distributions import quantiles
from tailcast.methods import Boosted, ForestVote, Logistic, RegressionCDF
from tests.methods.simulated import autoregression, brier_skill, noise

VOTE = ForestVote(trees=40)
METHODS = [Logistic(), Boosted(), VOTE, RegressionCDF()]
LEVEL = norm.ppf(0.95) / (1 - 0.9**2) ** 0.5  # of an autoregression with a = 0.9

every_method = pytest.mark.parametrize("method", METHODS, ids=lambda method: method.traits.name)


def test_the_spread_of_the_targets_ranks_as_well_as_the_oracle_but_is_too_wide():
    series = autoregression(0.9, 400_000)
    events, centres = series[1:] > LEVEL, 0.9 * series[:-1] - LEVEL
    oracle, wide = norm.cdf(centres), norm.cdf(centres / series.std())
    assert tc.scores.auc(oracle, events) == pytest.approx(0.9729, abs=0.002)
    assert tc.scores.brier(oracle, events) == pytest.approx(0.02464, abs=0.001)
    assert tc.scores.brier(wide, events) == pytest.approx(0.03326, abs=0.001)
    assert wide.mean() == pytest.approx(0.111, abs=0.003)


@pytest.mark.parametrize(
    "method",
    [
        *METHODS,
        Logistic(LogisticRegression()),
        Boosted(LinearSVC()),
        RegressionCDF(LinearRegression()),
    ],
    ids=str,
)
def test_an_autoregression_is_forecast_nearly_as_well_as_by_the_oracle(method):
    series = autoregression(0.9, 16_001)
    later, model = series[6000:], tc.fit(series[:6000], horizon=1, above=LEVEL, method=method)
    chances, events = model.forecast(later).above(LEVEL)[:-1], later[1:] > LEVEL
    oracle = norm.cdf(0.9 * later[:-1] - LEVEL)
    assert brier_skill(chances, events) > brier_skill(oracle, events) - 0.05
    assert chances.mean() == pytest.approx(oracle.mean(), abs=0.012)


@pytest.fixture(scope="module")
def driven():
    return pd.DataFrame({"y": noise(1500) + 0.05 * noise(1500, 1), "x": noise(1500)})


@every_method
def test_a_column_helps_only_if_it_is_known_ahead(method, driven):
    def skill(**columns):
        model = tc.fit(driven[:1000], target="y", horizon=1, above=1, method=method, **columns)
        return brier_skill(model.forecast(driven).above(1)[1000:-1], driven.y[1001:].to_numpy() > 1)

    assert -0.12 < skill() < 0.02
    assert -0.12 < skill(covariates=["x"]) < 0.02
    assert skill(known_ahead=["x"]) > 0.88
    with pytest.raises(tc.TailcastError, match="x"):
        skill(covariates=["x"], known_ahead=["x"])


@pytest.mark.parametrize("method", ["logistic", "boosted"])
def test_a_level_that_training_never_reached_is_likely_once_the_series_is_past_it(method):
    series = autoregression(0.5, 2000) + np.arange(2000) / 50
    model = tc.fit(series[:1000], horizon=3, above=30, method=method)
    with pytest.warns(tc.TailcastWarning, match="beyond anything"):
        chances = model.forecast(series).above(30)
    assert chances[:1000].max() < 0.01
    assert chances[1900:].min() > 0.9


@pytest.mark.parametrize("method", ["logistic", "regression-cdf"])
def test_one_wild_value_does_not_spoil_the_forecast_of_a_total(method):
    clean = autoregression(0.9, 3000)
    events = np.convolve(clean, np.ones(4), "valid")[1601:] > 10

    def skill(past):
        model = tc.fit(past, horizon=4, outcome="sum", above=10, missing=[], method=method)
        return brier_skill(model.forecast(clean).above(10)[1600:-4], events)

    assert skill(np.where(np.arange(1600) == 100, 1e6, clean[:1600])) > 0.9 * skill(clean[:1600])


@every_method
def test_a_window_that_is_not_covered_has_no_forecast(method, driven):
    options = {"horizon": 2, "lead": 1, "known_ahead": ["x"], "above": 1, "method": method}
    model, later = tc.fit(driven[:500], target="y", **options), driven[1000:1100].copy()
    later.loc[1050, "x"] = later.loc[1095:, "y"] = np.nan
    chances = model.forecast(later).above(1)
    assert chances.index[chances.isna()].tolist() == [1047, 1048, *range(1095, 1100)]
    assert model.forecast(later[:-3], origins="last").above(1).isna().all()
    later.loc[1034:, "x"] = 9.0  # past the end of the window of the origin 1030
    np.testing.assert_allclose(model.forecast(later).above(1).loc[:1030], chances.loc[:1030])


@pytest.mark.parametrize("method", METHODS[1:], ids=str)
def test_trees_learn_what_no_line_can(method):
    table = pd.DataFrame(
        {"y": np.roll(np.abs(noise(3000)), 1) + 0.2 * noise(3000, 1), "x": noise(3000)}
    )
    model = tc.fit(table[:2500], target="y", covariates=["x"], horizon=1, above=1, method=method)
    chances = model.forecast(table).above(1)[2500:-1]
    assert brier_skill(chances, table.y[2501:].to_numpy() > 1) > 0.65


@pytest.mark.parametrize("method", [VOTE, RegressionCDF()], ids=str)
@pytest.mark.parametrize("sign", [1, -1])
def test_dry_days_keep_their_zero(method, sign):
    rng = np.random.default_rng(0)
    rain = sign * np.where(rng.random(5000) < 0.05, rng.exponential(5, 5000), 0)
    model = tc.fit(rain[:4000], horizon=3, outcome="max" if sign > 0 else "min", method=method)
    forecast = model.forecast(rain[4000:])
    wet = forecast.above(0) if sign > 0 else forecast.below(0)
    assert wet.mean() == pytest.approx(1 - 0.95**3, abs=0.03)
    assert forecast.quantile(0.5).median() == 0


@pytest.mark.parametrize("method", [VOTE, RegressionCDF()], ids=str)
@pytest.mark.parametrize("mean", [1, 8])
def test_counts_are_strictly_above_or_below_a_level(method, mean):
    counts = np.random.default_rng(0).poisson(mean, 4000).astype(float)
    forecast = tc.fit(counts[:3000], horizon=1, outcome="end", method=method).forecast(
        counts[3000:]
    )
    assert forecast.above(mean).mean() == pytest.approx(poisson.sf(mean, mean), abs=0.03)
    assert forecast.below(mean).mean() == pytest.approx(poisson.cdf(mean - 1, mean), abs=0.03)
    levels = forecast.quantile(0.8)
    np.testing.assert_array_equal(levels, levels.round())
    searched = quantiles.search(forecast.parts[0].own, 1000, 0.8)
    np.testing.assert_allclose(levels, searched, atol=1e-3)


@pytest.mark.parametrize("method", [VOTE, RegressionCDF()], ids=str)
def test_a_series_that_leaves_its_training_range_is_followed(method):
    walk = np.cumsum(noise(3000) + 0.1)
    forecast = tc.fit(walk[:2000], horizon=1, method=method).forecast(walk)
    assert np.mean(walk[2001:] > forecast.quantile(0.5)[2000:-1]) == pytest.approx(0.5, abs=0.15)


def test_the_spread_of_a_price_grows_with_it():
    prices = np.exp(np.cumsum(0.02 * noise(3000) + 0.002))
    forecast = tc.fit(prices[:2000], horizon=1, method="regression-cdf").forecast(prices)
    assert np.mean(prices[2001:] > forecast.quantile(0.9)[2000:-1]) == pytest.approx(0.1, abs=0.05)


def test_a_covariate_that_falls_silent_is_not_held_for_ever(driven):
    table = driven.assign(y=driven.y.shift(1))
    model = tc.fit(
        table[:1000], target="y", covariates=["x"], horizon=1, above=1, method="logistic"
    )
    table.loc[1200, "x"], table.loc[1201:, "x"] = 3, np.nan
    chances = model.forecast(table).above(1)
    assert chances[1200] > 0.9 and chances[1240:].max() < 0.3


@pytest.mark.parametrize("method", ["logistic", "boosted"])
def test_a_level_never_reached_gets_a_small_chance(method):
    model = tc.fit(noise(500), horizon=1, above=9, method=method)
    with pytest.warns(tc.TailcastWarning, match="beyond"):
        assert model.forecast(noise(50, 1)).above(9).between(1e-5, 0.005).all()


def test_each_estimator_of_a_list_has_one_vote():
    voters = [DummyRegressor(strategy="quantile", quantile=q) for q in (0.1, 0.3, 0.7, 0.9)]
    forecast = tc.fit(noise(2000), horizon=1, method=ForestVote(voters)).forecast(noise(5))
    assert forecast.curve(levels=[-2, -1, 0, 1, 2]).tolist() == [1, 0.75, 0.5, 0.25, 0]
    assert not hasattr(voters[0], "constant_")


def test_a_committees_members_vote_by_its_weights():
    low, high = (DummyRegressor(strategy="quantile", quantile=q) for q in (0.1, 0.9))
    committee = VotingRegressor([("a", low), ("b", "drop"), ("c", high)], weights=[1, 50, 3])
    forecast = tc.fit(noise(2000), horizon=1, method=ForestVote(committee)).forecast(noise(5))
    assert forecast.curve(levels=[-2, 0, 2]).tolist() == [1, 0.75, 0]
    assert forecast.quantile(0.25).iloc[-1] < 0 < forecast.quantile(0.26).iloc[-1]


@pytest.mark.parametrize(
    "forest", [RandomForestRegressor(5), BaggingRegressor(n_estimators=5, max_features=0.5)]
)
def test_the_members_of_a_users_forest_vote_and_follow_the_seed(forest):
    series = autoregression(0.9, 300)
    first, again = (
        tc.fit(series, horizon=1, method=ForestVote(forest)).forecast(series).above(0) for _ in "12"
    )
    assert set(first * 5) == {0, 1, 2, 3, 4, 5}
    pd.testing.assert_series_equal(first, again)


def test_a_model_with_a_users_estimator_streams_but_is_not_saved(tmp_path):
    series = autoregression(0.9, 300)
    model = tc.fit(series, horizon=1, above=0, method=Logistic(LogisticRegression()))
    assert model.traits.name == "LogisticRegression"
    expected = model.forecast(series).above(0).iloc[-1]
    assert model.stream(series[:-1]).update(series[-1]) == pytest.approx(expected)
    with pytest.raises(tc.TailcastError, match=r"LogisticRegression.*never pickles"):
        model.save(tmp_path / "model.tailcast")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Logistic(LinearRegression()), "classifier object"),
        (lambda: Logistic(LogisticRegression), "classifier object"),
        (lambda: Logistic(LogisticRegression(C=-1)), "could not be fitted"),
        (lambda: RegressionCDF(LogisticRegression()), "regressor object"),
        (lambda: ForestVote(LinearRegression()), "RegressionCDF"),
        (lambda: ForestVote([]), "several"),
        (lambda: Boosted(lags=10**6), "limit"),
    ],
)
def test_bad_options_are_refused(make, message):
    with pytest.raises(tc.TailcastError, match=message):
        tc.fit(noise(200), horizon=1, above=0, method=make())


def test_a_bare_estimator_is_told_how_to_be_wrapped():
    with pytest.raises(tc.TailcastError, match=r"RegressionCDF\(estimator\)"):
        tc.fit(noise(99), horizon=1, method=LinearRegression())
