"""Training origins held out in turn, in contiguous blocks."""

from typing import NamedTuple

import numpy as np

from tailcast._support.types import Array

FOLDS = 4  # one network each: six were no more skilful
_MOST_BLOCKS = 16  # to a fold, so that each sees every season and every era
_LEAST_WINDOWS = 20  # to a block


class Fold(NamedTuple):
    """Positions among the training origins. Those in the margin belong to neither side."""

    held_out: Array
    margin: Array
    training: Array


def blocked_folds(origins: Array, reach: int) -> list[Fold]:
    """Split the origins (grid rows), so that no training window overlaps a held-out one."""
    count = len(origins)
    windows = (origins[-1] - origins[0]) // reach
    blocks = FOLDS * int(np.clip(min(count, windows) // (FOLDS * _LEAST_WINDOWS), 1, _MOST_BLOCKS))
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
