"""Gaps that follow high values, very long gaps, and values too large to fit."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import tailcast as tc
from tailcast.errors import collect_notices
from tailcast.methods import registry


def sensor(dies, rows=6000, seed=0):
    """An AR(0.95) of unit variance, missing for 24 rows after each row at which it ``dies``."""
    rng = np.random.default_rng(seed)
    values = lfilter([np.sqrt(1 - 0.95**2)], [1, -0.95], rng.normal(size=rows))
    for row, luck in enumerate(rng.random(rows)):
        if dies(values[row], luck):
            values[row + 1 : row + 25] = np.nan
    return values


def test_gaps_after_high_values_are_told_of_in_a_fit_and_a_backtest():
    values = sensor(lambda value, luck: value > 2 and luck < 0.3)
    with pytest.warns(tc.TailcastWarning, match="follow high values.*scores may flatter"):
        tc.fit(values, horizon=12, method="persistence")
    with pytest.warns(tc.TailcastWarning, match="follow high values"):
        check = tc.backtest(values, horizon=12, method="persistence")
    assert sum("follow high values" in notice for notice in check.notices) == 1
    with pytest.warns(tc.TailcastWarning, match="follow low values"):
        tc.fit(-values, horizon=12, outcome="min", method="persistence")


@pytest.mark.parametrize("seed", range(10))
def test_gaps_at_random_are_not(seed):
    with collect_notices() as notices:
        tc.fit(sensor(lambda _, luck: luck < 0.005, seed=seed), horizon=12, method="persistence")
    assert notices == []


SERIES = pd.Series(
    np.random.default_rng(0).normal(10, 1, 600), pd.date_range("2020", periods=600, freq="min")
)


@pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")
@pytest.mark.parametrize("name", registry.CLASSES)
def test_every_method_answers_after_a_very_long_gap_and_at_a_huge_value(name):
    lone = pd.Series([10.0], [SERIES.index[-1] + pd.Timedelta(minutes=310_000)])
    data = pd.concat([SERIES, lone])
    model = tc.fit(data, horizon=3, method=name, above=10.5)
    assert 0 <= model.forecast(data, origins="last").above(10.5).item() <= 1
    huge = model.forecast(SERIES.mask(SERIES.index == SERIES.index[-1], 1e300), origins="last")
    assert 0 <= huge.above(10.5).item() <= 1
    assert [caveat.code for caveat in huge.caveats()] == ["outside_range"]


@pytest.mark.parametrize("column", ["y", "driver"])
@pytest.mark.parametrize("value", [1e300, -1e300])
def test_a_huge_value_in_training_is_refused_by_its_stamp(column, value):
    data = pd.DataFrame({"y": SERIES, "driver": SERIES})
    data.loc["2020-01-01 05:00", column] = value
    with pytest.raises(tc.TailcastError, match=f"{column} is -?1e.300 at 2020-01-01 05:00"):
        tc.fit(data, target="y", covariates="driver", horizon=3)
