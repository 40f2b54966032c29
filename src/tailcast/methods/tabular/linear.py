"""Ridge and logistic regressions, whose penalty is chosen on blocks of time that are held out."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tailcast._support.threads import serial_blas
from tailcast._support.types import Array

FOLDS = 4
PENALTIES = 10.0 ** np.arange(7, -1, -1)
_LEAD_PENALTY = 0.02  # on the first input, which carries most of the forecast
_CLOSE = 0.005  # twice the share of the loss that the last Newton step may still save
_MOST_CURVATURE_ROWS = 1_500  # of a fold: enough to aim a Newton step


@dataclass(frozen=True)
class Linear:
    """A weighted sum of the inputs."""

    intercept: float
    weights: Array

    def predict(self, inputs: Array) -> Array:
        """Sum in float64, so that no row's answer depends on which others came with it."""
        return np.einsum("ij,j->i", inputs, self.weights) + self.intercept


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """Sums are then alike on any number of cores. Trees would magnify their last bits."""
    with serial_blas:
        yield


def folds(rows: int) -> list[slice]:
    """Cut the training rows into consecutive blocks."""
    return [slice(*ends) for ends in pairwise(rows * k // FOLDS for k in range(FOLDS + 1))]


def sigmoid(logits: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(logits, -80, 80)))


def log_loss(logits: Array, events: Array) -> float:
    """Return minus the log likelihood of the events."""
    losses = np.log1p(np.exp(-np.abs(logits))) + np.maximum(logits, 0) - events * logits
    return float(losses.sum(dtype=float))


def softened(events: Array) -> Array:
    """Add half an event and half a non-event in all, so that no fitted logit is infinite."""
    return (events * len(events) + 0.5) / (len(events) + 1)


@_on_one_thread()
def fit_ridge(inputs: Array, values: Array) -> tuple[Linear, Array]:
    """Return the regression, and each row's forecast by a fit that did not see its block."""
    blocks = folds(len(values))
    grams = np.array([_gram(inputs[block]) for block in blocks])
    sums = np.array([_sums(inputs[block], values[block]) for block in blocks])

    def without_each(penalty: float) -> Array:
        ridge = np.diag(_penalties(penalty, inputs))
        return _solve(grams.sum(axis=0) - grams + ridge, sums.sum(axis=0) - sums)

    def error(penalty: float) -> float:
        fits = without_each(penalty)
        return np.einsum("ki,kij,kj", fits, grams, fits) - 2 * np.vdot(fits, sums)

    best = min(PENALTIES, key=error)
    whole = _solve(grams.sum(axis=0) + np.diag(_penalties(best, inputs)), sums.sum(axis=0))
    return Linear(float(whole[0]), whole[1:]), _held_out(inputs, without_each(best))


@_on_one_thread()
def fit_logistic(inputs: Array, events: Array) -> tuple[Linear, Array]:
    """Return the logistic regression, and each row's logit by a fit that did not see its block.

    The penalty is eased while held-out skill grows. A block is left out by one Newton step from
    the whole fit, which costs little and lands close.
    """
    targets = softened(events).astype(np.float32)
    weights = np.zeros(inputs.shape[1] + 1)
    weights[0] = np.log(targets.mean(dtype=float) / (1 - targets.mean(dtype=float)))
    near, best = _Expansion.of(inputs, targets, weights), (np.inf, weights, targets)
    for penalty in PENALTIES[1:]:
        penalties = _penalties(penalty, inputs)
        near, step = _newton(inputs, targets, near, penalties)
        logits = _held_out(inputs, near.without_each(penalties))
        loss = log_loss(logits, targets)
        if loss < best[0]:
            best = (loss, near.weights - step, logits)
        elif loss > 1.01 * best[0]:
            break
    return Linear(float(best[1][0]), best[1][1:]), best[2]


class _Expansion(NamedTuple):
    """The log loss to second order around some weights. Slopes and bends are each block's."""

    weights: Array
    loss: float
    slopes: Array
    bends: Array

    @classmethod
    def of(cls, inputs: Array, targets: Array, weights: Array) -> "_Expansion":
        logits, blocks = _logits(inputs, weights), folds(len(targets))
        chances = sigmoid(logits)
        errors, spreads = chances - targets, chances * (1 - chances)
        slopes = np.array([_sums(inputs[block], errors[block]) for block in blocks])
        bends = np.array([_curvature(inputs[block], spreads[block]) for block in blocks])
        return cls(weights, log_loss(logits, targets), slopes, bends)

    def penalised(self, penalties: Array) -> tuple[float, Array, Array]:
        """Return the whole loss, slope and bend."""
        loss = self.loss + float(penalties @ self.weights**2) / 2
        slope = self.slopes.sum(axis=0) + penalties * self.weights
        return loss, slope, self.bends.sum(axis=0) + np.diag(penalties)

    def without_each(self, penalties: Array) -> Array:
        _, slope, bend = self.penalised(penalties)
        return self.weights - _solve(bend - self.bends, slope - self.slopes)


def _newton(
    inputs: Array, targets: Array, near: _Expansion, penalties: Array
) -> tuple[_Expansion, Array]:
    """Return an expansion close to the best weights, and the last, small step to them."""
    for _ in range(40):
        loss, slope, bend = near.penalised(penalties)
        step = _solve(bend, slope)
        if step @ slope < _CLOSE * loss:
            return near, step
        for size in 0.5 ** np.arange(20):
            trial = _Expansion.of(inputs, targets, near.weights - size * step)
            if trial.penalised(penalties)[0] < loss:
                break
        near = trial
    return near, 0 * step


def _curvature(inputs: Array, spreads: Array) -> Array:
    """Return the weighted Gram matrix, from rows sampled in proportion to their weight."""
    if len(spreads) <= _MOST_CURVATURE_ROWS:
        return _gram(inputs, np.sqrt(spreads))
    shares = np.minimum(spreads * (_MOST_CURVATURE_ROWS / (spreads.sum() + 1e-30)), 1)
    rows = np.flatnonzero(np.diff(np.cumsum(shares, dtype=float).astype(np.int64), prepend=0))
    return _gram(inputs[rows], np.sqrt(spreads[rows] / shares[rows]))


def _gram(inputs: Array, factors: Array | None = None) -> Array:
    """Return the products of the constant and the inputs, each row times its factor."""
    rows = inputs if factors is None else inputs * factors[:, None]
    factors = np.ones(len(rows), np.float32) if factors is None else factors
    gram = np.zeros((rows.shape[1] + 1,) * 2)
    for start in range(0, len(rows), 1024):  # short sums in float32, added up in float64
        gram[1:, 1:] += rows[start : start + 1024].T @ rows[start : start + 1024]
    gram[0, 1:] = gram[1:, 0] = factors @ rows
    gram[0, 0] = factors @ factors
    return gram


def _sums(inputs: Array, values: Array) -> Array:
    return np.append(values.sum(dtype=float), values.astype(np.float32, copy=False) @ inputs)


def _logits(inputs: Array, weights: Array) -> Array:
    return inputs @ weights[1:].astype(np.float32) + np.float32(weights[0])


def _held_out(inputs: Array, fits: Array) -> Array:
    pairs = zip(folds(len(inputs)), fits, strict=True)
    return np.concatenate([_logits(inputs[block], fit) for block, fit in pairs])


def _penalties(penalty: float, inputs: Array) -> Array:
    return np.array([1e-3, _LEAD_PENALTY, *[penalty] * (inputs.shape[1] - 1)])


def _solve(matrices: Array, vectors: Array) -> Array:
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]
