"""One row of standardised, causal features for each origin."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tailcast._support.jit import fast_jit
from tailcast._support.types import Array, Mask
from tailcast.core.labels import covered
from tailcast.core.running.parts import CHUNK
from tailcast.methods.mixture import covariates, history
from tailcast.methods.mixture.ahead import Ahead
from tailcast.methods.mixture.covariates import Covariates
from tailcast.methods.mixture.history import History
from tailcast.methods.mixture.scale import OutcomeScale
from tailcast.series.grid import Grid
from tailcast.signal.matmul import ROW_MULTIPLE
from tailcast.signal.robust import thinned

# Columns: a constant; the present value warped, squared and plain; then the parts' own.
_CONSTANT, _PRESENT, _SQUARED, _PLAIN, _HISTORY = range(5)
OUTSIDE = _HISTORY + history.WIDTH  # from here on: covariates, the calendar, known-ahead columns
ROUGHNESS = _HISTORY + history.ROUGHNESS_COLUMNS
STATE = np.append(_PRESENT, _HISTORY + history.STATE_COLUMNS)  # how the series stands

_SOFT = np.float32(5)  # standard deviations, past which a feature grows as a square root


class FeatureState(NamedTuple):
    history: Array
    covariates: Array
    since_breach: float = math.inf  # steps since a value lay beyond the floor or ceiling


class Rows(NamedTuple):
    """The features of some origins, and what else the forecast needs to know of them."""

    table: Array
    present: Array  # the oriented series; NaN where there can be no forecast
    excess: Array  # of the warped present over its range in training
    since_breach: Array | None = None  # None while no value has passed a bound


@dataclass(frozen=True)
class Features:
    """Puts the parts' features side by side, and standardises them.

    The present value is held to its range in training, since a curve fitted inside that range may
    bend any way outside it. What lies beyond is handed on as ``excess``.
    """

    scale: OutcomeScale
    history: History
    covariates: Covariates
    ahead: Ahead
    lowest: float
    highest: float
    centres: Array
    gains: Array

    @classmethod
    def learn(
        cls,
        past: Grid,
        scale: OutcomeScale,
        history: History,
        origins: Array,
        rng: np.random.Generator,
    ) -> tuple[Self, Rows]:
        """Return the features fitted to a record, and the training rows of these origins."""
        question = scale.question
        wanted = np.zeros(len(past), bool)
        wanted[origins] = True
        series = question.direction * past.target
        parts = (
            history,
            Covariates.of(past.covariates, question.horizon),
            Ahead.of(past, question),
        )
        raw = cls(scale, *parts, np.nanmin(series), np.nanmax(series), np.empty(0), np.empty(0))
        state = raw.start()
        chunks = []
        for start in range(0, len(past), CHUNK):
            chunk = slice(start, start + CHUNK)
            state, rows = raw._unscaled(state, past[chunk], wanted[chunk])
            chunks.append((rows.table, rows.present, rows.excess))
        rows = Rows(*map(np.concatenate, zip(*chunks, strict=True)))
        centres, gains = _moments(rows.table)
        fixed = [_CONSTANT, *raw.covariates.flags(OUTSIDE)]
        centres[fixed], gains[fixed] = 0, 1
        _standardise(rows.table, centres, gains)
        raw.covariates.hide_some(rows.table, OUTSIDE, rng)
        return replace(raw, centres=centres, gains=gains), rows

    @property
    def prior_scales(self) -> Array:
        """The relative deviation of the ridge's prior on each column's coefficient.

        A short record then falls back on the present value and the expected path, not the mean.
        """
        prior_scales = np.ones(len(self.centres))
        prior_scales[_PRESENT] = 10
        prior_scales[[_HISTORY + history.PATH_MAXIMUM, _HISTORY + history.PATH_MEAN]] = 3
        return prior_scales

    def start(self) -> FeatureState:
        return FeatureState(self.history.start(), self.covariates.start())

    def advance(self, state: FeatureState, grid: Grid, wanted: Mask) -> tuple[FeatureState, Rows]:
        after, rows = self._unscaled(state, grid, wanted)
        _standardise(rows.table, self.centres, self.gains)
        ties = self.scale.ties
        if ties.floor == -math.inf and ties.ceiling == math.inf:
            return after, rows
        series = self.scale.question.direction * grid.target
        breaches = (series < ties.floor) | (series > ties.ceiling)
        if state.since_breach == math.inf and not np.count_nonzero(breaches):
            return after, rows
        steps = np.arange(len(series))
        since = steps - np.maximum.accumulate(np.where(breaches, steps, -1 - state.since_breach))
        return after._replace(since_breach=since[-1]), rows._replace(since_breach=since[wanted])

    def _unscaled(self, state: FeatureState, grid: Grid, wanted: Mask) -> tuple[FeatureState, Rows]:
        warp = self.scale.warp
        series = self.scale.question.direction * grid.target
        warped = warp.apply(series)
        present = series[wanted]
        ahead = OUTSIDE + covariates.WIDTH * len(state.covariates)
        width = -(-(ahead + self.ahead.width) // ROW_MULTIPLE) * ROW_MULTIPLE
        table = np.zeros((len(present), width), np.float32)
        excess = np.zeros(len(present))
        table[:, _CONSTANT] = 1
        if not self.scale.wanders:
            limits = warp.anchor, warp.bend, warp.centre, warp.unit, self.lowest, self.highest
            _describe_present(present, warped[wanted], *limits, table, excess)
        state = FeatureState(
            self.history.advance(state.history, warped, wanted, table, _HISTORY),
            self.covariates.advance(state.covariates, grid.covariates, wanted, table, OUTSIDE),
        )
        self.ahead.fill(grid, wanted, table, ahead)
        if self.ahead.warps:
            present[~covered(grid.ahead, self.scale.question)[wanted]] = np.nan
        return state, Rows(table, present, excess)


def _moments(table: Array) -> tuple[Array, Array]:
    """Return each column's mean, and 1 / its deviation: 0 for a column that does not vary."""
    sums = np.zeros((3, table.shape[1]))
    _add_powers(thinned(table, 8_000), sums)
    centres, squares = sums[1:] / np.maximum(sums[0], 1)
    deviations = np.sqrt(np.maximum(squares - centres**2, 0))
    varies = deviations > 1e-6 * np.maximum(np.abs(centres), 1e-3)
    return centres.astype(np.float32), (1 / np.where(varies, deviations, np.inf)).astype(np.float32)


