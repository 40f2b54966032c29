"""``seasonal-pot`` on independent days, where every chance has a closed form."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import tailcast as tc

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")

TIMES = pd.date_range("1941-01-01", "2000-12-31")
SCALE = pd.Series(np.exp(0.3 * np.cos(2 * np.pi * TIMES.day_of_year / 365.25)), TIMES)
SERIES = SCALE * np.random.default_rng(3).exponential(size=len(TIMES))


def forecast(series=SERIES, **options):
    return tc.fit(series, **{"method": "seasonal-pot"} | options).forecast(series[-365 * 4 :][:365])


def truth(level, horizon, lead=0):
    calm = np.log1p(-np.exp(-level / SCALE)).rolling(horizon).sum().shift(-horizon - lead)
    return -np.expm1(calm)[-365 * 4 :][:365]


@pytest.mark.parametrize(("horizon", "lead"), [(1, 0), (30, 0), (30, 120), (500, 0)])
def test_chances_follow_the_season_at_every_level(horizon, lead):
    found = forecast(horizon=horizon, lead=lead)
    for level in (1, 3, 5, 8, 11):
        assert (found.above(level) - truth(level, horizon, lead)).abs().mean() < 0.04


def test_rare_levels_get_a_chance_of_the_right_size():
    assert forecast(horizon=30).above(12).mean() == approx(truth(12, 30).mean(), rel=0.7)


def test_storms_that_outlast_the_window_are_counted():
    lasting = SERIES.rolling(5, min_periods=1).max()
    assert forecast(lasting, horizon=2).above(6).mean() == approx(truth(6, 6).mean(), rel=0.2)


def test_undated_values_have_no_seasons():
    chances = forecast((SERIES / SCALE).to_numpy(), horizon=50).above(6)
    assert chances.nunique() == 1 and chances[0] == approx(1 - (1 - np.exp(-6)) ** 50, rel=0.25)


def test_quantiles_of_minima_mirror_those_of_maxima():
    low, high = forecast(-SERIES, horizon=30, outcome="min"), forecast(horizon=30)
    for chance in (0.1, 0.99):
        np.testing.assert_allclose(low.quantile(1 - chance), -high.quantile(chance), atol=0.02)


def test_what_it_cannot_do_is_refused_by_naming_a_method_that_can():
    with pytest.raises(tc.TailcastError, match="blend"):
        forecast(horizon=30, outcome="sum")
    with pytest.raises(tc.TailcastError, match=r"10 peaks.*climatology"):
        forecast(horizon=30, method=tc.methods.SeasonalPot(threshold=50))
