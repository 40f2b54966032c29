"""Choosing the columns of a linear model by minimum description length."""

import math

import numpy as np

from tailcast._support.types import Array

_MOST_COLUMNS = 60  # a choice
_PATIENCE = 5  # sizes without a shorter description
_INDEPENDENT = 1e-9  # of a column's square: with less outside the chosen ones, it adds nothing
_PER_PARAMETER = 0.5 + math.log(32)  # nats; as we recall Judd and Mees, not checked against them


def select(columns: Array, target: Array) -> tuple[Array, Array]:
    """Return the columns whose fit describes ``target`` most briefly, and their weights.

    Each round adds the column that lowers the error most, and then swaps out the weakest while
    that helps. With k columns V on n rows and the mean squared error s², the length is
    ``(n/2 - 1) ln s² + (k + 1)(1/2 + ln 32) - Σ ln δ``. The precisions δ to which the weights
    must be stated solve ``(Q δ)_j = 1 / δ_j``, with ``Q = VᵀV / s²``.

    References
    ----------
    Judd and Mees (1995), Physica D 82, 426-444.
    """
    rows = len(target)
    gram = columns.T @ columns / rows
    sizes, size = np.sqrt(gram.diagonal() + 1e-300), math.sqrt(np.mean(target**2)) or 1.0
    subset = _Subset(gram / np.outer(sizes, sizes), target @ columns / (rows * size * sizes))
    chosen: list[int] = []
    best, shortest = chosen, _PER_PARAMETER
    while len(chosen) < min(_MOST_COLUMNS, len(best) + _PATIENCE, rows // 3):
        grown = subset.grow(chosen)
        if len(grown) == len(chosen):
            break
        candidates = [grown] if grown[:-1] == chosen else [grown[:-1], grown]
        for candidate in candidates:
            length = subset.description_length(candidate, rows)
            if length < shortest:
                best, shortest = candidate, length
        chosen = grown
    return np.array(best, int), subset.fit(best)[0] * size / sizes[best]


class _Subset:
    """Least squares on subsets of unit columns, from their products with all and the target."""

    def __init__(self, gram: Array, moments: Array) -> None:
        self.gram, self.moments = gram, moments

    def fit(self, chosen: list[int]) -> tuple[Array, float]:
        weights = np.linalg.solve(self.gram[np.ix_(chosen, chosen)], self.moments[chosen])
        return weights, max(1 - float(weights @ self.moments[chosen]), 1e-13)

    def description_length(self, chosen: list[int], rows: int) -> float:
        error = self.fit(chosen)[1]
        precisions = _precisions(rows * self.gram[np.ix_(chosen, chosen)] / error)
        stating = (len(chosen) + 1) * _PER_PARAMETER - np.log(precisions).sum()
        return (rows / 2 - 1) * math.log(error) + stating

    def grow(self, chosen: list[int]) -> list[int]:
        """Return the set, improved by swaps, and then one more column."""
        error = self.fit(chosen)[1]
        while (newcomer := self._most_useful(chosen)) is not None:
            larger = [*chosen, newcomer]
            weakest = int(np.abs(self.fit(larger)[0]).argmin())
            swapped = larger[:weakest] + larger[weakest + 1 :]
            if (swapped_error := self.fit(swapped)[1]) >= error * (1 - 1e-9):
                return larger
            chosen, error = swapped, swapped_error
        return chosen

    def _most_useful(self, chosen: list[int]) -> int | None:
        factor = np.linalg.cholesky(self.gram[np.ix_(chosen, chosen)])
        inverse = np.linalg.inv(factor)
        within = inverse @ self.gram[chosen]
        outside = self.gram.diagonal() - np.sum(within**2, axis=0)
        reach = self.moments - inverse @ self.moments[chosen] @ within
        gains = reach**2 / np.where(outside > _INDEPENDENT, outside, np.inf)
        return int(gains.argmax()) if gains.max() > 1e-13 else None


def _precisions(q: Array) -> Array:
    """Minimise ``δᵀQδ / 2 - Σ ln δ`` by Newton's method, damped so that δ stays positive."""
    delta = q.diagonal() ** -0.5
    for _ in range(100):
        gradient = delta * (q @ delta) - 1
        step = np.linalg.solve(q * np.outer(delta, delta) + np.eye(len(q)), gradient)
        decrement = abs(gradient @ step)
        if decrement < 1e-4:
            break
        delta = delta * (1 - step / (1 + math.sqrt(decrement)))
    return delta
