"""The default method on made-up series whose right answers are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import tailcast as tc
from tailcast.core.labels import outcomes

pytestmark = pytest.mark.filterwarnings("ignore:The level .* lies beyond")


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def ar(rng, rows, a):
    return signal.lfilter([1], [1, -a], rng.normal(size=rows))


def forecast(values, training, **options):
    return tc.fit(values[:training], **{"horizon": 1} | options).forecast(values)


def skill(chances, events):
    return 1 - np.mean((chances - events) ** 2) / np.var(events)


def test_it_finds_the_exact_chance_of_an_autoregression_in_both_tails(rng):
    x = ar(rng, 12_000, 0.9)
    result = forecast(x, 10_000, outcome="end")
    assert np.abs(result.above(3.0) - stats.norm.sf(3 - 0.9 * x)).mean() < 0.005
    assert np.abs(result.below(-3.0) - stats.norm.cdf(-3 - 0.9 * x)).mean() < 0.005
    assert np.abs(result.quantile(0.5) - 0.9 * x).mean() < 0.05
    far = stats.norm.isf(1e-4)
    assert 0.25 < result.above(pd.Series(0.9 * x + far)).median() / 1e-4 < 4
    assert 0.25 < result.below(pd.Series(0.9 * x - far)).median() / 1e-4 < 4


@pytest.mark.parametrize(
    "options",
    [
        {"outcome": "max", "lead": 3},
        {"outcome": "min"},
        {"outcome": "end"},
        {"outcome": "sum"},
        {"outcome": "rise"},
        {"outcome": "fall", "lead": 1},
        {"outcome": "rise", "relative": True},
        {"outcome": "fall", "relative": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("kind", ["tenths", "price"])
def test_quantiles_are_calibrated_for_every_outcome(rng, options, kind):
    if kind == "tenths":
        values = np.round(np.exp(1 + ar(rng, 12_000, 0.8) / 4), 1)
    else:
        values = np.round(100 * np.exp(np.cumsum(rng.normal(0, 0.01, 12_000))), 2)
    result = forecast(values, 4_000, horizon=4, **options)
    happened = outcomes(values, result.question)[4_000:-7]
    for chance in (0.1, 0.5, 0.9):
        level = result.quantile(chance).to_numpy()[4_000:-7]
        assert np.mean(happened < level - 1e-9) < chance + 0.04
        assert np.mean(happened <= level + 1e-9) > chance - 0.04


def test_a_rise_of_exactly_the_level_is_no_event(rng):
    values = np.round(rng.normal(5, 0.15, 10_000), 1)
    result = forecast(values, 10_000, outcome="rise")
    rises = np.round(np.diff(values), 1)
    assert result.above(0.1).mean() == pytest.approx(np.mean(rises > 0.1), abs=0.01)
    assert result.below(0.1).mean() == pytest.approx(np.mean(rises < 0.1), abs=0.01)


def test_nothing_passes_a_floor_or_a_ceiling(rng):
    values = np.clip(50 + 40 * ar(rng, 8_000, 0.7), 0, 100)
    result = forecast(values, 8_000, outcome="end")
    assert (result.above(100.01) == 0).all()
    assert (result.below(-0.01) == 0).all()
    assert (result.above(-0.01) == 1).all()
    with pytest.warns(tc.TailcastWarning, match="reaching it"):
        assert result.above(100.0).mean() == pytest.approx(np.mean(values == 100), abs=0.01)
    assert result.above(0.0).mean() == pytest.approx(np.mean(values > 0), abs=0.01)
    assert result.quantile([0.001, 0.999]).stack().between(0, 100).all()


def test_a_bound_with_no_pile_is_not_overstated(rng):
    result = forecast(rng.random(20_000), 20_000)
    assert 0.5 < result.above(0.999).median() / 1e-3 < 2
    assert result.above(1.01).max() < 1e-5


def test_a_walk_keeps_its_odds_far_from_where_it_was_learnt(rng):
    walk = np.cumsum(rng.normal(0.1, 1, 9_000))
    chances = forecast(walk, 3_000).above(pd.Series(walk + 0.1 + stats.norm.isf(0.1)))
    assert np.abs(chances[3_000:] - 0.1).mean() < 0.03


def test_a_price_is_followed_into_moods_that_a_short_record_barely_showed(rng):
    moods = np.repeat([1.0, 1.5, 1.0, 1.5, 0.4, 4.0], [250, 250, 250, 250, 1_000, 1_000]) / 100
    price = 100 * np.exp(np.cumsum(moods * rng.normal(size=3_000)))
    limit = forecast(price, 1_000, outcome="fall", relative=True).quantile(0.95) / (1.645 * moods)
    assert 0.7 < limit[1_500:2_000].median() < 1.4
    assert 0.7 < limit[2_500:].median() < 1.4


def test_a_record_flood_under_way_is_not_forecast_to_vanish(rng):
    flow = np.exp(ar(rng, 6_000, 0.97) / 5)
    record = flow.max()
    flood = np.append(flow, np.geomspace(flow[-1], 30 * record, 25))
    assert forecast(flood, 6_000, horizon=2).above(5 * record).iloc[-1] > 0.95


def test_a_covariate_helps_and_its_loss_does_no_harm(rng):
    driver = ar(rng, 14_000, 0.9)
    y = signal.lfilter([0, 0.4], [1, -0.6], driver) + ar(rng, 14_000, 0.5) / 2
    data, events = pd.DataFrame({"y": y, "driver": driver}), y[8_001:] > 3

    def score(later, covariates):
        model = tc.fit(data[:8_000], target="y", horizon=1, covariates=covariates)
        return skill(model.forecast(later).above(3.0).to_numpy()[8_000:-1], events)

    alone, dead = score(data, None), data.assign(driver=data.driver[:7_900])
    assert score(data, ["driver"]) > alone + 0.03
    assert score(dead, ["driver"]) > alone - 0.04


def test_a_tide_table_is_used_only_where_it_covers_the_window(rng):
    tide = ar(rng, 5_000, 0.5)
    data = pd.DataFrame({"level": tide + 0.05 * rng.normal(size=5_000), "tide": tide})
    result = forecast(data, 3_000, target="level", horizon=3, lead=1, known_ahead=["tide"])
    chances, events = (
        result.above(1.5).to_numpy(),
        outcomes(data.level.to_numpy(), result.question) > 1.5,
    )
    assert np.flatnonzero(np.isnan(chances)).tolist() == [4_996, 4_997, 4_998, 4_999]
    assert skill(chances[3_000:-4], events[3_000:-4]) > 0.9


@pytest.mark.parametrize(("a", "floor"), [(0, -0.04), (0.9, 0.35)])
def test_a_hundred_rows_give_the_simple_answer(rng, a, floor):
    level, skills = stats.norm.isf(0.1) / np.sqrt(1 - a * a), []
    for _ in range(10):
        x = ar(rng, 2_100, a)
        skills.append(skill(forecast(x, 100).above(level).to_numpy()[100:-1], x[101:] > level))
    assert np.mean(skills) > floor


def test_few_long_windows_teach_no_noise(rng):
    x = ar(rng, 80_000, 0.5)
    result = forecast(x, 20_000, horizon=500)
    assert (
        result.above(float(np.nanquantile(outcomes(x, result.question), 0.8)))[20_000:].std() < 0.04
    )


@pytest.mark.filterwarnings("ignore:value holds 9999")
def test_one_wild_value_in_training_changes_little(rng):
    x = ar(rng, 8_000, 0.8)
    spiked = x.copy()
    spiked[2_000] = 9_999
    clean, wild = (tc.fit(v[:6_000], horizon=3).forecast(x).above(3.0) for v in (x, spiked))
    assert np.abs(clean - wild).mean() < 0.01


@pytest.mark.parametrize(
    "values",
    [
        np.arange(400.0),
        np.sin(np.arange(400) / 5),
        np.arange(400) // 4 % 2 * 1.0,
        np.append(np.zeros(2_000), [1.0, 2.0]),
        np.append(np.zeros(200), np.ones(200)),
        np.exp(np.arange(400) / 8),
        np.where(np.arange(400) % 9 == 0, np.nan, np.arange(400) % 13),
    ],
    ids=["line", "sine", "toggle", "dry", "step", "explosion", "gappy"],
)
@pytest.mark.parametrize("outcome", ["max", "sum"])
def test_degenerate_series_give_finite_answers_at_every_observed_origin(values, outcome):
    result = tc.fit(values, horizon=3, outcome=outcome, missing=[]).forecast(values)
    observed = ~np.isnan(values)
    assert result.above(0.5)[observed].between(0, 1).all()
    assert np.isfinite(result.quantile(0.9)[observed]).all()
