"""Least-squares collocation: the best linear estimate under a fitted covariance function.

Other fields call it simple kriging, or Gaussian process regression. The covariance is a sum of
damped cosines plus white noise, which is positive definite at every lag.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.extrapolation.models.base import Extrapolator
from tailcast.extrapolation.models.residual import Residual
from tailcast.signal.autoregression import autocovariance, burg

_MOST_LAGS = 2000
_MOST_TERMS = 24
_DECAYS = 10
_LEAST_Z_SQUARED = 9  # a term's squared match, over that which white noise gives by chance
_LEAST_NOISE = 1e-8  # of the variance: it keeps every covariance matrix positive definite


@dataclass(frozen=True)
class Covariance:
    """``C(k) = Σ variances exp(-k / decays) cos(frequencies k)`` of a signal seen through noise.

    Lags and decays are in steps, frequencies in radians a step, and ``noise`` is a variance.
    """

    variances: Array
    decays: Array
    frequencies: Array
    noise: float

    def at(self, lags: Array) -> Array:
        """Return the signal's covariance at these lags, which are not negative."""
        return _damped(lags, self.decays, self.frequencies) @ self.variances


@dataclass(frozen=True)
class Collocator:
    """The forecast ``Q_fl Q_ll⁻¹ l`` from the last ``memory`` values ``l``."""

    covariance: Covariance
    memory: int

    @cached_property
    def _factor(self) -> Array:
        rows = np.arange(self.memory)
        return cholesky_factor(self.covariance.at(rows), self.covariance.noise, rows)

    def run(self, windows: Array, steps: int) -> Array:
        from scipy.linalg import cho_solve

        # Each term of C is the real part of exp(rate × lag), so Q_fl has two columns a term.
        model = self.covariance
        rates = 1j * model.frequencies - 1 / model.decays
        past = model.variances * np.exp(np.outer(np.arange(self.memory)[::-1], rates))
        future = np.exp(np.outer(rates, np.arange(1, steps + 1)))
        columns = np.hstack([past.real, -past.imag])
        gains = cho_solve((self._factor, True), columns, check_finite=False)
        return windows @ gains @ np.vstack([future.real, future.imag])

    def describe(self) -> str:
        terms = counted(len(self.covariance.variances), "damped cosine")
        shape = f"a covariance of {terms}" if len(self.covariance.variances) else "no covariance"
        return f"collocation on {self.memory:,} values, with {shape}"


@dataclass(frozen=True, kw_only=True)
class CollocationModel(Extrapolator):
    """A trend, and least-squares collocation of the rest: a signal plus white noise.

    The signal's covariance is a sum of damped cosines, fitted to the autocovariance.

    Parameters
    ----------
    degree, periods
        As for ``HarmonicAR``, but by default no harmonics are taken out.
    window
        How many of the latest values a forecast draws on: by default 400, and at most 3,000.

    References
    ----------
    Moritz (1980), Advanced Physical Geodesy. Zotov (2009).
    """

    window: int | None = None

    name: ClassVar = "collocation"
    ranges: ClassVar = {"window": (1, 3000)}

    def learn(self, residual: Residual, horizon: int, seed: int) -> Collocator:
        residual.require(self.window or 8, f"collocation on {self.window or 8:,} values")
        memory = self.window or min(400, len(residual.values))
        return Collocator(fit_covariance(residual.values), memory)


def cholesky_factor(by_lag: Array, noise: float, rows: Array) -> Array:
    """Return the lower Cholesky factor of the covariance of noisy observations at these rows."""
    from scipy.linalg import cholesky

    matrix = by_lag[np.abs(rows[:, None] - rows)]
    matrix[np.diag_indices(len(rows))] += noise
    return cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)


def fit_covariance(x: Array) -> Covariance:
    """Fit damped cosines to the biased autocovariance of a centred series, at lags 1 to N/3.

    It is a non-negative matching pursuit: terms are added one at a time, each the best match to
    what is left, and all their variances are refitted. Lag k has the weight 1/k, since the first
    lags decide a forecast. The noise is what the terms leave of the variance, but no more than an
    autoregression fails to predict. The weights and the rule for stopping are our choices.
    """
    from scipy.optimize import nnls

    lags = np.arange(1, min(len(x) // 3, _MOST_LAGS) + 1)
    measured = autocovariance(x, len(lags))
    variance = float(measured[0]) or 1.0
    weight = 1 / np.sqrt(lags)
    wanted = left = weight * measured[1:] / variance

    choices, size = np.geomspace(1, len(x), _DECAYS), 4 << len(lags).bit_length()
    envelopes = weight * np.exp(-lags / choices[:, None])
    # Σ (envelope cos ωk)² for every decay and frequency, by cos² = (1 + cos 2ωk) / 2.
    doubled = np.fft.fft(np.pad(envelopes**2, [(0, 0), (1, 0)]), size // 2).real
    norms = np.sqrt((doubled[:, :1] + np.pad(doubled, [(0, 0), (0, 1)], "wrap")) / 2 + 1e-12)

    count = int(np.count_nonzero(~np.isnan(x)))
    shares = decays = frequencies = np.empty(0)
    for _ in range(_MOST_TERMS):
        match = np.fft.rfft(np.pad(envelopes * left, [(0, 0), (1, 0)]), size).real / norms
        decay, line = np.unravel_index(match.argmax(), match.shape)
        sensitivity = weight * envelopes[decay] * np.cos(2 * np.pi * line / size * lags)
        null_variance = (
            (1 - shares.sum()) ** 2
            * (sensitivity @ sensitivity)
            / (count * norms[decay, line] ** 2)
        )
        if match[decay, line] ** 2 <= max(
            0.005 * (left @ left), _LEAST_Z_SQUARED * null_variance, 1e-20
        ):
            break
        decays = np.append(decays, choices[decay])
        frequencies = np.append(frequencies, 2 * np.pi * line / size)
        design = weight[:, None] * _damped(lags, decays, frequencies)
        shares = nnls(design, wanted, maxiter=1000)[0]
        left, used = wanted - design @ shares, shares > 0
        shares, decays, frequencies = shares[used], decays[used], frequencies[used]
    unpredictable = burg(x, min(count // 4, 16)).variance / variance
    noise = max(min(1 - shares.sum(), unpredictable), _LEAST_NOISE)
    return Covariance(variance * shares, decays, frequencies, variance * noise)


def _damped(lags: Array, decays: Array, frequencies: Array) -> Array:
    return np.exp(-lags[:, None] / decays) * np.cos(lags[:, None] * frequencies)
