"""Whether a record is enough for a method, what outcomes it has seen, and what its gaps hide."""

import math

import numpy as np

from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.core.answers.caveats import RECENT_ROWS
from tailcast.core.labels import outcomes
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.series.record import Record, Schema

LEAST_VALUES = 20
LEAST_WINDOWS = 30  # with a known outcome, for a method that learns from them
HIGH_SHARE = 0.2  # of the values, that count as high
BY_CHANCE = 1e-4  # the most that gaps at random may be taken for gaps that follow high values


def range_of_outcomes(
    target: Array, question: Question, schema: Schema, traits: Traits
) -> tuple[float, float]:
    """Return the least and the greatest outcome, or refuse a record that the method cannot use."""
    labels = outcomes(target, question)
    if traits.needs_examples:
        _check_examples(labels, question, schema)
    else:
        _check_length(target, question, schema)
    if np.isnan(labels).all():  # take what a window of any one value would give
        labels = question.gain * target
    return float(np.nanmin(labels)), float(np.nanmax(labels))


def _check_length(target: Array, question: Question, schema: Schema) -> None:
    observed = int(np.count_nonzero(~np.isnan(target)))
    if observed < LEAST_VALUES:
        raise TailcastError(
            f"{schema.target} is too short to forecast: it has {counted(observed, 'value')}, and "
            f"{LEAST_VALUES} are needed. Give more data."
        )
    if question.reach > 2 * len(target):
        span, ahead = map(schema.axis.describe, (len(target), question.reach))
        raise TailcastError(
            f"{schema.target} is too short to forecast {ahead} ahead: it spans {span}, and must "
            "span at least half as long. Give more data, or a shorter horizon."
        )


def _check_examples(labels: Array, question: Question, schema: Schema) -> None:
    known = labels[~np.isnan(labels)]
    if len(known) < LEAST_WINDOWS:
        raise TailcastError(
            f"{schema.target} is too short to learn from: its {counted(len(labels), 'step')} "
            f"hold {counted(len(known), 'window')} of {schema.axis.describe(question.horizon)} "
            f"with {question.coverage:.0%} observed, and {LEAST_WINDOWS} are needed. "
            "Give more data, or a shorter horizon.",
            Remedy("If there are many gaps, use a coarser {step}.", step=...),
        )
    if known.min() == known.max():
        raise TailcastError(
            f"In training, {question.describe(schema)} is constant, always {known[0]:g}, so "
            "there is nothing to learn. Check the column, or give data in which it varies."
        )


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
