"""What the ridge and then the networks are asked to predict."""

import numpy as np

from tailcast._support.types import Array
from tailcast.methods.mixture.features import Rows
from tailcast.methods.mixture.ridge import Ridge
from tailcast.methods.mixture.scale import Scale
from tailcast.methods.mixture.training import Lessons
from tailcast.methods.robust import thinned
from tailcast.signal.rolling import rolling

_FARTHEST = 300.0  # residual deviations: the open end of a censored interval
_NARROWEST = 1e-3  # and the width of one that holds a continuous value
_EMPHASIS = 1.5  # extra showings of the rows with the highest expected outcome


def regression_targets(
    scale: Scale, labels: Array, present: Array, warped: Array, origins: Array
) -> Array:
    """Return the learnt variable, then seven side tasks that give more signal per row.

    Those are the window's first, last and mean value, and the maximum over a quarter of it, half
    of it, all of it and twice its length. They are NaN where unknown.
    """
    learnt, horizon = scale.learnt(labels, present), scale.question.horizon
    later = np.append(warped[scale.question.lead + 1 :], np.full(2 * horizon, np.nan))
    side = [later[origins], later[origins + horizon - 1]]
    side.append(rolling(np.add, later, horizon)[origins] / horizon)
    side += [rolling(np.fmax, later, max(horizon * k // 4, 1))[origins] for k in (1, 2, 4, 8)]
    table = np.column_stack(side) - scale.wanders * warped[origins, None]
    return np.column_stack([learnt, table])


def lessons_from(
    scale: Scale, labels: Array, rows: Rows, targets: Array, ridge: Ridge, log_spread: Array
) -> tuple[Lessons, float]:
    """Return the ridge's residuals as the networks learn them, and the unit that they are in.

    The outcome's residual is a held-out one, and is an interval: see ``ties.py``.
    """
    learnt = targets[:, 0]
    unit = max(np.std(learnt - ridge.held_out), 1e-4 * np.std(learnt), 1e-9)
    spread = unit * np.exp(np.clip(rows.table @ log_spread.astype(np.float32), -10, 10))
    ends = np.array([scale.edge(labels, rows.present, side) for side in (-1, 1)])
    lower, upper = np.clip((ends - ridge.held_out) / spread, -_FARTHEST, _FARTHEST)
    side = targets[:, 1:] - rows.table @ ridge.coefficients[:, 1:].astype(np.float32)
    sample = np.nan_to_num(thinned(side, 5_000))
    side /= np.sqrt(np.mean(sample * sample, axis=0)) + 1e-3 * unit
    residuals = np.column_stack([lower, np.maximum(upper - lower, _NARROWEST), side])
    return Lessons(rows.table, residuals.astype(np.float32), _emphasis(scale, ridge)), unit


def _emphasis(scale: Scale, ridge: Ridge) -> Array:
    """Favour the origins that look dangerous. Choosing by features, not outcomes, adds no bias."""
    if scale.question.outcome in ("end", "sum"):  # either tail may be asked about
        return np.ones(len(ridge.held_out))
    shares = np.linspace(0, 1, 17)
    ranks = np.interp(ridge.held_out, np.quantile(thinned(ridge.held_out, 5_000), shares), shares)
    return 1 + _EMPHASIS * ranks * ranks * ranks
