"""``covariates="auto"``: the other columns that earn a place, on held-out blocks of the past.

Each is tried in a linear regression of the outcome, beside the target's own terms and the calendar,
by forward selection. Among many, sure independence screening (Fan and Lv 2008) goes first: only
those best correlated with what the target's own terms leave unexplained are tried.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from tailcast._support.threads import serial_blas
from tailcast._support.types import Array
from tailcast.core.labels import outcomes
from tailcast.core.question import Question
from tailcast.methods.common.character import calendar_periods
from tailcast.methods.common.ridge import blocked_folds, select_groups
from tailcast.methods.common.values import as_values
from tailcast.series.grid import Grid
from tailcast.series.record import Record
from tailcast.series.times.stamps import since
from tailcast.signal.robust import thinned, winsorise

SHORTLIST = 12  # candidates that pass the screen
TERMS = 4  # of each column
LEAST_ORIGINS = 40
_MOST_ORIGINS = 6_000
_LUCK = 0.01, 0.3  # the least that luck is taken to give, and the most
_FEW_DAYS = 1, 3  # a rush hour seen once or twice lets any series with its own pass for an input
_LEAST_SAVING = 0.08  # of all the inputs together: on real networks, less was lost in the tails
_LATELY = 0.1  # of the record: a column that was silent throughout that is no candidate
_FLAT = 1e-3  # of a term's deviation: what the own terms leave of it is magnified no further


@dataclass(frozen=True)
class Candidate:
    """A column that was considered. Its ``gain`` is NaN if it did not pass the screen."""

    name: str
    used: bool
    gain: float


@dataclass(frozen=True)
class Auto:
    """Chooses among a record's covariates. In a fleet, some of them passed a screen of its series.

    Attributes
    ----------
    known_from
        For each series that passed, the time of the last row that the screen had then seen. A fit
        that ends earlier must not know of it.
    screened
        How many series were screened.
    """

    known_from: Mapping[str, float] = field(default_factory=dict)
    screened: int = 0

    def choose(
        self, record: Record, rows: int | None, questions: Sequence[Question]
    ) -> tuple[Candidate, ...]:
        """Return the candidates, best first, from the first ``rows`` of the record alone."""
        past, schema = record.grid[:rows], record.schema
        end = since(record.times(np.array([len(past) - 1])), 0)[0] if self.known_from else 0.0
        names = [name for name in schema.covariates if self.known_from.get(name, end) <= end]
        columns = record.with_covariates(names).grid.covariates[: len(past), len(schema.limits) :]
        count = self.screened + sum(name not in self.known_from for name in names)
        used, gains = np.zeros(len(names), bool), np.full(len(names), np.nan)
        with serial_blas:
            for question in dict.fromkeys([questions[0], questions[-1]]):
                chosen, own_gains = _selected(past, columns, question, count)
                used[chosen] = True
                gains = np.fmax(gains, own_gains)
        ranked = np.lexsort((-gains, ~used))
        return tuple(Candidate(names[k], bool(used[k]), float(gains[k])) for k in ranked)


def luck(candidates: int, windows: float) -> float:
    """Return a gain that the best of ``K`` idle candidates seldom reaches in ``n`` windows.

    That is ``(4 + 2 ln K) / n``, after Foster and George (1994).
    """
    return float(np.clip((4 + 2 * np.log(candidates)) / windows, *_LUCK))


def terms(column: Array, reach: int) -> Array:
    """Return a column's value, its last change, and its distances from two exponential means.

    Values count from the first, and are held through gaps. No row's terms depend on a later row.
    """
    from scipy.signal import lfilter

    is_seen = ~np.isnan(column)
    latest = np.maximum.accumulate(np.where(is_seen, np.arange(len(column)), -1))
    held = np.where(latest < 0, 0, column[latest] - column[is_seen.argmax()])
    half_lives = np.array([0.3 * reach + 1, 2 * reach + 6])
    decays = 0, *0.5 ** (1 / half_lives)
    return np.column_stack([held, *(lfilter([1, -1], [1, -decay], held) for decay in decays)])


def rises(target: Array, question: Question) -> Array:
    """Return how far each row's outcome, as a value, lies beyond its present value."""
    present = question.direction * target
    return as_values(question, outcomes(target, question), present) - present


