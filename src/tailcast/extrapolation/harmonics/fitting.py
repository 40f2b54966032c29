"""A polynomial trend plus sinusoids, whose periods are refined by nonlinear least squares."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.extrapolation.harmonics.periods import overtones, trend_degree
from tailcast.extrapolation.harmonics.refinement import Refinement
from tailcast.extrapolation.harmonics.waves import Harmonics

MOST_DEGREE = 5
MOST_PERIODS = 500  # that may be given
MOST_FOUND = 80


def fit_harmonics(
    x: ArrayLike,
    *,
    degree: int | None = None,
    periods: Sequence[float] | None = None,
    refine: bool = True,
    seasons: Sequence[float] = (),
) -> Harmonics:
    """Fit a trend and harmonics by least squares to one value a step, with NaN in gaps.

    Parameters
    ----------
    x
        Real or complex.
    degree
        Of the polynomial. By default 0, or up to 2 if the data clearly call for it.
    periods
        In steps. By default they are found: lines are taken from the spectrum of the residual,
        and the whole is fitted again, until none is left or there are 80.
    refine
        Adjust each frequency too, within half a cycle per record of where it started.
    seasons
        Periods to suspect, such as a day and a year in steps. They and their overtones need less
        evidence than other lines, and a line that could be one of them is held exactly there.

    Examples
    --------
    >>> t = np.arange(400)
    >>> fit = fit_harmonics(0.01 * t + 3 * np.cos(2 * np.pi * t / 17.3))
    >>> fit.periods.round(6), fit.amplitudes.round(6)
    (array([17.3]), array([3.]))
    """
    values = _checked(x)
    given = frequencies_of(() if periods is None else periods)
    if degree is not None and checks.count("degree", degree, least=0) > MOST_DEGREE:
        raise TailcastError(f"degree is {degree}, but a trend's is at most {MOST_DEGREE}.")
    observed = int(np.count_nonzero(~np.isnan(values)))
    if observed < (needed := (degree or 0) + 2 + (3 if refine else 2) * len(given)):
        raise TailcastError(
            f"This trend and these periods need {needed} values, but the series has {observed}. "
            "Give more data or fewer periods."
        )
    fit = Refinement(values, trend_degree(values) if degree is None else degree)
    fit.add(given, refine=False)
    if refine and len(given):
        fit.leeway = fit.leeway_of(given)
        fit.refine_all()
    if periods is None:
        most = min(MOST_FOUND, observed // 4)
        fit.search(most, refine)
        fit.try_seasons(overtones(seasons, len(values)), most)
    if degree is None and len(fit.starts):
        fit.reconsider_trend()
    return fit.model if periods is not None else fit.without_faint_waves()


def frequencies_of(periods: Sequence[float]) -> Array:
    """Return periods in steps as radians a step."""
    if np.ndim(periods) != 1 or len(periods) > MOST_PERIODS:
        raise TailcastError(f"periods must be a list of up to {MOST_PERIODS}, such as [24, 168].")
    for period in periods:
        if abs(checks.number("A period", period)) < 2:
            raise TailcastError(f"A period is {period} steps, but a wave needs at least 2.")
    return 2 * np.pi / np.array(list(dict.fromkeys(periods)), float)


def _checked(x: ArrayLike) -> Array:
    values = np.asarray(x)
    if values.ndim != 1 or values.dtype.kind not in "iufc" or np.isinf(values).any():
        raise TailcastError(
            "Harmonics are fitted to one column of finite numbers, with NaN in gaps; got "
            f"{values.dtype} of shape {values.shape}."
        )
    return values.astype(complex if values.dtype.kind == "c" else float)
