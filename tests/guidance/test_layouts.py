"""Archives as they come: wide, by quantile, with the observations, or with running totals."""

import io

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.errors import collect_notices
from tailcast.series.record import prepare
from tailcast.series.runs.training import runs_to_train_on

RNG = np.random.default_rng(0)
HOURS = pd.date_range("2024-01-01", periods=2400, freq="h", name="time")
SERIES = pd.Series(RNG.gamma(2, size=2400).round(2), HOURS, name="hs")
LEADS = np.tile(np.arange(1, 7), 390)
RUNS = pd.DataFrame({"issued": HOURS[:2340:6].repeat(6)})
RUNS["time"] = RUNS.issued + pd.to_timedelta(LEADS, "h")
RUNS["hs"] = (SERIES[RUNS.time].to_numpy() * RNG.lognormal(0, 0.2, len(RUNS))).round(2)
OPTIONS = {"horizon": 3, "method": "logistic", "above": 4}


def runs_of(table, series=SERIES, **options):
    with collect_notices(silent=True):
        return runs_to_train_on(table, prepare(series, **options))[0]


def through_a_file(table, **options):
    return tc.read(io.StringIO(table.to_csv(index=False)), **{"issued": "issued"} | options)


def assert_same(runs, expected):
    for name in ("issued", "time", "member", "values", "probability"):
        np.testing.assert_allclose(getattr(runs, name), getattr(expected, name), atol=1e-9)


def by_lead(heading):
    wide = RUNS.assign(lead=LEADS).pivot(index="issued", columns="lead", values="hs")
    return wide.rename(columns=heading.format).reset_index()


@pytest.mark.parametrize("heading", ["hs+{}h", "{}h", "lead_{}h", "hs_plus{} (h)", "hour_{}"])
def test_one_column_a_lead(heading):
    assert_same(runs_of(by_lead(heading)), runs_of(RUNS))
    assert_same(runs_of(through_a_file(by_lead(heading))), runs_of(RUNS))


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (by_lead("p_plus{}"), {}),
        (by_lead("h{}"), {}),
        (RUNS.drop(columns="time").assign(lead=LEADS), {}),
        (RUNS.drop(columns="time").assign(hors=LEADS), {"time": "hors"}),
    ],
)
def test_a_lead_with_no_unit_is_refused_with_advice_that_works(table, options):
    with pytest.raises(tc.TailcastError, match="no unit") as refusal:
        through_a_file(table, **options)
    assert_same(runs_of(through_a_file(table, **refusal.value.remedies)), runs_of(RUNS))


@pytest.mark.parametrize("form", ["0 days 0{}:00:00", "{}h", "PT{}H", "0{}:00:00"])
def test_a_lead_may_be_a_duration(form):
    table = RUNS.drop(columns="time").assign(lead=[form.format(lead) for lead in LEADS])
    assert_same(runs_of(table), runs_of(RUNS))
    assert_same(runs_of(through_a_file(table)), runs_of(RUNS))


def long_and_wide(key, labels, heading):
    parts = {label: RUNS.hs + k / 100 for k, label in enumerate(labels)}
    long = pd.concat(RUNS.assign(hs=values, **{key: label}) for label, values in parts.items())
    wide = {heading.format(label): values for label, values in parts.items()}
    return long, RUNS.drop(columns="hs").assign(**wide)


@pytest.mark.parametrize(
    ("heading", "count"), [("m{}", 3), ("hs_member{:02}", 3), ("hs_{}", 3), ("P{}", 50)]
)
def test_one_column_a_member(heading, count):
    long, wide = long_and_wide("member", range(1, count + 1), heading)
    assert_same(runs_of(through_a_file(wide)), runs_of(long))
    model = tc.fit(SERIES, forecasts=wide, **OPTIONS)
    expected = tc.fit(SERIES, forecasts=long, **OPTIONS).forecast(SERIES, forecasts=long)
    np.testing.assert_allclose(model.forecast(SERIES, forecasts=wide).above(4), expected.above(4))


def test_each_variable_of_a_wide_archive_keeps_its_name():
    leads = by_lead("{}h_hs").merge(by_lead("{}h_wind"))
    assert runs_of(leads).names == ("hs", "wind")
    members = [long_and_wide("member", (1, 2), f"m{{}}_{name}")[1] for name in ("hs", "wind")]
    assert runs_of(pd.merge(*members)).names == ("hs", "wind")


