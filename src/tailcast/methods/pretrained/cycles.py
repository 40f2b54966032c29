"""The periods at which a record may repeat itself, and the evidence that it does."""

import math

import numpy as np

from tailcast._support.types import Array
from tailcast.series.grid import DAYS_PER_YEAR

CYCLES = 3  # two of the calendar's, and one found in the record
_LONGEST = 2_100  # steps: a week of five-minute values
_CALENDAR = (1 / 24, 1.0, 7.0, DAYS_PER_YEAR)  # days


def autocorrelations(signals: Array) -> Array:
    """Return each row's biased autocorrelation at every lag; 0 for a row that does not vary."""
    rows = signals.shape[1]
    size = 1 << (2 * rows - 1).bit_length()
    spectra = np.fft.rfft(signals - signals.mean(axis=1, keepdims=True), size)
    sums = np.fft.irfft(spectra.real**2 + spectra.imag**2, size)[:, :rows]
    return sums / (sums[:, :1] + 1e-12)


def choose_periods(step_days: float, changes: Array) -> Array:
    """Return ``CYCLES`` periods in steps, with NaN for one that is lacking.

    They are the calendar's two longest that the record spans, and the lag past the first trough
    at which ``changes``, the autocorrelation of short changes, is highest.
    """
    calendar = [days / step_days for days in _CALENDAR]
    spanned = [period for period in calendar if 2.5 < period < min(len(changes), _LONGEST)][-2:]
    searched = changes[: min(len(changes) // 2, _LONGEST) + 1]
    trough = 2 + int(np.argmax(searched[2:] <= 0))
    found = trough + int(np.argmax(searched[trough:]))
    before, peak, after = changes[found - 1 : found + 2]
    curvature = 2 * peak - before - after  # the top of a parabola places it between steps
    offset = (after - before) / (2 * curvature) if curvature > abs(after - before) else 0.0
    return np.array([*spanned, *[math.nan] * (2 - len(spanned)), found + offset])


def evidence(periods: Array, correlations: Array, reach: int) -> Array:
    """Return, for each period, its length and each signal's correlation one cycle apart.

    The last number is the first signal's correlation half a cycle apart, which tells a cycle
    from mere persistence. All are 0 for a lacking period.
    """
    rows = correlations.shape[1]
    facts = np.zeros((len(periods), len(correlations) + 4))
    for own, period in zip(facts, periods.tolist(), strict=True):
        if not math.isnan(period):
            lag = min(round(period), rows - 1)
            taper = max(1 - lag / rows, 0.3)
            own[:3] = 1, math.log(period / reach) / 2, math.log(rows / period) / 2
            own[3:-1] = 2 * correlations[:, lag] / taper
            own[-1] = 2 * correlations[0, lag // 2]
    return facts.ravel()
