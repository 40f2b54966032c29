"""Leap seconds and zonal tides."""

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.eop import dates


def test_the_tide_has_the_iers_reference_value():
    # The test case of the IERS routine RG_ZONT2.
    assert tc.eop.zonal_tide(54465) == pytest.approx(0.0798328768, abs=1e-9)


def test_removing_the_tide_smooths_ut1(c04):
    ut1 = c04.loc[51544:59944, "ut1_utc"]
    ut1, tide = ut1 - tc.eop.tai_minus_utc(ut1.index), tc.eop.zonal_tide(ut1.index)
    roughness = [1e6 * np.diff(ut1 - sign * tide, 2).std() for sign in (0, 1, -1)]
    np.testing.assert_allclose(roughness, [143, 38, 282], rtol=0.05)


def test_ut1_tai_has_no_jumps(c04):
    ut1 = c04.loc[41317:, "ut1_utc"]
    assert (ut1 - tc.eop.tai_minus_utc(ut1.index)).diff().abs().max() < 0.005


def test_the_built_in_list_is_that_of_the_iers(iers):
    days, seconds = np.loadtxt(iers.IERS_LEAP_SECOND_FILE, usecols=(0, 4)).T
    np.testing.assert_array_equal(tc.eop.tai_minus_utc(days), seconds)
    assert not (tc.eop.tai_minus_utc(days - 1) == seconds).any()


def test_a_later_leap_second_is_taken_from_the_package(iers, tmp_path, monkeypatch):
    (tmp_path / "leaps").write_text("57754.0 1 1 2017 37\n62502.0 1 1 2030 36\n")
    monkeypatch.setattr(iers, "IERS_LEAP_SECOND_FILE", tmp_path / "leaps")
    monkeypatch.setattr(dates, "_leap_seconds", dates._leap_seconds.__wrapped__)
    assert tc.eop.tai_minus_utc([62501, 62502]).tolist() == [37, 36]


def test_times_are_mjds_or_dates():
    assert tc.eop.tai_minus_utc(pd.to_datetime(["2016-12-31", "2017-01-01"])).tolist() == [36, 37]
    assert tc.eop.zonal_tide(pd.Timestamp("2007-12-31")) == tc.eop.zonal_tide(54465)
    assert np.isnan(tc.eop.tai_minus_utc(np.nan))
    for wrong in ("soon", 2_454_465.5, None):
        for function in (tc.eop.tai_minus_utc, tc.eop.zonal_tide):
            with pytest.raises(tc.TailcastError, match="Modified Julian"):
                function(wrong)
