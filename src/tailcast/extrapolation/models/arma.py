"""Autoregressive moving-average models, by conditional least squares (Box and Jenkins 1976)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import ClassVar

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.types import Array
from tailcast.extrapolation.models.base import Extrapolator
from tailcast.extrapolation.models.harmonic_ar import Recurrence
from tailcast.extrapolation.models.residual import Residual
from tailcast.signal.autoregression import Autoregression, burg
from tailcast.signal.embedding import embed
from tailcast.signal.least_squares import levenberg_marquardt

# All but the Dickey-Fuller points are our choices.
_MOST_P, _MOST_Q = 5, 3  # when the orders are chosen
_FINALISTS, _CLOSE = 3, 6.0  # the starts to polish, and by how much their criterion may trail
_MOST_STEPS = 12
_MOST_ROWS = 50_000  # the latest: more would not move a few coefficients
_MOST_MEMORY = 2000
_DIFFERENCE_STEP = 1e-7  # of a coefficient, for its derivative
_UNIT_ROOT = (-2.86, -3.41, -3.83)  # asymptotic Dickey-Fuller 5% points, by the degree of the trend


@dataclass(frozen=True)
class ArmaFit:
    """``x[t] = Σ ar[j] x[t-1-j] + e[t] + Σ ma[j] e[t-1-j]``, where ``e`` has this ``variance``."""

    ar: Array
    ma: Array
    variance: float

    def as_autoregression(self, differences: int = 0) -> Autoregression:
        """Return the same model as one long autoregression, cut where its weights have died."""
        impulse = np.append(1.0, np.zeros(_MOST_MEMORY))
        weights = _shocks(impulse, self.ar, self.ma)
        weights = weights[: np.flatnonzero(np.abs(weights) > 1e-9)[-1] + 1]
        for _ in range(differences):
            weights = np.convolve(weights, [1, -1])
        return Autoregression(-weights[1:], self.variance)


@dataclass(frozen=True, kw_only=True)
class ArmaModel(Extrapolator):
    """A trend and harmonics, as for ``HarmonicAR``, and an ARMA(p, q) model of the rest.

    Parameters
    ----------
    p, q
        By default the best up to 5 and 3, by Schwarz's criterion.
    differences
        How often to difference the rest. By default once, unless the augmented Dickey-Fuller test
        rejects a unit root.
    """

    periods: Sequence[float] | None = None
    p: int | None = None
    q: int | None = None
    differences: int | None = None

    name: ClassVar = "arma"
    ranges: ClassVar = {"p": (0, 50), "q": (0, 50), "differences": (0, 2)}

    def learn(self, residual: Residual, horizon: int, seed: int) -> Recurrence:
        residual.require(8 + 4 * ((self.p or 0) + (self.q or 0)), "this ARMA model")
        last = np.flatnonzero(residual.observed)[-1] + 1
        rows = slice(max(last - _MOST_ROWS, 0), last)
        differences = self.differences
        if differences is None:
            degree = min(len(residual.harmonics.polynomial) - 1, 2)
            differences = int(_dickey_fuller(residual.filled[rows]) > _UNIT_ROOT[degree])
        changes = np.diff(residual.values[rows], differences)
        if np.isnan(changes).all():
            changes = np.diff(residual.filled[rows], differences)
        fit = fit_arma(changes, self.p, self.q)
        orders = f"{len(fit.ar)}, {differences}, {len(fit.ma)}"
        return Recurrence(fit.as_autoregression(differences), f"ARIMA({orders})")


def fit_arma(x: Array, p: int | None = None, q: int | None = None) -> ArmaFit:
    """Fit a stable, invertible ARMA(p, q) model to a centred series with NaN in gaps.

    Least squares on lagged values and on the shocks of a long autoregression gives the start.
    Levenberg-Marquardt then minimises the sum of squared shocks. If an order is None, up to
    three starts are polished, and Schwarz's criterion chooses among them.

    References
    ----------
    Hannan and Rissanen (1982), Biometrika 69, 81-94.
    """
    size = math.sqrt(np.nanmean(x**2)) or 1.0
    x = x / size
    starts = _hannan_rissanen(x, p, q)
    counted = np.flatnonzero(~np.isnan(embed(x, max(len(ar) for ar, _ in starts) + 1).sum(axis=1)))
    if len(counted) < np.count_nonzero(~np.isnan(x)) / 4:
        counted = np.flatnonzero(~np.isnan(x))
    fits = [_least_squares(x, counted, _stabilised(ar), _stabilised(ma)) for ar, ma in starts]
    best = min(fits, key=lambda fit: _bic(fit.variance, len(fit.ar) + len(fit.ma), len(counted)))
    return ArmaFit(best.ar, best.ma, size**2 * best.variance)


def _bic(variance: float, parameters: int, rows: int) -> float:
    return rows * math.log(max(variance, 1e-24)) + parameters * math.log(rows)


def _least_squares(x: Array, counted: Array, ar: Array, ma: Array) -> ArmaFit:
    p = len(ar)

    def shocks(w: Array) -> Array:
        return _shocks(x, w[:p], -w[p:])[counted]

    def errors(w: Array) -> Array:
        return shocks(w) if _is_stable(w[:p]) and _is_stable(w[p:]) else np.array([np.inf])

    def normal_equations(w: Array, misfit: Array) -> tuple[Array, Array]:
        slopes = (
            np.array([misfit - shocks(w + step) for step in _DIFFERENCE_STEP * np.eye(len(w))])
            / _DIFFERENCE_STEP
        )
        return slopes @ slopes.T, slopes @ misfit

    best = np.concatenate([ar, ma])
    if len(best):
        best = list(islice(levenberg_marquardt(best, errors, normal_equations), _MOST_STEPS))[-1]
    return ArmaFit(best[:p], -best[p:], float(np.mean(shocks(best) ** 2)))


def _hannan_rissanen(x: Array, p: int | None, q: int | None) -> list[tuple[Array, Array]]:
    """Return the starting ``ar`` and ``-ma`` of the likeliest pairs of orders."""
    count = int(np.count_nonzero(~np.isnan(x)))
    ps = range(min(_MOST_P, count // 8) + 1) if p is None else [p]
    qs = range(min(_MOST_Q, count // 16) + 1) if q is None else [q]
    least = min(count // 4, ps[-1] + qs[-1])
    long = burg(x, max(least, burg(x, min(count // 4, 50), criterion="aic").order))
    filled = long.fill(x)
    shocks = long.whiten(filled)
    table = np.hstack([embed(filled, ps[-1] + 1), -embed(shocks, qs[-1] + 1)[:, 1:]])
    table = table[~np.isnan(x + table.sum(axis=1))]
    gram = table.T @ table + 1e-10 * count * np.eye(table.shape[1])
    rows = max(len(table), 2)

    def fitted(p: int, q: int) -> tuple[float, Array, Array]:
        columns = [*range(1, p + 1), *range(ps[-1] + 1, ps[-1] + q + 1)]
        weights = np.linalg.solve(gram[np.ix_(columns, columns)], gram[0, columns])
        error = max(gram[0, 0] - weights @ gram[0, columns], 1e-10 * count)
        return _bic(error / rows, p + q, rows), weights[:p], weights[p:]

    fits = sorted((fitted(*orders) for orders in product(ps, qs)), key=lambda fit: fit[0])
    return [(ar, ma) for score, ar, ma in fits[:_FINALISTS] if score < fits[0][0] + _CLOSE]


def _dickey_fuller(x: Array) -> float:
    """Return the t statistic of γ in ``Δx[t] = γ x[t-1] + Σ δ[j] Δx[t-j] + e[t]``: the ADF test."""
    lags = min(len(x) // 12, 8)
    changes = embed(np.diff(x), lags + 1)[lags:]
    design = np.column_stack([x[lags:-1], changes[:, 1:]])
    inverse = np.linalg.pinv(design.T @ design, hermitian=True)
    weights = inverse @ (changes[:, 0] @ design)
    error = math.sqrt(np.mean((changes[:, 0] - design @ weights) ** 2) * abs(inverse[0, 0]))
    return weights[0] / error if error else -math.inf


def _is_stable(coefficients: Array) -> bool:
    """Run Levinson's recursion backwards: every reflection coefficient must lie within ±1."""
    rest = coefficients.tolist()
    while rest:
        k = rest.pop()
        if not abs(k) < 1:
            return False
        rest = [(a + k * b) / (1 - k * k) for a, b in zip(rest, rest[::-1], strict=True)]
    return True


def _stabilised(coefficients: Array) -> Array:
    while not _is_stable(coefficients):
        coefficients = coefficients * 0.98 ** np.arange(1, len(coefficients) + 1)
    return coefficients


@jit
def _shocks(x: Array, ar: Array, ma: Array) -> Array:
    """Return each value's shock. A gap takes its prediction, with no shock."""
    values = x.copy()
    shocks = np.zeros(len(x))
    for t in range(len(x)):
        expected = 0.0
        for j in range(min(t, len(ar))):
            expected += ar[j] * values[t - 1 - j]
        for j in range(min(t, len(ma))):
            expected += ma[j] * shocks[t - 1 - j]
        if x[t] != x[t]:
            values[t] = expected
        elif abs(x[t] - expected) > 1e-200:  # smaller floats are slow
            shocks[t] = x[t] - expected
    return shocks
