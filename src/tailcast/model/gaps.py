"""What a record's gaps mean for a fit, and for its scores."""

import math

import numpy as np

from tailcast._support.types import Array
from tailcast.core.answers.habits import RECENT_ROWS
from tailcast.core.question import Question
from tailcast.errors import notify
from tailcast.series.record import Record

HIGH_SHARE = 0.2  # of the values, that count as high
BY_CHANCE = 1e-4  # the most that gaps at random may be taken for gaps that follow high values


def warn_of_gaps(record: Record, question: Question) -> None:
    """Say so if a covariate is empty, or if the target tends to go missing after extremes."""
    grid = record.grid
    columns = grid.covariates.T[len(record.schema.limits) :]
    for name, column in zip(record.schema.covariates, columns, strict=True):
        if np.isnan(column).all():
            notify(f"The covariate {name} is empty, so nothing is learnt from it.")
    missing = np.isnan(grid.target)
    before = np.flatnonzero(missing[1:] > missing[:-1])
    # Gaps within a window of the one before are one outage, and no fresh evidence.
    before = before[np.diff(before, prepend=-np.inf) > question.horizon]
    if not len(before):
        return
    values = question.direction * grid.target[~missing][:: len(missing) // RECENT_ROWS + 1]
    edge = np.quantile(values, 1 - HIGH_SHARE, method="lower")
    share = float(np.mean(values > edge))
    follows = question.direction * grid.target[before] > edge
    if _is_too_often(follows, share):
        kind, side = ("high", "above") if question.direction > 0 else ("low", "below")
        notify(
            f"Gaps in {record.schema.target} follow {kind} values: {follows.sum():,} of "
            f"{len(before):,} start {side} {question.direction * edge:.6g}, where {share:.0%} of "
            "the values lie. They may hide crossings, so chances may be too low, and scores may "
            "flatter."
        )


def _is_too_often(hits: Array, chance: float) -> bool:
    """Return whether hits come at twice their ``chance`` or more, and not by luck.

    Luck is judged by Chernoff's bound on the binomial tail, ``exp(-n KL(rate, chance))``.
    """
    rate = float(hits.mean())
    if not 0 < 2 * chance <= rate:
        return False
    pairs = ((rate, chance), (1 - rate, 1 - chance))
    divergence = sum(p * math.log(p / q) for p, q in pairs if p)
    return len(hits) * divergence > -math.log(BY_CHANCE)
