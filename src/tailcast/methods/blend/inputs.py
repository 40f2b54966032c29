"""The other columns as the two methods get them: chosen on held-out blocks, by whole columns.

The *candidates* are the covariates, with a direction as its sine and cosine, and the periodic means
of any timetable. The network gets them as one guide. ``mixture`` gets those that the guide chose,
and as many more as the record is long enough to bear, since it can use what is not linear.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tailcast._support.threads import thread_map
from tailcast._support.types import Array, Mask
from tailcast.methods.blend.regression import Regression, fit_regression
from tailcast.methods.blend.timetable import LEAST_SKILL, PeriodicMeans, Rehearsal
from tailcast.methods.common.character import is_direction
from tailcast.methods.mixture.examples import Examples
from tailcast.series.grid import Grid

_SPARE_COLUMNS = 3  # that mixture gets, beyond those chosen
_WINDOWS_A_COLUMN = 300  # that do not overlap, for which it gets one more


@dataclass(frozen=True)
class OtherColumns:
    directions: Mask  # among the covariates
    timetable: PeriodicMeans | None
    regression: Regression | None
    kept: Array  # the places of the candidates that mixture gets

    def candidates(self, rows: Grid) -> Grid:
        periodic = self.timetable.columns(rows) if self.timetable else None
        return _candidates(rows, self.directions, periodic)


def choose_columns(past: Grid, group: Sequence[Examples]) -> list[tuple[OtherColumns | None, Grid]]:
    """Return each horizon's columns, or None if there are none; and its candidates in training.

    All horizons keep the same columns, so that ``mixture`` can share its networks among them.
    """
    rehearsals = [Rehearsal.best(past, one.question, one.every_label) for one in group]
    if not any(rehearsal and rehearsal.skill > LEAST_SKILL for rehearsal in rehearsals):
        rehearsals = [None] * len(group)
    if not (group and (past.has_columns or rehearsals[0])):
        nothing = OtherColumns(np.empty(0, bool), None, None, np.empty(0, int))
        return [(nothing if one.question.rolling > 1 else None, past) for one in group]
    directions = np.array([is_direction(column) for column in past.covariates.T], bool)
    grids = [
        _candidates(past.reaching(examples.question.reach), directions, tried and tried.columns)
        for examples, tried in zip(group, rehearsals, strict=True)
    ]
    selections = thread_map(
        lambda k: fit_regression(grids[k], group[k].question, group[k].every_label),
        range(len(group)),
    )
    chosen = np.any([selection.chosen for selection in selections], axis=0)
    gains = np.mean([selection.gains for selection in selections], axis=0)
    spare = _SPARE_COLUMNS + group[-1].windows // group[-1].question.horizon // _WINDOWS_A_COLUMN
    ranked = np.lexsort((-gains, ~chosen))
    kept = np.sort(ranked[: chosen.sum() + spare])
    return [
        (OtherColumns(directions, tried and tried.means, selection.regression, kept), grid)
        for tried, selection, grid in zip(rehearsals, selections, grids, strict=True)
    ]


def _candidates(rows: Grid, directions: Mask, periodic: Array | None) -> Grid:
    columns = [rows.covariates]
    if directions.any():
        angles = np.radians(rows.covariates[:, directions])
        columns = [rows.covariates[:, ~directions], np.sin(angles), np.cos(angles)]
    if periodic is not None:
        columns.append(periodic)
    return replace(rows, covariates=np.hstack(columns)) if len(columns) > 1 else rows
