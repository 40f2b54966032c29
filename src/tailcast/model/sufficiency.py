"""Whether a record is enough for a method, and what outcomes it has seen."""

import numpy as np

from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.core.labels import outcomes
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.errors import TailcastError
from tailcast.series.record import Schema

LEAST_VALUES = 20
LEAST_WINDOWS = 30  # with a known outcome, for a method that learns from them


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
            "Give more data, a shorter horizon, or a coarser step= if there are many gaps."
        )
    if known.min() == known.max():
        raise TailcastError(
            f"In training, {question.describe(schema)} is constant, always {known[0]:g}, so "
            "there is nothing to learn. Check the column, or give data in which it varies."
        )
