"""Levels by month, sector and kind, on records whose laws are known in each."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, stats

from tailcast import TailcastError, TailcastWarning, extremes

DAYS = pd.date_range("1991", "2020-12-31")
SHARES = np.array([0.1, 0.05, 0.35, 0.5])  # of the days, from north, east, south and west
SCALES = np.array([5.0, 4.0, 7.0, 9.0])


def wind(rng):
    sector = rng.choice(4, len(DAYS), p=SHARES)
    direction = (90 * sector + rng.uniform(-45, 45, len(DAYS))) % 360
    speed = SCALES[sector] * rng.weibull(2, len(DAYS))
    return pd.DataFrame({"speed": speed, "direction": direction}, DAYS)


def seas(rng, rate=0.3):
    """Ordinary seas, and so many hurricanes a year, which start at 4 m."""
    is_hurricane = rng.random(len(DAYS)) < rate / 365.25
    hs = np.where(is_hurricane, 4 + rng.exponential(2, len(DAYS)), 2 * rng.weibull(2, len(DAYS)))
    return pd.DataFrame({"hs": hs, "kind": np.where(is_hurricane, "hurricane", "other")}, DAYS)


def by_sector(data, **options):
    return extremes.return_levels(data, [1, 50], by="direction", sectors=4, **options)


def test_sectors_are_exposed_for_the_whole_record(rng):
    truth = (SCALES[:, None] * np.sqrt(np.log(365.25 * np.outer(SHARES, [1, 50])))).ravel()
    tables = [by_sector(wind(rng)).levels for _ in range(12)]
    assert list(tables[0].index.unique("group")) == [0, 90, 180, 270, "all"]
    level, lower, upper = np.array(tables)[:, :-2].transpose(2, 0, 1)
    assert np.mean((lower < truth) & (truth < upper)) >= 0.92
    assert np.median(level, axis=0) == approx(truth, rel=0.06)
    assert all(
        (table <= table.loc["all"].reindex(table.index, level=1)).all(axis=None) for table in tables
    )


def test_rows_in_any_order_and_the_lower_tail_give_the_same_groups(rng):
    data = wind(rng)
    levels = by_sector(data).levels
    mirrored = by_sector(
        data.assign(speed=-data.speed).sample(frac=1, random_state=0), tail="lower"
    )
    np.testing.assert_allclose(-mirrored.levels[["level", "upper", "lower"]], levels)


@pytest.mark.parametrize("dtype", [float, int])
def test_hours_with_no_direction_are_no_exposure(rng, dtype):
    data = wind(rng).astype({"direction": dtype})
    data.loc[:"2005", "direction"] = 999
    with pytest.warns(TailcastWarning):
        assert by_sector(data, missing=[999]).groups.years.tolist() == approx([15] * 4, rel=0.1)


def test_a_vane_that_fails_in_the_worst_storms_is_named(rng):
    data = wind(rng)
    data.loc[data.speed.nlargest(7).index, "direction"] = np.nan
    with pytest.warns(TailcastWarning, match="7 of the 10"):
        by_sector(data)


def test_a_month_is_exposed_as_often_as_it_was_observed(daily):
    scales = 1 + 0.5 * np.cos(np.arange(12) * np.pi / 6)
    stormy = daily * scales[daily.index.month - 1]
    stormy = stormy[(stormy.index.month != 1) | (stormy.index.year > 1980)]
    found = extremes.return_levels(stormy, [1], by="month")
    assert found.groups.years[[1, 7]].tolist() == approx([20, 40])
    truth = scales * np.log(pd.date_range("2001", periods=12, freq="MS").days_in_month)
    assert found.levels.level.to_numpy()[:12] == approx(truth, rel=0.12)


def test_kinds_add_up_their_rates(rng):
    def rate(x):
        return 365.25 * np.exp(-(x**2) / 4) + 0.3 * np.exp((4 - x) / 2)

    truth = np.array([optimize.brentq(lambda x, t=t: rate(x) - 1 / t, 4, 99) for t in (1, 100)])
    found = [extremes.return_levels(seas(rng), [1, 100], by="kind") for _ in range(20)]
    level, _, upper = np.transpose([own.levels.loc["all"] for own in found])
    assert np.mean(upper[1] < truth[1]) <= 0.05
    assert np.median(level[0]) == approx(truth[0], rel=0.03)
    assert np.median(level[1]) == approx(truth[1], rel=0.2)  # each is out by about 30%
    first = found[0]
    assert first.levels.loc["hurricane", 1].isna().all()  # they come less than once a year
    assert first.fit.return_period(level[1, 0])["median"].item() == approx(100, rel=0.02)
    assert np.mean([own.goodness.verdict == "good" for own in found[:5]]) >= 0.8


def test_one_hurricane_is_enough_to_be_feared(rng):
    data = seas(rng, rate=0)
    data.iloc[500] = 7.0, "hurricane"
    assert extremes.return_levels(data, 100, by="kind").levels.level["all", 100] > 7


def test_a_kind_that_always_reaches_the_ceiling_still_counts(rng):
    data = seas(rng)
    data.loc[data.kind == "hurricane", "hs"] = 12
    levels = extremes.return_levels(data, 50, by="kind", ceiling=12, missing=[]).levels.level
    assert levels["other", 50] < 8 and levels["hurricane", 50] == levels["all", 50] == 12


@pytest.mark.parametrize("by", ["speed", ["month", "direction"], DAYS.month])
def test_groups_are_by_one_other_column(rng, by):
    with pytest.raises(TailcastError):
        extremes.return_levels(wind(rng), target="speed", by=by)


def test_a_thin_group_borrows_its_shape(rng):
    kind = rng.choice(list("abcd"), len(DAYS))
    kind[::1500] = "e"
    own, shapes = 5 + rng.exponential(size=len(DAYS)), []
    for others in (-0.3, 0.4):
        values = np.where(kind == "e", own, stats.genpareto(others).rvs(len(DAYS), rng))
        data = pd.DataFrame({"x": values, "kind": kind}, DAYS)
        shapes.append(extremes.return_levels(data, 100, by="kind").groups["shape"]["e"])
    assert shapes == approx([-0.3, 0.4], abs=0.2)


def test_a_record_that_was_filtered_to_one_sector_is_asked_about(rng):
    hours = pd.date_range("2001", "2005", freq="h")
    speed = pd.Series(8 * rng.weibull(2, len(hours)), hours)
    in_sector = np.repeat(rng.random(len(hours)) < 0.1, 12)[: len(hours)]
    for filtered in (speed[in_sector], speed.where(in_sector)):
        with pytest.raises(TailcastError) as refusal:
            extremes.return_levels(filtered)
        assert {"by", "record"} <= refusal.value.remedies.keys()


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"by": "direction"}, "sectors"),
        ({"by": "gappy"}, "sectors"),
        ({"sectors": 12}, "by"),
        ({"by": "month", "trend": True}, "by"),
        ({"by": "month", "model": "gev"}, "by"),
        ({"by": "month", "block": "year"}, "by"),
        ({"by": "month", "shape_prior": None}, "by"),
        ({"by": "radians", "sectors": 12}, "missing"),
        ({"by": "tens", "sectors": 12}, "missing"),
        ({"by": "coded", "sectors": 12}, "missing"),
    ],
)
def test_refusals(rng, options, remedy):
    data = wind(rng)
    degrees = data.direction
    data = data.assign(
        radians=np.radians(degrees), tens=degrees // 10, coded=degrees.mask(data.speed < 1, -1)
    )
    data["gappy"] = degrees.round(-1).mask(data.speed < 1)
    with pytest.raises(TailcastError) as refusal:
        extremes.return_levels(data, target="speed", **options)
    assert remedy in refusal.value.remedies
