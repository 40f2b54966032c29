"""A rolling mean's known terms, taken out of what has to be forecast.

With ``rolling=R``, the mean that ends ``k`` steps after the origin has ``R - k`` terms that are
already known. Let ``n[k]`` of them be observed, with the sum ``S[k]``. If the series then stayed at
a level ``z``, the outcome would be

    f(z) = max over the window of (S[k] + k z) / (n[k] + k),

or, with ``lasting`` too, the best run of those means. ``f`` rises with ``z``, so each outcome ``y``
has one *equivalent level* ``z = f⁻¹(y)``, and ``P(y > level) = P(z > f⁻¹(level))``. A method that
forecasts ``z`` thus uses the known terms exactly, and a floor of the series bounds the outcome.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.jit import inner_jit, jit
from tailcast._support.types import Array, Mask
from tailcast.core.labels import outcomes, part_outcomes
from tailcast.core.outcomes import tidy
from tailcast.core.question import Question
from tailcast.methods.common.pooling import Invertible
from tailcast.signal.rolling import rolling

NO_VALUES = np.empty(0)
_RUN_POINTS = 8  # of a long run of means, at which it is read; any rising f serves
_NOISE = 100  # the inverse magnifies rounding, so two fewer digits of it are kept


@dataclass(frozen=True)
class KnownTerms:
    """``f`` at some origins. Levels are in the series' own units and sign, one an origin."""

    question: Question
    line: Array  # the oriented series, from ``rolling`` steps before the first origin
    places: Array  # of the origins, in the line
    staying: Array  # rows: the sum and the count of the terms that no mean of the window drops

    @classmethod
    def of(cls, question: Question, earlier: Array, target: Array, wanted: Mask) -> Self:
        """``earlier`` holds the values before these rows, as ``remembered`` returned them."""
        unknown = np.full(question.rolling - len(earlier), np.nan)
        line = question.direction * np.concatenate([unknown, earlier, target])
        places = question.rolling + np.flatnonzero(wanted)
        width = question.rolling - question.reach
        staying = np.zeros((2, len(places)))
        if width > 0:
            terms = np.array([np.nan_to_num(line), ~np.isnan(line)])
            staying[:] = rolling(np.add, terms, width)[:, places + 1 - width]
        return cls(question, line, places, staying)

    def outcomes(self, levels: Array) -> Array:
        """Return ``f``: the outcomes, if the series stayed at these levels."""
        return self._map(levels, inverse=False)

    def levels(self, outcomes: Array) -> Array:
        """Return ``f⁻¹``: the equivalent levels of these outcomes."""
        levels = self._map(outcomes, inverse=True)
        finite = np.isfinite(levels)
        size = np.abs(outcomes[finite]) * self.question.rolling + np.abs(levels[finite])
        levels[finite] = tidy(levels[finite], _NOISE * size)
        return levels

    def at(self, origins: Array) -> Self:
        staying = self.staying.take(origins, axis=1)
        return type(self)(self.question, self.line, self.places[origins], staying)

    def _map(self, values: Array, inverse: bool) -> Array:
        question = self.question
        mapped = question.direction * np.asarray(values, float)
        rule = question.lead, question.reach, question.rolling, question.lasting
        _map(self.line, self.places, self.staying, *rule, inverse, mapped)
        return question.direction * mapped + 0.0  # never -0.0


def remembered(question: Question, earlier: Array, target: Array) -> Array:
    """Return the values that the next rows' means need."""
    if question.rolling == 1:
        return NO_VALUES
    return np.append(earlier, target)[-question.rolling :].copy()


def labels_of(target: Array, question: Question) -> tuple[Array, Array]:
    """Return ``part_outcomes``, as equivalent levels.

    With a rule, a window with many gaps is left out: its few values would pass for a whole run.
    """
    if not question.memory:
        return part_outcomes(target, question)
    labels = outcomes(target, question)
    if question.lasting > 1 and np.isnan(target).any():
        whole = question.direction * _imputed(question.direction * target)
        labels = np.where(np.isnan(labels), np.nan, outcomes(whole, question))
    if question.rolling > 1:
        known = KnownTerms.of(question, NO_VALUES, target, np.ones(len(target), bool))
        labels = known.levels(labels).clip(np.nanmin(target), np.nanmax(target))
    return labels, np.ones(len(target))


