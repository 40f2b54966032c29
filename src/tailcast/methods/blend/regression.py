"""The guide: the outcome that a linear regression on the other columns expects.

It is a direct forecast by an autoregression with exogenous inputs (ARX),

    outcome - present = α·u + Σ β[j]·(x[j] - B[j] u) + error,

where ``u`` holds a constant and the target's own terms, and ``x[j]`` those of column ``j``: its
value, its last change, and exponential means with half-lives of about 0.15, 0.6 and 3 windows.
Nothing is warped or clipped, so the guide stays linear beyond its training range, where a flood
upstream or a record run lies.

``B[j] u`` is what the target's own past says of ``x[j]`` (Frisch and Waugh 1933). A missing value
is imputed by that, and so costs only its own term. The sum over ``j`` is the *contribution*.

The pretrained network is handed the guide with its held-out errors, and has learnt from simulated
guides of every worth how far to follow one.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.core.question import Question
from tailcast.methods.common.ridge import blocked_folds, fit_ridge, select_groups
from tailcast.methods.common.values import as_values
from tailcast.methods.mixture.covariates import LINEAR_TERMS, Covariates
from tailcast.methods.pretrained.features import GuideInputs
from tailcast.series.grid import Grid
from tailcast.signal.robust import thinned, winsorise
from tailcast.signal.rolling import rolling

_MOST_ORIGINS = 6_000  # to fit on, spread over the record
_LEAST_ORIGINS = 40  # at which a column has a value
_TERMS = len(LINEAR_TERMS)
_OWN = 1 + _TERMS
_FLAT = 1e-3  # of a column's deviation: a term that varies less is not magnified further
_MEAN_SIZE = math.sqrt(2 / math.pi)  # of a standard normal error
_FREE = 30.0  # the prior scale of the target's own terms, which the ridge hardly shrinks


class TrackRecord(NamedTuple):
    """How the guide did on blocks of the record that it had not been fitted to.

    Each pair is of all origins, and of the tenth at which the guide was highest.
    """

    errors: Array  # mean absolute
    own_errors: Array  # of ``α·u`` alone
    slope: float  # of what ``α·u`` missed on the contribution: 1 if that has the right size
    windows: float  # that do not overlap
    candidates: int  # the more were tried, the more the best was flattered
    spread: float  # the contribution's deviation
    lowest: float  # and its range
    highest: float

    @classmethod
    def of(cls, misses: Array, contributions: Array, guides: Array, *counts: float) -> Self:
        """``misses`` are the errors of ``α·u``."""
        top = guides >= np.quantile(guides, 0.9)
        tiny = 1e-3 * np.abs(misses).mean() + 1e-300

        def mean_sizes(errors: Array) -> Array:
            return np.array([np.abs(errors).mean(), np.abs(errors[top]).mean()]) + tiny

        spread = contributions.std() + tiny
        return cls(
            mean_sizes(misses - contributions),
            mean_sizes(misses),
            float(np.clip(np.mean(misses * (contributions / spread)) / spread, -1, 2)),
            counts[0],
            int(counts[1]),
            float(spread),
            float(contributions.min()),
            float(contributions.max()),
        )


class Expected(NamedTuple):
    """The guide's two parts at some origins, and the share of its columns that have a value."""

    own: Array  # ``α·u``
    contributions: Array
    observed: Array


@dataclass(frozen=True)
class Regression:
    question: Question
    places: Array  # in ``_columns``: the target's, then those of the columns that were chosen
    filters: Covariates
    own_slopes: Array  # α
    slopes: Array  # β, one row a column
    offsets: Array  # β·B, one row a column
    shares: Array  # of each column in the contribution's variance
    record: TrackRecord

    def start(self) -> Array:
        return self.filters.start()

    def advance(self, state: Array, rows: Grid, wanted: Mask) -> tuple[Array, Expected]:
        columns = _columns(rows, self.question)[:, self.places]
        state, own, others = _terms(self.filters, state, columns, wanted)
        parts = (others * self.slopes).sum(axis=2) - own @ self.offsets.T
        observed = ~np.isnan(parts)
        contributions = np.where(observed, parts, 0).sum(axis=1)
        return state, Expected(own @ self.own_slopes, contributions, observed @ self.shares)

    def excess(self, expected: Expected) -> Array:
        """Return how far the contribution lies outside its range in training, in such ranges."""
        low, high = self.record.lowest, self.record.highest
        outside = expected.contributions - expected.contributions.clip(low, high)
        return outside / (high - low + self.record.spread)

    def inputs(self, expected: Expected) -> GuideInputs:
        """Return what the network is told.

        The order is fixed by its weights, and so are the factors, which only bring each near 1.
        The variance that a silent column would have explained is added to the errors.
        """
        record = self.record
        own, contributions, observed = expected
        guide = own + contributions
        lost = _MEAN_SIZE * record.spread * np.sqrt(np.maximum(1 - observed, 0))
        errors = np.hypot(record.errors, lost[:, None])
        distances = guide, own, contributions, guide + 2 * errors[:, 1]  # last, a high case
        facts = np.empty((len(guide), 9))
        facts[:, 0] = 2 * observed
        facts[:, 1] = contributions / record.spread
        facts[:, 2] = 3 * self.excess(expected)
        facts[:, 3:5] = 3 * np.log(errors / record.own_errors)  # what the columns saved
        facts[:, 5] = 1  # there is a guide
        facts[:, 6] = 2 * record.slope
        facts[:, 7] = math.log(record.windows) - 3
        facts[:, 8] = math.log(record.candidates)
        exists = (observed > 0)[:, None]
        return GuideInputs(np.transpose(distances) * exists, errors * exists, facts * exists)


