"""Linear models of the inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.threads import serial_blas
from tailcast._support.types import Array
from tailcast.methods.common.ridge import Fold, blocked_folds, fit_ridge

_LEAD_TRUST = 300.0  # of the present value, which carries most of the forecast


def quarters(origins: Array, reach: int) -> list[Fold]:
    """Return folds of one block each. Finer ones flatter inputs that only tell the era."""
    return blocked_folds(origins, reach, most_blocks=1)


@dataclass(frozen=True)
class Linear:
    """A weighted sum of the inputs."""

    intercept: float
    weights: Array

    @classmethod
    def ridge(
        cls, table: Array, values: Array, folds: Sequence[Fold], horizon: int
    ) -> tuple[Self, Array]:
        """Return a ridge regression on the columns after the constant, and its held-out values."""
        trust = np.ones(table.shape[1])
        trust[1] = _LEAD_TRUST
        # On one thread, sums are alike on any number of cores. Trees would magnify their last bits.
        with serial_blas:
            fit = fit_ridge(table, values[:, None], folds, trust, len(values) / horizon)
        return cls(float(fit.coefficients[0, 0]), fit.coefficients[1:, 0]), fit.held_out

    def predict(self, inputs: Array) -> Array:
        """Sum in float64, so that no row's answer depends on which others came with it."""
        return np.einsum("ij,j->i", inputs, self.weights) + self.intercept