def test_numbered_gauges_and_heights_are_no_members():
    assert runs_of(long_and_wide("member", (10, 80), "{}m")[1]).names == ("10m", "80m")
    _, wide = long_and_wide("member", (1, 2, 3), "rain_{}")
    assert runs_of(wide).names == ("rain_1", "rain_2", "rain_3")


@pytest.mark.parametrize(
    ("labels", "heading"),
    [((0.1, 0.5, 0.9), "q{}"), ((0.1, 0.5, 0.9), "{}"), ((10, 50, 90), "hs_p{}")],
)
def test_quantiles_are_members_that_keep_their_probabilities(labels, heading):
    long, wide = long_and_wide("quantile", labels, heading)
    runs = runs_of(through_a_file(long.sample(frac=1, random_state=0)))
    assert runs.probabilities.tolist() == [0.1, 0.5, 0.9]
    np.testing.assert_allclose(runs.values[runs.probability == 0.9, 0], RUNS.hs + 0.02)
    assert_same(runs_of(wide), runs)


def test_what_is_no_probability_is_refused():
    with pytest.raises(tc.TailcastError, match="quantiles are"):
        runs_of(long_and_wide("quantile", ("low", "high"), "{}")[0])


def test_the_observations_of_a_cross_validation_are_left_out():
    table = RUNS.rename(columns={"hs": "AutoETS", "issued": "cutoff", "time": "ds"})
    table = through_a_file(table.assign(y=SERIES[RUNS.time].to_numpy()), issued="cutoff")
    with pytest.warns(tc.TailcastWarning, match="y equals the observations"):
        model = tc.fit(SERIES.rename("y"), forecasts=table, **OPTIONS)
    assert model.schema.forecasts.columns == ("AutoETS",)
    assert runs_of(table, step="3h", binning="max").names == ("AutoETS",)
    beside = SERIES.to_frame().assign(other=SERIES.to_numpy()[::-1])
    assert runs_of(table, beside, target="other", covariates="hs").names == ("AutoETS",)
    with pytest.raises(tc.TailcastError, match="nothing but the observations"):
        runs_of(table.drop(columns="AutoETS"))


def test_a_forecast_that_is_right_on_dry_days_is_kept():
    wet = SERIES.where(SERIES > 6, 0)
    assert runs_of(RUNS.assign(hs=RUNS.hs.where(RUNS.hs > 6, 0)), wet).names == ("hs",)


def test_a_running_total_is_differenced_at_the_fit_and_after(tmp_path):
    totals = RUNS.assign(hs=RUNS.groupby("issued").hs.cumsum())
    with pytest.warns(tc.TailcastWarning, match="running total"):
        tc.fit(SERIES, forecasts=totals, **OPTIONS).save(tmp_path / "model")
    model = tc.load(tmp_path / "model")
    expected = tc.fit(SERIES, forecasts=RUNS, **OPTIONS).forecast(SERIES, forecasts=RUNS[-6:])
    chances = model.forecast(SERIES, forecasts=totals[-6:]).above(4)
    np.testing.assert_allclose(chances, expected.above(4), atol=1e-6)


def test_the_forecast_of_a_series_that_only_grows_is_no_running_total():
    used = SERIES.cumsum()
    runs = RUNS.assign(hs=used[RUNS.time].to_numpy() + 3)
    np.testing.assert_array_equal(runs_of(runs, used).values[:, 0], runs.hs)


@pytest.mark.parametrize("name", ["forecast_reference_time", "reftime", "Init Time"])
def test_a_reference_time_needs_a_delay(name):
    table = RUNS.rename(columns={"issued": name})
    with pytest.raises(tc.TailcastError) as refusal:
        through_a_file(table, issued=name)
    assert "delay" in refusal.value.remedies
    assert_same(runs_of(through_a_file(table, issued=name, delay="0h")), runs_of(RUNS))


def test_netcdf_bounds_are_not_the_valid_time(tmp_path):
    xarray = pytest.importorskip("xarray")
    valid = RUNS.time.to_numpy().reshape(-1, 6)
    bounds = np.stack([valid - np.timedelta64(1, "h"), valid], axis=-1)
    variables = {
        "time_bnds": (("issued", "step", "nv"), bounds),
        "valid": (("issued", "step"), valid),
        "hs": (("issued", "step"), RUNS.hs.to_numpy().reshape(-1, 6)),
    }
    xarray.Dataset(variables, {"issued": RUNS.issued.unique()}).to_netcdf(tmp_path / "runs.nc")
    runs = tc.read(tmp_path / "runs.nc", issued="issued")
    assert_same(runs_of(runs, tz="UTC"), runs_of(RUNS))
