"""Forecasts of the pole and of UT1."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.eop.dates import NOTICE_DAYS, tai_minus_utc
from tailcast.eop.dynamics import EARTH, YEAR, Wobble, as_matrix
from tailcast.eop.history import daily, latest
from tailcast.eop.motion import Deterministic, Motion, MultiscaleRegression
from tailcast.eop.tides import zonal_tide
from tailcast.errors import TailcastError, notify

MOST_DAYS = 3660
_MILLI = 1000.0  # the models work in milliarcseconds and milliseconds
_LEAP_GAP = 30  # days over which a jump of a second can only be a leap second
_GREATEST_CHANGE = {"x": 0.1, "y": 0.1, "ut1_utc": 0.02}  # a day: over three times any since 1972


class _Motions(NamedTuple):
    pole: Motion
    ut1: Motion


def _pole_dynamics(wobble: Wobble) -> tuple[Array, Array]:
    """The state is (x, −y), and the driver is the excitation."""
    phi, gain = wobble.coefficients(1.0)
    return as_matrix(phi), as_matrix(gain)


_SPIN = np.array([[1.0, 1.0], [0.0, 1.0]]), np.ones((2, 1))  # UT1 and its rate; the acceleration
_SEASONS = (YEAR, YEAR / 2, YEAR / 3, YEAR / 4)
_TIDES = (13.6608, 13.6334, 27.5546, 9.1329, 14.7653)  # Mf and its nodal term, Mm, Mtm, Msf

# The default's constants were chosen on 413 origins from 1996 to 2021. Its Q, at the low end of
# published values, also shrinks the forecast of the wobble.
_METHODS = {
    "kalman": _Motions(
        pole=Motion(
            *_pole_dynamics(Wobble(quality=60)),
            days=10_000,
            deterministic=Deterministic(_SEASONS[:3] + _TIDES[:3], 5000, line_half_life=700),
            residual=MultiscaleRegression(half_life=2000),
            observation_error=0.04,
        ),
        ut1=Motion(
            *_SPIN,
            days=15_000,
            deterministic=Deterministic(_SEASONS + _TIDES),
            residual=MultiscaleRegression(half_life=10_000),
            observation_error=0.025,
        ),
    ),
    "excitation": _Motions(
        pole=Motion(*_pole_dynamics(EARTH), 3652, Deterministic(_SEASONS[:2], np.inf, np.inf)),
        ut1=Motion(*_SPIN, 3652, Deterministic(_SEASONS[:2])),
    ),
}


def forecast(history: Any = None, *, days: int = 365, method: str = "kalman") -> pd.DataFrame:
    """Forecast the pole and UT1−UTC for each of the ``days`` after the history's last.

    Parameters
    ----------
    history
        Three years or more of daily ``x`` and ``y`` (arcseconds), or ``ut1_utc`` (seconds), or all
        three, indexed by Modified Julian Date or by date. By default, ``tc.eop.latest()``. Gaps are
        allowed: the origin is the last day that has every column. ``days`` is at most 3,660.
    method
        ``"kalman"``, or ``"excitation"``: harmonics and Burg's autoregression over ten years, with
        the last values taken as exact. Both extend the pole's excitation and UT1's acceleration,
        and integrate them.

    Returns
    -------
    DataFrame
        By MJD: the same columns, then their standard deviations as ``x_sd`` and so on. UT1−UTC
        includes the zonal tides, and the leap seconds announced by the history's last day. With
        the pole come ``chi1`` and ``chi2``: its excitation at 0h of each day, in arcseconds.

    References
    ----------
    Zotov (2009), on the prediction of Earth rotation parameters.
    """
    models = _METHODS[checks.one_of("method", method, _METHODS)]
    if checks.count("days", days) > MOST_DAYS:
        raise TailcastError(f"days is {days:,}, but must be at most {MOST_DAYS:,}: ten years.")
    table = daily(latest() if history is None else history)
    table = table.iloc[-max(models.pole.days, models.ut1.days) - 2 :]
    ahead = pd.Index(table.index[-1] + 1 + np.arange(days), name="mjd")
    means, sds, excitation = {}, {}, {}
    if "x" in table:
        _refuse_jumps(table[["x", "y"]])
        pole, sd, chi = _forecast_pole(table[["x", "y"]].to_numpy(), days, models.pole)
        means = {"x": pole.real, "y": -pole.imag}
        sds = {"x_sd": sd[:, 0], "y_sd": sd[:, 1]}
        excitation = {"chi1": chi.real, "chi2": chi.imag}
    if "ut1_utc" in table:
        means["ut1_utc"], sds["ut1_utc_sd"] = _forecast_ut1(table["ut1_utc"], ahead, models.ut1)
    return pd.DataFrame(means | sds | excitation, ahead)


def _forecast_pole(observed: Array, days: int, motion: Motion) -> tuple[Array, Array, Array]:
    """Return ``x − iy``, the standard deviations of x and y, and the excitation χ.

    The filter gives χ at noon, so a day's is the mean of the noons on either side.
    """
    states = observed * [_MILLI, -_MILLI]
    mean, sd = motion.forecast(states, days + 1)
    pole = np.vstack([states[-1], mean]) @ [1, 1j] / _MILLI
    noons = EARTH.excitation(pole)
    return pole[1:-1], sd[:-1] / _MILLI, (noons[:-1] + noons[1:]) / 2


def _forecast_ut1(ut1_utc: pd.Series, ahead: pd.Index, motion: Motion) -> tuple[Array, Array]:
    """Model UT1−TAI less the zonal tides, then put the tides and the leap seconds back."""
    ut1_tai = ut1_utc - tai_minus_utc(ut1_utc.index)
    unlisted = ut1_tai.ffill(limit=_LEAP_GAP).diff().round().fillna(0).cumsum()
    if unlisted.any():
        notify(
            f"UT1−UTC and the list of leap seconds disagree from MJD {unlisted.ne(0).idxmax()}. "
            "The history's own steps of one second are followed."
        )
    ut1_tai -= unlisted
    _refuse_jumps(ut1_tai.to_frame())
    free = _MILLI * (ut1_tai.to_numpy() - zonal_tide(ut1_tai.index))
    mean, sd = motion.forecast(np.column_stack([free[1:], np.diff(free)]), len(ahead))
    announced = tai_minus_utc(np.minimum(ahead, ut1_utc.index[-1] + NOTICE_DAYS))
    restored = mean[:, 0] / _MILLI + zonal_tide(ahead) + announced + unlisted.iloc[-1]
    return restored, sd[:, 0] / _MILLI


def _refuse_jumps(table: pd.DataFrame) -> None:
    """A wrong value, even an old one, would spoil every coefficient."""
    for name, changes in table.diff().abs().items():
        if changes.max() > _GREATEST_CHANGE[name]:
            raise TailcastError(
                f"{name} changes by {changes.max():.3g} in the day to MJD {changes.idxmax()}, "
                "which the Earth cannot do. Correct the wrong value, or set it to NaN."
            )
