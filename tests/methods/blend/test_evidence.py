"""The default method uses what is in plain sight: known terms, other columns and the clock."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tailcast as tc
from benchmarks.suites import evidence
from benchmarks.suites.evidence import dated, red
from tailcast.core.labels import outcomes
from tailcast.core.question import Question
from tailcast.methods.blend.regression import fit_regression
from tailcast.methods.common.rules import NO_VALUES, KnownTerms
from tailcast.series.grid import Grid

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(23)


def brier(chances, events):
    return np.mean((chances - events) ** 2)


@pytest.mark.parametrize("group", evidence.GROUPS, ids=lambda group: group.__name__)
def test_the_evidence_at_hand_settles_the_answer(group, rng):
    assert [case for case in group(rng) if not case[2] <= case[1] <= case[3]] == []


@pytest.mark.parametrize("outcome", ["max", "min"])
@pytest.mark.parametrize(
    ("horizon", "lead", "rolling", "lasting"),
    [(6, 0, 24, 1), (30, 0, 8, 1), (5, 3, 6, 1), (4, 9, 6, 1), (12, 1, 7, 3), (1, 0, 2, 1)],
)
def test_known_terms_give_the_outcome_of_a_series_that_stays_level(
    rng, outcome, horizon, lead, rolling, lasting
):
    question = Question(horizon, lead, outcome, rolling=rolling, lasting=lasting, coverage=0.3)
    past = rng.normal(size=60)
    past[[41, 52]] = np.nan
    origins, stays = np.arange(54, 60), rng.normal(size=6)
    expected = [
        outcomes(np.append(past[: row + 1], np.full(question.reach, level)), question)[row]
        for row, level in zip(origins, stays, strict=True)
    ]
    terms = KnownTerms.of(question, NO_VALUES, past, np.isin(np.arange(60), origins))
    np.testing.assert_allclose(terms.outcomes(stays), expected, atol=1e-9)
    np.testing.assert_allclose(terms.levels(np.array(expected)), stays, atol=1e-6)


def test_rain_that_has_fallen_makes_a_rolling_mean_certain(rng):
    rain = np.maximum(red(rng, 2_000, 0.6) - 0.8, 0)
    rain[-2:] = 12
    forecast = tc.fit(rain[:-2], horizon=6, rolling=24).forecast(rain, origins="last")
    least = rain[-23:].sum() / 24
    assert forecast.above(least - 1e-6).iloc[0] == 1
    assert forecast.quantile(0.001).iloc[0] == pytest.approx(least)


def test_a_chance_is_not_under_that_of_an_event_that_implies_it(rng):
    x = red(rng, 3_000, 0.9)
    x[-400:-380] += 5

    def chances(**rule):
        return tc.fit(x[:2_000], horizon=12, **rule).forecast(x)

    stays = 1 - chances(outcome="min").below(1.0)
    ladder = [stays, *(chances(lasting=steps).above(1.0) for steps in (8, 3, 1))]
    for narrower, wider in itertools.pairwise(ladder):
        assert (narrower - wider)[x < x[:2_000].max()].max() < 0.12
        assert (narrower - wider).max() < 0.2  # in the incident, each question is a separate guess
        assert (narrower - wider).clip(0).mean() < 0.005


@pytest.mark.parametrize("memory", [0, 0.9])
def test_gaps_do_not_inflate_a_lasting_spell(rng, memory):
    x = red(rng, 40_000, memory)
    truth = (pd.Series(x).rolling(5).min().rolling(26).max() > 0.2).mean()
    gappy = np.where(rng.random(len(x)) < 0.15, np.nan, x)
    chances = tc.fit(gappy, horizon=30, lasting=5).forecast(gappy).above(0.2)
    assert chances.mean() == pytest.approx(truth, abs=0.025)


def river_below(upstream, rng):
    return 3 + 2 * np.roll(upstream, 1) + 0.05 * rng.normal(size=len(upstream))


def test_the_guide_is_a_regression_that_stays_linear_and_drops_idle_columns(rng):
    columns = np.column_stack([red(rng, 2_000, 0.5) for _ in range(5)])
    river = river_below(columns[:, 2], rng)
    columns[-1, 2] = 40
    nothing = np.empty((2_000, 0))
    grid = Grid(river, columns, nothing, np.full(2_000, np.nan), np.nan)
    question = Question(1)
    selection = fit_regression(grid[:-1], question, outcomes(grid.target[:-1], question))
    assert selection.chosen.tolist() == [False, False, True, False, False]
    regression = selection.regression
    _, expected = regression.advance(regression.start(), grid, np.arange(2_000) == 1_999)
    guide = grid.target[-1] + expected.own + expected.contributions
    assert guide == pytest.approx(3 + 2 * 40, rel=0.02)
    assert regression.record.errors[0] == pytest.approx(0.05 * np.sqrt(2 / np.pi), rel=0.15)


def test_a_silent_column_costs_its_own_information_and_no_more(rng):
    a, b = red(rng, 3_000, 0.5), red(rng, 3_000, 0.5)
    table = pd.DataFrame({"y": river_below(a + b, rng), "a": a, "b": b})
    events = table.y.shift(-1)[1_600:-1] > 5

    def score(covariates, later):
        model = tc.fit(table[:1_500], target="y", horizon=1, covariates=covariates)
        return brier(model.forecast(later).above(5.0)[1_600:-1], events)

    silent = table.assign(b=table.b[:1_500])
    assert score(["a", "b"], silent) < 1.15 * score(["a"], table)


def test_a_direction_is_circular(rng):
    heading = np.cumsum(rng.normal(0, 50, 1_500)) % 360
    table = pd.DataFrame({"y": river_below(np.cos(np.radians(heading)), rng), "from": heading})
    model = tc.fit(table[:500], target="y", horizon=1, covariates=["from"])
    events = table.y.shift(-1)[500:-1] > 4
    assert brier(model.forecast(table).above(4.0)[500:-1], events) < 0.1 * events.var()


@pytest.mark.parametrize(("step", "weeks"), [("1h", 4), ("1min", 3)])
def test_a_week_is_seen_at_any_step_on_top_of_a_trend(rng, step, weeks):
    times = pd.date_range("2024-01-01", periods=7 * weeks + 6, freq="D")
    times = pd.date_range(times[0], times[-1], freq=step)  # to the start of a Saturday
    days = np.linspace(0, 7 * weeks + 5, len(times))
    at_work = (times.day_of_week < 5) & (times.hour >= 9) & (times.hour < 17)
    load = pd.Series(days + 40 * at_work + rng.normal(size=len(times)), times)
    forecast = tc.fit(load, horizon="12h").forecast(load, origins=times[times.hour == 0][-1:])
    assert forecast.above(days[-1] + 20).iloc[0] < 0.1
    friday = load[: times[-1] - pd.Timedelta("1D")]
    assert tc.fit(friday, horizon="12h").forecast(friday).above(days[-1] + 20).iloc[-1] > 0.85


@pytest.mark.parametrize("method", ["blend", "pretrained"])
def test_no_chance_is_smaller_than_the_record_can_vouch_for(rng, method):
    """It is 0.04 h / n at the record's highest value, and half that 12 ranges farther."""
    x = red(rng, 2_000, 0.99)
    forecast = tc.fit(x, horizon=10, method=method).forecast(x, origins=[int(abs(x).argmin())])
    chances = forecast.above([x.max(), x.max() + 12 * np.ptp(x)]).iloc[0]
    assert chances.iloc[0] >= 2e-4
    assert chances.iloc[1] == pytest.approx(1e-4)
    assert forecast.quantile(1 - 1e-4).iloc[0] == pytest.approx(x.max() + 12 * np.ptp(x))


