import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression

import tailcast as tc
from tailcast import scores

approx = pytest.approx


@pytest.fixture(params=[2, 12], ids=["ties", "distinct"])
def sample(request):
    rng = np.random.default_rng(0)
    probability = rng.uniform(0.01, 0.99, 3000).round(request.param)
    return probability, rng.random(3000) < probability**2


def test_single_numbers_agree_with_scikit_learn(sample):
    p, event = sample
    assert scores.brier(p, event) == approx(metrics.brier_score_loss(event, p))
    assert scores.log_score(p, event) == approx(metrics.log_loss(event, p))
    assert scores.auc(p, event) == approx(metrics.roc_auc_score(event, p))
    assert scores.pinball(p, p[::-1], 0.9) == approx(
        metrics.mean_pinball_loss(p[::-1], p, alpha=0.9)
    )


def test_curves_agree_with_scikit_learn(sample):
    p, event = sample
    roc = scores.roc_curve(p, event)
    theirs = metrics.roc_curve(event, p, drop_intermediate=False)
    np.testing.assert_allclose([roc.false_alarm_rate, roc.hit_rate, roc.index], theirs)
    curve = scores.precision_recall(p, event)[::-1]
    precision, recall, thresholds = metrics.precision_recall_curve(event, p)
    np.testing.assert_allclose(curve.reset_index().T, [thresholds, precision[:-1], recall[:-1]])


def test_reliability_is_the_isotonic_regression(sample):
    p, event = sample
    fitted = IsotonicRegression().fit_transform(p, event)
    stairs = scores.reliability_curve(p, event)
    np.testing.assert_allclose(stairs.observed.to_numpy()[stairs.highest.searchsorted(p)], fitted)
    assert stairs.origins.sum() == len(p)
    parts, recalibrated = scores.brier_decomposition(p, event), np.mean((fitted - event) ** 2)
    assert parts.reliability == approx(parts.brier - recalibrated)
    assert parts.brier == approx(parts.reliability - parts.resolution + parts.uncertainty)


def test_ties_and_exact_certainties():
    p, event = [0, 0, 0.2, 0.6, 1, 1, 1], [0, 1, 0, 0, 1, 1, 0]
    assert scores.auc(p, event) == 0.625
    assert scores.log_score(p, event) == approx(-np.log([1e-6, 0.8, 0.4, 1e-6]).sum() / 7)
    assert scores.log_score([0, 1], [0, 1]) == 0
    assert scores.auc([-0.0, 0.0], [0, 1]) == 0.5


def test_one_kind_of_event_has_no_ranking():
    assert np.isnan(scores.auc([0.1, 0.2], [0, 0]))
    assert scores.roc_curve([0.1, 0.2], [0, 0]).hit_rate.isna().all()
    assert scores.value_curve([0.1, 0.2], [0, 0]).isna().all()


@pytest.mark.parametrize(
    "event", [[1, np.nan, 0, 0], [True, None, False, False], pd.array([1, None, 0, 0], "boolean")]
)
def test_an_unknown_event_is_never_a_non_event(event):
    assert scores.brier([0.5, 1, np.nan, 0], event) == 0.125


def test_series_are_matched_by_label():
    p = pd.Series([1.0, 0.0, 0.5], ["a", "b", "c"])
    assert scores.brier(p, pd.Series([False, True], ["b", "a"])) == 0
    with pytest.raises(tc.TailcastError, match="matched by their labels"):
        scores.brier(p, pd.Series([1, 0, 0]))


@pytest.mark.parametrize(
    ("p", "event", "message"),
    [
        ([0.5, 30], [0, 1], "holds 30.0, but must lie from 0 to 1"),
        ([-0.1], [0], "holds -0.1"),
        ([np.inf], [0], "holds inf"),
        ([0.5, 0.5], [0, 2.5], "event holds 2.5"),
        ([0.5], [0, 1], r"probability \(1,\), event \(2,\)"),
        ([[0.5, 0.5]], [[0, 1]], "one value for each origin"),
        (["high"], [0], "must hold numbers"),
        ([], [], "nothing to score"),
        ([np.nan], [1], "nothing to score"),
    ],
)
def test_bad_input_is_refused(p, event, message):
    with pytest.raises(tc.TailcastError, match=message):
        scores.auc(p, event)


@pytest.mark.parametrize(
    ("false_alarm_rate", "base_rate", "cost_ratio", "value"),
    # By hand, from Richardson (2000), for a hit rate of 0.8.
    [
        (0.1, 0.05, 0.05, 0.700),
        (0.1, 0.05, 0.1, 0.5889),
        (0.1, 0.05, 0.2, 0.325),
        (0.01, 1e-6, 0.01, -100.2),
    ],
)
def test_alarm_value(false_alarm_rate, base_rate, cost_ratio, value):
    found = scores.alarm_value(
        hit_rate=0.8, false_alarm_rate=false_alarm_rate, base_rate=base_rate, cost_ratio=cost_ratio
    )
    assert found == approx(value, rel=1e-4)


def test_value_at_the_base_rate_is_hit_rate_minus_false_alarm_rate(sample):
    p, event = sample
    on = p >= event.mean()
    expected = on[event].mean() - on[~event].mean()
    assert scores.value_curve(p, event, [event.mean()]).iloc[0] == approx(expected)
