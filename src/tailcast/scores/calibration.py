"""Whether the numbers mean what they say: of the times given 30%, did 30% happen?"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tailcast._support.jit import jit
from tailcast._support.types import Array, Mask
from tailcast.scores.pairs import pairs
from tailcast.scores.proper import FLOOR, brier_losses
from tailcast.scores.ranking import tally


def reliability_curve(probability: ArrayLike, event: ArrayLike) -> pd.DataFrame:
    """Return how often the event followed each probability, by isotonic regression.

    No bins are chosen: the curve is the rising staircase that fits the events best. Each row is
    a stair: the ``lowest`` and ``highest`` probability on it, its ``origins``, and the share of
    them at which the event was ``observed``. A calibrated forecast follows the diagonal.

    References
    ----------
    Dimitriadis, Gneiting and Jordan (2021), PNAS 118, e2016191118.

    Examples
    --------
    >>> reliability_curve([0.1, 0.2, 0.3, 0.9], [0, 1, 0, 1])
       lowest  highest  origins  observed
    0     0.1      0.1        1       0.0
    1     0.2      0.3        2       0.5
    2     0.9      0.9        1       1.0
    """
    return pd.DataFrame(_stairs(*pairs(probability, event)))


def brier_decomposition(probability: ArrayLike, event: ArrayLike) -> pd.Series:
    """Split the Brier score exactly: ``brier = reliability - resolution + uncertainty``.

    ``reliability`` (0 is best) is what recalibrating by ``reliability_curve`` would gain.
    ``resolution`` (higher is better) is what the recalibrated forecast gains on the base rate
    ``s``, whose own score is the ``uncertainty``, ``s (1 - s)``. This is Murphy's (1973)
    partition in its CORP form, whose MCB and DSC are these first two terms.
    """
    return pd.Series(decomposed(*pairs(probability, event)))


def decomposed(probability: Array, event: Mask) -> dict[str, float]:
    """Return the terms of ``brier_decomposition``, for pairs that are already checked."""
    stairs = _stairs(probability, event)
    observed, base_rate = stairs["observed"], event.mean()
    recalibrated = np.average(observed * (1 - observed), weights=stairs["origins"])
    score = brier_losses(probability, event).mean()
    uncertainty = base_rate * (1 - base_rate)
    return {
        "brier": score,
        "reliability": max(score - recalibrated, 0),
        "resolution": max(uncertainty - recalibrated, 0),
        "uncertainty": uncertainty,
    }


def recalibrated(probability: Array, event: Mask) -> Array:
    """Return ``expit(a + b logit(p))``, with the likeliest a and b (Cox 1958). NaN stays NaN."""
    from scipy.optimize import minimize
    from scipy.special import expit, logit

    odds = logit(probability.clip(FLOOR, 1 - FLOOR))
    known = ~np.isnan(odds)
    inputs, signs = odds[known], 1 - 2 * event[known]
    line = minimize(lambda ab: np.logaddexp(0, signs * (ab[0] + ab[1] * inputs)).sum(), [0, 1]).x
    return expit(line[0] + line[1] * odds)


def _stairs(probability: Array, event: Mask) -> dict[str, Array]:
    values, events, others = tally(probability, event)
    origins = events + others
    edges = np.empty(len(values) + 1, np.int64)
    stairs = _pool(events, origins, edges)
    return {
        "lowest": values[edges[:stairs]],
        "highest": values[edges[1 : stairs + 1] - 1],
        "origins": origins[:stairs].copy(),
        "observed": events[:stairs] / origins[:stairs],
    }


@jit
def _pool(events: Array, origins: Array, edges: Array) -> int:
    """Pool adjacent violators in place. Return the number of pools, which begin at ``edges``.

    SciPy has this too, but importing its ``optimize`` would slow the start of every backtest.
    """
    pools = 0
    for k in range(len(events)):
        events[pools] = events[k]
        origins[pools] = origins[k]
        edges[pools] = k
        while pools and events[pools - 1] * origins[pools] >= events[pools] * origins[pools - 1]:
            pools -= 1
            events[pools] += events[pools + 1]
            origins[pools] += origins[pools + 1]
        pools += 1
    edges[pools] = len(events)
    return pools
