"""The laws that every method obeys, for every outcome."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import tailcast as tc
from tailcast.core.arrays import from_arrays, to_arrays
from tailcast.core.labels import outcomes
from tailcast.core.level import Level
from tailcast.core.outcomes import OUTCOMES
from tailcast.core.protocols import traits_of
from tailcast.core.question import Question
from tailcast.methods import registry

ROWS, TRAINING, HORIZON, LEVEL = 1500, 1200, 3, 12.037
PLAIN = Question(HORIZON, level=Level(LEVEL))
ONLY_OUTCOMES = {"seasonal-pot": ("max", "min")}

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")


@cache
def series():
    """Daily values around 10, with memory, a driver, a planned push, a weekly cycle and gaps."""
    rng = np.random.default_rng(7)
    driver = signal.lfilter([1], [1, -0.7], rng.normal(size=ROWS))
    y = signal.lfilter([1], [1, -0.7], 0.6 * rng.normal(size=ROWS) + 0.3 * np.roll(driver, 1))
    plan = rng.normal(size=ROWS)
    y += 10 + 0.4 * np.sin(np.arange(ROWS) * 2 * np.pi / 7) + 0.4 * plan
    y[[200, 1310, 1311, 1400]] = y[500:530] = driver[1350:1360] = plan[1330] = np.nan
    table = {"y": y, "driver": driver, "plan": plan}
    return pd.DataFrame(table, pd.date_range("2001-01-01", periods=ROWS))


def labels(question):
    return pd.Series(outcomes(series().y.to_numpy(), question), series().index)


def delayed(outcome, relative=False, **rule):
    """Return a question with a lead, and a level that one window in five crosses."""
    bare = Question(HORIZON, 2, outcome, relative, **rule)
    share, side = (0.8, "above") if bare.tail > 0 else (0.2, "below")
    level = Level(round(labels(bare).quantile(share), 3), side)
    return replace(bare, level=level)


def traits(name):
    return traits_of(registry.resolve(name))


def gives(name, outcome):
    return outcome in ONLY_OUTCOMES.get(name, OUTCOMES)


QUESTIONS = {"plain": PLAIN, "relative": delayed("fall", relative=True)}
QUESTIONS |= {outcome: delayed(outcome) for outcome in OUTCOMES}
# One question holds all the rules.
QUESTIONS["rule"] = delayed("min", rolling=4, lasting=2, coverage=0.6)

every_method = pytest.mark.parametrize("name", registry.CLASSES)
every_question = pytest.mark.parametrize(
    ("name", "question"),
    [
        pytest.param(name, question, id=f"{name}-{key}")
        for name in registry.CLASSES
        for key, question in QUESTIONS.items()
        if gives(name, question.outcome)
    ],
)


def fit(name, data, question):
    """Fit with every column that the method takes; those known ahead only if there is a lead."""
    return tc.fit(
        data[:TRAINING],
        target="y",
        horizon=question.horizon,
        lead=question.lead,
        outcome=question.outcome,
        relative=question.relative,
        rolling=question.rolling,
        lasting=question.lasting,
        coverage=question.coverage,
        covariates=["driver"] if traits(name).covariates else [],
        known_ahead=["plan"] if traits(name).known_ahead and question.lead else [],
        method=name,
        **{question.level.side: question.level.value},
    )


def chances_from(name, data, question):
    return fit(name, data, question).forecast(data).chance(question.level)


@cache
def model(name, question):
    return fit(name, series(), question)


@cache
def answers(name, question):
    return model(name, question).forecast(series()).chance(question.level)


@every_question
def test_answers_are_chances_on_the_datas_own_index(name, question):
    chances = answers(name, question)
    assert chances.index.equals(series().index)
    assert chances[series().y.isna()].isna().all()
    assert chances[TRAINING:].notna().mean() > 0.7
    assert chances.dropna().between(0, 1).all()


@every_question
def test_the_mean_chance_is_near_the_share_of_events(name, question):
    known = labels(question)[:TRAINING].dropna()
    share = question.level.crossed(known).mean()
    assert answers(name, question)[known.index].mean() == pytest.approx(share, abs=0.1)


@every_question
def test_the_future_does_not_leak(name, question):
    garbled = series().copy()
    garbled.iloc[1380:] = np.random.default_rng(0).normal(30, 9, (ROWS - 1380, 3))
    windows = garbled.index[: 1380 + question.reach]
    garbled.loc[windows, "plan"] = series().plan
    chances = model(name, question).forecast(garbled).chance(question.level)
    np.testing.assert_allclose(chances[:1380], answers(name, question)[:1380], atol=1e-9)


@every_question
def test_chances_fall_as_the_level_grows_more_extreme(name, question):
    ask = getattr(model(name, question).forecast(series()[TRAINING:]), question.level.side)
    levels = labels(question).quantile([0.01, 0.2, 0.5, 0.8, 0.99]).tolist()[:: question.tail]
    if traits(name).one_level:
        with pytest.raises(tc.TailcastError, match="blend"):
            ask(levels)
        return
    table = ask(levels).dropna().to_numpy()
    assert (np.diff(table) <= 1e-12).all()
    assert table[:, 0].mean() > table[:, -1].mean()


@every_question
def test_quantiles_invert_the_chances(name, question):
    forecast = model(name, question).forecast(series()[TRAINING:])
    if traits(name).one_level:
        with pytest.raises(tc.TailcastError, match="blend"):
            forecast.quantile(0.9)
        return
    levels = forecast.quantile(0.97 if question.tail > 0 else 0.03)
    ask, outwards = getattr(forecast, question.level.side), 1e-3 * question.tail
    assert levels.notna().any()
    assert (ask(levels + outwards).dropna() <= 0.03 + 1e-6).all()
    assert (ask(levels - outwards).dropna() >= 0.03 - 1e-6).all()


@every_question
def test_any_chunking_gives_the_same_answers(name, question):
    fitted, level = model(name, question), question.level
    grid = fitted.schema.record(series()).grid.reaching(question.reach)
    cuts = [0, 1, 2, 40, 510, 520, 700, *range(1305, 1316), 1328, 1355, 1499, ROWS]
    state, chances = fitted.runner.start(), np.full(ROWS, np.nan)
    for start, stop in pairwise(cuts):
        rows = grid[start:stop]
        wanted = ~np.isnan(rows.target) & (start != 40)
        fitted.runner.advance(state, rows, wanted)  # must leave the state as it was
        state, marginals = fitted.runner.advance(state, rows, wanted)
        levels = np.full(wanted.sum(), level.value)
        chances[start:stop][wanted] = getattr(marginals.whole, level.side)(levels)[:, 0]
    expected = answers(name, question).to_numpy(copy=True)
    expected[40:510] = np.nan
    np.testing.assert_allclose(chances, expected, atol=1e-6)


@every_question
def test_a_predictor_turned_into_arrays_and_back_answers_alike(name, question):
    predictor = model(name, question).predictor
    arrays = to_arrays(predictor)
    assert all(array.dtype != object for array in arrays.values())
    rebuilt = replace(
        model(name, question), predictors=(((from_arrays(type(predictor), arrays), None),),)
    )
    chances = rebuilt.forecast(series()).chance(question.level)
    pd.testing.assert_series_equal(chances, answers(name, question))


@pytest.mark.parametrize(
    ("name", "outcome"),
    [(name, outcome) for name in ONLY_OUTCOMES for outcome in OUTCOMES if not gives(name, outcome)],
)
def test_an_outcome_that_a_method_cannot_give_is_refused(name, outcome):
    with pytest.raises(tc.TailcastError, match="blend"):
        model(name, QUESTIONS[outcome])


@every_method
def test_a_column_known_ahead_is_read_inside_the_window_or_refused(name):
    question = QUESTIONS["end"]
    if not traits(name).known_ahead:
        with pytest.raises(tc.TailcastError, match="takes no known_ahead"):
            tc.fit(series(), target="y", horizon=1, known_ahead="plan", method=name, above=LEVEL)
        return
    chances = answers(name, question)
    assert chances.corr(series().plan.shift(-question.reach)) > 0.3
    opens = 1330 - question.lead  # the windows of the origins just before it hold the plan's gap
    assert chances[opens - HORIZON : opens].isna().all()
    assert chances.iloc[[opens - HORIZON - 1, opens]].notna().all()
    assert chances[-question.reach :].isna().all()


@pytest.mark.parametrize("name", [name for name in registry.CLASSES if gives(name, "end")])
def test_a_lead_delays_the_window(name):
    """A window's last value is also the maximum of a one-step window that opens later."""
    end = QUESTIONS["end"]
    chances = chances_from(name, series(), Question(1, end.reach - 1, level=end.level))
    assert (chances - answers(name, end)).abs().mean() < 0.05


