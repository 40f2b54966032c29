"""A logistic regression that starts from the guide's forecast, and leaves it as events require."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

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


class Guess(NamedTuple):
    """The logit ``slope (guide - level)``, which needs no event: the guide is the first input."""

    level: float
    slope: float

    def prior(self, width: int, penalty: float) -> "_Prior":
        """Return the pull towards the guess, with ``penalty`` on all inputs but the guide."""
        centre, precision = np.zeros(width + 1), penalty * np.eye(width + 1)
        centre[:2] = -self.slope * self.level, self.slope
        shift, stretch = np.array([1, self.level]), np.array([0, 1 / self.slope])
        precision[:2, :2] = _SHIFT_PENALTY * np.outer(shift, shift)
        precision[:2, :2] += _STRETCH_PENALTY * np.outer(stretch, stretch)
        return _Prior(centre, precision)


class _Prior(NamedTuple):
    centre: Array
    precision: Array


def fit_logistic(inputs: Array, events: Mask, guess: Guess) -> tuple[Linear, Array]:
    """Return the logistic regression, and each row's logit by a fit that did not see its block.

    The penalty is eased while held-out skill grows. A block is left out by one Newton step from
    the whole fit, which costs little and lands close.
    """
    targets, width = events.astype(np.float32), inputs.shape[1]
    with serial_blas:  # sums are then alike on any number of cores
        prior = guess.prior(1, 0)
        alone, step = _newton(_Expansion(inputs[:, :1].copy(), targets, prior.centre), prior)
        near = _Expansion(inputs, targets, np.append(alone.weights - step, np.zeros(width - 1)))
        least, weights, logits = np.inf, near.weights, near.logits
        for penalty in PENALTIES:
            prior = guess.prior(width, penalty)
            near, step = _newton(near, prior)
            blind = held_out(inputs, near.without_each(prior))
            loss = log_loss(blind, targets)
            if loss < least:
                least, weights, logits = loss, near.weights - step, blind
            elif loss > 1.01 * least:
                break
    return Linear(float(weights[0]), weights[1:]), logits


@dataclass(frozen=True)
class _Expansion:
    """The log loss to second order around some weights."""

    inputs: Array
    targets: Array
    weights: Array

    @cached_property
    def logits(self) -> Array:
        return combine(self.inputs, self.weights)

    @cached_property
    def fitted_loss(self) -> float:
        return log_loss(self.logits, self.targets)

    @cached_property
    def by_block(self) -> tuple[Array, Array]:
        """Each block's slope and bend."""
        inputs, chances, blocks = self.inputs, sigmoid(self.logits), folds(len(self.targets))
        errors, spreads = chances - self.targets, chances * (1 - chances)
        slopes = np.array([sums(inputs[block], errors[block]) for block in blocks])
        return slopes, np.array([_curvature(inputs[block], spreads[block]) for block in blocks])

    def loss(self, prior: _Prior) -> float:
        away = self.weights - prior.centre
        return self.fitted_loss + float(away @ prior.precision @ away) / 2

    def derivatives(self, prior: _Prior) -> tuple[Array, Array]:
        """Return the slope and bend of the whole loss."""
        slopes, bends = self.by_block
        pull = prior.precision @ (self.weights - prior.centre)
        return slopes.sum(axis=0) + pull, bends.sum(axis=0) + prior.precision

    def without_each(self, prior: _Prior) -> Array:
        (slope, bend), (slopes, bends) = self.derivatives(prior), self.by_block
        return self.weights - solve(bend - bends, slope - slopes)

    def moved(self, step: Array) -> Self:
        return type(self)(self.inputs, self.targets, self.weights - step)


def _newton(near: _Expansion, prior: _Prior) -> tuple[_Expansion, Array]:
    """Return an expansion close to the best weights, and the last, small step to them."""
    for _ in range(40):
        loss, (slope, bend) = near.loss(prior), near.derivatives(prior)
        step = solve(bend, slope)
        if step @ slope < _CLOSE * max(loss, 1):
            return near, step
        for size in 0.5 ** np.arange(20):
            trial = near.moved(size * step)
            if trial.loss(prior) < loss:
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
