"""A point forecast, spread by its out-of-sample residuals."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.core.distributions import quantiles
from tailcast.core.distributions.empirical import Spread
from tailcast.core.level import Level, Side
from tailcast.core.question import Question
from tailcast.methods.common.ridge import Fold
from tailcast.methods.tabular.boosting import Corrected, boost
from tailcast.methods.tabular.estimators import TableOptions, UserEstimator, table_traits
from tailcast.methods.tabular.features import Inputs, RoundedWarp, TrainingTable
from tailcast.methods.tabular.linear import Linear, fit_logistic, quarters, sigmoid
from tailcast.methods.tabular.repeats import Repeats
from tailcast.series.grid import Grid


@dataclass(frozen=True)
class RegressionPredictor:
    inputs: Inputs
    warp: RoundedWarp
    learner: Corrected | UserEstimator
    residuals: Array  # sorted; warped, but in the outcome's own direction
    repeats: Repeats
    resting: Linear | None  # the logit of an outcome on the point mass of ``repeats``

    def start(self) -> Array:
        return self.inputs.start()

    def advance(
        self, state: Array, rows: Grid, wanted: Mask
    ) -> tuple[Array, "ResidualDistribution"]:
        state, inputs, covered = self.inputs.advance(state, rows, wanted)
        centres = np.where(covered, self.warp.sign * self.learner.predict(inputs), np.nan)
        resting = sigmoid(self.resting.predict(inputs)) if self.resting else np.zeros(len(inputs))
        return state, ResidualDistribution(self, Spread(centres, self.residuals), resting)


@dataclass(frozen=True)
class ResidualDistribution:
    """A hurdle model: the point mass with the chance ``resting``, else forecast plus residual."""

    fit: RegressionPredictor
    spread: Spread
    resting: Array

    def above(self, levels: Array) -> Array:
        return self._chances("above", levels)

    def below(self, levels: Array) -> Array:
        return self._chances("below", levels)

    def quantile(self, chance: float) -> Array:
        warp, repeats = self.fit.warp, self.fit.repeats
        if repeats.has_pile:
            return quantiles.search(self, len(self.resting), chance)
        return repeats.nearest(warp.undo(warp.sign * self.spread.quantile(chance)))

    def _chances(self, side: Side, levels: Array) -> Array:
        warp, repeats = self.fit.warp, self.fit.repeats
        warped = warp.sign * warp.apply(repeats.between(levels, side))
        chances = getattr(self.spread, side)(warped)
        if not repeats.has_pile:
            return chances
        sign = 1 if side == "above" else -1
        pile_crosses = sign * repeats.pile > sign * levels
        # The other outcomes all lie on one side of the pile.
        if repeats.pile_is_floor == (side == "above"):
            rest = np.where(sign * repeats.pile >= sign * levels, 1, chances)
        else:
            rest = np.where(pile_crosses, chances, 0)
        return np.where(np.isnan(chances), np.nan, rest + self.resting * (pile_crosses - rest))


@dataclass(frozen=True)
class RegressionCDF(TableOptions):
    """Forecast the outcome by regression, and spread that by the errors on held-out blocks of time.

    The regression is a ridge corrected by boosted trees. It works on a scale, between the plain
    and the logarithmic, on which the errors are most nearly alike. If outcomes often rest on a
    floor or ceiling, as rain does on 0, a logistic regression gives that value its own chance.

    Parameters
    ----------
    estimator
        A scikit-learn regressor to use in its place. A model that holds one cannot be saved.
    lags
        How many of the latest values are inputs, beside the summaries of longer windows.

    Notes
    -----
    The published route spreads the forecast by a curve as wide as the outcomes themselves, which
    overstates rare chances. Penalties and the number of trees come from blocked cross-validation.
    """

    traits: ClassVar = table_traits(
        "regression-cdf",
        "A point forecast spread by its past errors: turns any regressor into chances.",
    )

    def fit(self, past: Grid, question: Question, seed: int) -> RegressionPredictor:
        table = TrainingTable.of(past, question, self.lags)
        repeats = Repeats.of(table.outcomes, question.horizon)
        inputs, targets, folds = table.rows, table.warped, table.folds
        resting = None
        if repeats.has_pile:
            piled = table.outcomes == repeats.pile
            edge = Level(repeats.pile, "below" if repeats.pile_is_floor else "above")
            resting, _ = fit_logistic(inputs, piled, table.prior_logit(edge), folds)
            inputs, targets = inputs[~piled], targets[~piled]
            folds = quarters(table.origins[~piled], question.reach)
        learner: Corrected | UserEstimator
        if self.estimator is None:
            learner, held_out = _boosted_ridge(inputs, targets, folds, question.horizon, seed)
        else:
            learner, held_out = self._own(inputs, targets, folds, seed)
        residuals = np.sort(table.warp.sign * (targets - held_out))
        return RegressionPredictor(table.inputs, table.warp, learner, residuals, repeats, resting)

    def _own(
        self, inputs: Array, targets: Array, folds: list[Fold], seed: int
    ) -> tuple[UserEstimator, Array]:
        held_out = np.empty(len(targets))
        for fold in folds:
            blind = UserEstimator.of(
                self.estimator, inputs[fold.training], targets[fold.training], seed
            )
            held_out[fold.held_out] = blind.predict(inputs[fold.held_out])
        return UserEstimator.of(self.estimator, inputs, targets, seed), held_out


def _boosted_ridge(
    inputs: Array, targets: Array, folds: list[Fold], horizon: int, seed: int
) -> tuple[Corrected, Array]:
    table = inputs.copy()
    table[:, 0] = 1  # fit the guide again, for these rows only
    ridge, start = Linear.ridge(table, targets, folds, horizon)
    trees, held_out = boost(inputs, targets, start, folds, logistic=False, seed=seed)
    return Corrected(Linear(ridge.intercept, np.append(0, ridge.weights)), trees), held_out
