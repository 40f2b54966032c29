"""A logistic regression that starts from the guide's forecast, and leaves it as events require."""

from typing import NamedTuple

import numpy as np

from tailcast._support.threads import serial_blas
from tailcast._support.types import Array, Mask
from tailcast.methods.tabular.linear import Linear, combine, folds, gram, held_out, solve, sums

# Under a lighter penalty a fit nearly separates rare events, and one Newton step no longer undoes
# what it learnt from a block: the held-out loss would flatter it.
PENALTIES = (1e5, 1e4, 1e3, 1e2)
_SHIFT_PENALTY, _STRETCH_PENALTY = 0.25, 4.0  # on the guess's logit: one over a prior variance
_CLOSE = 0.005  # twice the share of the loss that the last Newton step may still save
_MOST_CURVATURE_ROWS = 750  # of a fold: enough to aim a Newton step


def sigmoid(logits: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(logits, -80, 80)))


def log_loss(logits: Array, events: Array) -> float:
    """Return minus the log likelihood of the events."""
    losses = np.log1p(np.exp(-np.abs(logits))) + np.maximum(logits, 0) - events * logits
    return float(losses.sum(dtype=float))


class _Prior(NamedTuple):
    centre: Array
    precision: Array

    def loss(self, weights: Array) -> float:
        return float((weights - self.centre) @ self.precision @ (weights - self.centre)) / 2


class Guess(NamedTuple):
    """The logit ``slope (guide - level)``, which needs no event: the guide is the first input."""

    level: float
    slope: float

    def prior(self, width: int, penalty: float) -> _Prior:
        """Return the pull towards the guess, with ``penalty`` on all inputs but the guide."""
        centre, precision = np.zeros(width + 1), penalty * np.eye(width + 1)
        centre[:2] = -self.slope * self.level, self.slope
        shift, stretch = np.array([1, self.level]), np.array([0, 1 / self.slope])
        precision[:2, :2] = _SHIFT_PENALTY * np.outer(shift, shift)
        precision[:2, :2] += _STRETCH_PENALTY * np.outer(stretch, stretch)
        return _Prior(centre, precision)


def fit_logistic(inputs: Array, events: Mask, guess: Guess) -> tuple[Linear, Array]:
    """Return the logistic regression, and each row's logit by a fit that did not see its block.

    The penalty is eased while held-out skill grows. A block is left out by one Newton step from
    the whole fit, which costs little and lands close.
    """
    targets, width = events.astype(np.float32), inputs.shape[1]
    with serial_blas:  # sums are then alike on any number of cores
        guide, prior = inputs[:, :1].copy(), guess.prior(1, 0)
        near, step = _newton(guide, targets, _Expansion.of(guide, targets, prior.centre), prior)
        near = _Expansion.of(inputs, targets, np.append(near.weights - step, np.zeros(width - 1)))
        least, weights, logits = np.inf, near.weights, targets
        for penalty in PENALTIES:
            prior = guess.prior(width, penalty)
            near, step = _newton(inputs, targets, near, prior)
            blind = held_out(inputs, near.without_each(prior))
            loss = log_loss(blind, targets)
            if loss < least:
                least, weights, logits = loss, near.weights - step, blind
            elif loss > 1.01 * least:
                break
    return Linear(float(weights[0]), weights[1:]), logits


class _Expansion(NamedTuple):
    """The log loss to second order around some weights. Slopes and bends are each block's."""

    weights: Array
    loss: float
    slopes: Array
    bends: Array

    @classmethod
    def of(cls, inputs: Array, targets: Array, weights: Array) -> "_Expansion":
        logits, blocks = combine(inputs, weights), folds(len(targets))
        chances = sigmoid(logits)
        errors, spreads = chances - targets, chances * (1 - chances)
        slopes = np.array([sums(inputs[block], errors[block]) for block in blocks])
        bends = np.array([_curvature(inputs[block], spreads[block]) for block in blocks])
        return cls(weights, log_loss(logits, targets), slopes, bends)

    def whole(self, prior: _Prior) -> tuple[float, Array, Array]:
        """Return the loss, slope and bend of all blocks and the prior."""
        slope = self.slopes.sum(axis=0) + prior.precision @ (self.weights - prior.centre)
        return self.loss + prior.loss(self.weights), slope, self.bends.sum(axis=0) + prior.precision

    def without_each(self, prior: _Prior) -> Array:
        _, slope, bend = self.whole(prior)
        return self.weights - solve(bend - self.bends, slope - self.slopes)


def _newton(
    inputs: Array, targets: Array, near: _Expansion, prior: _Prior
) -> tuple[_Expansion, Array]:
    """Return an expansion close to the best weights, and the last, small step to them."""
    for _ in range(40):
        loss, slope, bend = near.whole(prior)
        step = solve(bend, slope)
        if step @ slope < _CLOSE * max(loss, 1):
            return near, step
        for size in 0.5 ** np.arange(20):
            trial = _Expansion.of(inputs, targets, near.weights - size * step)
            if trial.loss + prior.loss(trial.weights) < loss:
                break
        near = trial
    return near, 0 * step


def _curvature(inputs: Array, spreads: Array) -> Array:
    """Return the weighted Gram matrix, from rows sampled in proportion to their weight."""
    if len(spreads) <= _MOST_CURVATURE_ROWS:
        return gram(inputs, np.sqrt(spreads))
    shares = np.minimum(spreads * (_MOST_CURVATURE_ROWS / (spreads.sum() + 1e-30)), 1)
    rows = np.flatnonzero(np.diff(np.cumsum(shares, dtype=float).astype(np.int64), prepend=0))
    return gram(inputs[rows], np.sqrt(spreads[rows] / shares[rows]))
