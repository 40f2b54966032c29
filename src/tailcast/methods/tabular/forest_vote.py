"""The share of an ensemble's members whose forecast crosses the level."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from tailcast._support import checks
from tailcast._support.threads import thread_map
from tailcast._support.types import Array, Mask
from tailcast.core.distributions.empirical import Members
from tailcast.core.question import Question
from tailcast.errors import TailcastError
from tailcast.methods.common.character import wanders
from tailcast.methods.tabular.estimators import (
    TableOptions,
    UserEstimator,
    has_voters,
    table_traits,
)
from tailcast.methods.tabular.features import Inputs, RoundedWarp, TrainingTable
from tailcast.methods.tabular.repeats import Repeats
from tailcast.methods.tabular.trees import Binned, Trees
from tailcast.series.grid import Grid

MOST_ROWS, ROWS_PER_WINDOW = 10_000, 2  # that one tree is grown on
DEPTH, FEATURE_SHARE = 40, 1 / 3  # a third is usual in regression forests; the rest are choices
MOST_TREES = 2_000


@dataclass(frozen=True)
class VotePredictor:
    inputs: Inputs
    warp: RoundedWarp
    voters: Trees | tuple[UserEstimator, ...]
    guided: bool  # the trees forecast the error of the first input, not the outcome itself
    values: Array  # the outcomes that a vote can be for; empty, if it can be for any

    def start(self) -> Array:
        return self.inputs.start()

    def advance(self, state: Array, rows: Grid, wanted: Mask) -> tuple[Array, "Votes"]:
        state, inputs, covered = self.inputs.advance(state, rows, wanted)
        if isinstance(self.voters, Trees):
            votes = self.voters.votes(inputs)
            weights = None
        else:
            votes = np.column_stack([v for voter in self.voters for v in voter.votes(inputs)])
            weights = np.concatenate([voter.weights() for voter in self.voters])
        if self.guided:
            votes += inputs[:, :1]
        votes[~covered] = np.nan
        return state, Votes(self.warp, Members(votes, weights), self.values)


@dataclass(frozen=True)
class Votes:
    """Each member's forecast, warped."""

    warp: RoundedWarp
    members: Members
    values: Array

    def above(self, levels: Array) -> Array:
        side = self.members.above if self.warp.sign > 0 else self.members.below
        return side(self.warp.apply(levels))

    def below(self, levels: Array) -> Array:
        side = self.members.below if self.warp.sign > 0 else self.members.above
        return side(self.warp.apply(levels))

    def quantile(self, chance: float) -> Array:
        sign = self.warp.sign
        ordered = self.members
        if sign < 0:
            ordered = replace(ordered, outcomes=-ordered.outcomes)
        votes = ordered.quantile(chance)
        if not len(self.values):
            return self.warp.undo(sign * votes)
        ranks = np.searchsorted(sign * self.warp.apply(self.values), votes)
        return np.append(self.values, np.nan)[ranks]


@dataclass(frozen=True, kw_only=True)
class ForestVote(TableOptions):
    """A random forest forecasts the outcome; the chance is the share of trees past the level.

    The trees forecast the error of a ridge regression, so that votes can leave the training range.
    Where outcomes repeat, as counts and dry days do, each tree votes for one outcome of its leaf.

    Parameters
    ----------
    estimator
        Scikit-learn regressors to vote in its place: a list, or one forest, bag or committee,
        whose members then vote, by its ``weights``.
        A model that holds them cannot be saved.
    trees, leaf
        The number of trees, and the fewest rows in a leaf: by default 3, since larger leaves make
        the trees agree and the chances too sure; or 30 where a tree votes for one outcome.
    lags
        How many of the latest values are inputs, beside the summaries of longer windows.
    """

    trees: int = 100
    leaf: int | None = None

    traits: ClassVar = table_traits(
        "forest-vote",
        "The share of a forest's trees past the level: any level, but no chance under 1%.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.leaf is not None:
            checks.count("leaf", self.leaf)
        if checks.count("trees", self.trees, least=2) > MOST_TREES:
            raise TailcastError(f"trees is {self.trees:,}; the limit is {MOST_TREES:,}.")
        voters = self._estimators()
        if self.estimator is not None and len(voters) < 2 and not any(map(has_voters, voters)):
            raise TailcastError(
                f"A vote needs several forecasts, and {self.estimator!r} gives fewer. Pass a "
                "list of regressors or a forest. To spread one forecast, use RegressionCDF."
            )

    def fit(self, past: Grid, question: Question, seed: int) -> VotePredictor:
        table = TrainingTable.of(past, question, self.lags)
        inputs, warp = table.inputs, table.warp
        none = np.empty(0)
        if self.estimator is not None:
            voters = tuple(
                UserEstimator.of(e, table.rows, table.warped, seed) for e in self._estimators()
            )
            return VotePredictor(inputs, warp, voters, guided=False, values=none)
        # Deep trees would learn each held-out block's offset in the guide: take it in sample.
        table.rows[:, 0] = guide = inputs.guide.predict(table.rows[:, 1:])
        # Overlapping windows repeat each other, and trees that all saw every one would agree.
        share = min(ROWS_PER_WINDOW / question.horizon, 0.5)
        size = min(max(int(share * len(table.rows)), 10), MOST_ROWS)
        repeats = Repeats.of(table.outcomes, question.horizon)
        if wanders(table.warped):
            table.rows[:, :2] = 0  # the guide and the value would only tell the trees the date
        elif repeats.has_pile or len(repeats.values):
            forest = self._forest(table.rows, table.warped, size, seed, averaged=False)
            values = np.unique(table.outcomes)
            return VotePredictor(inputs, warp, forest, guided=False, values=values)
        # Trees cannot leave the training range, and the guide can: so they forecast its errors.
        forest = self._forest(table.rows, table.warped - guide, size, seed, averaged=True)
        return VotePredictor(inputs, warp, forest, guided=True, values=none)

    def _estimators(self) -> list[Any]:
        if isinstance(self.estimator, list | tuple):
            return list(self.estimator)
        return [self.estimator]

    def _forest(
        self, inputs: Array, targets: Array, size: int, seed: int, *, averaged: bool
    ) -> Trees:
        """Grow trees whose leaves hold the mean of their targets; or else any one of them."""
        binned = Binned.of(inputs)

        def grow(rng: np.random.Generator) -> Trees:
            rows = rng.integers(len(targets), size=size)
            tree = binned.grow(
                rows,
                targets[rows],
                np.ones(size),
                depth=DEPTH,
                least=self.leaf or (3 if averaged else 30),
                penalty=0,
                share=FEATURE_SHARE,
                seed=int(rng.integers(1 << 62)),
            )
            if not averaged:
                # Fresh rows come last and so win: the splits were chosen to flatter the others.
                rows = np.append(rows, rng.integers(len(targets), size=2 * size))
                tree.values[tree.leaves(inputs[rows])] = targets[rows]
            return tree

        return Trees.join(thread_map(grow, np.random.default_rng(seed).spawn(self.trees)))
