import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.core.running import parts

VALUES = pd.Series(
    np.tile([0.0, 1, 2, 3], 50), pd.date_range("2020-01-01", periods=200, freq="h"), name="y"
)


@pytest.fixture
def forecast(monkeypatch):
    """Persistence on a sawtooth: three steps of +1 to each of -3."""
    monkeypatch.setattr(parts, "CHUNK", 64)
    model = tc.fit(VALUES[:197], horizon=1, outcome="end", method="persistence")
    return model.forecast(VALUES.drop(VALUES.index[[5, 70]]).mask(lambda y: y.index.hour == 9))


def test_a_number_a_list_and_a_series_of_levels_agree(forecast):
    table = forecast.above([1, 2.5])
    assert table.iloc[:4].to_numpy().T.tolist() == [[0, 0.75, 0.75, 0.75], [0, 0, 0.75, 0.75]]
    pd.testing.assert_series_equal(forecast.above(2.5), table[2.5], check_names=False)
    own = pd.Series(np.where(VALUES.index.day % 2, 1, 2.5), VALUES.index)[::-1]
    expected = table[1].where(table.index.day % 2 == 1, table[2.5])
    pd.testing.assert_series_equal(forecast.above(own), expected, check_names=False)
    assert table[1].isna().tolist() == (table.index.hour == 9).tolist()


def test_ties_belong_to_neither_side(forecast):
    assert (forecast.above(1).iloc[0], forecast.below(1).iloc[0]) == (0, 0.25)
    assert forecast.quantile([0.25, 0.26]).iloc[0].tolist() == [-3, 1]


def test_the_curve_and_window_of_one_origin(forecast):
    assert forecast.curve("2020-01-06 02:00", [-2, 0, 3]).tolist() == [1, 0.75, 0]
    start, end = forecast.windows.loc["2020-01-06 02:00"]
    assert (start, end) == (pd.Timestamp("2020-01-06 02:00"), pd.Timestamp("2020-01-06 03:00"))


def test_a_level_beyond_the_training_data_says_so(forecast):
    with pytest.warns(tc.TailcastWarning, match="highest outcome was 3"):
        forecast.above(3.5)
    with pytest.warns(tc.TailcastWarning, match="lowest outcome was 0"):
        forecast.below(-1)


@pytest.mark.parametrize(
    "level",
    ["4", None, np.nan, np.inf, True, [1, "x"], [[1, 2]], [1, [2]], {1: 2}, pd.Series([1.0])],
)
def test_a_level_that_is_no_number_is_refused(forecast, level):
    with pytest.raises(tc.TailcastError):
        forecast.above(level)


@pytest.mark.parametrize("chance", [0, 1, 99, "0.5"])
def test_a_quantile_outside_0_to_1_is_refused(forecast, chance):
    with pytest.raises(tc.TailcastError, match="quantile"):
        forecast.quantile(chance)
