"""Environmental contours: the conditions, of two columns together, that bound a design."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast._support.words import counted, printable, stamps, tabulated, with_unit, wrapped
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extremes.data.intake import DataMatrix, table_of
from tailcast.extremes.data.observed import Observed, Timeline, clock_of
from tailcast.extremes.data.scales import Periods
from tailcast.extremes.declustering.exceedances import LEAST_PEAKS, default_count, threshold_for
from tailcast.extremes.declustering.runs import cluster_peaks, outages_in_words, peaks_of
from tailcast.extremes.inference.averaging import PeakSet
from tailcast.extremes.inference.posterior import SHAPE_PRIOR
from tailcast.extremes.inference.terms import as_list
from tailcast.extremes.inference.variates import level_at
from tailcast.series.columns.names import listed, match_columns
from tailcast.series.table import as_frame, by_time

_ANGLES = np.radians(np.arange(0, 360, 5))
_NORMALS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).round(15)
_AXES = [0, len(_ANGLES) // 4]  # the directions in which one column alone is high
_DRAWS = 1024
_LEAST_YEARS = 0.8  # as for return levels: fewer leave whole seasons unseen

MEANING = (
    "The period is that of each straight side of a contour: storms cross its line once in so many "
    "years on average, and a line through a corner somewhat more often. So a structure that is "
    "safe within the contour fails about that often at most, if the conditions in which it fails "
    "form one convex region. The contour as a whole is left several times as often, since storms "
    "leave it on all sides."
)


def contours(
    data: Any,
    *,
    columns: Any = None,
    periods: Any = (1, 20),
    separation: Any = None,
    record: str | None = None,
    per_year: float | None = None,
    missing: Any = None,
) -> "Contours":
    """Return the environmental contour of two columns, for each return period.

    The columns are standardised, and projected on a unit vector θ every 5°. Each projection's peaks
    are fitted as in ``return_levels``, which gives its T-year level ``C(θ)``. The contour bounds
    the points x with ``θ·x ≤ C(θ)`` for all θ, so it is convex, and needs no joint model. A storm
    counts once, however long it lasts. A column that was never negative has no negative corner.

    Parameters
    ----------
    columns
        Two names; by default, the table's only two. Neither may be a compass direction.
    periods
        In years. Each is that of one side of the contour, and not of leaving it anywhere.
    separation, record, per_year
        As in ``fit_gpd``. Rows that lack either column are gaps.

    References
    ----------
    Huseby, Vanem and Natvig (2013), Ocean Engineering 60, 124-135; Derbanne and de Hauteclocque
    (2019), A new approach for environmental contour and multivariate de-clustering, OMAE.
    """
    table, units = _two_columns(data, columns, missing)
    names = list(table.columns.labels)
    clock = clock_of(table, 1, per_year, record)
    observed = Observed.of(table.values[:, 0], clock)
    years, rows = observed.years, table.values
    if np.isnan(years):
        raise TailcastError(
            "The rows have no dates, so a year's length is unknown.",
            Remedy("Give the rows in a year with {per_year}.", per_year=...),
        )
    spread = rows.std(axis=0)
    if years < _LEAST_YEARS or not abs(np.cov(rows.T, ddof=0)[0, 1]) < 0.9999 * spread.prod():
        raise TailcastError(
            f"A contour needs {_LEAST_YEARS} observed years of two columns that vary, and not in "
            f"step. There are {years:.2g} years of {listed(names)}."
        )
    observed.warn_of_season()
    for name, column in zip(names, rows.T, strict=True):
        if outages := outages_in_words(replace(observed, values=column), name, table.times, 1):
            notify(outages)
    asked = sorted(
        {checks.positive("A return period", period) for period in as_list(periods) or [None]}
    )
    asked = [period if period % 1 else int(period) for period in asked]
    variates = Periods(np.ones(1), of_peaks=True).checked_variates(np.array(asked, float))
    centre = rows.mean(axis=0)
    standardised, count = (rows - centre) / spread, default_count(observed)

    def along(normal: Array) -> tuple[Array, float]:
        projected = replace(observed, values=standardised @ normal)
        return _levels(projected, count, years, separation, variates)

    levels, separations = map(np.array, zip(*thread_map(along, _NORMALS), strict=True))
    floors = np.where(rows.min(axis=0) >= 0, 0, -np.inf)
    lines = levels[:, 1].T  # (periods, directions)
    downward = [axis + len(_ANGLES) // 2 for axis in _AXES]
    lines[:, downward] = np.minimum(lines[:, downward], (centre - floors) / spread)
    alone = centre + spread * levels[_AXES].T  # (periods, 3, columns)
    index = pd.MultiIndex.from_product([asked, names], names=["period", "column"])
    found = Contours(
        corners={
            period: pd.DataFrame(np.maximum(centre + spread * _corners(own), floors), columns=names)
            for period, own in zip(asked, lines, strict=True)
        },
        levels=pd.DataFrame(
            alone[:, [1, 0, 2]].swapaxes(1, 2).reshape(-1, 3), index, ["level", "lower", "upper"]
        ),
        lines=dict(zip(asked, lines, strict=True)),
        centre=centre,
        spread=spread,
        separation=float(np.median(separations)),
        years=years,
        units=units,
        data=pd.DataFrame(rows, table.times, names),
    )
    _warn_of_wild_rows(found)
    return found


@dataclass(frozen=True, eq=False, repr=False)
class Contours:
    """Environmental contours, from so many observed ``years`` of ``data``.

    ``levels`` holds each column's own return levels, with 95% intervals. They show how well the
    record fixes the contours, which are posterior medians.
    """

    corners: dict[float, pd.DataFrame]
    levels: pd.DataFrame
    lines: dict[float, Array]  # each direction's level, standardised
    centre: Array
    spread: Array
    separation: float  # in the clock's units
    years: float
    units: dict[Any, str]
    data: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        """Each ``period``'s corners, in order. Beside a wave period, it is ``return_period``."""
        name = "return_period" if "period" in self.data else "period"
        return pd.concat(self.corners, names=[name, None]).reset_index(name).reset_index(drop=True)

    @property
    def design_points(self) -> pd.DataFrame:
        """For each period and column, the corner at which that column is highest."""
        points = {}
        for period, corners in self.corners.items():
            scaled = corners / self.spread
            for name in corners:  # of an edge's two ends, the one where the other is higher too
                points[period, name] = corners.loc[
                    (scaled[name] + 1e-9 * scaled.sum(axis=1)).idxmax()
                ]
        return pd.DataFrame(points).T.rename_axis([self.table.columns[0], "highest"])

    def outside(self, data: Any, *, period: float, missing: Any = None) -> pd.DataFrame:
        """Return one row for each storm that left a contour, from when it was farthest out.

        ``beyond`` says how far, in standard deviations.
        """
        if checks.number("period", period) not in self.lines:
            raise TailcastError(
                f"period is {period}, but the contours are of {listed(self.lines)}."
            )
        rows = self.rows_of(data, missing)
        standardised = (rows.to_numpy() - self.centre) / self.spread
        beyond = np.full(len(standardised), -np.inf)
        for normal, line in zip(_NORMALS, self.lines[period], strict=True):
            np.maximum(beyond, standardised @ normal - line, out=beyond)
        observed = Observed.of(beyond, Timeline.of(rows.index))
        storms = cluster_peaks(observed, np.flatnonzero(beyond > 1e-9), self.separation)
        return rows.iloc[storms].assign(beyond=beyond[storms])

    def rows_of(self, data: Any, missing: Any = None) -> pd.DataFrame:
        """Return a table's rows that have both of the contours' columns."""
        if data is self.data:
            return data
        table = _two_columns(data, list(self.data), missing)[0]
        return pd.DataFrame(table.values, table.times, self.data.columns)

    def label(self, column: Any) -> str:
        """Return a column's name with its unit."""
        return with_unit(column, self.units.get(column) or "")

    def describe(self) -> str:
        """Return what the contours rest on, and how often their own record left them."""
        left = ", and ".join(
            f"{counted(len(self.outside(self.data, period=period)), 'storm')} left the "
            f"{period:,g}-year contour"
            for period in self.lines
        )
        return (
            f"They rest on {self.years:,.1f} observed years, whose peaks were fitted along "
            f"{len(_ANGLES)} directions. In that time {left}."
        )

    def to_dict(self) -> dict[str, Any]:
        facts = {"columns": list(self.data), "units": self.units, "years": self.years}
        tables = {"design_points": self.design_points, "return_levels": self.levels}
        return facts | tables | {"corners": self.table.to_dict("records")}

    def __repr__(self) -> str:
        head = f"Design points of the contours of {' and '.join(map(self.label, self.data))}:"
        points = tabulated(self.design_points, ".4g")
        return printable("\n\n".join([head, points, wrapped(self.describe()), wrapped(MEANING)]))


