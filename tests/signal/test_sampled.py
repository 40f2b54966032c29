"""What every function of a user's series does at the door."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.signal.sampled import sample

WAVE = np.sin(2 * np.pi * np.arange(480) / 24) + np.random.default_rng(0).normal(0, 0.1, 480)
FUNCTIONS = [
    tc.signal.spectrum,
    tc.signal.spectrogram,
    tc.signal.scalogram,
    tc.signal.ssa,
    tc.signal.kalman,
    partial(tc.signal.panteleev, cutoff=10),
]


@pytest.mark.parametrize(
    ("index", "unit", "period", "words"),
    [
        (pd.date_range("2020-03-20", periods=480, freq="h", tz="CET"), "days", 1, "24 hours"),
        (pd.period_range("1980-01", periods=480, freq="M"), "days", 730.485, "2 years"),
        (pd.Index(np.arange(480) / 20), "seconds", 1.2, "1.2 seconds"),
        (pd.Index(50_000 + 5 * np.arange(480), name="mjd"), "days", 120, "120 days"),
        (pd.Index(10 * np.arange(480)), "index units", 240, "240 index units"),
        (pd.RangeIndex(480), "steps", 24, "24 steps"),
    ],
)
def test_periods_follow_the_index(index, unit, period, words):
    series = pd.Series(WAVE, index)
    spectrum, parts = tc.signal.spectrum(series), tc.signal.ssa(series)
    assert spectrum.unit == parts.unit == unit
    assert spectrum.peaks(1)["period"][0] == pytest.approx(period, rel=2e-3)
    assert parts.summary["period"]["oscillation 1"] == pytest.approx(period, rel=2e-3)
    assert parts.components.index.equals(index)
    assert sample(series, {}).in_words(period) == words


def test_rows_left_out_equal_empty_rows_and_empty_ends_are_skipped():
    series = pd.Series(WAVE, pd.date_range("2020", periods=480, freq="h"))
    series.iloc[[0, 1, 200, 201, 479]] = np.nan
    whole, thinned = (tc.signal.panteleev(s, cutoff="6h") for s in (series, series.dropna()))
    assert whole.isna().equals(series.isna())
    pd.testing.assert_series_equal(whole.dropna(), thinned)


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    "data", [[], [1.0, 2.0, 3.0], np.full(50, np.nan), "waves.csv", None, np.ones((50, 2))]
)
def test_bad_data_are_refused(function, data):
    with pytest.raises(tc.TailcastError):
        function(data)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_the_shortest_series_works_and_the_data_are_left_alone(function):
    values = np.array([1.0, 3.0, 2.0, 5.0])
    function(values)
    assert values.tolist() == [1, 3, 2, 5]


def test_a_mistyped_option_is_named():
    with pytest.raises(tc.TailcastError, match="Did you mean 'target'"):
        tc.signal.spectrum(WAVE, taget="x")


def test_a_duration_needs_times():
    with pytest.raises(tc.TailcastError, match="holds no times"):
        tc.signal.ssa(WAVE, window="2D")


def test_a_step_that_is_not_round_keeps_its_phase():
    mjd = pd.Index(np.round(11367.27 + 18.26211 * np.arange(400), 2), name="mjd")
    series = sample(pd.Series(np.sin(np.arange(400)), mjd), {})
    np.testing.assert_allclose(series.times(np.arange(400)), mjd, atol=0.02)


def test_a_field_is_refused():
    xr = pytest.importorskip("xarray")
    with pytest.raises(tc.TailcastError, match="field, along"):
        tc.signal.spectrum(xr.DataArray(np.ones((9, 2, 2))))


def test_a_bare_array_is_read_as_its_series_is_and_never_changed():
    values = WAVE.copy()
    values.flags.writeable = False
    for job in (
        lambda data: tc.signal.spectrogram(data).amplitude,
        lambda data: tc.signal.scalogram(data).power,
        lambda data: tc.signal.ssa(data).groups,
        lambda data: tc.signal.panteleev(data, cutoff=9).to_frame(),
        lambda data: tc.signal.kalman(data).states,
    ):
        pd.testing.assert_frame_equal(job(values), job(pd.Series(values)))
    with pytest.warns(tc.TailcastWarning, match="-9999"):
        assert np.isnan(sample(np.insert(values, 9, -9999), {}).values[9])
    with pytest.raises(tc.TailcastError, match="looks like a code"):
        sample(np.insert(values, 9, [9999] * 9), {})


def test_decimal_years_give_periods_in_years():
    spectrum = tc.signal.spectrum(
        pd.Series(WAVE, pd.Index(np.arange(480) / 12 + 1950, name="Year"))
    )
    assert (spectrum.unit, spectrum.peaks(1).period[0]) == ("years", pytest.approx(2, abs=0.01))
