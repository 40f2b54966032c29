"""Time-varying peaks over threshold (Taylor and Yu 2016): a GPD whose scale follows each excess."""

from dataclasses import dataclass

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.types import Array
from tailcast.extremes.inference.variates import variate_of

LEAST_EXCESSES = 20  # a choice
_SHAPES = (-0.45, 0.45)  # the recursion needs a finite variance


@dataclass(frozen=True)
class Tail:
    """After an excess z, ``σ² ← a0 + news (z - σ / (1 - ξ))² + memory σ²``; otherwise σ stays.

    ``a0 = (1 - news - memory) usual²``, where ``usual² = (1 - ξ)² (1 - 2 ξ) var(z)``.
    """

    shape: float
    usual: float
    news: float
    memory: float

    @classmethod
    def of(cls, excesses: Array, *, moving: bool) -> "Tail | None":
        """Return the tail of greatest likelihood; or None, if there are too few excesses."""
        from scipy.optimize import minimize

        if len(excesses) < LEAST_EXCESSES or excesses.std() < 1e-6:
            return None
        spread = float(excesses.std())

        def tail(theta: Array) -> Tail:
            shape, total, share = map(float, theta)
            usual = spread * (1 - shape) * (1 - 2 * shape) ** 0.5
            return cls(shape, usual, total * share, total * (1 - share))

        def loss(theta: Array) -> float:
            trial = tail(theta)
            scales = trial.scales(excesses, trial.usual)[:-1]
            variates = np.minimum(variate_of(excesses / scales, trial.shape), 50)
            return float(np.mean(np.log(scales) + (1 + trial.shape) * variates))

        bounds = [_SHAPES, (0, 0.995 * moving), (0, 1)]
        return tail(minimize(loss, [0.1, 0.9 * moving, 0.1], method="SLSQP", bounds=bounds).x)

    def scales(self, excesses: Array, start: float) -> Array:
        """Return σ before any of the excesses, and after each."""
        constant = (1 - self.news - self.memory) * self.usual**2
        return _scales(excesses, start, self.shape, constant, self.news, self.memory)


@jit
def _scales(
    excesses: Array, start: float, shape: float, constant: float, news: float, memory: float
) -> Array:
    scales = np.empty(len(excesses) + 1)
    scales[0] = start
    for k in range(len(excesses)):
        innovation = excesses[k] - scales[k] / (1 - shape)
        scales[k + 1] = np.sqrt(constant + news * innovation**2 + memory * scales[k] ** 2)
    return scales
