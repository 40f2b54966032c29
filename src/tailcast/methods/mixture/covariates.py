"""What the covariates say at each origin. A stale covariate is missing, not constant."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.types import Array, Mask
from tailcast.core.question import Question
from tailcast.methods.common.warp import Warp
from tailcast.methods.mixture.history import rates
from tailcast.signal.robust import winsorise

HALF_LIVES = (2, 8, 54)
WIDTH = 7  # warped value, plain value, change, two distances, a slow mean, and the flag
LINEAR_TERMS = [0, 2, 3, 4, 5]  # those of them that differ where there is no warp
# Their three half-lives: so many times the steps to the window's end, and so many steps more.
_LINEAR_SHARES, _LINEAR_STEPS = np.array([[0.15, 0.6, 3], [0.7, 2.5, 8]])
HIDDEN_SHARE = 0.05  # of training rows, so that the networks learn to do without each covariate
_STRAIGHT = 1e4  # deviations: a bend so far out leaves a line
_WILDEST = 1e3  # deviations: a value beyond is no measurement
_ALIKE = 0.7  # the correlation with the present that a held value must have

_PLAIN, _WARPED, _AGE = range(len(HALF_LIVES), len(HALF_LIVES) + 3)  # in the state, after the means


@dataclass(frozen=True)
class Covariates:
    """One row of ``settings`` a covariate: its warp, its range in training, and its patience.

    The last value is held while it still says much of the next, for a horizon at most (or three
    steps), but always until the next is overdue. After that the features are NaN, which
    standardising turns into their means, and the flag is raised. The value is held to its range in
    training, past which nothing was learnt.
    """

    settings: Array
    rates: Array

    @classmethod
    def of(cls, columns: Array, horizon: int) -> Self:
        return cls(
            np.array([_settings(column, horizon) for column in columns.T]).reshape(-1, 7),
            rates(HALF_LIVES, len(columns)),
        )

    @classmethod
    def linear(cls, columns: Array, question: Question) -> Self:
        """Return filters that neither warp nor clip, with half-lives that suit the window."""
        settings = np.zeros((columns.shape[1], 7))
        for own, column in zip(settings, columns.T, strict=True):
            seen = np.flatnonzero(~np.isnan(column))
            own[:4] = 0, 1, 0, np.inf
            if len(seen) > 1 and (deviation := column[seen].std()):
                centre, far = column[seen].mean(), _WILDEST * deviation
                own[:4] = centre, _STRAIGHT * deviation, 0, 1 / _STRAIGHT
                own[4:] = (
                    centre - far,
                    centre + far,
                    _patience(column[seen], seen, question.horizon),
                )
        lives = _LINEAR_SHARES * question.reach + _LINEAR_STEPS
        return cls(settings, 1 - 0.5 ** (1 / lives))

    def linear_terms(self, state: Array, columns: Array, wanted: Mask) -> tuple[Array, Array]:
        """Return the new state, and the ``LINEAR_TERMS`` by origin and column."""
        table = np.empty((np.count_nonzero(wanted), WIDTH * len(state)), np.float32)
        state = self.advance(state, columns, wanted, table, 0)
        return state, table.reshape(-1, len(state), WIDTH)[..., LINEAR_TERMS].astype(float)

    def start(self) -> Array:
        state = np.zeros((len(self.settings), _AGE + 1))
        state[:, _AGE] = np.inf
        return state

    def advance(
        self, state: Array, columns: Array, wanted: Mask, table: Array, first: int
    ) -> Array:
        """Fill the table's columns from ``first`` on, and return the new state."""
        if len(state):
            state = state.copy()
            _advance(
                state, np.array(columns, order="C"), wanted, self.settings, self.rates, table, first
            )
        return state

    def hide_some(self, table: Array, first: int, rng: np.random.Generator) -> None:
        """Make each covariate stale in a few rows of a standardised training table."""
        for start in first + WIDTH * np.arange(len(self.settings)):
            rows = np.flatnonzero(rng.random(len(table)) < HIDDEN_SHARE)
            table[rows, start : start + WIDTH] = np.arange(WIDTH) == WIDTH - 1

    def flags(self, first: int) -> Array:
        """Return the flags' columns."""
        return first + WIDTH * np.arange(1, len(self.settings) + 1) - 1


def _settings(column: Array, horizon: int) -> list[float]:
    warp = Warp.likeliest(column, np.roll(column, 1))
    seen = np.flatnonzero(~np.isnan(column))
    if len(seen) < 2:
        return [warp.anchor, warp.bend, warp.centre, warp.unit, 0.0, 0.0, 0.0]
    bulk = winsorise(column[seen])
    patience = _patience(bulk, seen, horizon)
    return [warp.anchor, warp.bend, warp.centre, warp.unit, bulk.min(), bulk.max(), patience]


def _patience(values: Array, rows: Array, horizon: int) -> float:
    """Return the steps for which a value is held, if these were observed in these rows."""
    spacing = np.median(np.diff(rows[:1_000]))
    recent = values[-5_000:] - values[-5_000:].mean()
    correlation = np.clip(recent[1:] @ recent[:-1] / (recent @ recent or 1), 1e-9, 1 - 1e-9)
    memory = spacing * math.log(_ALIKE) / math.log(correlation)
    return float(max(min(memory, max(3, horizon)), 2 * (spacing - 1)))


@jit
def _advance(
    state: Array,
    columns: Array,
    wanted: Mask,
    settings: Array,
    rates: Array,
    table: Array,
    first: int,
) -> None:
    for c in range(len(state)):
        anchor, bend, centre, unit = settings[c, 0], settings[c, 1], settings[c, 2], settings[c, 3]
        low, high, patience = settings[c, 4], settings[c, 5], settings[c, 6]
        own = state[c]
        at = first + c * WIDTH
        origin = 0
        for i in range(len(columns)):
            before = own[_WARPED]
            was_stale = own[_AGE] > patience
            own[_AGE] += 1
            if columns[i, c] == columns[i, c]:
                plain = (min(max(columns[i, c], low), high) - anchor) / bend
                asinh = math.copysign(math.log(abs(plain) + math.sqrt(plain * plain + 1)), plain)
                own[_PLAIN] = plain
                own[_WARPED] = (asinh - centre) / unit
                own[_AGE] = 0
            value = own[_WARPED]
            for k in range(len(rates)):
                own[k] += (1 if was_stale else rates[k]) * (value - own[k])
            if wanted[i]:
                row = table[origin, at : at + WIDTH]
                stale = own[_AGE] > patience
                row[0] = value
                row[1] = own[_PLAIN]
                row[2] = 0 if was_stale else value - before
                row[3] = value - own[0]
                row[4] = value - own[1]
                row[5] = own[2]
                row[6] = stale
                if stale:
                    for k in range(WIDTH - 1):
                        row[k] = np.nan
                origin += 1
