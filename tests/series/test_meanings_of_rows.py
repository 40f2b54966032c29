"""Lists of peaks, reports of several kinds, columns of words, and a machine's rests."""

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.series.record import prepare


def rain(share=0.3, freq="D", tz=None):
    rng = np.random.default_rng(0)
    amounts = (0.1 + rng.exponential(5, 3000).round(1)) * (rng.random(3000) < share)
    amounts[[0, -1]] = 1
    return pd.Series(amounts, pd.date_range("2005-01-01", periods=3000, freq=freq, tz=tz))


@pytest.mark.parametrize(
    "whole", [rain(), rain(0.1), rain(freq="h"), rain(0.1, "h"), rain(0.1, tz="Europe/Paris")]
)
def test_wet_steps_alone_are_asked_about_and_as_peaks_are_the_whole_series(whole):
    wet = whole[whole > 0]
    with pytest.raises(tc.TailcastError) as refusal:
        prepare(wet, record=None)
    assert "record" in refusal.value.remedies
    record = prepare(wet, record="peaks")
    assert record.index.equals(whole.index)
    np.testing.assert_array_equal(record.grid.target, whole)
    later = wet[-50:]
    np.testing.assert_array_equal(record.schema.record(later).grid.target, whole[later.index[0] :])


def test_a_series_with_gaps_is_not_asked_about():
    assert np.isnan(prepare(rain().sample(frac=0.6, random_state=0), record=None).grid.target).any()
    prices = rain(1).set_axis(pd.bdate_range("2005", periods=3000))
    assert not np.isnan(prepare(prices, record=None).grid.target).any()


def test_an_empty_row_among_peaks_is_a_gap():
    wet = rain()[lambda values: values > 0]
    wet.iloc[5] = np.nan
    assert np.isnan(prepare(wet, record="peaks").grid.target).sum() == 1


@pytest.mark.parametrize("binning", ["sum", "max"])
def test_peaks_are_gathered_into_coarser_steps(binning):
    whole = rain(freq="h")
    record = prepare(whole[whole > 0], step="6h", binning=binning, record="peaks")
    expected = whole.resample("6h", closed="right", label="right").agg(binning)
    np.testing.assert_allclose(record.grid.target[:-1], expected[:-1])
    with pytest.raises(tc.TailcastError, match="maxima or totals"):
        prepare(whole[whole > 0], step="6h", binning="mean", record="peaks")


def reports(every):
    hours = pd.date_range("2024-01-01 00:52", periods=600, freq="h")
    routine = pd.DataFrame({"type": "FM-15", "rain": 0.04}, hours)
    early = pd.to_timedelta(np.random.default_rng(0).integers(10, 50, 600), "min")
    special = pd.DataFrame({"type": "FM-16", "rain": 0.02}, (hours - early)[5::every])
    return pd.concat([routine, special]).sort_index()


@pytest.mark.parametrize("every", [2, 150])
def test_reports_of_several_kinds_are_not_added_up(every):
    with pytest.raises(tc.TailcastError) as refusal:
        prepare(reports(every), step="3h", binning="sum")
    assert refusal.value.remedies == {"where": {"type": "FM-15"}}
    assert np.nanmax(prepare(reports(every), step="3h", binning="max").grid.target) == 0.04


def test_labels_that_take_turns_on_one_step_are_added_up():
    hours = pd.date_range("2024-01-01 01:00", periods=600, freq="h")
    table = pd.DataFrame({"shift": np.where(hours.hour % 2, "odd", "even"), "x": 1.0}, hours)
    assert set(prepare(table, step="6h", binning="sum").grid.target) == {6}


def days(words):
    kinds = np.resize(words, 300)
    noise = np.random.default_rng(0).normal(size=300)
    return pd.DataFrame({"y": noise, "h": kinds}, pd.date_range("2020", periods=300))


def test_two_words_are_1_and_0_in_tables_streams_and_saved_models(tmp_path):
    table = days(["work"] * 5 + ["holiday"] * 2)
    coded = table.assign(h=1.0 * (table["h"] == "holiday"))
    options = {"target": "y", "covariates": "h", "horizon": 1, "method": "logistic", "above": 0}
    with pytest.warns(tc.TailcastWarning, match="'holiday' is read as 1"):
        tc.fit(table, **options).save(tmp_path / "model")
    model = tc.load(tmp_path / "model")
    expected = tc.fit(coded, **options).forecast(coded).above(0)
    np.testing.assert_allclose(model.forecast(table).above(0), expected)
    assert not model.schema.record(table[:3]).grid.covariates.any()
    chance = model.stream(table[:-1], above=0).update(table.iloc[-1])
    assert chance == pytest.approx(expected.iloc[-1])


def test_yes_is_1_however_common():
    record = prepare(days(["yes", "yes", "no"]), target="h")
    assert record.grid.target[:3].tolist() == [1, 1, 0]


def test_more_words_are_to_be_coded_and_are_not_missing():
    with pytest.raises(tc.TailcastError, match="Code its words") as refusal:
        prepare(days(["a", "b", "c"]), target="y", covariates="h")
    assert not refusal.value.remedies


@pytest.mark.parametrize("week", [[1] * 8 + [0] * 16, [1] * 16 + [0] * 8, [1] * 6 + [0]])
def test_a_machine_that_rests_is_not_missing(week):
    power = np.resize(week, 2000) * np.random.default_rng(0).normal(100, 2, 2000)
    np.testing.assert_array_equal(prepare(power).grid.target, power)


def test_a_sensors_dropouts_to_0_are_still_suspected():
    rng = np.random.default_rng(0)
    with pytest.raises(tc.TailcastError, match="code for a missing value"):
        prepare(rng.normal(1013, 5, 2000) * (rng.random(2000) > 0.15))


def test_xarrays_360_days_are_those_of_the_file(tmp_path):
    xarray = pytest.importorskip("xarray")
    times = xarray.date_range("2000-01-01", periods=1000, calendar="360_day")
    dataset = xarray.Dataset({"pr": ("time", rain()[:1000].to_numpy())}, {"time": times})
    dataset.to_netcdf(tmp_path / "rain.nc")
    from_file = prepare(tc.read(tmp_path / "rain.nc"))
    for data in (dataset, dataset["pr"]):
        assert prepare(data).index.equals(from_file.index)
        np.testing.assert_array_equal(prepare(data).grid.target, dataset["pr"])
