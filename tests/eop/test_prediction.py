import sys

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.eop import history
from tailcast.eop.dates import dates_of

COLUMNS = ["x", "y", "ut1_utc"]
LEADS = np.array([1, 10, 30, 90, 365])
LEAP = 57754


def errors_in_the_2010s(c04, method, every=1):
    """Mean absolute errors (mas, ms) by column and lead, without unannounced leap seconds."""
    errors = []
    for origin in 55197 + 30 * np.arange(0, 122, every):
        forecast = tc.eop.forecast(c04.loc[:origin], method=method)[COLUMNS]
        error = (forecast - c04).loc[origin + LEADS].to_numpy()
        errors.append(np.abs(error - error.round()))
    return 1000 * np.mean(errors, axis=0).T


def test_the_published_recipe_has_its_known_errors(c04):
    # From an independent implementation, on the same 122 origins, to two decimals.
    known = [
        [0.13, 2.8, 7.4, 15.9, 20.7],
        [0.10, 1.6, 3.4, 9.0, 24.7],
        [0.02, 0.82, 3.1, 9.1, 53.3],
    ]
    np.testing.assert_allclose(errors_in_the_2010s(c04, "excitation"), known, rtol=0.15, atol=0.005)


def test_the_default_beats_the_published_recipe(c04):
    ours, theirs = (errors_in_the_2010s(c04, method, 3) for method in ("kalman", "excitation"))
    assert np.exp(np.log(ours / theirs)[:, 1:].mean()) < 0.97


@pytest.mark.parametrize("method", ["kalman", "excitation"])
def test_the_uncertainty_matches_the_errors(made_up, method):
    scores = []
    for origin in range(52_000, 57_000, 200):
        forecast = tc.eop.forecast(made_up.loc[:origin], days=60, method=method).iloc[[9, 59]]
        scores.append((forecast - made_up)[COLUMNS].dropna() / forecast.iloc[:, 3:6].to_numpy())
    # 25 origins estimate a standard deviation to about 14%.
    np.testing.assert_allclose(pd.concat(scores).pow(2).mean() ** 0.5, 1, atol=0.35)


def test_a_noiseless_pole_is_continued():
    days = pd.Index(np.arange(50_000, 54_000), name="mjd")
    angle = 2 * np.pi * days.to_numpy() / 365.2422
    pole = pd.DataFrame({"x": 0.1 * np.cos(angle), "y": 0.3 - 0.08 * np.sin(angle)}, days)
    forecast = tc.eop.forecast(pole[:-365])
    assert list(forecast) == ["x", "y", "x_sd", "y_sd", "chi1", "chi2"]
    pd.testing.assert_frame_equal(forecast[["x", "y"]], pole[-365:], atol=1e-6)


@pytest.mark.parametrize("method", ["kalman", "excitation"])
def test_the_excitation_of_an_annual_wobble_is_forecast_for_the_start_of_each_day(method):
    days = pd.Index(np.arange(50_000, 54_000), name="mjd")
    chi = 0.02 * np.exp(2j * np.pi * days.to_numpy() / 365.2422)
    pole = chi / (1 - 433 / 365.2422 / (1 + 0.5j / 100))  # m = χ / (1 − ω/σ)
    history = pd.DataFrame({"x": pole.real, "y": -pole.imag}, days)[:-200]
    forecast = tc.eop.forecast(history, days=200, method=method)
    # Half a day's shift would be 2e-4.
    np.testing.assert_allclose(forecast["chi1"] + 1j * forecast["chi2"], chi[-200:], atol=2e-5)


@pytest.mark.parametrize(("notice", "step"), [(100, 1), (200, 0)])
def test_a_leap_second_counts_once_it_is_announced(made_up, notice, step):
    ut1 = tc.eop.forecast(made_up.loc[: LEAP - notice, ["ut1_utc"]])["ut1_utc"]
    assert ut1[LEAP] - ut1[LEAP - 1] == pytest.approx(step, abs=0.005)


def test_a_leap_second_that_is_not_listed_is_followed(made_up):
    stepped = made_up.assign(ut1_utc=made_up["ut1_utc"] - (made_up.index > 57_895))
    with pytest.warns(tc.TailcastWarning, match="MJD 57896"):
        found = tc.eop.forecast(stepped)["ut1_utc"]
    np.testing.assert_allclose(found, tc.eop.forecast(made_up)["ut1_utc"] - 1, atol=1e-7)


