"""A ridge regression, cross-validated on blocks of time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tailcast._support.threads import thread_map
from tailcast._support.types import Array

FOLDS = 4  # six were no more skilful
_MOST_BLOCKS = 16  # to a fold, so that each sees every season and every era
_LEAST_WINDOWS = 20  # to a block
_PENALTIES = np.geomspace(1e-7, 1e3, 21)  # per row
_SLACK = 3.0  # a gain in squared error under this many windows' worth may be luck
_BLOCK = 4_096  # rows at a time, in float64


class Fold(NamedTuple):
    """Positions among the training origins. Those in the margin belong to neither side."""

    held_out: Array
    margin: Array
    training: Array


def blocked_folds(origins: Array, reach: int, most_blocks: int = _MOST_BLOCKS) -> list[Fold]:
    """Split the origins (grid rows), so that no training window overlaps a held-out one."""
    count = len(origins)
    windows = (origins[-1] - origins[0]) // reach
    blocks = FOLDS * int(np.clip(min(count, windows) // (FOLDS * _LEAST_WINDOWS), 1, most_blocks))
    edges = np.arange(blocks + 1) * count // blocks
    widest = count // blocks  # on a record of very few windows, something must be left to train on
    folds = []
    for fold in range(FOLDS):
        role = np.zeros(count, np.int8)
        for start, stop in zip(edges[fold:-1:FOLDS], edges[fold + 1 :: FOLDS], strict=True):
            near = np.searchsorted(origins, [origins[start] - reach + 1, origins[stop - 1] + reach])
            role[max(near[0], start - widest) : min(near[1], stop + widest)] = 1
            role[start:stop] = 2
        folds.append(Fold(*(np.flatnonzero(role == kind) for kind in (2, 1, 0))))
    return folds


class Ridge(NamedTuple):
    coefficients: Array  # one column a target
    held_out: Array  # the first target as predicted without each row's own fold


def fit_ridge(
    table: Array, targets: Array, folds: Sequence[Fold], trust: Array, windows: float
) -> Ridge:
    """Regress each column of ``targets``, with the penalty that suits the first when held out.

    That is the heaviest penalty that so many independent ``windows`` cannot tell from the best.
    The table's first column is the constant, which is not penalised. Each other coefficient's
    penalty is divided by the square of its ``trust``. The first target stands in for missing ones.
    """

    def gram(rows: Array) -> Array:
        total = np.zeros((width + targets.shape[1],) * 2)
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            joined = np.concatenate([table[block], filled[block]], axis=1, dtype=float)
            total += joined.T @ joined
        return total

    width = table.shape[1]
    filled = np.where(np.isnan(targets), targets[:, :1], targets)
    sums = np.array(thread_map(lambda f: (gram(f.held_out), gram(f.margin)), folds))
    held_out = sums[:, 0]
    total = held_out.sum(axis=0)
    paths = np.array([_path(total - own - margin, trust)[..., 0] for own, margin in sums])
    squares, crosses = held_out[:, :width, :width], held_out[:, None, :width, width]
    errors = ((paths @ squares - 2 * crosses) * paths).sum(axis=(0, 2))
    errors += held_out[:, width, width].sum()
    best = np.flatnonzero(errors <= errors.min() * (1 + _SLACK / windows) + 1e-12)[-1]
    predicted = table @ paths[:, best].T.astype(np.float32)
    own = np.empty(len(table))
    for k, fold in enumerate(folds):
        own[fold.held_out] = predicted[fold.held_out, k]
    return Ridge(_path(total, trust)[best], own)


def _path(products: Array, trust: Array) -> Array:
    """Return coefficients by penalty, feature and target, from the Gram matrix of both.

    ``β = V (Λ + λ)⁻¹ Vᵀ cov(x, y)``, where ``cov(x, x) = V Λ Vᵀ`` (Hoerl and Kennard 1970).
    """
    rows, means = products[0, 0], products[0, 1:] / products[0, 0]
    covariances = products[1:, 1:] / rows - np.outer(means, means)
    width = len(trust)
    trust = trust[1:, None]
    inputs = slice(width - 1)
    variances, axes = np.linalg.eigh(trust * covariances[inputs, inputs] * trust.T)
    axes = trust * axes
    rotated = axes.T @ covariances[inputs, width - 1 :]
    slopes = axes @ (rotated / (np.maximum(variances, 0) + _PENALTIES[:, None])[..., None])
    constants = means[width - 1 :] - means[inputs] @ slopes
    return np.concatenate([constants[:, None], slopes], axis=1)
