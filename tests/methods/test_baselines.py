import numpy as np
import pandas as pd
import pytest

import tailcast as tc


def test_plain_climatology_is_the_base_rate():
    values = np.random.default_rng(0).poisson(2, 3000).astype(float)
    forecast = tc.fit(values, horizon=1, outcome="end", method="climatology").forecast(values)
    np.testing.assert_allclose(forecast.above(2), np.mean(values[1:] > 2))
    np.testing.assert_allclose(forecast.below(2), np.mean(values[1:] < 2))
    assert (forecast.quantile(0.5) == 2).all()


@pytest.mark.parametrize(
    ("step", "field", "high", "low"), [("D", "month", 7, 1), ("h", "hour", 7, 19)]
)
def test_climatology_follows_the_year_and_the_day(step, field, high, low):
    times = pd.date_range("2000-01-01", periods=4000, freq=step)
    phase = getattr(times, field)
    values = pd.Series((abs(phase - high) <= 3) + np.random.default_rng(0).random(4000) / 2, times)
    chances = tc.fit(values, horizon=1, method="climatology").forecast(values).above(0.75)
    assert chances[phase == high].min() > 0.95
    assert chances[phase == low].max() < 0.05


def test_persistence_adds_past_changes_to_the_present():
    walk = np.cumsum(np.random.default_rng(0).normal(size=2000))
    forecast = tc.fit(walk, horizon=1, method="persistence").forecast(walk)
    level = walk[-1] + 1
    assert forecast.above(level).iloc[-1] == pytest.approx(np.mean(np.diff(walk) > 1))
