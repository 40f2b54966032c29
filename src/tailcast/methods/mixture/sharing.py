"""One set of networks for several horizons, and from it ordinary networks for each.

Every horizon has the same columns, and standardised residuals, so their rows can be stacked. A few
*cues* tell them apart. Those are linear in a horizon's own features, so after training they fold
into its weights. One horizon alone needs no cues.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from tailcast._support.types import Array
from tailcast.methods.common.ridge import FOLDS, Fold, blocked_folds
from tailcast.methods.mixture import network
from tailcast.methods.mixture.examples import Examples
from tailcast.methods.mixture.head import Head
from tailcast.methods.mixture.training import Trained, TrainingSet, sparsity_for, train_networks
from tailcast.signal.matmul import ROW_MULTIPLE

# The cues: the ridge's prediction, the logarithm of the horizon, and a flag for each horizon.
_PREDICTION, _LENGTH, _FLAGS = range(3)
_MOST_HEADS = ROW_MULTIPLE - _FLAGS
_WIDEST = 64  # the ratio of the longest reach in a group to the shortest
_LEAST_ORIGINS = 15_000  # that a horizon keeps, if the record has them
_AMPLE_ORIGINS = 35_000  # half of so many teach as well as three quarters, so two folds will do


def groups_of(examples: Sequence[Examples]) -> list[list[Examples]]:
    """Return the horizons that share networks. They come shortest first."""
    groups: list[list[Examples]] = []
    for each in examples:
        last = groups[-1] if groups else []
        if 0 < len(last) < _MOST_HEADS and each.question.reach <= _WIDEST * last[0].question.reach:
            last.append(each)
        else:
            groups.append([each])
    return groups


def share_of(examples: Examples, group: Sequence[Examples]) -> int:
    """Return how many of its origins a horizon learns from."""
    return max(len(examples.origins) // len(group), _LEAST_ORIGINS)


def train_together(heads: Sequence[Head], rng: np.random.Generator) -> list[Trained]:
    """Return each head's networks, and its rows' held-out mixtures."""
    logs = np.log([head.question.horizon for head in heads])
    cues = [_cues(head, place, logs) for place, head in enumerate(heads)]
    edges = np.cumsum([0, *(len(head.rows.table) for head in heads)])
    rows = [np.arange(*ends) for ends in pairwise(edges)]
    stacked = TrainingSet(
        table=_stacked([_cued(head, own) for head, own in zip(heads, cues, strict=True)]),
        targets=_stacked([head.standardised.targets for head in heads]),
        sampling_weights=_stacked([head.standardised.sampling_weights for head in heads]),
    )
    origins = _stacked([head.examples.origins for head in heads])
    distinct = int(np.count_nonzero(np.bincount(origins)))
    folds = _folds(origins, heads[-1].question.reach, 2 if distinct >= _AMPLE_ORIGINS else FOLDS)
    sparsity = sparsity_for(math.exp(logs.mean()), distinct)
    networks, held_out = train_networks(stacked, folds, rows, sparsity, rng)
    return [
        Trained(
            np.array([network.folded(weights, cues[k]) for weights in own]),
            held_out.take(rows[k], axis=1),
        )
        for k, own in enumerate(networks)
    ]


def _cues(head: Head, place: int, logs: Array) -> Array:
    """Return the matrix that turns a head's features, whose first is 1, into its cues."""
    cues = np.zeros((head.rows.table.shape[1], ROW_MULTIPLE), np.float32)
    if len(logs) == 1:
        return cues[:, :0]
    deviation = max(head.ridge.held_out.std(), 0.3 * head.residuals.unit)
    cues[:, _PREDICTION] = head.ridge.coefficients[:, 0] / deviation
    cues[0, _PREDICTION] -= head.ridge.held_out.mean() / deviation
    cues[0, _LENGTH] = logs[place] - logs.mean()
    cues[0, _FLAGS + place] = 1
    return cues


def _cued(head: Head, cues: Array) -> Array:
    table = head.rows.table
    return np.hstack([table, table @ cues]) if cues.size else table


def _stacked(arrays: Sequence[Array]) -> Array:
    """Return the rows of all the arrays. One alone is not copied."""
    return np.concatenate(arrays) if len(arrays) > 1 else arrays[0]


def _folds(origins: Array, reach: int, count: int) -> list[Fold]:
    """Return folds of the stacked rows, which hold out the same times at every horizon."""
    order = np.argsort(origins, kind="stable")
    return [
        Fold(*(np.sort(order[rows], kind="stable") for rows in fold))
        for fold in blocked_folds(origins[order], reach, count=count)
    ]
