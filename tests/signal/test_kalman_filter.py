from dataclasses import asdict

import numpy as np
import pytest
from statsmodels.datasets import nile
from statsmodels.tsa.statespace.kalman_filter import KalmanFilter

import tailcast as tc
from tailcast.signal.state_space import propagate

TREND = tc.signal.StateSpace([[1, 1], [0, 0.9]], [1, 0], np.diag([0.1, 0.01]), 2, [0, 1], np.eye(2))


def by_statsmodels(model, observed):
    size, transition = len(model.mean), model.transition
    oracle = KalmanFilter(len(model.observation), size, tolerance=0)
    oracle.bind(np.ascontiguousarray(observed))
    oracle["design"], oracle["obs_cov"] = model.observation, np.diag(model.observation_noise)
    oracle["transition"], oracle["state_cov"] = transition, model.process_noise
    oracle["selection"] = np.eye(size)
    spread = transition @ model.covariance @ transition.T + model.process_noise
    oracle.initialize_known(transition @ model.mean, spread)
    return oracle.filter()


def test_one_series_agrees_with_statsmodels_through_gaps_and_past_the_end():
    x = np.random.default_rng(0).normal(size=200).cumsum()
    x[50:60] = x[190:] = np.nan
    ours, theirs = tc.signal.kalman(x, TREND), by_statsmodels(TREND, x[:, None])
    np.testing.assert_allclose(ours.states, theirs.filtered_state.T, atol=1e-10)
    np.testing.assert_allclose(ours.sd**2, theirs.filtered_state_cov[0, 0])
    assert ours.log_likelihood == pytest.approx(theirs.llf)


def test_several_series_agree_with_statsmodels():
    random = np.random.default_rng(1)
    transition, root, observation = 0.4 * random.normal(size=(3, 4, 4))
    model = tc.signal.StateSpace(
        transition, observation[:2], root @ root.T, [1, 3], np.ones(4), np.eye(4)
    )
    observed = np.where(random.random((100, 2)) < 0.2, np.nan, random.normal(size=(100, 2)))
    expected = by_statsmodels(model, observed).filtered_state.T
    np.testing.assert_allclose(model.filter(observed).states, expected, atol=1e-10)


@pytest.mark.parametrize("factor", [1, 1e-6])
def test_the_nile_has_the_published_variances(factor):
    # Durbin and Koopman (2012), section 2.10.3.
    model = tc.signal.kalman(factor * nile.load_pandas().data["volume"]).model
    assert model.observation_noise.item() == pytest.approx(15099 * factor**2, rel=1e-3)
    assert model.process_noise.item() == pytest.approx(1469.1 * factor**2, rel=1e-3)


def test_with_a_given_model_the_future_does_not_leak():
    x = np.random.default_rng(0).normal(size=100)
    early, whole = tc.signal.kalman(x[:40], TREND), tc.signal.kalman(x, TREND)
    np.testing.assert_array_equal(early.estimate, whole.estimate[:40])


@pytest.mark.parametrize(
    "change",
    [
        {"mean": [0, 0, 0]},
        {"transition": [[1, np.nan], [0, 1]]},
        {"transition": 1j * np.eye(2)},
        {"observation": "first"},
        {"process_noise": [[1, 2], [2, 1]]},
        {"observation_noise": -1},
    ],
)
def test_a_bad_model_is_refused(change):
    with pytest.raises(tc.TailcastError, match=next(iter(change))):
        tc.signal.StateSpace(**asdict(TREND) | change)


@pytest.mark.parametrize("observed", [np.ones((5, 2)), [[np.inf]], "text"])
def test_observations_must_fit_the_model(observed):
    with pytest.raises(tc.TailcastError, match="observed"):
        TREND.filter(observed)


def test_a_diverging_model_is_refused():
    unseen = tc.signal.StateSpace(np.diag([1, 9]), [1, 0], np.eye(2), 1, [1, 1], np.eye(2))
    with pytest.raises(tc.TailcastError, match="diverges"):
        tc.signal.kalman(np.sin(np.arange(1000)), unseen)


def test_propagation_is_the_plain_recursion():
    inputs = np.random.default_rng(0).normal(size=(30, 2))
    expected = [np.array([1.0, -2.0])]
    for push in inputs:
        expected.append(TREND.transition @ expected[-1] + push)
    np.testing.assert_allclose(propagate(TREND.transition, inputs, expected[0]), expected[1:])