def test_an_error_on_the_last_day_is_not_taken_for_a_new_rate(c04):
    clean = c04.loc[:58_000, ["ut1_utc"]]
    noisy = clean.copy()
    noisy.iloc[-1] += 1e-4
    ours, theirs = (
        (tc.eop.forecast(noisy, method=m) - tc.eop.forecast(clean, method=m))["ut1_utc"][58_010]
        for m in ("kalman", "excitation")
    )
    assert abs(ours) < 0.7 * abs(theirs)


@pytest.mark.parametrize(
    "recast",
    [
        lambda table: table.set_axis(dates_of(table.index)),
        lambda table: table.set_axis(dates_of(table.index).tz_localize("UTC").tz_convert("CET")),
        lambda table: table.reset_index().set_axis(["MJD", "X", "Y", "UT1-UTC"], axis=1),
        lambda table: table.rename_axis(None)[::-1],
        lambda table: table.reindex(np.arange(49_990, 58_000)),
    ],
)
def test_the_form_of_the_table_changes_nothing(made_up, recast):
    pd.testing.assert_frame_equal(tc.eop.forecast(recast(made_up)), tc.eop.forecast(made_up))


def test_gaps_change_little(c04):
    whole = c04.loc[:58_000]
    gappy = whole.drop([*range(50_000, 57_000, 37), *range(57_100, 57_200), 57_989, 57_996])
    expected, found = tc.eop.forecast(whole), tc.eop.forecast(gappy)
    assert ((found - expected)[COLUMNS].abs() < 0.5 * expected.iloc[:, 3:6].to_numpy()).all(
        axis=None
    )


def test_three_years_of_history_give_a_sane_decade(c04):
    forecast = tc.eop.forecast(c04.loc[58_000:59_095], days=3660)
    assert forecast[["x", "y"]].abs().max(axis=None) < 1
    assert forecast["ut1_utc"].abs().max() < 10


def test_the_predictions_in_a_finals_file_are_not_history(iers):
    finals = tc.read(iers.IERS_A_FILE)
    first_predicted = finals.index[finals[["pole_flag", "ut1_flag"]].eq("P").any(axis=1)][0]
    assert dates_of(tc.eop.forecast(finals, days=1).index[0]) == first_predicted


def test_with_no_history_the_packaged_data_are_used_and_their_age_is_told(c04, monkeypatch):
    monkeypatch.setattr(history, "STALE_DAYS", -(10**6))
    with pytest.warns(tc.TailcastWarning, match=r"end on \d{4}-\d\d-\d\d, .* days ago"):
        assert tc.eop.forecast(days=5).index[0] > c04.index[-1] + 1  # rapid values follow C04


def test_with_no_package_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "astropy_iers_data", None)
    with pytest.raises(tc.TailcastError, match=r"\[eop\]"):
        tc.eop.forecast()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table * 1000, "must be in arcseconds"),
        (lambda table: table.assign(ut1_utc=table["ut1_utc"] - 37), "must be in seconds"),
        (lambda table: table.assign(x="none"), "x is none"),
        (lambda table: table.assign(x=np.nan), "No day"),
        (lambda table: table * np.nan, "No day"),
        (lambda table: table.assign(y=table["y"].mask(table.index == 57_000, 1.0)), "MJD 5700"),
        (lambda table: table[-500:], "three years"),
        (lambda table: table[-1:], "three years"),
        (lambda table: table[::5], "three years"),
        (lambda table: table[:0], "empty"),
        (lambda table: table.reset_index(drop=True), "Modified Julian"),
        (lambda table: table.set_axis(table.index + 2400000.5), "Modified Julian"),
        (lambda table: table.set_axis(table.index + 0.5), "0h UTC"),
        (lambda table: table.drop(columns="y"), "needs x and y"),
        (lambda table: table.set_axis(["x", "y", "X"], axis=1), "more than once"),
        (lambda table: "finals.all", "tc.read"),
    ],
)
def test_bad_histories_are_refused(made_up, spoil, message):
    with pytest.raises(tc.TailcastError, match=message):
        tc.eop.forecast(spoil(made_up))


@pytest.mark.parametrize("options", [{"days": 0}, {"days": 10**6}, {"method": "best"}])
def test_bad_options_are_refused(made_up, options):
    with pytest.raises(tc.TailcastError, match=next(iter(options))):
        tc.eop.forecast(made_up, **options)
