"""A small network of tanh units with one linear output, trained by Levenberg-Marquardt."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from tailcast._support.types import Array
from tailcast.signal.least_squares import descend

_VALIDATION = 0.15  # the last share of the rows, which decides when to stop
_PATIENCE = 6  # steps without a better error there


@dataclass(frozen=True)
class Perceptron:
    """Each layer's matrix has a row for each unit: its weights, then its bias.

    The ``direct`` weights lead from the inputs straight to the output.
    """

    layers: tuple[Array, ...]
    direct: Array

    def __call__(self, inputs: Array) -> Array:
        """Return the output for each column of ``inputs``."""
        return self._signals(inputs)[-1][0] + self.direct @ inputs

    def jacobian(self, inputs: Array) -> Array:
        """Return the derivative of each output (columns) by each weight (rows)."""
        signals, cases = self._signals(inputs), inputs.shape[1]
        stop = sum(layer.size for layer in self.layers)
        jacobian, slopes = np.empty((stop + len(inputs), cases)), np.ones((1, cases))
        jacobian[stop:] = inputs
        for layer, signal in zip(self.layers[::-1], signals[-2::-1], strict=True):
            block = jacobian[stop - layer.size : stop].reshape(*layer.shape, cases)
            np.multiply(slopes[:, None], signal, out=block[:, :-1])
            block[:, -1] = slopes
            if stop := stop - layer.size:
                slopes = layer[:, :-1].T @ slopes * (1 - signal**2)
        return jacobian

    def _signals(self, inputs: Array) -> list[Array]:
        signals = [inputs]
        for depth, layer in enumerate(self.layers, 1):
            total = layer[:, :-1] @ signals[-1] + layer[:, -1:]
            signals.append(total if depth == len(self.layers) else np.tanh(total, out=total))
        return signals


def train(
    inputs: Array, targets: Array, hidden: Sequence[int], epochs: int, rng: np.random.Generator
) -> Perceptron:
    """Return the network, along one descent from random weights, that best fits the last 15%.

    ``inputs`` has a standardised case in each column, in order of time.

    References
    ----------
    Hagan and Menhaj (1994), IEEE Trans. Neural Netw. 5, 989-993.
    """
    shapes = [(units, fed + 1) for fed, units in pairwise([len(inputs), *hidden, 1])]
    edges = np.cumsum([0] + [units * fed for units, fed in shapes])
    cut = len(targets) - max(round(_VALIDATION * len(targets)), 1)
    early, late = np.ascontiguousarray(inputs[:, :cut]), np.ascontiguousarray(inputs[:, cut:])

    def network(weights: Array) -> Perceptron:
        pieces = zip(pairwise(edges), shapes, strict=True)
        layers = tuple(weights[a:b].reshape(shape) for (a, b), shape in pieces)
        return Perceptron(layers, weights[edges[-1] :])

    def normal_equations(weights: Array, misfit: Array) -> tuple[Array, Array]:
        jacobian = network(weights).jacobian(early)
        return jacobian @ jacobian.T, jacobian @ misfit

    start = np.concatenate([rng.normal(0, fed**-0.5, units * fed) for units, fed in shapes])
    start[edges[-2] :] = 0  # so a network that learns nothing is the best linear model
    start = np.append(start, np.linalg.lstsq(inputs.T, targets, rcond=1e-8)[0])
    steps = descend(
        start,
        lambda weights: targets[:cut] - network(weights)(early),
        normal_equations,
        scaled=False,
        gradient_of=lambda weights, misfit: network(weights).jacobian(early) @ misfit,
    )
    best, least, best_epoch = start, np.inf, 0
    for epoch, weights in enumerate(islice(steps, epochs + 1)):
        if (error := np.mean((targets[cut:] - network(weights)(late)) ** 2)) < least:
            best, least, best_epoch = weights, error, epoch
        elif epoch - best_epoch >= _PATIENCE:
            break
    return network(best)
