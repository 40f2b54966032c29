"""How far into the tail a record of a given length can see."""

import math

import numpy as np

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.extremes.multivariate import cumulant

MOST_CORRELATION = 0.99
_MARGIN, _MOST_SHARE = 10, 0.2  # heavy tails get so many times the rows, up to this share of all
_STEP = 0.95


def modulus_for(rows: int, *, tolerance: float = 0.1, autocorrelation: float = 0.0) -> float:
    """Return the modulus ``y`` at which the estimate of G has the variance ``tolerance``.

    To first order, for N normal values of variance 1 whose autocorrelation at lag k is ρ^k,

        N · tolerance = (exp(y²) − 1) + 2 Σ_k (1 − k/N) (exp(y² ρ^k) − 1),

    so that ``y = √ln(1 + N · tolerance)`` for uncorrelated rows. The tolerance is that of
    Bernacchia and Naveau (2008), but this rule is our own, and gives smaller moduli than theirs.

    >>> round(modulus_for(612), 4), round(modulus_for(612, autocorrelation=0.9), 4)
    (2.0323, 1.3631)
    """
    budget = checks.count("rows", rows) * checks.positive("tolerance", tolerance)
    if not 0 <= checks.number("autocorrelation", autocorrelation) <= MOST_CORRELATION:
        raise TailcastError(
            f"autocorrelation is {autocorrelation}, but must lie from 0 to {MOST_CORRELATION}."
        )
    lags = np.arange(min(rows, 5000))  # 0.99 ** 5000 is nothing
    weights, decay = np.where(lags, 2 * (1 - lags / rows), 1), autocorrelation**lags
    square = math.log1p(budget)
    for _ in range(100):  # Newton's method, from above a convex function's root
        grown = weights * np.exp(square * decay)
        change = ((grown - weights).sum() - budget) / (grown @ decay)
        square -= change
        if change < 1e-12:
            break
    return math.sqrt(square)


def supported_maxima(rows: Array, modulus: float, tolerance: float) -> tuple[float, Array]:
    """Return the modulus, lowered if the tails are too heavy for it, and the maxima there.

    The variance of G is about one over its effective rows. So if the highest maximum rests on under
    ``1 / tolerance`` of them, the tails are not the normal ones that ``modulus_for`` assumes. A
    sample understates a heavy tail's variance, so the modulus then falls until there are ten times
    as many.
    """
    most = _MOST_SHARE * len(rows)
    enough = min(1 / tolerance, most)
    while True:
        found = cumulant.local_maxima(rows, modulus)
        if cumulant.effective_rows(rows, found[:1], modulus)[0] >= enough:
            return modulus, found
        enough = min(_MARGIN / tolerance, most)
        while cumulant.effective_rows(rows, found[:1], modulus)[0] < enough:
            modulus *= _STEP


def lag_one(centred: Array) -> float:
    """Return the lag-1 autocorrelation of a centred series, or of all columns together."""
    share = np.vdot(centred[1:], centred[:-1]) / np.vdot(centred, centred)
    return float(np.clip(share, 0, MOST_CORRELATION))