def _warn_of_wild_rows(found: Contours) -> None:
    """Name the storms that lie farther beyond the longest contour than that is wide."""
    longest = max(found.lines)
    width = np.ptp(found.corners[longest].to_numpy() / found.spread, axis=0).max()
    storms = found.outside(found.data, period=longest)
    if wild := stamps(storms.index[storms["beyond"] > width]):
        notify(f"Far beyond the rest: the rows of {listed(wild)}. Blank any that is an error.")


def _two_columns(data: Any, columns: Any, missing: Any) -> tuple[DataMatrix, dict[Any, str]]:
    """Return the rows that have both columns, ascending, and the columns' units."""
    frame = by_time(as_frame(data), keep=as_list(columns))
    names = match_columns(
        columns if isinstance(columns, str) else as_list(columns), frame, "column"
    )
    names = names or list(frame.select_dtypes("number"))
    table = table_of(frame[names], missing=missing, ordered=True) if len(names) == 2 else None
    if table is None or table.values.shape[1] != 2:
        raise TailcastError(
            f"A contour is of two columns of numbers, but there are: {listed(names)}.",
            Remedy("Name two with {columns}.", columns=...),
        )
    both = ~np.isnan(table.values).any(axis=1)
    if not both.any():
        raise TailcastError(f"No row has a value for both of {listed(names)}.")
    units = {name: frame.attrs.get("units", {}).get(name, "") for name in names}
    return table._replace(values=table.values[both], times=table.times[both]), units


