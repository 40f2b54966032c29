"""A series as methods see it: plain arrays, one row per step."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tailcast._support.types import Array

DAYS_PER_YEAR = 365.2425


@dataclass(frozen=True, slots=True)
class Grid:
    """Consecutive steps of a series, as float64, with NaN in gaps.

    Attributes
    ----------
    target
        Shape (rows,).
    covariates
        Shape (rows, columns); there may be no columns.
    ahead
        The ``known_ahead`` columns, shape (rows + overhang, columns). They run on past the last
        row by the question's ``reach``, so that each origin's window can be read.
    days
        Each row's time on the local clock, in days since 1970; NaN if the index is not times.
    step_days
        The mean length of a step in days; NaN if the index is not times.
    slot
        The first row's place on the time axis, in steps, which a change of the clocks does not
        shift; None where there is no fixed place, as on a timetable.
    guidance
        What another model's runs say at each row, if there are any: see ``core/guidance/``. A
        method is handed that among the covariates.
    """

    target: Array
    covariates: Array
    ahead: Array
    days: Array
    step_days: float
    slot: int | None = None
    guidance: Array | None = None

    @classmethod
    def of(cls, target: Array) -> Self:
        """Return the grid of bare values, with no calendar and no other columns."""
        nothing = np.empty((len(target), 0))
        return cls(
            np.asarray(target, float), nothing, nothing, np.full(len(target), np.nan), np.nan
        )

    @property
    def has_columns(self) -> bool:
        """Whether there is a covariate, or a column known ahead."""
        return bool(self.covariates.shape[1] + self.ahead.shape[1])

    def reaching(self, steps: int) -> Self:
        """Return the grid with ``ahead`` cut, or padded by NaN, to ``steps`` past the end."""
        rows = len(self) + steps
        if rows <= len(self.ahead):
            return replace(self, ahead=self.ahead[:rows])
        unknown = np.full((rows - len(self.ahead), self.ahead.shape[1]), np.nan)
        return replace(self, ahead=np.concatenate([self.ahead, unknown]))

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, rows: slice) -> Self:
        start, stop, _ = rows.indices(len(self))
        overhang = len(self.ahead) - len(self)
        return type(self)(
            self.target[start:stop],
            self.covariates[start:stop],
            self.ahead[start : stop + overhang],
            self.days[start:stop],
            self.step_days,
            None if self.slot is None else self.slot + start,
            None if self.guidance is None else self.guidance[start:stop],
        )
