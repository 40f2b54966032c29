"""Whether the numbers mean what they say: of the times given 30%, did 30% happen?"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tailcast.scores.pairs import pairs
from tailcast.scores.proper import brier_losses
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
    from scipy.optimize import isotonic_regression

    values, events, others = tally(*pairs(probability, event))
    origins = events + others
    fit = isotonic_regression(events / origins, weights=origins)
    firsts, lasts = fit.blocks[:-1], fit.blocks[1:] - 1
    return pd.DataFrame(
        {
            "lowest": values[firsts],
            "highest": values[lasts],
            "origins": fit.weights.astype(np.int64),
            "observed": fit.x[firsts],
        }
    )


def brier_decomposition(probability: ArrayLike, event: ArrayLike) -> pd.Series:
    """Split the Brier score exactly: ``brier = reliability - resolution + uncertainty``.

    ``reliability`` (0 is best) is what recalibrating by ``reliability_curve`` would gain.
    ``resolution`` (higher is better) is what the recalibrated forecast gains on the base rate
    ``s``, whose own score is the ``uncertainty``, ``s (1 - s)``.
    """
    chances, happened = pairs(probability, event)
    stairs = reliability_curve(chances, happened)
    base_rate = happened.mean()
    recalibrated = np.average(stairs.observed * (1 - stairs.observed), weights=stairs.origins)
    score = brier_losses(chances, happened).mean()
    uncertainty = base_rate * (1 - base_rate)
    return pd.Series(
        {
            "brier": score,
            "reliability": max(score - recalibrated, 0),
            "resolution": max(uncertainty - recalibrated, 0),
            "uncertainty": uncertainty,
        }
    )
