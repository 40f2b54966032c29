"""Where the spread is most of what can be forecast, it too starts from a regression."""

from collections.abc import Sequence

import numpy as np

from tailcast._support.types import Array
from tailcast.methods.mixture.features import ROUGHNESS, Features
from tailcast.methods.mixture.folds import Fold
from tailcast.methods.mixture.ridge import fit_ridge

_UNEXPLAINED = 0.95  # of the variance, left by the ridge in a series of returns
_FOLLOWING = (0, 0.3, 0.5, 0.1)  # powers of the roughnesses, fastest first, in a walk's spread
_CUSHION = 0.3  # of the mean error, added before the logarithm
_GAIN = 1.4  # undoes the cushion, which flattens the slopes


def log_spread(
    features: Features, table: Array, learnt: Array, errors: Array, folds: Sequence[Fold]
) -> Array:
    """Return the features' coefficients in the logarithm of the errors' spread.

    A wandering series is taken to follow its recent roughness until the data say otherwise, since
    a short record may hold just one mood of a market. Returns are regressed on their roughness.
    For any other series the coefficients are 0: there the networks do better alone.
    """
    scale, coefficients = features.scale, np.zeros(table.shape[1])
    piled = np.isfinite([scale.ties.floor, scale.ties.ceiling]).any()
    sizes = np.abs(errors - np.median(errors))
    if (
        piled
        or not sizes.any()
        or not (scale.wanders or errors.var() > _UNEXPLAINED * learnt.var())
    ):
        return coefficients
    if scale.wanders:
        gains = features.gains[ROUGHNESS]
        coefficients[ROUGHNESS] = _FOLLOWING / np.where(gains > 0, gains, np.inf)
    logs = _GAIN * np.log(sizes + _CUSHION * sizes.mean())
    rest = logs - logs.mean() - table @ coefficients
    trust = np.ones(len(coefficients))
    trust[ROUGHNESS] = 10
    windows = len(table) / scale.question.horizon
    return coefficients + fit_ridge(table, rest[:, None], folds, trust, windows).coefficients[:, 0]
