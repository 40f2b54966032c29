"""Training one network on each fold, side by side, with early stopping."""

from collections.abc import Sequence
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast.methods.common import logistics
from tailcast.methods.common.logistics import LOWER, WIDTH
from tailcast.methods.common.ridge import Fold
from tailcast.methods.mixture import network
from tailcast.methods.mixture.network import LOCATIONS, SCALES, SIDE
from tailcast.signal.robust import thinned

BATCH = 256
MOST_STEPS = 2_000
_PATIENCE = 2  # checks without a gain; each is a quarter further on than the last
_LEAST_GAIN = 4e-6  # of the mean log likelihood, per step
_LEAST_STEPS = 100
_CHECK_ROWS = 8_000  # of all the folds together
_CONSTANT_ROWS = 2_000
_REFIT = 1.6  # times the best count of steps, taken again on every row by the networks together
_SPARSITY = 22.0  # of the group lasso, which weakens as the root of the origins


class Trained(NamedTuple):
    networks: Array  # one row of weights a fold; from ``train_networks``, a table of them a horizon
    held_out: Array  # each row's mixture, from the network that had not trained on it


class TrainingSet(NamedTuple):
    """What the networks learn from, one row a training origin."""

    table: Array
    targets: Array
    sampling_weights: Array  # how often the row is shown in one pass, on average


def train_networks(
    examples: TrainingSet,
    folds: Sequence[Fold],
    heads: Sequence[Array],
    sparsity: float,
    rng: np.random.Generator,
) -> Trained:
    """Start from the best constant mixture, which stands if no network beats it.

    All networks stop at the same step, chosen on their pooled loss: one fold alone is too noisy.
    ``heads`` holds the rows of each horizon.
    """
    constant = _best_constant(examples.targets)
    learners = [
        _Learner(examples, fold, _CHECK_ROWS // len(folds), constant, sparsity, own)
        for fold, own in zip(folds, rng.spawn(len(folds)), strict=True)
    ]
    least = sum(learner.loss() for learner in learners)
    done = best = misses = 0
    while done < MOST_STEPS and (misses < _PATIENCE or done < _LEAST_STEPS):
        done += max(done // 4, 10 if done else 20)
        loss = sum(thread_map(methodcaller("train_to", done), learners))
        misses = 0 if loss < least - _LEAST_GAIN * len(folds) * (done - best) else misses + 1
        if loss < least:
            least, best = loss, done
            for learner in learners:
                learner.remember()
    held_out = np.empty((SIDE, len(examples.table)), np.float32)
    more = round(_REFIT * best / len(folds) / np.sqrt(len(heads)))
    networks = thread_map(lambda learner: learner.finish(best, more, heads, held_out), learners)
    return Trained(np.stack(networks, axis=1), held_out)


def sparsity_for(horizon: float, origins: int) -> float:
    """Return the strength of the group lasso."""
    return float(_SPARSITY * horizon**0.25 / np.sqrt(origins))


def predict(networks: Array, table: Array) -> Array:
    """Return the networks' joint mixture for each row of the table, one a column."""
    mixtures = np.empty((SIDE, len(table)), np.float32)
    if len(table):
        network.predict(networks, table, mixtures)
    return mixtures


def _best_constant(targets: Array) -> Array:
    """Return the outputs of the one mixture that fits all the targets best."""
    pieces = min(-(-len(targets) // _CONSTANT_ROWS), 20)
    sample = thinned(targets, pieces * min(len(targets) // pieces, _CONSTANT_ROWS))
    lower, width = sample[:, LOWER], sample[:, WIDTH]
    best = np.zeros(network.OUTPUTS, np.float32)
    nearest = np.clip(0, lower, lower + width)
    best[LOCATIONS:SCALES] = 0.6 * np.quantile(nearest, [1 / 6, 0.5, 5 / 6])
    best[SCALES:SIDE] = -1.2, -0.85, -0.5
    batches = sample.reshape(-1, pieces, sample.shape[1]).transpose(1, 2, 0)
    network.fit_constant(best, batches.copy())
    return best


class _Learner:
    """One network in training, and its fold."""

    def __init__(
        self,
        examples: TrainingSet,
        fold: Fold,
        check_rows: int,
        constant: Array,
        sparsity: float,
        rng: np.random.Generator,
    ) -> None:
        self.table, self.targets, self.sampling_weights = examples
        self.fold = fold
        self.sparsity = sparsity
        self.rng = rng
        self.state = network.aligned(5, network.weight_count(self.table.shape[1]))
        first, second, _, skip = network.layers(self.state[0])
        for layer in (first, second):
            layer[:] = rng.normal(0, 0.5 / np.sqrt(len(layer)), layer.shape)
        skip[0] = constant
        self.state[1] = self.state[0]
        self.done = 0
        self.queue = np.empty(0, np.int64)  # the rows still to be shown
        checked = thinned(fold.held_out, check_rows)
        self.checks = self.table[checked], self.targets[checked]
        self.remember()

    def remember(self) -> None:
        self.best = self.state.copy()

    def loss(self) -> float:
        table, targets = self.checks
        return logistics.mean_log_loss(self._predict(table), targets)

    def train_to(self, steps: int) -> float:
        self._train(steps - self.done, self.fold.training)
        return self.loss()

    def finish(self, steps: int, more: int, heads: Sequence[Array], held_out: Array) -> Array:
        """Go back to the best step, and fill in the fold's mixtures.

        Return a network for each horizon, which takes ``more`` steps on all of its own rows alone.
        """
        rows = self.fold.held_out
        self.state[:] = self.best
        held_out[:, rows] = self._predict(self.table[rows])
        networks = np.empty((len(heads), self.state.shape[1]), np.float32)
        for own, weights in zip(heads, networks, strict=True):
            self.state[:] = self.best
            self.done = steps
            self.queue = self.queue[:0]
            self._train(more, own)
            weights[:] = self.state[1]
        return networks

    def _predict(self, table: Array) -> Array:
        return predict(network.finished(self.state[1])[None], table)

    def _train(self, steps: int, rows: Array) -> None:
        batch = min(max(len(self.table) // 64 * 8, 32), BATCH)
        if (short := steps * batch - len(self.queue)) > 0:
            showings = np.floor(np.cumsum(self.sampling_weights[rows]) + self.rng.random())
            epoch = np.repeat(rows, np.diff(showings, prepend=0).astype(int))
            epochs = np.tile(epoch, (-(-max(short, _LEAST_STEPS * batch // 2) // len(epoch)), 1))
            self.queue = np.append(self.queue, self.rng.permuted(epochs, axis=1))
        batches = self.queue[: steps * batch].reshape(steps, batch)
        self.queue = self.queue[steps * batch :]
        network.train(self.state, self.table, self.targets, batches, self.done, self.sparsity)
        self.done += steps
