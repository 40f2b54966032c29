"""Ridge and logistic regressions of the inputs. The penalties and priors are our choices.

Newton's method is written out since its last gradients and Hessians also give the held-out fits.
With SciPy's L-BFGS the fit takes twice as long.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tailcast._support.threads import serial_blas
from tailcast._support.types import Array, Mask
from tailcast.methods.common.ridge import Fold, blocked_folds, fit_ridge

_PRESENT_PRIOR_SCALE = 300.0  # of the present value, which carries most of the forecast

# Under a lighter penalty a fit nearly separates rare events, and one Newton step no longer undoes
# what it learnt from a block: the held-out loss would flatter it.
PENALTIES = (1e5, 1e4, 1e3, 1e2)
_SHIFT_PENALTY, _STRETCH_PENALTY = 0.25, 4.0  # precisions of the prior logit's shift and slope
_CLOSE = 0.005  # twice the share of the loss that the last Newton step may still save
_MOST_HESSIAN_ROWS = 500  # of a fold: enough to aim a Newton step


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
        prior_scales = np.ones(table.shape[1])
        prior_scales[1] = _PRESENT_PRIOR_SCALE
        # On one thread, sums are alike on any number of cores. Trees would magnify their last bits.
        with serial_blas:
            fit = fit_ridge(table, values[:, None], folds, prior_scales, len(values) / horizon)
        return cls(float(fit.coefficients[0, 0]), fit.coefficients[1:, 0]), fit.held_out

    def predict(self, inputs: Array) -> Array:
        """Sum in float64, so that no row's answer depends on which others came with it."""
        return np.einsum("ij,j->i", inputs, self.weights) + self.intercept


def sigmoid(logits: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(logits, -80, 80)))


def log_loss(logits: Array, events: Array) -> float:
    """Return minus the log likelihood of the events."""
    losses = np.log1p(np.exp(-np.abs(logits))) + np.maximum(logits, 0) - events * logits
    return float(losses.sum(dtype=float))


class _Prior(NamedTuple):
    centre: Array
    precision: Array


class PriorLogit(NamedTuple):
    """The logit ``slope (guide - level)``, which needs no event: the guide is the first input."""

    level: float
    slope: float

    def prior(self, width: int, penalty: float) -> _Prior:
        """Return a Gaussian prior around this logit, with ``penalty`` on the other inputs."""
        centre = np.zeros(width + 1)
        precision = penalty * np.eye(width + 1)
        centre[:2] = -self.slope * self.level, self.slope
        shift, stretch = np.array([1, self.level]), np.array([0, 1 / self.slope])
        precision[:2, :2] = _SHIFT_PENALTY * np.outer(shift, shift)
        precision[:2, :2] += _STRETCH_PENALTY * np.outer(stretch, stretch)
        return _Prior(centre, precision)


def fit_logistic(
    inputs: Array, events: Mask, prior_logit: PriorLogit, folds: Sequence[Fold]
) -> tuple[Linear, Array]:
    """Return the logistic regression, and each row's logit by a fit that did not see its fold.

    It minimises the log loss plus ``(w − centre)ᵀ precision (w − centre) / 2``, along a path of
    falling penalties, while held-out skill grows. Cross-validation is approximate: a fold is left
    out by one Newton step from the whole fit, which costs little and lands close.
    """
    targets = events.astype(np.float32)
    parts = [(inputs[fold.held_out], targets[fold.held_out]) for fold in folds]
    width = inputs.shape[1]
    least = np.inf
    with serial_blas:  # sums are then alike on any number of cores
        near = _Expansion.of(parts, prior_logit.prior(width, 0).centre)
        for penalty in PENALTIES:
            prior = prior_logit.prior(width, penalty)
            near = _newton(parts, near, prior)
            _, gradient, hessian = near.whole(prior)
            logits = np.empty_like(targets)
            for k, fold in enumerate(folds):
                step = np.linalg.solve(hessian - near.hessians[k], gradient - near.gradients[k])
                logits[fold.held_out] = _logits(parts[k][0], near.weights - step)
            loss = log_loss(logits, targets)
            if loss < least:
                least = loss
                weights = near.weights - np.linalg.solve(hessian, gradient)
                best = Linear(float(weights[0]), weights[1:]), logits
            elif loss > 1.01 * least:
                break
    return best


class _Expansion(NamedTuple):
    """Each fold's log loss to second order, around weights of which the first is the constant."""

    weights: Array
    losses: Array
    gradients: Array
    hessians: Array

    @classmethod
    def of(cls, parts: Sequence[tuple[Array, Array]], weights: Array) -> "_Expansion":
        terms = []
        for inputs, targets in parts:
            logits = _logits(inputs, weights)
            chances = sigmoid(logits)
            errors = chances - targets
            gradient = np.append(errors.sum(dtype=float), errors @ inputs)
            terms.append((log_loss(logits, targets), gradient, _hessian(inputs, chances)))
        return cls(weights, *map(np.array, zip(*terms, strict=True)))

    def whole(self, prior: _Prior) -> tuple[float, Array, Array]:
        """Return the loss, gradient and Hessian of all folds and the prior."""
        pull = prior.precision @ (self.weights - prior.centre)
        loss = self.losses.sum() + (self.weights - prior.centre) @ pull / 2
        return loss, self.gradients.sum(axis=0) + pull, self.hessians.sum(axis=0) + prior.precision


def _newton(parts: Sequence[tuple[Array, Array]], near: _Expansion, prior: _Prior) -> _Expansion:
    """Return an expansion that is one small step from the best weights."""
    for _ in range(40):
        loss, gradient, hessian = near.whole(prior)
        step = np.linalg.solve(hessian, gradient)
        if step @ gradient < _CLOSE * max(loss, 1):
            break
        for size in 0.5 ** np.arange(20):
            trial = _Expansion.of(parts, near.weights - size * step)
            if trial.whole(prior)[0] < loss:
                break
        near = trial
    return near


def _logits(inputs: Array, weights: Array) -> Array:
    return inputs @ weights[1:].astype(np.float32) + np.float32(weights[0])


def _hessian(inputs: Array, chances: Array) -> Array:
    """Return ``Xᵀ diag(p (1 - p)) X``, from rows sampled in proportion to their weight."""
    weights = chances * (1 - chances)
    if len(weights) > _MOST_HESSIAN_ROWS:
        shares = np.minimum(weights * (_MOST_HESSIAN_ROWS / (weights.sum() + 1e-30)), 1)
        rows = np.flatnonzero(np.diff(np.cumsum(shares, dtype=float).astype(np.int64), prepend=0))
        inputs, weights = inputs[rows], weights[rows] / shares[rows]
    roots = np.sqrt(weights)[:, None]
    scaled = np.hstack([roots, roots * inputs])
    return (scaled.T @ scaled).astype(float)