@fast_jit
def _add_powers(table: Array, sums: Array) -> None:
    for i in range(len(table)):
        for k in range(table.shape[1]):
            value = np.float64(table[i, k])
            if value == value:
                sums[0, k] += 1
                sums[1, k] += value
                sums[2, k] += value * value


@fast_jit
def _describe_present(
    present: Array,
    warped: Array,
    anchor: float,
    bend: float,
    centre: float,
    unit: float,
    lowest: float,
    highest: float,
    table: Array,
    excess: Array,
) -> None:
    least = (math.asinh((lowest - anchor) / bend) - centre) / unit
    greatest = (math.asinh((highest - anchor) / bend) - centre) / unit
    for i in range(len(table)):
        held = min(max(warped[i], least), greatest)
        table[i, _PRESENT] = held
        table[i, _SQUARED] = held * held
        table[i, _PLAIN] = (min(max(present[i], lowest), highest) - anchor) / bend
        excess[i] = warped[i] - held


@fast_jit
def _standardise(table: Array, centres: Array, gains: Array) -> None:
    """Standardise in place, soften outliers, and put the mean in place of NaN."""
    for i in range(len(table)):
        row = table[i]
        for k in range(len(row)):
            value = (row[k] - centres[k]) * gains[k]
            size = min(abs(value), np.float32(1e2))
            size = min(size, np.float32(2) * np.sqrt(_SOFT * max(size, _SOFT)) - _SOFT)
            row[k] = math.copysign(size, value) if value == value else np.float32(0)
