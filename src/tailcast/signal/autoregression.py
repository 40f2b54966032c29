"""Autoregressions by Burg's method and by the Yule-Walker equations.

Neither centres the series: subtract its mean or its trend first.
"""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.jit import fast_jit
from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify

Criterion: TypeAlias = Literal["aic", "bic"]

_BLOCK = 1024  # rows that stay in the nearest cache while every lag visits them
_PRECISE = 1e-10  # error power under this share of the series' own is lost in the lagged sums
_EXHAUSTED = 1e-24  # and under this share it is float64's rounding: nothing is left to predict


@dataclass(frozen=True)
class Autoregression:
    """The model ``x[t] = Σ coefficients[j] x[t-1-j] + e[t]``, where ``e`` has this ``variance``.

    >>> Autoregression(np.array([0.5]), 1.0).forecast([2.0, 8.0], 3)
    array([4., 2., 1.])
    """

    coefficients: Array
    variance: float

    @property
    def order(self) -> int:
        return len(self.coefficients)

    def fill(self, x: ArrayLike) -> Array:
        """Return ``x`` with each NaN replaced by its prediction from the values before it."""
        values = np.concatenate([np.zeros(self.order), np.asarray(x, float)])
        _fill(values, self.coefficients[::-1].copy())
        return values[self.order :]

    def whiten(self, x: Array) -> Array:
        """Return the shocks ``e`` of a series with no gaps, taking it to be 0 before its start."""
        return np.convolve(x, np.append(1, -self.coefficients))[: len(x)]

    def forecast(self, x: ArrayLike, steps: int) -> Array:
        """Return the expected ``steps`` values after ``x``."""
        known = np.asarray(x, float)
        return self.fill(np.concatenate([known, np.full(steps, np.nan)]))[len(known) :]

    def impulse_response(self, steps: int) -> Array:
        """Return ψ, the trace that one unit shock leaves on ``steps`` values. ψ[0] is 1."""
        return self.fill(np.concatenate([[1.0], np.full(steps - 1, np.nan)]))

    def forecast_weights(self, steps: int) -> Array:
        """Return the matrix that turns the last ``order`` values, oldest first, into forecasts."""
        weights = np.outer(self.coefficients[::-1], self.impulse_response(steps))
        for row in range(1, self.order):
            weights[row, 1:] += weights[row - 1, :-1]
        return weights

    def spectrum(self, frequencies: Array) -> Array:
        """Return ``σ² / |1 - Σ coefficients[j] exp(-iω (j + 1))|²``, for ω in radians a step."""
        turns = np.exp(-1j * np.outer(frequencies, np.arange(1, self.order + 1)))
        return self.variance / np.abs(1 - turns @ self.coefficients) ** 2

    def error_variance(self, steps: int) -> Array:
        """Return the variance ``σ² Σ ψ²`` of the error at each lead, if the model is true."""
        return self.variance * np.cumsum(self.impulse_response(steps) ** 2)


def burg(x: ArrayLike, order: int, *, criterion: Criterion | None = None) -> Autoregression:
    """Fit an autoregression by Burg's method, which is always stable.

    Each reflection coefficient ``k = 2 Σ f b / Σ (f² + b²)`` minimises the forward and backward
    errors ``f`` and ``b`` together, over the stretches that hold no NaN. The order is lower than
    asked if no stretch is long enough, or if a lower one already predicts exactly.

    With ``criterion="aic"`` or ``"bic"``, ``order`` is the greatest to consider.

    References
    ----------
    Burg (1975), Maximum entropy spectral analysis. De Waele and Broersen (2000), IEEE Trans.
    Signal Process. 48, 2876-2880, for gaps. Vos (2013), A fast implementation of Burg's method.

    Examples
    --------
    >>> burg([1, 2, 3, 4, 5], 2).coefficients.round(6)
    array([ 1.863905, -0.957101])
    """
    values, order = _checked(x, order)
    edges = np.flatnonzero(np.diff(np.isnan(values), prepend=True, append=True))
    starts, stops = edges[::2].copy(), edges[1::2].copy()
    lengths = np.bincount(np.minimum(stops - starts, order + 1))
    longer = np.cumsum(lengths[::-1])[::-1]  # the stretches of at least each length
    windows = (stops - starts).sum() - np.cumsum(longer[1:-1])  # that each order can use
    reflections = np.zeros(len(windows))
    if not _reflect_quickly(values, starts, stops, reflections, np.zeros((5, len(windows) + 2))):
        reflections = _reflect_by_lattice(values, len(windows))
    return _model(values, reflections, windows, criterion)


