"""The built-in learners, against scikit-learn and plain NumPy."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeRegressor

from tailcast.core.question import Question
from tailcast.methods.common import ridge
from tailcast.methods.tabular import linear
from tailcast.methods.tabular.features import LagFeatures
from tailcast.methods.tabular.trees import Binned, Trees
from tailcast.series.grid import Grid
from tests.methods.simulated import autoregression, noise

INPUTS = noise((2000, 5)).round(1).astype(np.float32)
VALUES = INPUTS[:, 0] + INPUTS[:, 1] * INPUTS[:, 2] - 0.5 * INPUTS[:, 3] + noise(2000, 1)
FOLDS = ridge.blocked_folds(np.arange(2000), reach=1)
LEFT, _, KEPT = FOLDS[0]


def test_a_tree_is_scikit_learns_on_the_same_bins():
    binned = Binned.of(INPUTS)
    np.testing.assert_array_equal(binned.codes, (binned.edges < INPUTS[..., None]).sum(axis=2))
    rules = {"depth": 4, "least": 20, "penalty": 0, "share": 1, "seed": 0}
    tree = binned.grow(np.arange(2000), VALUES, np.ones(2000), **rules)
    peer = DecisionTreeRegressor(max_depth=4, min_samples_leaf=20).fit(binned.codes, VALUES)
    expected, pair = peer.predict(binned.codes), Trees.join([tree, tree])
    np.testing.assert_allclose(pair.votes(INPUTS), np.c_[expected, expected], atol=1e-6)
    np.testing.assert_allclose(pair.total(INPUTS), 2 * expected, atol=1e-6)


def test_the_ridge_and_its_held_out_forecasts_are_scikit_learns(monkeypatch):
    monkeypatch.setattr(ridge, "_PENALTIES", np.array([0.02]))  # per row
    monkeypatch.setattr(linear, "_PRESENT_PRIOR_SCALE", 1)
    table = np.column_stack([np.ones(2000, np.float32), INPUTS])
    fit, held_out = linear.Linear.ridge(table, VALUES, FOLDS, horizon=1)
    np.testing.assert_allclose(fit.weights, Ridge(40).fit(INPUTS, VALUES).coef_, atol=1e-5)
    blind = Ridge(0.02 * len(KEPT)).fit(INPUTS[KEPT], VALUES[KEPT])
    np.testing.assert_allclose(held_out[LEFT], blind.predict(INPUTS[LEFT]), atol=1e-4)


def test_the_logistic_regression_is_scikit_learns(monkeypatch):
    """The guess is made a plain ridge penalty. A block is held out by only one Newton step."""
    monkeypatch.setattr(linear, "PENALTIES", [30.0])
    monkeypatch.setattr(linear, "_SHIFT_PENALTY", 0)
    monkeypatch.setattr(linear, "_STRETCH_PENALTY", 30e-12)
    events = VALUES > 1
    fit, held_out = linear.fit_logistic(
        INPUTS, events, linear.PriorLogit(level=0, slope=1e-6), FOLDS
    )
    whole, blind = (LogisticRegression(C=1 / 30).fit(INPUTS[k], events[k]) for k in (..., KEPT))
    np.testing.assert_allclose(fit.weights, whole.coef_[0], atol=0.005)
    np.testing.assert_allclose(held_out[LEFT], blind.decision_function(INPUTS[LEFT]), atol=0.03)


def test_a_tree_adds_to_its_training_rows_what_a_walk_finds():
    binned, scores = Binned.of(INPUTS), np.ones(2000, np.float32)
    rules = {"depth": 5, "least": 60, "penalty": 1, "share": 0.5, "seed": 0}
    tree = binned.grow(np.arange(1000), VALUES[:1000], np.ones(1000), **rules)
    binned.add(tree, scores)
    np.testing.assert_array_equal(scores, 1 + tree.total(INPUTS))


def test_the_targets_features_are_those_of_pandas():
    series = autoregression(0.9, 600)
    series[[300, 301, 420]] = np.nan
    grid, wanted = Grid.of(series), ~np.isnan(series) & (np.arange(600) > 200)
    features = LagFeatures.of(grid, Question(3), lags=3)
    _, table, _ = features.advance(features.start(), grid, wanted)
    x = pd.Series(features.warps[0].apply(series)).bfill()
    expected = [x, x.diff(1), x.diff(2)]
    for width in (4, 12, 48, 168):
        window, volatility = x.rolling(width), x.diff().abs().rolling(width).mean() ** 0.5
        expected += [window.mean() - x, window.max() - x, window.min() - x, volatility]
    np.testing.assert_allclose(table[:, 1:], np.column_stack(expected)[wanted], atol=1e-6)
