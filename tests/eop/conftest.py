import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.eop.history import daily


@pytest.fixture(scope="session")
def iers():
    return pytest.importorskip("astropy_iers_data")


@pytest.fixture(scope="session")
def c04(iers):
    return daily(tc.read(iers.IERS_B_FILE))


@pytest.fixture(scope="session")
def made_up():
    """Twenty years of an Earth with seasonal and random drivers, and seven leap seconds."""
    days = pd.Index(np.arange(50_000, 57_900), name="mjd")
    shocks = np.random.default_rng(0).normal(size=(3, len(days)))
    season = np.exp(2j * np.pi * days.to_numpy() / 365.2422)
    pole = tc.eop.Wobble().pole(0.02 * (season + shocks[0] + 1j * shocks[1]) - 0.3j, start=-0.3j)
    free = 0.01 * season.real + np.cumsum(np.cumsum(1e-6 * shocks[2])) - 8e-4 * (days - 50_000)
    ut1_utc = free + tc.eop.zonal_tide(days) + tc.eop.tai_minus_utc(days) - 29.5
    return pd.DataFrame({"x": pole.real, "y": -pole.imag, "ut1_utc": ut1_utc}, days)
