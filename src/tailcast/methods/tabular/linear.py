"""Ridge and logistic regressions, whose penalty is chosen on blocks of time that are held out."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tailcast._support.types import Array

FOLDS = 4
PENALTIES = 10.0 ** np.arange(7, -1.1, -0.5)
_LEAD_PENALTY = 0.02  # on the first input, which carries most of the forecast
_MOST_CURVATURE_ROWS = 3_000  # of a fold: enough to aim a Newton step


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


def sigmoid(logits: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(logits, -80, 80)))


def log_loss(logits: Array, events: Array) -> float:
    """Return minus the log likelihood of the events."""
    losses = np.log1p(np.exp(-np.abs(logits))) + np.maximum(logits, 0) - events * logits
    return float(losses.sum(dtype=float))


def softened(events: Array) -> Array:
    """Add half an event and half a non-event in all, so that no fitted logit is infinite."""
    return (events * len(events) + 0.5) / (len(events) + 1)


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


def fit_logistic(inputs: Array, events: Array) -> tuple[Linear, Array]:
    """Return the logistic regression, and each row's logit by a fit that did not see its block.

    The penalty is eased while held-out skill grows. A block is left out by one Newton step from
    the whole fit, which costs little and lands close.
    """
    targets = softened(events).astype(np.float32)
    weights = np.zeros(inputs.shape[1] + 1)
    weights[0] = np.log(targets.mean(dtype=float) / (1 - targets.mean(dtype=float)))
    best = (np.inf, weights, targets)
    for penalty in PENALTIES[2::2]:
        weights, without_each = _newton(inputs, targets, weights, _penalties(penalty, inputs))
        logits = _held_out(inputs, without_each)
        loss = log_loss(logits, targets)
        if loss < best[0]:
            best = (loss, weights, logits)
        elif loss > 1.01 * best[0]:
            break
    return Linear(float(best[1][0]), best[1][1:]), best[2]


def _newton(inputs: Array, targets: Array, weights: Array, penalties: Array) -> tuple[Array, Array]:
    """Return the weights that are best for all rows, and nearly so for all but each block."""

    def judged(trial: Array) -> tuple[float, Array]:
        logits = _logits(inputs, trial)
        return log_loss(logits, targets) + penalties @ trial**2 / 2, logits

    blocks, (loss, logits) = folds(len(targets)), judged(weights)
    for _ in range(40):
        chances = sigmoid(logits)
        errors, spreads = chances - targets, chances * (1 - chances)
        slopes = np.array([_sums(inputs[block], errors[block]) for block in blocks])
        bends = np.array([_curvature(inputs[block], spreads[block]) for block in blocks])
        slope, bend = (
            slopes.sum(axis=0) + penalties * weights,
            bends.sum(axis=0) + np.diag(penalties),
        )
        step, without_each = _solve(bend, slope), weights - _solve(bend - bends, slope - slopes)
        if step @ slope < 1e-3 * loss:
            return weights - step, without_each
        for size in 0.5 ** np.arange(20):
            if (trial := judged(weights - size * step))[0] < loss:
                break
        weights, (loss, logits) = weights - size * step, trial
    return weights, without_each


def _curvature(inputs: Array, spreads: Array) -> Array:
    """Return the weighted Gram matrix, from rows sampled in proportion to their weight."""
    if len(spreads) <= _MOST_CURVATURE_ROWS:
        return _gram(inputs, np.sqrt(spreads))
    shares = np.minimum(spreads * (_MOST_CURVATURE_ROWS / (spreads.sum() + 1e-30)), 1)
    rows = np.flatnonzero(np.diff(np.cumsum(shares, dtype=float).astype(np.int64), prepend=0))
    return _gram(inputs[rows], np.sqrt(spreads[rows] / shares[rows]))


def _gram(inputs: Array, factors: Array | None = None) -> Array:
    gram = np.zeros((inputs.shape[1] + 1,) * 2)
    for start in range(0, len(inputs), 2048):
        piece = slice(start, start + 2048)
        rows = np.ones((len(inputs[piece]), len(gram)))
        rows[:, 1:] = inputs[piece]
        if factors is not None:
            rows *= factors[piece, None]
        gram += rows.T @ rows
    return gram


def _sums(inputs: Array, values: Array) -> Array:
    if values.dtype == np.float32:
        return np.append(values.sum(dtype=float), values @ inputs)
    return np.append(values.sum(), np.einsum("i,ij->j", values, inputs))


def _logits(inputs: Array, weights: Array) -> Array:
    return inputs @ weights[1:].astype(np.float32) + np.float32(weights[0])


def _held_out(inputs: Array, fits: Array) -> Array:
    pairs = zip(folds(len(inputs)), fits, strict=True)
    return np.concatenate([_logits(inputs[block], fit) for block, fit in pairs])


def _penalties(penalty: float, inputs: Array) -> Array:
    return np.array([1e-3, _LEAD_PENALTY, *[penalty] * (inputs.shape[1] - 1)])


def _solve(matrices: Array, vectors: Array) -> Array:
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]
