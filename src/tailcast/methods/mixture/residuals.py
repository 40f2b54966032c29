"""What the ridge regresses, and its standardised residuals, which the networks then learn."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from tailcast._support.types import Array
from tailcast.methods.common.ridge import Fold, Ridge, fit_ridge
from tailcast.methods.mixture.examples import Examples
from tailcast.methods.mixture.features import ROUGHNESS, Features, Rows
from tailcast.methods.mixture.network import LOCATIONS, SCALES
from tailcast.methods.mixture.scale import OutcomeScale
from tailcast.methods.mixture.training import TrainingSet
from tailcast.signal.robust import thinned
from tailcast.signal.rolling import rolling

_FARTHEST = 300.0  # residual deviations: the open end of a censored interval
_NARROWEST = 1e-3  # and the width of one that holds a continuous value
_EMPHASIS = 1.5  # extra showings of the rows with the highest expected outcome

_UNEXPLAINED = 0.95  # of the variance, left by the ridge in a series of returns
_FOLLOWING = (0, 0.3, 0.5, 0.1)  # powers of the roughnesses, fastest first, in a walk's spread
_CUSHION = 0.3  # of the mean error, added before the logarithm
_GAIN = 1.4  # undoes the cushion, which flattens the slopes


def regression_targets(
    scale: OutcomeScale, labels: Array, present: Array, warped: Array, origins: Array
) -> Array:
    """Return the learnt variable, then seven side tasks that give more signal per row.

    Those are the window's first, last and mean value, and the maximum over a quarter of it, half
    of it, all of it and twice its length. They are NaN where unknown.
    """
    horizon = scale.question.horizon
    later = np.append(warped[scale.question.lead + 1 :], np.full(2 * horizon, np.nan))
    side = [later[origins], later[origins + horizon - 1]]
    side.append(rolling(np.add, later, horizon)[origins] / horizon)
    side += [rolling(np.fmax, later, max(horizon * k // 4, 1))[origins] for k in (1, 2, 4, 8)]
    table = np.column_stack(side)
    if scale.wanders:
        table -= warped[origins, None]
    return np.column_stack([scale.learnt(labels, present), table])


def fit_log_spread(
    features: Features,
    table: Array,
    learnt: Array,
    errors: Array,
    folds: Sequence[Fold],
    windows: float,
) -> Array:
    """Return the features' coefficients in the logarithm of the errors' spread.

    A wandering series is taken to follow its recent roughness until the data say otherwise, since
    a short record may hold just one mood of a market. Returns are regressed on their roughness.
    For any other series the coefficients are 0: there the networks do better alone.
    """
    scale = features.scale
    coefficients = np.zeros(table.shape[1])
    piled = np.isfinite([scale.ties.floor, scale.ties.ceiling]).any()
    sizes = np.abs(errors - np.median(errors))
    like_returns = errors.var() > _UNEXPLAINED * learnt.var()
    if piled or not sizes.any() or not (scale.wanders or like_returns):
        return coefficients
    if scale.wanders:
        gains = features.gains[ROUGHNESS]
        coefficients[ROUGHNESS] = _FOLLOWING / np.where(gains > 0, gains, np.inf)
    logs = _GAIN * np.log(sizes + _CUSHION * sizes.mean())
    rest = logs - logs.mean() - table @ coefficients
    prior_scales = np.ones(len(coefficients))
    prior_scales[ROUGHNESS] = 10
    return (
        coefficients
        + fit_ridge(table, rest[:, None], folds, prior_scales, windows).coefficients[:, 0]
    )


class RidgeResiduals(NamedTuple):
    """How the ridge's held-out residuals are standardised."""

    centres: Array
    spreads: Array
    unit: float  # their deviation over the whole record

    @classmethod
    def of(cls, ridge: Ridge, learnt: Array, table: Array, log_spread: Array) -> Self:
        unit = max(np.std(learnt - ridge.held_out), 1e-4 * np.std(learnt), 1e-9)
        spreads = unit * np.exp(np.clip(table @ log_spread.astype(np.float32), -10, 10))
        return cls(ridge.held_out, spreads, unit)

    def restored(self, mixtures: Array) -> Array:
        """Return mixtures for the standardised residuals as ones for the learnt variable."""
        restored = mixtures.copy()
        restored[LOCATIONS:] *= (self.spreads / self.unit).astype(np.float32)
        restored[LOCATIONS:SCALES] += (self.centres / self.unit).astype(np.float32)
        return restored


def training_set(
    scale: OutcomeScale,
    examples: Examples,
    rows: Rows,
    targets: Array,
    ridge: Ridge,
    residuals: RidgeResiduals,
    rng: np.random.Generator,
) -> TrainingSet:
    """Return the residuals as the networks learn them.

    The outcome's is an interval: see ``common/ties.py``. A part window's is open at the top
    (right-censored), unless its extreme is drawn to lie in the part that was observed.
    """
    ends = np.array([scale.edge(examples.labels, rows.present, side) for side in (-1, 1)])
    part = np.flatnonzero(examples.observed < 1)
    ends[1, part[rng.random(len(part)) > examples.observed[part]]] = np.inf
    lower, upper = np.clip((ends - residuals.centres) / residuals.spreads, -_FARTHEST, _FARTHEST)
    side = targets[:, 1:] - rows.table @ ridge.coefficients[:, 1:].astype(np.float32)
    sample = np.nan_to_num(thinned(side, 5_000))
    side /= np.sqrt(np.mean(sample * sample, axis=0)) + 1e-3 * residuals.unit
    intervals = np.column_stack([lower, np.maximum(upper - lower, _NARROWEST), side])
    return TrainingSet(rows.table, intervals.astype(np.float32), _sampling_weights(scale, ridge))


def _sampling_weights(scale: OutcomeScale, ridge: Ridge) -> Array:
    """Favour the origins that look dangerous. Choosing by features, not outcomes, adds no bias."""
    if not scale.question.is_extreme:  # either tail may be asked about
        return np.ones(len(ridge.held_out))
    shares = np.linspace(0, 1, 17)
    ranks = np.interp(ridge.held_out, np.quantile(thinned(ridge.held_out, 5_000), shares), shares)
    return 1 + _EMPHASIS * ranks * ranks * ranks
