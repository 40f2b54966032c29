"""The share of an ensemble's members whose forecast crosses the level."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from tailcast._support import checks
from tailcast._support.threads import thread_map
from tailcast._support.types import Array, Mask
from tailcast.core.members import Members
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.errors import TailcastError
from tailcast.methods.tabular.estimators import Fitted, check_estimator, has_voters
from tailcast.methods.tabular.inputs import LAGS, Inputs, Table, check_lags
from tailcast.methods.tabular.repeats import Repeats
from tailcast.methods.tabular.trees import Binned, Trees
from tailcast.methods.tabular.warp import Warp
from tailcast.series.grid import Grid

MOST_ROWS = 10_000  # that one tree is grown on
FEATURE_SHARE = 1 / 3
MOST_TREES = 2_000


@dataclass(frozen=True)
class VotePredictor:
    inputs: Inputs
    warp: Warp
    voters: Trees | tuple[Fitted, ...]
    guided: bool  # the trees forecast the error of the first input, not the outcome itself

    def start(self) -> Array:
        return self.inputs.start()

    def advance(self, state: Array, rows: Grid, wanted: Mask) -> tuple[Array, "Votes"]:
        state, inputs, covered = self.inputs.advance(state, rows, wanted)
        if isinstance(self.voters, Trees):
            votes = self.voters.each(inputs)
        else:
            votes = np.column_stack([v for voter in self.voters for v in voter.votes(inputs)])
        if self.guided:
            votes += inputs[:, :1]
        votes[~covered] = np.nan
        return state, Votes(self.warp, Members(votes))


@dataclass(frozen=True)
class Votes:
    """Each member's forecast, warped."""

    warp: Warp
    members: Members

    def above(self, levels: Array) -> Array:
        side = self.members.above if self.warp.sign > 0 else self.members.below
        return side(self.warp.apply(levels))

    def below(self, levels: Array) -> Array:
        side = self.members.below if self.warp.sign > 0 else self.members.above
        return side(self.warp.apply(levels))

    def quantile(self, chance: float) -> Array:
        sign = self.warp.sign
        ordered = self.members if sign > 0 else Members(-self.members.outcomes)
        return self.warp.undo(sign * ordered.quantile(chance))


@dataclass(frozen=True)
class ForestVote:
    """Grow a random forest to forecast the outcome; the chance is the share of trees past the level.

    Parameters
    ----------
    estimator
        Scikit-learn regressors to vote in its place: a list, or one forest, bag or committee,
        whose members then vote. A model that holds them cannot be saved.
    trees, leaf
        The number of trees, and the fewest rows in a leaf: 3, or 1 if outcomes repeat, as counts
        do. Larger leaves make the trees agree, and so the chances too sure.
    lags
        How many of the latest values are inputs, beside the summaries of longer windows.
    """

    estimator: Any = None
    _: KW_ONLY
    trees: int = 100
    leaf: int | None = None
    lags: int = LAGS

    traits: ClassVar = Traits(
        "forest-vote",
        "The share of a forest's trees past the level: any level, but no chance under 1%.",
        covariates=True,
        known_ahead=True,
    )

    def __post_init__(self) -> None:
        check_lags(self.lags)
        if self.leaf is not None:
            checks.count("leaf", self.leaf)
        if checks.count("trees", self.trees, least=2) > MOST_TREES:
            raise TailcastError(f"trees is {self.trees:,}; the limit is {MOST_TREES:,}.")
        if self.estimator is None:
            return
        for estimator in self._estimators:
            check_estimator(estimator, classifier=False)
        if len(self._estimators) < 2 and not any(map(has_voters, self._estimators)):
            raise TailcastError(
                f"A vote needs several forecasts, and {self.estimator!r} gives fewer. Pass a list of "
                "regressors or a forest; or spread one forecast with RegressionCDF(estimator)."
            )

    def fit(self, past: Grid, question: Question, seed: int) -> VotePredictor:
        table = Table.of(past, question, self.lags)
        if self.estimator is not None:
            voters = tuple(Fitted.of(e, table.rows, table.warped, seed) for e in self._estimators)
            return VotePredictor(table.inputs, table.warp, voters, guided=False)
        # Trees cannot leave the training range, and the guide can. But it would blur exact ties.
        repeats = Repeats.of(table.outcomes, question.horizon)
        guided = not (repeats.has_pile or len(repeats.values))
        targets = table.warped - table.rows[:, 0] if guided else table.warped
        forest = self._forest(table.rows, targets, self.leaf or (3 if guided else 1), seed)
        return VotePredictor(table.inputs, table.warp, forest, guided)

    @property
    def _estimators(self) -> list[Any]:
        return (
            list(self.estimator) if isinstance(self.estimator, list | tuple) else [self.estimator]
        )

    def _forest(self, inputs: Array, targets: Array, leaf: int, seed: int) -> Trees:
        binned, size = Binned.of(inputs), min(len(targets) // 2, MOST_ROWS)

        def grow(rng: np.random.Generator) -> Trees:
            rows = np.sort(rng.integers(len(targets), size=size))
            return binned.grow(
                rows,
                targets[rows],
                np.ones(size),
                depth=40,
                least=leaf,
                penalty=0,
                share=FEATURE_SHARE,
                seed=int(rng.integers(1 << 62)),
            )

        return Trees.join(thread_map(grow, np.random.default_rng(seed).spawn(self.trees)))
