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
_SELECTION_PENALTY = 2.0  # windows' worth, while columns are tried
_MOST_GROUPS = 6
_LEAST_GAINS = 0.004, 0.25  # a smaller gain is not worth a column; a greater is never luck
_BLOCK = 4_096  # rows at a time, in float64


class Fold(NamedTuple):
    """Positions among the training origins. Those in the margin belong to neither side."""

    held_out: Array
    margin: Array
    training: Array


def blocked_folds(
    origins: Array, reach: int, most_blocks: int = _MOST_BLOCKS, count: int = FOLDS
) -> list[Fold]:
    """Split the origins (grid rows), so that no training window overlaps a held-out one."""
    rows = len(origins)
    windows = (origins[-1] - origins[0]) // reach
    blocks = count * int(np.clip(min(rows, windows) // (count * _LEAST_WINDOWS), 1, most_blocks))
    edges = np.arange(blocks + 1) * rows // blocks
    widest = rows // blocks  # on a record of very few windows, something must be left to train on
    folds = []
    for fold in range(count):
        role = np.zeros(rows, np.int8)
        for start, stop in zip(edges[fold:-1:count], edges[fold + 1 :: count], strict=True):
            near = np.searchsorted(origins, [origins[start] - reach + 1, origins[stop - 1] + reach])
            role[max(near[0], start - widest) : min(near[1], stop + widest)] = 1
            role[start:stop] = 2
        folds.append(Fold(*(np.flatnonzero(role == kind) for kind in (2, 1, 0))))
    return folds


class Ridge(NamedTuple):
    coefficients: Array  # one column a target
    held_out: Array  # the first target as predicted without each row's own fold


def fit_ridge(
    table: Array, targets: Array, folds: Sequence[Fold], prior_scales: Array, windows: float
) -> Ridge:
    """Regress each column of ``targets``, with the penalty that suits the first when held out.

    That is the heaviest penalty that so many independent ``windows`` cannot tell from the best.
    The table's first column is the constant, which is not penalised. Each other coefficient's
    penalty is divided by the square of its prior scale. The first target fills the others' gaps.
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
    paths = np.array([_path(total - own - margin, prior_scales)[..., 0] for own, margin in sums])
    squares, crosses = held_out[:, :width, :width], held_out[:, None, :width, width]
    errors = ((paths @ squares - 2 * crosses) * paths).sum(axis=(0, 2))
    errors = np.maximum(errors + held_out[:, width, width].sum(), 0)  # a perfect fit, rounded
    best = np.flatnonzero(errors <= errors.min() * (1 + _SLACK / windows) + 1e-12)[-1]
    predicted = table @ paths[:, best].T.astype(np.float32)
    own = np.empty(len(table))
    for k, fold in enumerate(folds):
        own[fold.held_out] = predicted[fold.held_out, k]
    return Ridge(_path(total, prior_scales)[best], own)


def select_groups(
    table: Array,
    target: Array,
    folds: Sequence[Fold],
    fixed: int,
    width: int,
    windows: float,
    *,
    in_most_folds: bool = False,
) -> tuple[list[int], Array]:
    """Return the groups that forward selection adds to a regression, and each group's gain.

    The table holds ``fixed`` columns that always stay, then groups of ``width``, all standardised.
    A gain is the share of the held-out squared error that a group saved when it was added, or
    would save if it were added last. Among ``K`` idle groups the best gains about ``2 ln K`` of
    the independent ``windows`` by luck (Foster and George 1994), so a group must gain more.

    One flood can hold all of a record's error. ``in_most_folds`` caps a gain at the median fold's.
    """
    joined = np.column_stack([table, target])
    held_out = np.array([joined[fold.held_out].T @ joined[fold.held_out] for fold in folds])
    margins = np.array([joined[fold.margin].T @ joined[fold.margin] for fold in folds])
    training = held_out.sum(axis=0) - held_out - margins
    penalties = np.full(joined.shape[1], _SELECTION_PENALTY / windows)
    penalties[:fixed] *= 0.01
    training += (training[:, :1, :1] + 1) * np.diag(penalties)

    def errors(sets: Array) -> Array:
        """Return the held-out squared error, by fold and set of columns."""
        square = np.s_[:, sets[:, :, None], sets[:, None, :]]
        slopes = np.linalg.solve(training[square], training[:, sets, -1:])
        change = slopes * (held_out[square] @ slopes - 2 * held_out[:, sets, -1:])
        return np.maximum(change.sum(axis=(2, 3)) + held_out[:, -1, -1:], 1e-9)

    groups = np.arange(fixed, table.shape[1]).reshape(-1, width)
    luck = (1 + 2 * np.log(len(groups))) / windows
    columns, gains = np.arange(fixed), np.zeros(len(groups))
    chosen: list[int] = []
    least = errors(columns[None])
    while len(chosen) < min(len(groups), _MOST_GROUPS):
        others = np.setdiff1d(np.arange(len(groups)), chosen)
        tried = errors(np.hstack([np.tile(columns, (len(others), 1)), groups[others]]))
        left = tried.sum(axis=0) / least.sum()
        if in_most_folds:
            left = np.maximum(left, np.median(tried / least, axis=0))
        gains[others] = 1 - left
        best = others[left.argmin()]
        if gains[best] < np.clip(luck, *_LEAST_GAINS):
            break
        chosen.append(int(best))
        columns, least = np.append(columns, groups[best]), tried[:, others == best]
    return chosen, gains


def _path(products: Array, prior_scales: Array) -> Array:
    """Return coefficients by penalty, feature and target, from the Gram matrix of both.

    ``β = V (Λ + λ)⁻¹ Vᵀ cov(x, y)``, where ``cov(x, x) = V Λ Vᵀ`` (Hoerl and Kennard 1970).
    """
    rows, means = products[0, 0], products[0, 1:] / products[0, 0]
    covariances = products[1:, 1:] / rows - np.outer(means, means)
    width = len(prior_scales)
    prior_scales = prior_scales[1:, None]
    inputs = slice(width - 1)
    variances, axes = np.linalg.eigh(prior_scales * covariances[inputs, inputs] * prior_scales.T)
    axes = prior_scales * axes
    rotated = axes.T @ covariances[inputs, width - 1 :]
    slopes = axes @ (rotated / (np.maximum(variances, 0) + _PENALTIES[:, None])[..., None])
    constants = means[width - 1 :] - means[inputs] @ slopes
    return np.concatenate([constants[:, None], slopes], axis=1)
