"""The default method on short records and in incidents, where the right answers are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import tailcast as tc
from benchmarks.suites import surprises
from tailcast.methods.blend.weight import Experience
from tailcast.methods.mixture.features import STATE, Rows

pytestmark = pytest.mark.filterwarnings("ignore:The level .* (lies beyond|is a floor|is a ceiling)")
both = pytest.mark.parametrize("method", ["blend", "pretrained"])


@pytest.fixture
def rng():
    return np.random.default_rng(12)


def ar(rng, rows, a):
    return signal.lfilter([1], [1, -a], rng.normal(size=rows))


def skill(chances, events):
    return 1 - np.mean((chances - events) ** 2) / np.var(events)


def test_it_is_the_default():
    assert tc.fit(np.arange(50.0) % 7, horizon=1).traits.name == "blend"


def test_incidents_under_way_are_believed_and_calm_series_raise_no_alarm():
    failed = [
        case.name
        for case in surprises.cases(seed=7)
        for skipped in {0, case.new}
        if not case.least <= surprises.last_chance(case, len(case.values) - skipped) <= case.most
    ]
    assert not [name for name in failed if any(word in name for word in ("jump", "old", "calm"))]
    assert len(set(failed)) <= 2


@both
def test_twenty_rows_give_nearly_the_exact_chance_of_an_autoregression(rng, method):
    errors = []
    for _ in range(30):
        y = ar(rng, 120, 0.9)[50:]
        exact = 0.9 * y + stats.norm.isf(0.2)
        forecast = tc.fit(y[:20], horizon=1, method=method).forecast(y)
        errors.append(forecast.above(pd.Series(exact))[20:].mean() - 0.2)
    assert abs(np.mean(errors)) < 0.04


@both
def test_a_window_may_be_longer_than_the_record_but_not_twice_as_long(rng, method):
    y = rng.normal(size=24)
    assert 0.5 < tc.fit(y, horizon=48, method=method).forecast(y).above(1.0).iloc[-1] < 1
    with pytest.raises(tc.TailcastError, match="too short to forecast 49 steps ahead"):
        tc.fit(y, horizon=49, method=method)
    with pytest.raises(tc.TailcastError, match="19 values, and 20 are needed"):
        tc.fit(y[:19], horizon=1, method=method)


@both
@pytest.mark.parametrize("value", [0.0, 37.5])
@pytest.mark.parametrize("rows", [20, 5_000])
def test_a_constant_record_gives_gotts_chance_of_any_change(method, value, rows):
    y = np.full(rows, value)
    with pytest.warns(tc.CaveatWarning, match="was always"):
        forecast = tc.fit(y, horizon=3, method=method).forecast(y, origins="last")
    assert forecast.above(value).iloc[0] == pytest.approx(3 / (rows + 3) / 2, rel=0.01)
    assert 0 < forecast.above(value + 90).iloc[0] <= forecast.above(value).iloc[0]
    assert forecast.quantile(0.5).iloc[0] == pytest.approx(value, abs=1e-7)


@both
def test_a_constant_record_that_starts_to_move_is_followed(rng, method):
    y = np.append(np.zeros(500), 80 + rng.normal(size=30))
    forecast = tc.fit(y[:500], horizon=3, method=method).forecast(y, origins="last")
    assert forecast.above(50.0).iloc[0] > 0.85


@pytest.mark.parametrize("method", ["blend", "pretrained", "mixture"])
def test_a_floor_is_certain_only_until_the_data_pass_it(rng, method):
    y = np.maximum(ar(rng, 6_000, 0.7), 0)
    y[5_500:5_505] = -3
    model = tc.fit(y[:5_000], horizon=2, outcome="min", method=method)
    forecast = model.forecast(y)
    chances = forecast.below(-1e-3)
    assert (chances[:5_500] == 0).all()
    assert chances[5_500:].between(0, 1, inclusive="neither").all()
    assert chances[5_504] > 0.5
    assert chances[5_900:].max() < 0.1
    assert forecast.quantile(0.4)[5_504] < 0
    stream = model.stream(y[:5_498], below=-1e-3)
    np.testing.assert_allclose(
        [stream.update(v) for v in y[5_498:5_600]], chances[5_498:5_600], atol=1e-6
    )


@pytest.mark.parametrize("role", ["covariates", "known_ahead"])
def test_a_strong_driver_is_used_on_a_short_record(rng, role):
    driver = ar(rng, 1_300, 0.5)
    y = np.roll(driver, role == "covariates") + 0.3 * rng.normal(size=1_300)
    data = pd.DataFrame({"y": y, "driver": driver})
    model = tc.fit(data[:300], target="y", horizon=1, **{role: ["driver"]})
    chances = model.forecast(data).above(1.0)[300:-1]
    ahead = driver[300:-1] if role == "covariates" else driver[301:]
    best = skill(stats.norm.sf(1, ahead, 0.3), y[301:] > 1)
    assert skill(chances, y[301:] > 1) > best - 0.1


def test_idle_covariates_do_a_short_record_no_harm(rng):
    losses = []
    for _ in range(5):
        data = pd.DataFrame({name: ar(rng, 1_200, 0.9) for name in "yabcd"})
        events = data.y[201:].to_numpy() > 1
        with_them, alone = (
            tc.fit(data[:200], target="y", horizon=1, covariates=named).forecast(data).above(1.0)
            for named in ("all", None)
        )
        losses.append(skill(alone[200:-1], events) - skill(with_them[200:-1], events))
    assert np.mean(losses) < 0.015


def test_columns_that_a_record_is_too_short_to_learn_from_are_noticed(rng):
    data = pd.DataFrame(rng.normal(size=(40, 2)), columns=["y", "x"])
    with pytest.warns(tc.TailcastWarning, match="from the target only"):
        tc.fit(data, target="y", horizon=2, covariates=["x"])


@pytest.mark.filterwarnings("ignore:.*gaps")
@pytest.mark.parametrize("method", ["blend", "mixture"])
@pytest.mark.parametrize("fails", ["after high values", "at random"])
def test_gaps_do_not_bias_the_chance(rng, method, fails):
    whole = np.sqrt(1 - 0.95**2) * ar(rng, 60_000, 0.95)
    y = np.where(rng.random(len(whole)) < 0.25 * (fails == "at random"), np.nan, whole)
    for row in np.flatnonzero(whole > 2) if fails == "after high values" else ():
        if y[row] > 2 and rng.random() < 0.3:
            y[row + 1 : row + 25] = np.nan
    near = (y > 1.5) & (y < 2)
    truth = (pd.Series(whole).rolling(12).max().shift(-12)[near] > 2).mean()
    chances = tc.fit(y, horizon=12, method=method).forecast(y).above(2.0)
    assert chances[near].mean() == pytest.approx(truth, abs=0.04)


def test_a_saved_model_keeps_its_own_weights(rng, tmp_path, monkeypatch):
    y = ar(rng, 100, 0.5)
    model = tc.fit(y, horizon=2)
    model.save(tmp_path / "y.tailcast")
    monkeypatch.delattr("tailcast.methods.pretrained.network.shipped_weights")
    loaded = tc.load(tmp_path / "y.tailcast")
    assert loaded.forecast(y).above(1.0).equals(model.forecast(y).above(1.0))


def test_novelty_is_the_distance_past_the_quartiles_of_the_blocks_extremes(rng):
    training, table = (rng.normal(0, spread, (3_200, 32)).astype(np.float32) for spread in (1, 1.3))
    blocks = training.reshape(32, 100, -1)[..., STATE]
    beyond = []
    for side in (1, -1):
        inner, outer = np.sort((side * blocks).max(axis=1), axis=0)[[8, 23]]
        beyond.append((side * table[:, STATE] - outer) / (outer - inner + 0.2))
    rows = Rows(table, present=np.zeros(3_200), excess=np.zeros(3_200))
    novelties = Experience.of(training, gain=1.0).novelties(rows)
    np.testing.assert_allclose(novelties, np.hstack(beyond).max(axis=1).clip(0), atol=1e-5)
