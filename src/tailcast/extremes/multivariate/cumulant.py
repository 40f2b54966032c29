"""The cumulant generating function of a cloud of points, and its maxima over directions.

For centred rows ``x_t``, a unit vector θ and a modulus ``y``, ``G = ln mean exp(y θ·x_t)``. A small
modulus weighs variance only; a large one, the farthest rows.
"""

import math

import numpy as np

from tailcast._support import checks
from tailcast._support.threads import spans
from tailcast._support.types import Array
from tailcast.errors import TailcastError

SAME = 0.999  # the cosine above which two maxima are one
_MOST_STEPS = 3000
_MOST_CELLS = 1 << 21  # of a matrix of weights
MOST_CORRELATION = 0.99
_MARGIN, _MOST_SHARE = 10, 0.2  # heavy tails get so many times the rows, up to this share of all
_LOWERING = 0.95  # of the modulus, in each step


def tilt(rows: Array, directions: Array, modulus: float) -> tuple[Array, Array]:
    """Return G for each direction, and the weights ``softmax(y θ·x_t)``, one row a direction.

    >>> rows = np.array([[3.0, 0], [-1, 1], [-1, -1], [-1, 0]])
    >>> tilt(rows, np.array([[1.0, 0], [-1, 0]]), 1)[0].round(4)
    array([1.6672, 0.7184])
    """
    weights, top = _exponentials(rows, directions, modulus)
    total = weights.sum(axis=1, keepdims=True)
    weights /= total
    return (top + np.log(total / len(rows)))[:, 0], weights


def effective_rows(rows: Array, directions: Array, modulus: float) -> Array:
    """Return how many rows each direction rests on: ``1 / Σw²`` of its weights."""
    return 1 / (tilt(rows, directions, modulus)[1] ** 2).sum(axis=1)


def step(rows: Array, directions: Array, modulus: float, counts: Array | None = None) -> Array:
    """Turn each direction to the mean of the rows as it weighs them.

    G is convex in ``y θ``, so no such step lowers it. ``counts`` says how often each direction's
    own resample holds each row; centring that resample is left to the caller.
    """
    weights, _ = _exponentials(rows, directions, modulus, counts)
    return weights @ rows / weights.sum(axis=1, keepdims=True)


def local_maxima(rows: Array, modulus: float) -> Array:
    """Return the distinct local maxima, highest first, of rows in principal coordinates.

    The climbs start from both ends of the first three components, the ten farthest rows and 30
    random directions. Each result is nudged and climbed again, which a saddle does not survive.
    """
    size = rows.shape[1]
    rng = np.random.default_rng(0)  # the same rows always give the same maxima
    starts = np.vstack([likely_starts(rows, 3, 10), unit(rng.normal(size=(30, size)))])
    rough = _climb(rows, starts, modulus, 1e-5)
    nudge = 0.01 * unit(rng.normal(size=rough.shape))
    found = _climb(rows, unit(np.vstack([rough + nudge, rough - nudge])), modulus, 1e-8)
    found = found[np.argsort(-tilt(rows, found, modulus)[0], kind="stable")]
    return found[_firsts(found, SAME)]


def likely_starts(rows: Array, components: int, farthest: int) -> Array:
    """Return both ends of the first components, and the directions of the farthest rows."""
    axes = np.eye(min(components, rows.shape[1]), rows.shape[1], dtype=rows.dtype)
    lengths = np.einsum("ij,ij->i", rows, rows)
    far = np.argpartition(-lengths, min(farthest, len(rows) - 1))[:farthest]
    return np.vstack([axes, -axes, unit(rows[far[lengths[far] > 0]])])


def unit(vectors: Array) -> Array:
    """Return each row at length 1."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def batches(count: int, rows: int) -> list[slice]:
    """Cut directions into batches whose weights stay small."""
    return spans(count, least=count + 1, most=max(1, _MOST_CELLS // rows))


def _exponentials(
    rows: Array, directions: Array, modulus: float, counts: Array | None = None
) -> tuple[Array, Array]:
    powers = (modulus * directions) @ rows.T
    top = powers.max(axis=1, keepdims=True)
    powers -= top
    np.exp(np.maximum(powers, -60, out=powers), out=powers)  # subnormal numbers are slow
    if counts is not None:
        powers *= counts
    return powers, top


def _climb(rows: Array, directions: Array, modulus: float, tolerance: float) -> Array:
    """Step until each direction rests. Climbs that meet go on as one."""
    resting = []
    for _ in range(_MOST_STEPS):
        parts = batches(len(directions), len(rows))
        turned = unit(np.vstack([step(rows, directions[part], modulus) for part in parts]))
        moving = np.linalg.norm(turned - directions, axis=1) > tolerance
        resting.append(turned[~moving])
        directions = turned[moving]
        if not len(directions):
            break
        directions = directions[_firsts(directions, 1 - 1e-5)]
    found = np.vstack([*resting, directions])
    return found[_firsts(found, 1 - 1e-5)]


def _firsts(directions: Array, cosine: float) -> Array:
    return np.tril(directions @ directions.T > cosine, -1).sum(axis=1) == 0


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
        found = local_maxima(rows, modulus)
        if effective_rows(rows, found[:1], modulus)[0] >= enough:
            return modulus, found
        enough = min(_MARGIN / tolerance, most)
        while effective_rows(rows, found[:1], modulus)[0] < enough:
            modulus *= _LOWERING


def lag_one(centred: Array) -> float:
    """Return the lag-1 autocorrelation of a centred series, or of all columns together."""
    share = np.vdot(centred[1:], centred[:-1]) / np.vdot(centred, centred)
    return float(np.clip(share, 0, MOST_CORRELATION))