def _imputed(series: Array) -> Array:
    """Fill the gaps with a draw, since a run that lacks a value stays over a level too easily.

    The normal scores ``u`` are taken for an AR(1) process. A free run ``v`` of it is bent to meet
    them: ``i`` steps after one value and ``j`` before the next, the draw is ``v + a δ₋ + b δ₊``,
    with ``δ = u - v`` and ``a = ρ^i (1 - ρ^2j) / (1 - ρ^2(i+j))`` (conditioning by kriging).
    """
    from scipy import signal, special, stats

    seen, gaps = np.flatnonzero(~np.isnan(series)), np.flatnonzero(np.isnan(series))
    scores = np.zeros(len(series))
    scores[seen] = special.ndtri(stats.rankdata(series[seen]) / (len(seen) + 1))
    pairs = seen[:-1][np.diff(seen) == 1]
    squared_steps = np.sum((scores[pairs + 1] - scores[pairs]) ** 2) / max(len(pairs), 1)
    rho = np.clip(1 - squared_steps / (2 * scores[seen].var() + 1e-12), 0, 1 - 1e-9)
    noise = np.random.default_rng(0).normal(size=len(series))
    free = signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise)
    following = np.searchsorted(seen, gaps)
    before, after = seen[np.maximum(following - 1, 0)], seen[np.minimum(following, len(seen) - 1)]
    near, far = rho ** np.abs(gaps - before), rho ** np.abs(after - gaps)
    misses = scores - free
    bends = near * (1 - far**2) * misses[before] + far * (1 - near**2) * misses[after]
    ranks = special.ndtr(free[gaps] + bends / (1 - (near * far) ** 2)) * (len(seen) - 1)
    filled = series.copy()
    filled[gaps] = np.sort(series[seen])[np.rint(ranks).astype(int)]
    return filled


@dataclass(frozen=True)
class RollingOutcome:
    """The outcome's distribution, given that of its equivalent level."""

    equivalent: Invertible
    known: KnownTerms

    def above(self, levels: Array) -> Array:
        return self.equivalent.above(self.known.levels(levels))

    def below(self, levels: Array) -> Array:
        return self.equivalent.below(self.known.levels(levels))

    def quantile(self, chance: float) -> Array:
        return self.known.outcomes(self.equivalent.quantile(chance))

    def at(self, origins: Array) -> Self:
        return type(self)(self.equivalent.at(origins), self.known.at(origins))


@jit
def _map(
    line: Array,
    places: Array,
    staying: Array,
    lead: int,
    reach: int,
    width: int,
    lasting: int,
    inverse: bool,
    values: Array,
) -> None:
    """Replace each value by ``f`` of it, or by ``f⁻¹``, which swaps the maximum and the minimum."""
    last = min(reach, width)  # later means hold no known term, and equal this one
    means, sign = np.empty(last + 1), -1.0 if inverse else 1.0
    for i in range(len(places)):
        value, total, count = values[i], staying[0, i], staying[1, i]
        if value != value:
            continue
        for k in range(last, 0, -1):
            if inverse:
                means[k] = -(value + (value * count - total) / k) if count else -value
            else:
                means[k] = (total + k * value) / (count + k) if count else value
            term = line[places[i] - width + k]
            if term == term:
                total, count = total + term, count + 1
        values[i] = sign * _best_run(means, lead, reach, lasting)


@inner_jit
def _best_run(means: Array, lead: int, reach: int, lasting: int) -> float:
    last, best = len(means) - 1, -np.inf
    stride = (lasting - 1) // _RUN_POINTS + 1
    for start in range(lead + 1, min(reach - lasting + 1, max(last, lead + 1)) + 1):
        worst = means[min(start + lasting - 1, last)]
        for k in range(start, min(start + lasting, last), stride):
            worst = min(worst, means[k])
        best = max(best, worst)
    return best