@every_method
def test_a_seed_repeats(name):
    pd.testing.assert_series_equal(chances_from(name, series(), PLAIN), answers(name, PLAIN))


@every_method
def test_the_minimum_of_the_negated_series_mirrors_the_maximum(name):
    lows = Question(HORIZON, outcome="min", level=Level(-LEVEL, "below"))
    mirror = chances_from(name, series().assign(y=-series().y), lows)
    np.testing.assert_allclose(mirror, answers(name, PLAIN), atol=0.01)


@pytest.mark.parametrize("name", [name for name in registry.CLASSES if gives(name, "fall")])
def test_the_fall_of_the_negated_series_mirrors_the_rise(name):
    rise = QUESTIONS["rise"]
    fall = Question(HORIZON, rise.lead, "fall", level=rise.level)
    mirror = chances_from(name, series().assign(y=-series().y), fall)
    np.testing.assert_allclose(mirror, answers(name, rise), atol=0.01)


@every_method
@pytest.mark.parametrize(("factor", "offset"), [(1e-6, 0), (1e6, 0), (1, 273.15)])
def test_units_do_not_matter(name, factor, offset):
    question = Question(HORIZON, level=Level(LEVEL * factor + offset))
    chances = chances_from(name, series() * factor + offset, question)
    np.testing.assert_allclose(chances, answers(name, PLAIN), atol=0.01)
