import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import tailcast as tc

VALUES = np.sin(np.arange(4000) / 7) + np.random.default_rng(0).normal(0, 0.2, 4000)


@pytest.fixture(scope="module")
def check():
    return tc.backtest(VALUES, horizon=3, method="persistence", above=1)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def drawn(ax, label):
    return next(line for line in ax.lines if line.get_label() == label).get_ydata()


def test_a_short_timeline_shows_each_value_and_chance(check, ax):
    assert tc.plots.timeline(check, start=2000, end=2099, ax=ax) is ax
    np.testing.assert_array_equal(drawn(ax, "observed"), VALUES[2000:2100])
    chances = ax.child_axes[0].lines[0].get_ydata()
    np.testing.assert_array_equal(chances, check.forecast.above(1).loc[2000:2099])


def test_a_long_timeline_is_thinned_but_keeps_its_peak(check, ax):
    tc.plots.timeline(check, alarm=check.alarm(threshold=0.5), ax=ax)
    assert len(drawn(ax, "observed")) <= 900
    assert drawn(ax, "observed").max() == VALUES[1600:].max()


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2020", periods=300, freq="h", tz="Europe/Paris"),
        pd.period_range("1980", periods=300, freq="M"),
        pd.to_timedelta(np.arange(300), unit="s"),
        np.arange(300) / 20,
    ],
    ids=["zoned", "periods", "durations", "seconds"],
)
def test_every_kind_of_index_can_be_drawn(index, ax):
    series = pd.Series(VALUES[:300], index)
    tc.plots.timeline(tc.backtest(series, horizon=3, method="persistence"), 1, ax=ax)
    ax.figure.draw_without_rendering()
    assert len(drawn(ax, "observed")) == 180


@pytest.mark.parametrize(
    ("plot", "question", "column"),
    [("roc", "roc", "hit_rate"), ("value", "value_curve", "value")],
)
def test_curves_are_drawn_as_given(check, ax, plot, question, column):
    curve = getattr(check, question)()
    getattr(tc.plots, plot)(curve, alarm=check.alarm(cost=1, loss=4), ax=ax)
    np.testing.assert_array_equal(drawn(ax, "forecast"), curve[column])


def test_reliability_is_a_staircase(ax):
    tc.plots.reliability(tc.scores.reliability_curve([0.1, 0.2, 0.3, 0.9], [0, 1, 0, 1]), ax=ax)
    assert list(drawn(ax, "forecast")) == [0, 0, 0.5, 0.5, 1, 1]


def test_the_exceedance_curve_of_one_origin(check, ax):
    tc.plots.exceedance(check.forecast.curve(2000, [0.5, 1]), level=1, ax=ax)
    assert ax.lines[0].get_ydata()[1] == check.forecast.above(1)[2000]


def test_mistakes_name_the_remedy(check, ax):
    with pytest.raises(tc.TailcastError, match=r"Pass check\.roc"):
        tc.plots.roc(check, ax=ax)
    with pytest.raises(tc.TailcastError, match="from 1600 to 3999"):
        tc.plots.timeline(check, end=5, ax=ax)
