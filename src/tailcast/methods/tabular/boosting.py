"""Gradient-boosted trees on top of a linear model, with early stopping on held-out blocks.

A leaf takes a Newton step: ``RATE Σ gradient / (Σ curvature + PENALTY)``. Constants are choices.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast.methods.common.ridge import Fold
from tailcast.methods.tabular.linear import Linear, log_loss, sigmoid
from tailcast.methods.tabular.trees import Binned, Trees

RATE, DEPTH, FEATURE_SHARE = 0.1, 4, 0.4
LEAST_WEIGHT, PENALTY = 20.0, 30.0  # in rows of unit curvature
MOST_ROWS = 10_000  # that one tree is grown on
ROUNDS_AT_ONCE, MOST_ROUNDS = 10, 300
LEAST_GAIN = 0.001  # of the held-out loss, in two batches of rounds


@dataclass(frozen=True)
class Corrected:
    """A linear model plus the sum of some trees."""

    linear: Linear
    trees: Trees

    def predict(self, inputs: Array) -> Array:
        return self.linear.predict(inputs) + self.trees.total(inputs)


def boost(
    inputs: Array, targets: Array, start: Array, folds: Sequence[Fold], *, logistic: bool, seed: int
) -> tuple[Trees, Array]:
    """Return trees to add to the held-out forecasts ``start``, and those forecasts as corrected.

    Each fold has its own run of boosting (Friedman 2001), which does not see it. The runs
    stop together when their folds stop gaining, and the result is their mean.
    """
    binned = Binned.of(inputs)
    seeds = np.random.default_rng(seed).spawn(len(folds))
    targets = targets.astype(np.float32)
    runs = [
        _FoldBooster(binned, targets, logistic, fold, start.astype(np.float32), rng)
        for fold, rng in zip(folds, seeds, strict=True)
    ]
    losses = [sum(run.loss() for run in runs)]
    rounds = 0
    held_out = start.copy()
    while len(runs[0].trees) < MOST_ROUNDS:
        losses.append(sum(run.loss() for run in thread_map(_FoldBooster.extend, runs)))
        if losses[-1] == min(losses):
            rounds = len(runs[0].trees)
            for run in runs:
                held_out[run.fold.held_out] = run.scores[run.fold.held_out]
        if len(losses) > 2 and min(losses[-2:]) > min(losses[:-2]) * (1 - LEAST_GAIN):
            break
    trees = Trees.join([tree for run in runs for tree in run.trees[:rounds]])
    return replace(trees, values=trees.values / len(runs)), held_out


@dataclass
class _FoldBooster:
    binned: Binned
    targets: Array
    logistic: bool
    fold: Fold
    scores: Array
    rng: np.random.Generator
    trees: list[Trees] = field(default_factory=list)

    def loss(self) -> float:
        scores, targets = self.scores[self.fold.held_out], self.targets[self.fold.held_out]
        if self.logistic:
            return log_loss(scores, targets)
        return float(np.sum((scores - targets) ** 2, dtype=float))

    def extend(self) -> Self:
        """Add a batch of trees. They share a sample of the rows, and each sees half of it."""
        rows, factors = self._sample()
        for _ in range(ROUNDS_AT_ONCE):
            half = np.flatnonzero(self.rng.random(len(rows), np.float32) < 0.5)
            own = rows[half]
            errors, curvatures = self._derivatives(self.scores[own], self.targets[own])
            tree = self.binned.grow(
                own,
                RATE * errors * factors[half],
                curvatures * factors[half],
                depth=DEPTH,
                least=LEAST_WEIGHT / (10 if self.logistic else 1),
                penalty=PENALTY,
                share=FEATURE_SHARE,
                seed=int(self.rng.integers(1 << 62)),
            )
            self.binned.add(tree, self.scores)
            self.trees.append(tree)
        return self

    def _sample(self) -> tuple[Array, Array]:
        """Return an importance sample of the rows, the ill-fitted likelier, and their weights."""
        errors, curvatures = self._derivatives(self.scores, self.targets)
        need = np.abs(errors) + curvatures + np.float32(1e-6)
        need[self.fold.held_out] = need[self.fold.margin] = 0
        chances = np.minimum(need * (2 * MOST_ROWS / need.sum()), 1)
        rows = np.flatnonzero(self.rng.random(len(need), np.float32) < chances)
        return rows, 1 / chances[rows]

    def _derivatives(self, scores: Array, targets: Array) -> tuple[Array, Array]:
        if not self.logistic:
            return targets - scores, np.ones_like(scores)
        chances = sigmoid(scores)
        return targets - chances, chances * (1 - chances)