class Selection(NamedTuple):
    """A regression, if any column earned a place in one, and what each covariate was worth."""

    regression: Regression | None
    chosen: Mask
    gains: Array  # the share of the held-out squared error that it saved, or would have


def fit_regression(past: Grid, question: Question, labels: Array) -> Selection:
    """Choose whole columns on held-out blocks, and regress ``labels``, one a row, on them."""
    columns = np.column_stack([winsorise(c) for c in _columns(past, question).T])
    series = question.direction * past.target
    rises = winsorise(as_values(question, labels, series)) - columns[:, 0]
    # The rows from before any other column began would only blur their worth.
    have_begun = np.logical_or.accumulate(~np.isnan(columns[:, 1:]).all(axis=1))
    usable = np.flatnonzero(~np.isnan(rises) & have_begun)
    origins = thinned(usable, _MOST_ORIGINS)
    covariates = slice(past.covariates.shape[1])
    gains = np.zeros(columns.shape[1] - 1)
    if len(origins) < _LEAST_ORIGINS or not (unit := rises[origins].std()):
        return Selection(None, gains[covariates] > 0, gains[covariates])
    overlap = max(question.horizon * len(origins) / len(usable), 1)
    wanted = np.zeros(len(past), bool)
    wanted[origins] = True
    filters = Covariates.linear(columns, question)
    _, own, others = _terms(filters, filters.start(), columns, wanted)
    own_gains = np.append(1, 1 / (own[:, 1:].std(axis=0) + _FLAT))
    own, rises = own * own_gains, rises[origins] / unit
    residuals, projections, scales = _partialled(own, others)

    table = np.hstack([own, residuals.reshape(len(own), -1)])
    folds = blocked_folds(origins, question.reach)
    chosen, gains = select_groups(table, rises, folds, _OWN, _TERMS, len(origins) / overlap)
    is_chosen = np.isin(np.arange(len(gains)), chosen)
    if not chosen:
        return Selection(None, is_chosen[covariates], gains[covariates])

    observed = ~np.isnan(others[:, chosen, 0]).all(axis=1)
    own, rises, residuals = own[observed], rises[observed], residuals[observed][:, chosen]
    table = np.hstack([own, residuals.reshape(len(own), -1)])
    prior_scales = np.where(np.arange(table.shape[1]) < _OWN, _FREE, 1.0)
    windows = len(own) / overlap
    folds = blocked_folds(origins[observed], question.reach)
    ridge = fit_ridge(table, rises[:, None], folds, prior_scales, windows)
    own_slopes, slopes = np.split(unit * ridge.coefficients[:, 0], [_OWN])
    slopes = slopes.reshape(-1, _TERMS)
    variances = (residuals * slopes).sum(axis=2).var(axis=0) + 1e-300
    slopes = slopes / scales[chosen]

    alone, held_out = own @ own_slopes, unit * ridge.held_out
    guides = columns[origins[observed], 0] + held_out
    places = np.append(0, np.add(chosen, 1))
    regression = Regression(
        question=question,
        places=places,
        filters=replace(filters, settings=filters.settings[places]),
        own_slopes=own_slopes * own_gains,
        slopes=slopes,
        offsets=np.einsum("jut,jt->ju", projections[chosen], slopes) * own_gains,
        shares=variances / variances.sum(),
        record=TrackRecord.of(unit * rises - alone, held_out - alone, guides, windows, len(gains)),
    )
    return Selection(regression, is_chosen[covariates], gains[covariates])


def _columns(rows: Grid, question: Question) -> Array:
    """Return the oriented target, the covariates, and five for each column that is known ahead.

    Those are its value at the origin, and its last, highest, lowest and mean value in the window.
    """
    columns = [question.direction * rows.target[:, None], rows.covariates]
    if rows.ahead.shape[1]:
        later = rows.ahead[question.lead + 1 :].T
        columns += [rows.ahead[: len(rows)], rows.ahead[question.reach :][: len(rows)]]
        for combine in (np.maximum, np.minimum, np.add):
            columns.append(rolling(combine, later, question.horizon).T[: len(rows)])
    return np.hstack(columns)


def _terms(
    filters: Covariates, state: Array, columns: Array, wanted: Mask
) -> tuple[Array, Array, Array]:
    """Return the new state, ``u`` by origin, and ``x`` by origin and column; NaN if missing."""
    state, terms = filters.linear_terms(state, columns, wanted)
    own = np.column_stack([np.ones(len(terms)), terms[:, 0]])
    return state, own, terms[:, 1:]


def _partialled(own: Array, others: Array) -> tuple[Array, Array, Array]:
    """Return ``x - B u`` standardised, with 0 where it is missing; ``B``; and its deviations."""
    count = others.shape[1]
    residuals = np.zeros(others.shape)
    projections, scales = np.zeros((count, _OWN, _TERMS)), np.ones((count, _TERMS))
    for j in range(count):
        observed = ~np.isnan(others[:, j, 0])
        if np.count_nonzero(observed) < _LEAST_ORIGINS:
            continue
        u, x = own[observed], others[observed, j]
        projections[j] = np.linalg.solve(u.T @ u + 1e-6 * len(u) * np.eye(_OWN), u.T @ x)
        left = x - u @ projections[j]
        scales[j] = np.sqrt(np.mean(left * left, axis=0)) + _FLAT
        residuals[observed, j] = left / scales[j]
    return residuals, projections, scales
