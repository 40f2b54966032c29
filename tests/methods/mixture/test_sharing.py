"""Several horizons from one set of networks, where the right answers are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import tailcast as tc
from tailcast.core.question import Question
from tailcast.methods.mixture import network, sharing, training
from tailcast.methods.mixture.examples import Examples
from tailcast.series.grid import Grid

both = pytest.mark.parametrize("method", ["blend", "mixture"])


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def ar(rng, rows, a):
    return signal.lfilter([1], [1, -a], rng.normal(size=rows))


def test_folded_weights_answer_as_the_network_with_cues_does(rng):
    table, cues = (rng.normal(size=shape).astype(np.float32) for shape in ((50, 16), (16, 8)))
    weights = rng.normal(0, 0.05, network.weight_count(24)).astype(np.float32)
    cued = training.predict(weights[None], np.hstack([table, table @ cues]))
    folded = training.predict(network.folded(weights, cues)[None], table)
    np.testing.assert_allclose(folded, cued, rtol=1e-3, atol=1e-4)


@both
@pytest.mark.parametrize("rows", [5_000, 40_000])  # each horizon has all origins, or a part
def test_each_horizon_has_the_exact_chance_of_an_autoregression(rng, method, rows):
    y = ar(rng, rows, 0.9)
    horizons = [1, 2, 3, 5, 8, 12, 20]  # two groups
    chances = tc.fit(y, horizon=horizons, outcome="end", method=method).forecast(y[:2_000]).above(2)
    for steps in horizons:
        deviation = np.sqrt((1 - 0.81**steps) / (1 - 0.81))
        exact = stats.norm.sf(2, 0.9**steps * y[:2_000], deviation)
        # Sampling error goes as the root of the count of separate windows.
        assert np.abs(chances[steps] - exact).mean() < 1.2 / np.sqrt(rows / steps)


@both
def test_each_horizon_reads_its_own_window_of_a_column_known_ahead(rng, method):
    data = pd.DataFrame({"tide": rng.normal(size=4_000)})
    data["y"] = data.tide + 0.3 * rng.normal(size=len(data))
    model = tc.fit(
        data, target="y", known_ahead="tide", horizon=[1, 4], outcome="end", method=method
    )
    chances = model.forecast(data).above(1.0)
    for steps in (1, 4):
        exact = stats.norm.sf(1, data.tide[steps:], 0.3)
        assert np.abs(chances[steps][:-steps].to_numpy() - exact).mean() < 0.02


@both
def test_a_list_of_one_horizon_is_the_plain_fit(rng, method):
    y = ar(rng, 2_000, 0.8)
    listed, plain = (tc.fit(y, horizon=h, method=method).forecast(y).above(2.0) for h in ([3], 3))
    np.testing.assert_array_equal(listed[3], plain)


def test_a_horizon_too_long_for_the_record_falls_to_the_network_and_saves(rng, tmp_path):
    y = ar(rng, 500, 0.8)
    model = tc.fit(y, horizon=[1, 2, 400], outcome="end")
    chances = model.forecast(y).above(1.0)
    alone = tc.fit(y, horizon=[1, 400], outcome="end", method="pretrained").forecast(y).above(1.0)
    assert chances[400].equals(alone[400])
    assert not chances[1].equals(alone[1])
    model.save(tmp_path / "m")
    assert tc.load(tmp_path / "m").forecast(y).above(1.0).equals(chances)


@pytest.mark.filterwarnings("ignore:The level .* lies beyond")
def test_quantiles_agree_with_the_ordered_chances(rng):
    y = ar(rng, 3_000, 0.95)
    forecast = tc.fit(y, horizon=[8, 9, 10]).forecast(y)
    own = forecast.parts[0].distribution.own_quantiles(0.9)
    assert 0 < (np.diff(own) < 0).any(axis=1).mean() < 1
    limits = forecast.quantile(0.9)
    for steps in limits:
        np.testing.assert_allclose(forecast.at(steps).above(limits[steps]), 0.1, atol=1e-5)


def test_far_horizons_learn_apart_and_some_origins_hold_every_phase(rng):
    past = Grid.of(rng.normal(size=6_001))
    examples = [Examples.of(past, Question(steps)) for steps in (1, 24, 500, 600)]
    groups = [[each.question.horizon for each in group] for group in sharing.groups_of(examples)]
    assert groups == [[1, 24], [500, 600]]
    assert np.bincount(examples[0].some(1_000, rng).origins % 6, minlength=6).min() > 120
