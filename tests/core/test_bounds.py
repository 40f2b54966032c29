"""A bound needs separate visits, and a level at one means reaching it."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import tailcast as tc
from tailcast.signal.limits import floor_and_ceiling

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")
NONE = -np.inf, np.inf
ASKED = {"horizon": 4, "outcome": "min"}


def red(rows, memory=0.9):
    noise = np.random.default_rng(0).normal(size=rows)
    return signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise)


@pytest.fixture(scope="module")
def free():
    return pd.Series(np.maximum(1 + red(3_000), 0), name="free")


@pytest.mark.parametrize(
    ("series", "bounds"),
    [
        (np.repeat([88.0, 89.0], 25), NONE),
        (np.minimum(np.arange(3.0, 303), 200), NONE),
        (np.floor(np.arange(4_000) / 400 + 70 + 0.1 * red(4_000, 0)), NONE),
        (np.minimum(red(2_000), 0.7), (-np.inf, 0.7)),
        (np.maximum(np.linspace(60, -12, 300), 0), (0, np.inf)),
        (np.minimum(np.arange(3.0, 303), 100), NONE),
        (np.minimum(50 + np.arange(300) % 200 / 3, 100), (-np.inf, 100)),
    ],
    ids=["one step", "plateau", "flicker", "clipped", "once empty", "100 so far", "once full"],
)
def test_a_bound_needs_separate_visits_unless_it_is_natural(series, bounds):
    assert floor_and_ceiling(series) == bounds


@pytest.mark.parametrize("method", ["blend", "logistic", "analogues"])
def test_below_a_floor_is_reaching_it_in_forecasts_streams_and_files(free, method, tmp_path):
    tc.fit(free, method=method, below=0, **ASKED).save(tmp_path / "model")
    model = tc.load(tmp_path / "model")
    with pytest.warns(tc.TailcastWarning, match="reaching it"):
        chances = model.forecast(free).below(0)
    assert chances.mean() == pytest.approx((free.rolling(4).min() == 0).mean(), abs=0.03)
    stream = model.stream(free[:-50], below=0)
    np.testing.assert_allclose([stream.update(v) for v in free[-50:]], chances[-50:], atol=1e-6)


def test_a_backtest_scores_the_same_event_as_one_just_over_the_floor(free):
    check = tc.backtest(free, **ASKED)
    at, over = check.scores(below=0), check.scores(below=1e-9)
    assert at.brier_skill == pytest.approx(over.brier_skill, abs=1e-6)
    assert at.brier_skill > 0.2


def test_the_side_that_can_happen_stays_strict(free):
    chances = tc.fit(free, horizon=1, outcome="end").forecast(free).above(0)
    assert chances.mean() == pytest.approx((free > 0).mean(), abs=0.03)


def test_counts_stay_at_or_over_zero_even_if_none_was_zero():
    counts = 1.0 + np.random.default_rng(0).poisson(3, 40)
    forecast = tc.fit(counts, horizon=20, outcome="min").forecast(counts)
    assert forecast.quantile(0.001).min() == 0