def yule_walker(
    x: ArrayLike, order: int, *, unbiased: bool = False, criterion: Criterion | None = None
) -> Autoregression:
    """Fit an autoregression to the autocovariances, by Levinson's recursion.

    The biased autocovariances damp sharp spectral peaks. The unbiased ones, and those of a series
    with gaps, can give an explosive model: the order then stops at the last stable one, with a
    notice. With ``criterion="aic"`` or ``"bic"``, ``order`` is the greatest to consider.

    >>> yule_walker([1, 2, 3, 4, 5], 1).coefficients.round(6)
    array([0.727273])
    """
    values, order = _checked(x, order)
    covariance = autocovariance(values, order, unbiased=unbiased)
    reflections, coefficients, power = [], np.empty(0), covariance[0]
    for lag in range(1, order + 1):
        if power <= _EXHAUSTED * covariance[0]:
            break
        k = (covariance[lag] - coefficients @ covariance[lag - 1 : 0 : -1]) / power
        if abs(k) >= 1:
            notify(
                f"The Yule-Walker autoregression is explosive from order {lag} on, so order "
                f"{lag - 1} is used. Burg's method is stable at every order."
            )
            break
        reflections.append(k)
        coefficients = np.append(coefficients - k * coefficients[::-1], k)
        power *= 1 - k**2
    pairs = _lagged_sums(~np.isnan(values), len(reflections))[1:]
    return _model(values, np.array(reflections), pairs, criterion)


def autocovariance(x: Array, lags: int, *, unbiased: bool = False) -> Array:
    """Return the mean of ``x[t] x[t+m]`` over the observed pairs, for ``m`` from 0 to ``lags``.

    Unless ``unbiased``, it is tapered by ``1 - m / len(x)``. A lag with no pair gives 0.
    """
    pairs = np.rint(_lagged_sums(~np.isnan(x), lags))
    means = _lagged_sums(np.nan_to_num(x), lags) / np.where(pairs > 0, pairs, np.inf)
    if unbiased:
        return means
    return means * (1 - np.arange(lags + 1) / len(x))


def from_reflections(reflections: Array) -> Array:
    """Return the coefficients with these partial autocorrelations: stable if all are within ±1."""
    coefficients = np.array(reflections, float)
    for order, k in enumerate(reflections):
        coefficients[:order] -= k * coefficients[:order][::-1]
    return coefficients


def _checked(x: ArrayLike, order: int) -> tuple[Array, int]:
    try:
        values = np.asarray(x).astype(float, "C", casting="same_kind")
    except (TypeError, ValueError) as error:
        raise TailcastError(f"An autoregression needs real numbers: {error}.") from error
    if values.ndim != 1 or np.isinf(values).any():
        raise TailcastError(
            f"An autoregression needs one column of finite numbers, with NaN in gaps; got shape "
            f"{values.shape} with {np.isinf(values).sum():,} infinite values."
        )
    order = checks.count("order", order, least=0)
    observed = np.count_nonzero(~np.isnan(values))
    if observed <= order:
        raise TailcastError(
            f"An autoregression of order {order:,} needs more than {order:,} values, but the "
            f"series has {observed:,}. Lower the order."
        )
    return values, order


def _lagged_sums(x: Array, lags: int) -> Array:
    size = 1 << int(len(x) + lags).bit_length()
    return np.fft.irfft(np.abs(np.fft.rfft(x, size)) ** 2, size)[: lags + 1]


