"""A time-delay network: the last few values predict the next, and forecasts are fed back."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tailcast._support import checks
from tailcast._support.threads import serial_blas
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import TailcastError
from tailcast.extrapolation.models.base import Extrapolator
from tailcast.extrapolation.models.residual import Residual
from tailcast.signal.autoregression import burg
from tailcast.signal.least_squares import levenberg_marquardt

_MOST_CHOSEN_DELAYS = 16
_MOST_UNITS, _MOST_LAYERS = 32, 3
_CASES_PER_WEIGHT, _LEAST_CASES = 20, 2000  # a longer series is sampled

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
            stop -= layer.size
            if stop:
                slopes = layer[:, :-1].T @ slopes * (1 - signal**2)
        return jacobian

    def _signals(self, inputs: Array) -> list[Array]:
        signals = [inputs]
        for depth, layer in enumerate(self.layers, 1):
            total = layer[:, :-1] @ signals[-1] + layer[:, -1:]
            signals.append(total if depth == len(self.layers) else np.tanh(total, out=total))
        return signals


@dataclass(frozen=True)
class TimeDelay:
    """Each next value is the median of what the networks make of the last ``memory``."""

    networks: tuple[Perceptron, ...]
    memory: int
    scale: float

    def run(self, windows: Array, steps: int) -> Array:
        values = np.empty((self.memory + steps, len(windows)))
        values[: self.memory] = windows.T / self.scale
        middle = len(self.networks) // 2
        for step in range(steps):
            inputs = values[step : step + self.memory]
            outputs = np.sort([network(inputs) for network in self.networks], axis=0)
            values[step + self.memory] = (outputs[middle] + outputs[-1 - middle]) / 2
        return self.scale * values[self.memory :].T

    def describe(self) -> str:
        units = ", ".join(str(len(layer)) for layer in self.networks[0].layers)
        return f"{counted(len(self.networks), 'network')} ({units}) on {self.memory} delays"


@dataclass(frozen=True, kw_only=True)
class NetworkModel(Extrapolator):
    """A trend, and time-delay networks of the rest, trained by Levenberg-Marquardt.

    Unlike Zotov's, they also link each input straight to the output, and start as the best linear
    model. Bare tanh units saturate when the series leaves the range that they were trained on.

    Parameters
    ----------
    degree, periods
        As for ``HarmonicAR``, but by default no harmonics are taken out.
    delays
        How many past values are read. By default, the order of the best autoregression, 2 to 16.
    hidden
        The number of tanh units in each layer.
    starts
        How many networks are trained from random weights. Their median is used.
    epochs
        The most steps of training. It stops sooner once the last 15% of the data stop gaining.

    References
    ----------
    Zotov (2009).
    """

    delays: int | None = None
    hidden: Sequence[int] = (7, 7)
    starts: int = 5
    epochs: int = 200

    name: ClassVar = "network"
    ranges: ClassVar = {"delays": (1, 100), "starts": (1, 100), "epochs": (1, 10_000)}

    def __post_init__(self) -> None:
        super().__post_init__()
        units = tuple(checks.count("hidden", size) for size in np.ravel(self.hidden).tolist())
        if not 0 < len(units) <= _MOST_LAYERS or max(units) > _MOST_UNITS:
            raise TailcastError(
                f"hidden is {self.hidden}, but must list 1 to {_MOST_LAYERS} layers of up to "
                f"{_MOST_UNITS} units, such as (7, 7)."
            )
        object.__setattr__(self, "hidden", units)

    def learn(self, residual: Residual, horizon: int, seed: int) -> TimeDelay:
        residual.require(40 + 4 * (self.delays or 0), "a network")
        most = min(_MOST_CHOSEN_DELAYS, residual.count // 10)
        delays = self.delays or max(burg(residual.values, most, criterion="bic").order, 2)
        rng = np.random.default_rng(seed)
        rows = np.flatnonzero(residual.observed[delays:])
        enough = max(_CASES_PER_WEIGHT * (delays + 1) * self.hidden[0], _LEAST_CASES)
        if len(rows) > enough:
            rows = np.sort(rng.choice(rows, enough, replace=False))
        cases = sliding_window_view(residual.filled / residual.scale, delays + 1)[rows].T
        with serial_blas:
            networks = [
                train_perceptron(cases[:-1], cases[-1], self.hidden, self.epochs, rng)
                for _ in range(self.starts)
            ]
        return TimeDelay(tuple(networks), delays, residual.scale)


def train_perceptron(
    inputs: Array, targets: Array, hidden: Sequence[int], epochs: int, rng: np.random.Generator
) -> Perceptron:
    """Return the network, along one descent from random weights, that best fits the last 15%.

    That is early stopping; the share and the patience are our choices. ``inputs`` has a
    standardised case in each column, in order of time.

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
    steps = levenberg_marquardt(
        start,
        lambda weights: targets[:cut] - network(weights)(early),
        normal_equations,
        scaled=False,
        gradient_of=lambda weights, misfit: network(weights).jacobian(early) @ misfit,
    )
    best, least, best_epoch = start, np.inf, 0
    for epoch, weights in enumerate(islice(steps, epochs + 1)):
        error = np.mean((targets[cut:] - network(weights)(late)) ** 2)
        if error < least:
            best, least, best_epoch = weights, error, epoch
        elif epoch - best_epoch >= _PATIENCE:
            break
    return network(best)
