"""A ridge regression whose penalty is chosen on blocks of time that are held out."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tailcast._support.threads import serial_blas
from tailcast._support.types import Array

FOLDS = 4
PENALTIES = 10.0 ** np.arange(7, -1, -1)
_LEAD_PENALTY = 0.02  # on the first input, which carries most of the forecast


@dataclass(frozen=True)
class Linear:
    """A weighted sum of the inputs."""

    intercept: float
    weights: Array

    def predict(self, inputs: Array) -> Array:
        """Sum in float64, so that no row's answer depends on which others came with it."""
        return np.einsum("ij,j->i", inputs, self.weights) + self.intercept


def folds(rows: int) -> list[slice]:
    """Cut the training rows into consecutive blocks."""
    return [slice(*ends) for ends in pairwise(rows * k // FOLDS for k in range(FOLDS + 1))]


def fit_ridge(inputs: Array, values: Array) -> tuple[Linear, Array]:
    """Return the regression, and each row's forecast by a fit that did not see its block."""

    def ridge(penalty: float) -> Array:
        return np.diag([1e-3, _LEAD_PENALTY, *[penalty] * (inputs.shape[1] - 1)])

    def error(fits: Array) -> float:
        return np.einsum("ki,kij,kj", fits, grams, fits) - 2 * np.vdot(fits, totals)

    # On one thread, sums are alike on any number of cores. Trees would magnify their last bits.
    with serial_blas:
        blocks = folds(len(values))
        grams = np.array([gram(inputs[block]) for block in blocks])
        totals = np.array([sums(inputs[block], values[block]) for block in blocks])
        other_grams, other_totals = grams.sum(axis=0) - grams, totals.sum(axis=0) - totals
        blind = {each: solve(other_grams + ridge(each), other_totals) for each in PENALTIES}
        best = min(blind, key=lambda penalty: error(blind[penalty]))
        whole = solve(grams.sum(axis=0) + ridge(best), totals.sum(axis=0))
        return Linear(float(whole[0]), whole[1:]), held_out(inputs, blind[best])


def gram(inputs: Array, factors: Array | None = None) -> Array:
    """Return the products of the constant and the inputs, each row times its factor."""
    rows = inputs if factors is None else inputs * factors[:, None]
    factors = np.ones(len(rows), np.float32) if factors is None else factors
    products = np.zeros((rows.shape[1] + 1,) * 2)
    for start in range(0, len(rows), 1024):  # short sums in float32, added up in float64
        products[1:, 1:] += rows[start : start + 1024].T @ rows[start : start + 1024]
    products[0, 1:] = products[1:, 0] = factors @ rows
    products[0, 0] = factors @ factors
    return products


def sums(inputs: Array, values: Array) -> Array:
    """Return the products of the values with the constant and with each input."""
    return np.append(values.sum(dtype=float), values.astype(np.float32, copy=False) @ inputs)


def combine(inputs: Array, weights: Array) -> Array:
    """Return each row's weighted sum, quickly, in float32. The first weight is the constant."""
    return inputs @ weights[1:].astype(np.float32) + np.float32(weights[0])


def held_out(inputs: Array, fits: Array) -> Array:
    """Return each block's forecasts by its own row of weights."""
    pairs = zip(folds(len(inputs)), fits, strict=True)
    return np.concatenate([combine(inputs[block], fit) for block, fit in pairs])


def solve(matrices: Array, vectors: Array) -> Array:
    """Solve one linear system, or a stack of them."""
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]
