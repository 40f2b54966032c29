"""Environmental contours, against the exact ellipse of normal columns and against later years."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from tailcast import TailcastError, TailcastWarning, extremes

COVARIANCE = np.array([[1, 7], [7, 100]])
MEAN = np.array([-3, 50])


def normal(seed, years=50):
    days = pd.date_range("1971", periods=round(365.25 * years))
    rows = np.random.default_rng(seed).multivariate_normal(MEAN, COVARIANCE, len(days))
    return pd.DataFrame(rows, days, ["a", "b"])


@pytest.fixture(scope="module")
def found():
    return extremes.contours(normal(0), periods=[1, 20])


def crossings(found, later, period, wait):
    """Count the storms a year that pass the contour's tangent, in each of 36 directions."""
    rows, corners = ((own - later.mean()) / later.std() for own in (later, found.corners[period]))
    counts = []
    for angle in np.radians(np.arange(0, 360, 10)):
        unit = [np.cos(angle), np.sin(angle)]
        times = later.index[rows @ unit > (corners @ unit).max()]
        counts.append(min(len(times), 1) + np.sum(np.diff(times) > pd.Timedelta(wait)))
    return np.array(counts)


def test_normal_columns_give_the_ellipse(found):
    corners = found.table.query("period == 1")[["a", "b"]].to_numpy() - MEAN
    radii = np.sqrt(np.einsum("ij,jk,ik->i", corners, np.linalg.inv(COVARIANCE), corners))
    assert radii == approx(stats.norm.isf(1 / 365.25), rel=0.05)
    after = np.roll(corners, -1, axis=0)
    assert (corners[:, 0] * after[:, 1] > corners[:, 1] * after[:, 0]).all()  # anticlockwise


def test_design_points_are_corners_near_each_columns_own_level(found):
    for (period, name), point in found.design_points.iterrows():
        assert point[name] == approx(found.corners[period][name].max())
    alone = extremes.return_levels(found.data["b"], 20).levels.iloc[0]
    assert found.levels.loc[20, "b"].tolist() == approx(alone.tolist(), rel=0.02)
    assert found.design_points.b[20, "b"] == approx(alone.level, rel=0.02)


def test_a_storm_counts_once_however_long_it_lasts():
    daily = normal(1, years=20)
    hourly = daily.resample("3h").ffill()
    once, lasting = (extremes.contours(own, periods=[1]) for own in (daily, hourly))
    assert lasting.levels.level.tolist() == approx(once.levels.level.tolist(), abs=0.1, rel=0.01)
    later = pd.DataFrame([MEAN] * 200, pd.date_range("2001", periods=200, freq="3h"), ["a", "b"])
    later.iloc[[50, 51, 52, 150], 0] = 4, 6, 5, -12
    assert lasting.outside(later, period=1).a.to_dict() == {
        later.index[51]: 6,
        later.index[150]: -12,
    }


def test_no_corner_is_negative_if_no_value_was(rng):
    days = pd.date_range("2001", "2020")
    rain = rng.exponential(size=len(days)) * (rng.random(len(days)) < 0.3)
    data = pd.DataFrame({"rain": rain, "period": rng.exponential(size=len(days))}, days)
    table = extremes.contours(data, periods=[100]).table
    assert list(table) == ["return_period", "rain", "period"] and table.min(axis=None) == 0


@pytest.mark.filterwarnings("ignore::tailcast.TailcastWarning")
@pytest.mark.parametrize("buoy", "abc")
def test_later_years_cross_the_yearly_lines_about_once_a_year(shared, buoy):
    data = pd.read_parquet(shared / f"arena/series/wave_ndbc_{buoy}.parquet").set_index("time")
    found, later = extremes.contours(data[:"2005"]), data["2006":].dropna()
    assert 0.5 < np.median(crossings(found, later, 1, "2D")) / (len(later) / 8766) < 2
    assert found.table.min(axis=None) >= 0


def test_a_wild_row_is_named():
    data = normal(2, years=10)
    data.loc["1975-06-24", "a"] = 32.68
    with pytest.warns(TailcastWarning, match="1975-06-24"):
        extremes.contours(data)


def test_a_list_of_storms_is_exposed_for_its_whole_span():
    storms = normal(2, years=10).query("a > -2")
    assert extremes.contours(storms, record="peaks").years == approx(10, rel=0.01)
    assert extremes.contours(storms, record="series").years == approx(len(storms) / 365.2425)


def test_refusals(found):
    data = found.data
    for call in [
        lambda: extremes.contours(data.assign(c=data.a**2)),
        lambda: extremes.contours(data, columns=["a"]),
        lambda: extremes.contours(data.assign(b=2 * data.a)),
        lambda: extremes.contours(data[:100]),
        lambda: extremes.contours(data.reset_index(drop=True)),
        lambda: extremes.contours(data, periods=[0.01]),
        lambda: extremes.contours(data, periods=[]),
        lambda: found.outside(data, period=5),
        lambda: found.outside(data[["a"]], period=1),
    ]:
        with pytest.raises(TailcastError):
            call()
