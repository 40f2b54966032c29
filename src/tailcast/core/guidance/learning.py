"""A method is fitted twice: with the runs' summaries as covariates, and without them.

The second answers where no run is at hand. It has learnt from the whole record, however little of
that the archive covers, and gives exactly what a fit with no ``forecasts`` gives.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from tailcast._support.threads import thread_map
from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.core.answers.caveats import TrainingStatistics
from tailcast.core.distributions import quantiles
from tailcast.core.guidance.summaries import AGE, LATEST, NOW, Guide, width_of
from tailcast.core.labels import outcomes
from tailcast.core.protocols import Distribution, Method, Predictor, State, as_asked_of
from tailcast.core.question import Question
from tailcast.errors import notify
from tailcast.series.grid import Grid
from tailcast.series.record import Schema
from tailcast.series.runs.provider import Provider
from tailcast.signal.rolling import rolling

LEAST_WINDOWS = 30  # with a run at hand, end to end, for the runs' worth to be learnt
LEAST_ORIGINS = 200

Pair: TypeAlias = tuple[Predictor, Predictor | None]  # without the runs, and with them


def if_enough(past: Grid, question: Question, schema: Schema) -> Grid:
    """Return the training rows, less their guidance if that is too little to learn from."""
    usable = int(np.sum(at_hand(past, -1) & ~np.isnan(outcomes(past.target, question))))
    needed = max(LEAST_WINDOWS * question.horizon, LEAST_ORIGINS)
    if usable >= needed:
        return past
    notify(
        f"The forecasts are not used: in training their runs serve {counted(usable, 'origin')}, "
        f"and learning their worth takes {needed:,} ({schema.axis.describe(needed)})."
    )
    return replace(past, guidance=None)


def with_runs(training: TrainingStatistics, past: Grid, provider: Provider) -> TrainingStatistics:
    """Return the training statistics with those of the runs in training."""
    if past.guidance is None:
        return replace(training, lacked_runs=True)
    if provider.own is None:
        return training
    foretold = past.guidance[:, -1, LATEST]
    return replace(training, foretold=(float(np.nanmin(foretold)), float(np.nanmax(foretold))))


def at_hand(rows: Grid, place: int) -> Mask:
    """Return the rows that have a run for the question at this place."""
    if rows.guidance is None:
        return np.zeros(len(rows), bool)
    return ~np.isnan(rows.guidance[:, place, AGE])


def fit_pairs(past: Grid, method: Method, guide: Guide, seed: int) -> tuple[Pair, ...]:
    """Fit a pair to each question. With no ``guidance``, the second of each is None."""

    def fit(place: int) -> Pair:
        question = as_asked_of(method, guide.questions[place])
        rows = past.reaching(question.reach)
        served = at_hand(rows, place)
        if not served.any():
            return method.fit(rows, question, seed), None
        informed = with_guidance(_only(served, rows, question), place, guide.provider)
        plain, guided = thread_map(lambda own: method.fit(own, question, seed), [rows, informed])
        return plain, guided

    return tuple(thread_map(fit, range(len(guide.questions))))


def _only(served: Mask, rows: Grid, question: Question) -> Grid:
    """Return the rows with no target but that of these origins, and of their windows."""
    earlier = np.append(np.zeros(question.reach, bool), served)
    kept = rolling(np.logical_or, earlier, question.reach + 1)
    first, last = np.flatnonzero(kept)[[0, -1]]
    return replace(rows, target=np.where(kept, rows.target, np.nan))[first : last + 1]


def with_guidance(rows: Grid, place: int, provider: Provider) -> Grid:
    """Return the rows with a question's summaries as more covariates, where the target is known.

    Two more follow, if the runs forecast the target itself: their present error, from which a
    method's own filters learn their recent bias, and the change that they foretell.
    """
    said = np.full((len(rows), width_of(provider)), np.nan)
    if rows.guidance is not None:
        np.copyto(said, rows.guidance[:, place], where=~np.isnan(rows.target)[:, None])
    if provider.own is not None:
        error = rows.target - said[:, NOW]
        change = said[:, LATEST] - said[:, NOW]
        said = np.column_stack([said, error, change])
    return replace(rows, covariates=np.hstack([rows.covariates, said]))


class Either(NamedTuple):
    """The ``guided`` distribution at the origins that are ``served``, and ``plain`` at the rest."""

    plain: Distribution
    guided: Distribution
    served: Mask

    def above(self, levels: Array) -> Array:
        served = self.served
        return self._merged(self.plain.above(levels[~served]), self.guided.above(levels[served]))

    def below(self, levels: Array) -> Array:
        served = self.served
        return self._merged(self.plain.below(levels[~served]), self.guided.below(levels[served]))

    def quantile(self, chance: float) -> Array:
        count = int(self.served.sum())
        plain = quantiles.quantile(self.plain, len(self.served) - count, chance)
        return self._merged(plain, quantiles.quantile(self.guided, count, chance))

    def _merged(self, plain: Array, guided: Array) -> Array:
        values = np.empty(len(self.served))
        values[~self.served] = plain
        values[self.served] = guided
        return values


@dataclass(frozen=True)
class GuidedPredictor:
    """Runs a pair. ``place`` is its question's in a grid's ``guidance``."""

    plain: Predictor
    guided: Predictor
    provider: Provider
    place: int

    def start(self) -> State:
        return self.plain.start(), self.guided.start()

    def advance(self, state: State, rows: Grid, wanted: Mask) -> tuple[State, Distribution]:
        served = at_hand(rows, self.place)
        informed = with_guidance(rows, self.place, self.provider)
        plain_state, plain = self.plain.advance(state[0], rows, wanted & ~served)
        guided_state, guided = self.guided.advance(state[1], informed, wanted & served)
        after = plain_state, guided_state
        served = served[wanted]
        if served.all():
            return after, guided
        if not served.any():
            return after, plain
        return after, Either(plain, guided, served)
