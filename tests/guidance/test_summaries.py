"""What the runs say at each origin, against a few lines of pandas."""

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.core.guidance import summaries
from tailcast.core.guidance.summaries import AGE, LATEST, NOW, REACH
from tailcast.model.fitting import FitOptions

HOUR = pd.Timedelta("1h")


def guidance(data, runs, **question):
    grid = FitOptions(forecasts=runs, **question).task(data).record.grid
    return grid.guidance[:, -1]


def latest_run(runs, origin):
    """Return the run as one column a member, at every hour."""
    run = runs[runs.issued == runs.issued[runs.issued <= origin].max()].assign(n=0)
    table = run.pivot(index="time", columns="member" if "member" in run else "n", values="y")
    return table.resample("h").interpolate()


@pytest.mark.parametrize(
    ("question", "by_hand"),
    [
        ({}, lambda run, window: run.loc[window].max()),
        ({"outcome": "fall"}, lambda run, window: run.loc[window].min()),
        ({"outcome": "end"}, lambda run, window: run.loc[window].iloc[-1]),
        ({"outcome": "sum"}, lambda run, window: run.loc[window].mean()),
        ({"rolling": 3}, lambda run, window: run.rolling(3).mean().loc[window].max()),
        ({"lasting": 2}, lambda run, window: run.loc[window].rolling(2).min().max()),
    ],
)
def test_a_coarse_ensemble_gives_the_questions_own_statistic(world, question, by_hand):
    data, runs = world(members=3, leads=range(0, 25, 3))
    said = guidance(data, runs.sample(frac=1, random_state=0), horizon=6, lead=2, **question)
    for row in (0, 5, 6, 1001, 3999):
        origin = data.index[row]
        run = latest_run(runs, origin)
        members = by_hand(run, slice(origin + 3 * HOUR, origin + 8 * HOUR))
        assert said[row, [AGE, REACH]].tolist() == [row % 6, 8]
        assert said[row, LATEST] == pytest.approx(members.mean())
        assert said[row, -1] == pytest.approx(members.std(ddof=0))
        if not question:
            assert said[row, NOW] == pytest.approx(run.loc[origin].mean())


def test_a_run_is_first_seen_at_or_after_its_issue(world):
    data, runs = world()
    late = runs.assign(issued=runs.issued + pd.Timedelta("1min"))
    assert np.isnan(guidance(data, late, horizon=6)[0]).all()
    assert guidance(data, late, horizon=6)[1:8, AGE].tolist() == [0, 1, 2, 3, 4, 5, 0]


def test_an_earlier_run_fills_in_for_a_short_one_until_it_runs_out(world):
    data, runs = world()
    start = data.index[600]
    short = (runs.issued == start) & (runs.time > start + 2 * HOUR)
    lost = runs.issued.between(start + HOUR, start + 48 * HOUR)
    said = guidance(data, runs[~short & ~lost], horizon=6, outcome="end")
    earlier = runs[runs.issued == start - 6 * HOUR].set_index("time").y
    assert said[600, LATEST] == earlier[start + 6 * HOUR]
    assert said[612:618, REACH].tolist() == [6, 5, 4, 3, 2, 1]
    assert np.isnan(said[618:654]).all()


def test_finer_runs_are_gathered_as_the_series_is(world):
    data, runs = world(every=12, leads=range(1, 49))
    record = FitOptions(forecasts=runs, horizon=1, step="6h", outcome="sum").task(data).record
    origin = record.index[100]
    window = latest_run(runs, origin).loc[origin + HOUR : origin + 6 * HOUR]
    assert record.grid.guidance[100, 0, LATEST] == pytest.approx(window.sum().item())


def test_a_column_in_other_units_is_a_driver(world):
    data, runs = world()
    runs = runs.assign(y=100 * runs.y)
    said = guidance(data, runs.rename(columns={"y": "wind"}), horizon=4, lead=2)
    issues = runs.issued[runs.issued <= data.index[50]].unique()[-4:]
    latest = pd.concat([latest_run(runs, issue)[0] for issue in issues], axis=1, sort=True)
    latest = latest.loc[data.index[51] : data.index[56]]
    run = (latest.iloc[:, -1] + latest.mean(axis=1)) / 2  # drawn halfway to the lagged ensemble
    assert said[50, NOW:] == pytest.approx([run.mean(), run[2:].max(), run[2:].min()])


def test_batches_of_any_size_agree(world, monkeypatch):
    data, runs = world(members=2)
    runs = runs.sample(frac=0.7, random_state=0)
    whole = guidance(data, runs, horizon=12)
    monkeypatch.setattr(summaries, "_CELLS", 1)
    np.testing.assert_allclose(guidance(data, runs, horizon=12), whole, rtol=1e-12)


def test_row_numbers_serve_as_times(world):
    data, runs = world()
    rows = {key: (runs[key] - data.index[0]) // HOUR for key in ("issued", "time")}
    counted = guidance(data.reset_index(drop=True), runs.assign(**rows), horizon=6)
    np.testing.assert_allclose(counted, guidance(data, runs, horizon=6))


def test_zones_are_converted(world):
    data, runs = world()
    zoned = {key: runs[key].dt.tz_localize("UTC") for key in ("issued", "time")}
    zoned["issued"] = zoned["issued"].dt.tz_convert("Asia/Kolkata")
    said = guidance(data.tz_localize("UTC").tz_convert("CET"), runs.assign(**zoned), horizon=6)
    np.testing.assert_allclose(said, guidance(data, runs, horizon=6))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda runs: runs.rename(columns={"issued": "time", "time": "issued"}), "swapped"),
        (lambda runs: runs.assign(issued=runs.time), "swapped"),
        (lambda runs: runs.drop(columns="issued"), "no column 'issued'"),
        (lambda runs: runs.drop(columns="y"), "0 columns of numbers"),
        (lambda runs: runs.assign(time=runs.time.dt.tz_localize("UTC")), "in the zone UTC"),
        (lambda runs: runs.assign(time=[*runs.time[1:].astype(str), "2021-01-01 00:00Z"]), "zone"),
        (lambda runs: runs.assign(time=runs.index), "holds numbers"),
        (lambda runs: pd.concat([runs, runs[:24].assign(y=1.0)]), "different values.* 24 rows"),
        (lambda runs: runs.assign(issued=runs.issued - 9999 * HOUR), "No run .* was issued"),
        (lambda runs: runs.assign(y=runs.y.mask(runs.index == 7, np.inf)), "infinite"),
    ],
)
def test_a_faulty_archive_is_refused(world, spoil, message):
    data, runs = world()
    with pytest.raises(tc.TailcastError, match=message):
        guidance(data, spoil(runs), horizon=6)


def test_runs_with_no_zone_are_refused_beside_a_series_with_one(world):
    data, runs = world()
    with pytest.raises(tc.TailcastError, match="has no zone, and none is assumed"):
        guidance(data.tz_localize("UTC"), runs, horizon=6)


def test_a_run_given_twice_is_counted_and_used_once(world):
    data, runs = world()
    with pytest.warns(tc.TailcastWarning, match="Left out 24 rows"):
        twice = guidance(data, pd.concat([runs, runs[48:72]]), horizon=6)
    np.testing.assert_array_equal(twice, guidance(data, runs, horizon=6))


def test_a_forecast_in_another_unit_is_noticed(world):
    data, runs = world()
    for other in (runs.y / 0.3048, runs.y + 273.15):
        with pytest.warns(tc.TailcastWarning, match="If its unit differs"):
            guidance(data, runs.assign(y=other), horizon=6)
