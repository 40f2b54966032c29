"""Errors of the Earth orientation forecasts on origins before 2023, where they were tuned."""

import numpy as np
import pandas as pd
from astropy_iers_data import IERS_A_FILE, IERS_B_FILE

import tailcast as tc
from tailcast._support.words import counted
from tailcast.eop.history import daily

LEADS = np.array([1, 10, 30, 90, 365])
ORIGINS = range(50083, 59580, 23)  # 1996 to 2021, so that every target precedes 2023
RAPID_DAYS = 120
LAST_DAYS_NOISE = np.array([30e-6, 30e-6, 15e-6])  # a day, as a random walk over the last six


def as_known(origin, final, rapid):
    """Return the final series, then 120 rapid values, of which the last are still unsettled."""
    recent = rapid.loc[origin - RAPID_DAYS + 1 : origin].copy()
    steps = np.random.default_rng(origin).normal(size=(6, 3)) * LAST_DAYS_NOISE
    recent.iloc[-6:] += steps.cumsum(axis=0)
    return pd.concat([final.loc[: origin - RAPID_DAYS], recent])


def rows():
    final, rapid = (daily(tc.read(path)) for path in (IERS_B_FILE, IERS_A_FILE))
    errors, sds = {"kalman": [], "excitation": []}, []
    for origin in ORIGINS:
        history, days = as_known(origin, final, rapid), origin + LEADS
        for method, found in errors.items():
            forecast = tc.eop.forecast(history, method=method).loc[days].to_numpy()
            error = forecast[:, :3] - final.loc[days].to_numpy()
            error[:, 2] -= error[:, 2].round()  # a leap second that was not yet announced
            found.append(np.abs(error))
            if method == "kalman":
                sds.append(forecast[:, 3:6])
    ours, published = (1000 * np.mean(found, axis=0) for found in errors.values())
    covered = np.mean(np.array(errors["kalman"]) < 1.645 * np.array(sds), axis=0)
    for column, name in enumerate(["x (mas)", "y (mas)", "UT1 (ms)"]):
        for label, cells in {
            "`kalman`": [f"{error:.3g}" for error in ours[:, column]],
            "`excitation`": [f"{error:.3g}" for error in published[:, column]],
            "ratio": [f"{ratio:.2f}" for ratio in (ours / published)[:, column]],
            "within `kalman`'s 90% interval": [f"{share:.0%}" for share in covered[:, column]],
        }.items():
            by_lead = {counted(lead, "day"): cell for lead, cell in zip(LEADS, cells, strict=True)}
            yield {"Quantity": name, "Figure": label, **by_lead}