def cycles(days: Array, periods: Sequence[float]) -> Array:
    """Return a constant, and the sine and cosine of each period."""
    angles = 2 * np.pi * days[:, None] / np.array(periods)
    return np.column_stack([np.ones(len(days)), np.sin(angles), np.cos(angles)])


def screen(known: Array, others: Array, squares: Array, edges: Sequence[int]) -> Array:
    """Return the best squared partial correlation of each candidate's terms with the outcome.

    The result has a row for each of the ``edges`` but the first, from the rows before that edge.
    ``known`` holds the terms that are partialled out and then the outcome; its rows are 0 where it
    has none. ``others`` has ``TERMS`` columns a candidate, and ``squares`` are theirs.
    """
    used = known.any(axis=1).astype(others.dtype)
    gram, crosses, sizes, found = 0.0, 0.0, 0.0, []
    for rows in (slice(*ends) for ends in pairwise(edges)):
        gram = gram + known[rows].T @ known[rows]
        crosses = crosses + (known[rows].T.astype(others.dtype) @ others[rows]).astype(float)
        sizes = sizes + (used[rows] @ squares[rows]).astype(float)
        # In Gram-Schmidt's basis, the last direction is what the own terms leave of the outcome.
        lower = np.linalg.cholesky(gram + np.diag(1e-6 * np.diag(gram) + 1e-300))
        shares = (np.linalg.inv(lower) @ crosses) ** 2
        left = np.maximum(sizes - shares[:-1].sum(axis=0), 1e-4 * sizes) + 1e-300
        found.append((shares[-1] / left).reshape(-1, TERMS).max(axis=1))
    return np.array(found)


def _selected(past: Grid, columns: Array, question: Question, count: int) -> tuple[Array, Array]:
    """Return the places of the columns that are chosen of ``count``, and each column's gain."""
    nothing, gains = np.empty(0, int), np.full(columns.shape[1], np.nan)
    target = winsorise(past.target)
    outcome = rises(target, question)
    usable = np.flatnonzero(~np.isnan(outcome))
    origins = thinned(usable, _MOST_ORIGINS)
    if len(origins) < LEAST_ORIGINS or not outcome[origins].std():
        return nothing, gains
    lately = columns[usable[-int(_LATELY * len(usable))] :]
    live = np.flatnonzero(~np.isnan(lately).all(axis=0))
    if not len(live):
        return nothing, gains

    def terms_of(column: Array) -> Array:
        return _standardised(terms(column, question.reach)[origins])

    outcome = _standardised(outcome[origins])
    own = np.hstack([cycles(past.days[origins], calendar_periods(past)), terms_of(target)])
    groups = [terms_of(winsorise(columns[:, k])) for k in live]
    others = np.hstack(groups)
    fits = screen(np.column_stack([own, outcome]), others, others**2, [0, len(origins)])[0]
    best = np.argsort(-fits)[:SHORTLIST]
    tried, fits, others = live[best], fits[best], np.hstack([groups[k] for k in best])

    residuals = others - own @ np.linalg.lstsq(own, others)[0]
    table = np.hstack([own, _standardised(residuals, _FLAT)])
    windows = min(len(origins), len(usable) / question.horizon)
    independent = min(len(origins), 2 * windows)  # errors stay alike for about half a window
    folds = blocked_folds(origins, question.reach, most_blocks=1)  # long blocks show a drift
    order, gains[tried] = select_groups(
        table, outcome, folds, own.shape[1], TERMS, independent, in_most_folds=True
    )
    bar = luck(count, windows)
    if _FEW_DAYS[0] <= len(past) * past.step_days < _FEW_DAYS[1]:
        bar = _LUCK[1]
    return _beyond_luck(tried[order], gains[tried[order]], fits[order], bar), gains


def _beyond_luck(places: Array, gains: Array, fits: Array, bar: float) -> Array:
    """Return those of the selected columns that are kept; none, unless they save enough together.

    One must gain more than the ``bar``. Another may gain less, if the screen found it related.
    """
    is_kept = (gains >= bar) | (fits >= bar / 2)
    saving = 1 - np.prod(1 - gains[is_kept])
    if saving < _LEAST_SAVING or gains.max() < bar:
        return places[:0]
    return places[is_kept]


def _standardised(table: Array, least: float = 1e-300) -> Array:
    return (table - table.mean(axis=0)) / (table.std(axis=0) + least)