@pytest.mark.parametrize("outcome", ["max", "end"])
def test_a_series_that_keeps_stopping_at_one_height_has_no_runaway_quantile(rng, outcome):
    busy = red(rng, 3_000, 0.8) > 1.2
    load = np.where(busy, rng.uniform(90, 99, 3_000), rng.lognormal(-2, 0.3, 3_000))
    forecast = tc.fit(load, horizon=12, outcome=outcome).forecast(load)
    limits = forecast.quantile(0.99)
    assert limits.max() < 150
    # A quantile may lie on the pile at the ceiling, where the chance jumps.
    assert (forecast.above(limits) < 0.01001).all()
    assert (forecast.above(limits - 1e-6) > 0.00999).all()


SHAPES = {
    "staircase": lambda t, k: t // k,
    "line": lambda t, k: t / k,
    "parabola": lambda t, k: (t / k) ** 2,
    "sawtooth": lambda t, k: t % k,
    "square": lambda t, k: t // k % 2,
    "comb": lambda t, k: t % k == 0,
    "one step": lambda t, k: t > k,
    "last step": lambda t, k: t >= len(t) - k,
    "one spike": lambda t, k: t == k,
    "doubling": lambda t, k: 2.0 ** np.minimum(t / k, 40),
    "constant": lambda t, k: 0 * t,
}
RULES = [{}, {"outcome": "min"}, {"outcome": "sum"}, {"outcome": "rise"}, {"rolling": 7}]


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(
    shape=st.sampled_from(list(SHAPES)),
    column=st.none() | st.sampled_from(list(SHAPES)),
    rows=st.sampled_from([25, 90, 400, 1_100]),
    period=st.sampled_from([2, 3, 10, 96, 288]),
    size=st.sampled_from([1, -1, 1e-9, 1e9]),
    offset=st.sampled_from([0, 70]),
    horizon=st.sampled_from([1, 2, 12, 40]),
    rule=st.sampled_from([*RULES, {"lasting": 2}]),
    has_gaps=st.booleans(),
)
def test_no_degenerate_shape_crashes_a_fit(
    shape, column, rows, period, size, offset, horizon, rule, has_gaps
):
    t = np.arange(rows)
    table = dated(size * (offset + SHAPES[shape](t, period).astype(float)), "15min").to_frame()
    if has_gaps:
        table.iloc[5:-1:11] = np.nan
    if column:
        table["x"] = SHAPES[column](t, period).astype(float)
    options = {"horizon": max(horizon, rule.get("lasting", 1)), "missing": []} | rule
    forecast = tc.fit(table, target="y", covariates=list(table)[1:], **options).forecast(table)
    quantiles = forecast.quantile([0.01, 0.5, 0.99])[table.y.notna()]
    ask = forecast.below if rule.get("outcome") == "min" else forecast.above
    assert np.isfinite(quantiles).all(axis=None)
    assert (np.diff(quantiles) >= -1e-12 * table.y.abs().max()).all()  # but for rounding
    assert ask(table.y.mean())[table.y.notna()].between(0, 1).all()