def _levels(
    projected: Observed, count: int, years: float, separation: Any, variates: Array
) -> tuple[Array, float]:
    """Return the 2.5%, 50% and 97.5% points of one direction's levels, and its separation."""
    values = projected.values
    threshold = threshold_for(projected, count, separation)[0]
    places, length = peaks_of(projected, threshold, separation)
    if np.sum(values == values.max()) >= LEAST_PEAKS:  # a limit, such as no rain
        return np.full((3, variates.size), values.max()), length
    if len(places) < LEAST_PEAKS or len(places) * np.exp(variates.min()) < years:
        raise TailcastError(
            f"In one direction there are only {counted(len(places), 'storm')} in {years:.1f} "
            f"years. A contour needs {LEAST_PEAKS}, and one a period. Give a longer record."
        )
    peaks = PeakSet(values[places], np.ones(len(places), bool), threshold, years)
    levels = peaks.posterior(SHAPE_PRIOR, _DRAWS).quantiles(
        lambda theta, y: level_at(theta, y[:, None]), variates, [0.025, 0.5, 0.975]
    )
    return levels[:, 0], length


def _corners(lines: Array) -> Array:
    """Return the corners of the half-planes' intersection, which holds the mean, anticlockwise."""
    from scipy.spatial import HalfspaceIntersection

    planes = np.column_stack([_NORMALS, -np.maximum(lines, 1e-6)])
    corners = HalfspaceIntersection(planes, np.zeros(2)).intersections
    return corners[np.argsort(np.arctan2(corners[:, 1], corners[:, 0]) % (2 * np.pi))]