def _model(
    values: Array, reflections: Array, windows: Array, criterion: Criterion | None
) -> Autoregression:
    """Keep the order p of least ``Σ ln(1 − k²) + Σ c / n``, summed over the orders up to p.

    An order's n is the ``windows`` that it was fitted to, which must be 2 (p + 1) or more. c is 2
    for Akaike's criterion, and ``ln n`` of the first order for Schwarz's.
    """
    if criterion is not None and len(reflections):
        penalty = 2.0
        if checks.one_of("criterion", criterion, ("aic", "bic")) == "bic":
            penalty = math.log(max(windows[0], 8))
        charge = penalty / np.maximum(windows, 1)
        supported = windows >= 2 * np.arange(2, len(windows) + 2)
        change = np.log(np.maximum(1 - reflections**2, _EXHAUSTED)) + charge[: len(reflections)]
        score = np.cumsum(np.where(supported[: len(reflections)], change, np.inf))
        reflections = reflections[: np.argmin(np.append(0, score))]
    observed = values[~np.isnan(values)]
    variance = np.mean(observed**2) * np.prod(1 - reflections**2)
    return Autoregression(from_reflections(reflections), float(variance))


def _reflect_by_lattice(values: Array, order: int) -> Array:
    """Burg's own recursion: one pass over the errors for each order, precise however small."""
    forward, backward, reflections = values[1:], values[:-1], []
    floor = _EXHAUSTED * np.nansum(values**2)
    for _ in range(order):
        whole = ~np.isnan(forward + backward)
        f, b = forward, backward
        if not whole.all():
            f, b = forward[whole], backward[whole]
        power = f @ f + b @ b
        if power <= floor:
            break
        k = np.clip(2 * (f @ b) / power, -1, 1)
        reflections.append(k)
        forward, backward = (forward - k * backward)[1:], (backward - k * forward)[:-1]
    return np.array(reflections)


@fast_jit
def _reflect_quickly(x: Array, starts: Array, stops: Array, out: Array, work: Array) -> bool:
    """Burg's coefficients from lagged sums, corrected at the ends of each stretch.

    With Φ the sum of the outer products of all windows, forwards and backwards, and ``a`` the
    error filter, it keeps ``g = Φ a`` and Φ's first row. Returns False if precision runs out.
    """
    sums, row, a, g, spare = work[0], work[1], work[2], work[3], work[4]
    for s in range(len(starts)):
        for block in range(starts[s], stops[s], _BLOCK):
            for lag in range(min(len(out) + 1, stops[s] - block)):
                early, late, total = x[block:], x[block + lag :], 0.0
                for t in range(min(_BLOCK, stops[s] - block - lag)):
                    total += early[t] * late[t]
                sums[lag] += total
    a[0], g[0], row[0] = 1.0, 2 * sums[0], 2 * sums[0]
    for m in range(1, len(out) + 1):
        for s in range(len(starts)):
            if stops[s] - starts[s] >= m:
                head, tail, f, b = x[starts[s] :], x[stops[s] - m :], 0.0, 0.0
                for j in range(m):
                    f += a[j] * head[m - 1 - j]
                    b += a[j] * tail[j]
                for j in range(m):
                    g[j] -= f * head[m - 1 - j] + b * tail[j]
                    row[j] -= head[m - 1] * head[m - 1 - j] + tail[0] * tail[j]
        row[m], cross, power, size = 2 * sums[m], 0.0, 0.0, 0.0
        for j in range(m):
            g[m] += row[m - j] * a[j]
        for j in range(m):
            cross += a[j] * g[m - j]
            power += a[j] * g[j]
            size += a[j] * a[j]
        if power <= _PRECISE * size * sums[0] or abs(cross) >= power:
            return False
        out[m - 1] = k = cross / power
        for vector in (a, g):
            for j in range(m + 1):
                spare[j] = vector[m - j]
            for j in range(m + 1):
                vector[j] -= k * spare[j]
    return True


@fast_jit
def _fill(values: Array, weights: Array) -> None:
    for t in range(len(weights), len(values)):
        if values[t] != values[t]:
            recent, total = values[t - len(weights) :], 0.0
            for j in range(len(weights)):
                total += weights[j] * recent[j]
            values[t] = total
