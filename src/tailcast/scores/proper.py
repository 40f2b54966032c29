"""Proper scores, on which honesty does best (Gneiting and Raftery 2007). Lower is better."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast.scores.pairs import complete, pairs, quantile_table

FLOOR = 1e-6  # the least chance that the log score reads: one wrong certainty costs 13.8


def brier(probability: ArrayLike, event: ArrayLike) -> float:
    """Return the Brier score, ``mean((p - o)²)``: 0 is perfect, 1 the worst.

    In all scores, a pair with NaN on either side is left out, and two Series are matched by label.

    References
    ----------
    Brier (1950), Mon. Weather Rev. 78, 1-3.

    Examples
    --------
    >>> brier([0.5, 1.0, 0.3], [0, 1, float("nan")])
    0.125
    """
    return float(brier_losses(*pairs(probability, event)).mean())


def log_score(probability: ArrayLike, event: ArrayLike, *, floor: float = FLOOR) -> float:
    """Return the mean of ``-ln(the chance given to what happened)``: 0 is perfect.

    A chance under ``floor`` counts as ``floor``, so that one wrong 0 or 1 is dear but does not
    make the score infinite. A certainty that comes true costs exactly 0.

    Examples
    --------
    >>> round(log_score([0.5, 1.0], [0, 1]), 4)
    0.3466
    """
    return float(log_losses(*pairs(probability, event), checks.fraction("floor", floor)).mean())


def pinball(quantile: ArrayLike, outcome: ArrayLike, chance: float) -> float:
    """Return the mean pinball loss (quantile score) of one quantile, in the outcome's units.

    An outcome ``d`` above its quantile costs ``chance × d``; below it, ``(1 - chance) × d``.

    Examples
    --------
    >>> pinball([2.0, 2.0], [6.0, 1.0], 0.75)
    1.625
    """
    chance = checks.fraction("chance", chance)
    (forecast, happened), _ = complete(quantile=quantile, outcome=outcome)
    excess = np.subtract(happened, forecast, dtype=float)
    share = chance * excess.sum()
    return float((share - np.minimum(excess, 0, out=excess).sum()) / len(excess))


def crps(quantiles: Any, outcomes: ArrayLike) -> float:
    """Return the mean continuous ranked probability score, in the outcomes' units: 0 is perfect.

    ``quantiles`` is a table with one row an origin, whose columns are probabilities. The score is
    twice their mean pinball loss, which holds with ties and bounds. It nears the integral
    ``∫ (F(x) - [outcome ≤ x])² dx`` as evenly spread probabilities grow many; with few, compare
    only forecasts of the same ones.

    References
    ----------
    Gneiting and Ranjan (2011), J. Bus. Econ. Stat. 29, 411-422.

    Examples
    --------
    >>> crps({0.25: [1.0], 0.75: [3.0]}, [4.0])
    1.5
    """
    chances, table = quantile_table(pd.DataFrame(quantiles))
    places = pd.Series(np.arange(len(table)), table.index).where(table.notna().all(axis=1))
    labelled = places if isinstance(quantiles, pd.DataFrame) else places.to_numpy()
    (_, happened), rows = complete(quantiles=labelled, outcomes=outcomes)
    return float(2 * pinball_losses(table.to_numpy()[rows], happened[:, None], chances).mean())


def pinball_losses(quantiles: Array, outcomes: Array, chances: Array) -> Array:
    """Return the pinball loss of each quantile."""
    excess = outcomes - quantiles
    return np.multiply(excess, chances - (excess < 0), out=excess)


def brier_losses(probability: Array, event: Mask) -> Array:
    """Return each pair's squared error."""
    error = probability - event
    return np.square(error, out=error)


def log_losses(probability: Array, event: Mask, floor: float = FLOOR) -> Array:
    """Return each pair's log loss, in nats."""
    given = probability - ~event
    np.maximum(np.abs(given, out=given), floor, out=given)
    return np.negative(np.log(given, out=given), out=given)


def ratio(top: ArrayLike, bottom: ArrayLike) -> Array:
    """Divide, giving NaN where there is nothing to divide by."""
    return np.asarray(top) / np.where(np.asarray(bottom) == 0, np.nan, bottom)
