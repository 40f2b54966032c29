"""Principal components: the coordinates in which directions are sought, and their first rival."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.threads import serial_blas
from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import TailcastError, notify
from tailcast.extremes.data.intake import Columns, DataMatrix, table_of
from tailcast.extremes.data.years import years_of
from tailcast.extremes.inference.terms import as_list
from tailcast.series.columns.names import listed, plain_name

MOST_RANK = 10_000  # the lesser of rows and columns: the work grows with its cube
_MOST_GAPS_IN_COLUMN, _MOST_GAPS_IN_ROW = 0.5, 0.1
_FEW_AXES = 300  # up to this, finding them all is about as quick as finding the first
_HARMONICS = 4  # of the year, that make the seasonal cycle of daily data


@dataclass(frozen=True, eq=False, repr=False)
class Components:
    """Principal components, strongest first.

    ``patterns`` holds one unit vector a row, with its largest entry positive, and ``projections``
    one column a component. ``explained`` is each one's share of the variance. ``maps`` holds the
    anomaly of one standard deviation along each, in the data's units and form.
    """

    patterns: pd.DataFrame
    projections: pd.DataFrame
    explained: pd.Series
    maps: Any

    def __repr__(self) -> str:
        count = counted(len(self.explained), "principal component")
        return f"<{count}, with {self.explained.sum():.0%} of the variance>"


def pca(
    data: Any, *, components: int = 3, weights: Any = None, remove: Any = None, missing: Any = None
) -> Components:
    """Return the first principal components, or all if there are fewer.

    The other arguments are those of ``directions``.
    """
    cloud = Cloud.of(data, weights, remove, missing, checks.count("components", components))
    count = len(cloud.axes)
    index, shares = pd.RangeIndex(count, name="component"), cloud.shares[:count]
    return Components(
        cloud.patterns(np.eye(count), index),
        pd.DataFrame(cloud.rows, cloud.times, index),
        pd.Series(shares, index, name="explained"),
        cloud.maps(np.diag(cloud.scale * np.sqrt(shares / shares[0])), index),
    )


@dataclass(frozen=True)
class Cloud:
    """With all its axes, ``rows @ axes`` gives back the weighted anomalies: nothing is lost."""

    rows: Array
    axes: Array
    shares: Array  # of the variance
    times: pd.Index
    columns: Columns
    used: Mask
    weights: Array  # of the used columns
    unit: str | None  # of a field

    @classmethod
    def of(
        cls, data: Any, weights: Any, remove: Any, missing: Any, most: int | None = None
    ) -> Self:
        """Return the cloud along all its principal axes, or along the first ``most``."""
        removed = [checks.one_of("remove", name, ("trend", "season")) for name in as_list(remove)]
        table = table_of(data, missing=missing)
        factors = np.sqrt(_weights(weights, table.columns))
        values, times, used = _complete(table, factors > 0)
        size = max(values.max(), -values.min()) or 1.0
        values -= values.mean(axis=0)
        values *= factors[used] / size  # so that no square overflows
        if removed:
            cycles = _cycles(times, removed)
            values -= cycles @ (np.linalg.pinv(cycles, 1e-6) @ values)
        squares, axes, total = _principal(values, most)
        if squares[0] < 1e-24 * values.size:
            raise TailcastError(
                f"The {counted(len(values), 'row')} are constant, or nothing but the trend and the "
                "season, so they point in no direction. Check the data."
            )
        unit = getattr(data, "attrs", {}).get("units") if hasattr(data, "dims") else None
        shares, rows = squares / total, values @ (size * axes.T)
        return cls(rows, axes, shares, times, table.columns, used, factors[used], unit)

    @cached_property
    def scale(self) -> float:
        """The standard deviation of the first principal component."""
        return float(np.hypot.reduce(self.rows[:, 0]) / np.sqrt(len(self.rows)))

    def widened(self, values: Array) -> Array:
        """Return rows over the used columns as rows over all of them, with NaN in the others."""
        wide = np.full((len(values), len(self.used)), np.nan)
        wide[:, self.used] = values
        return wide

    def patterns(self, directions: Array, index: pd.Index) -> pd.DataFrame:
        """Return directions in the data's own columns."""
        return pd.DataFrame(self.widened(directions @ self.axes), index, self.columns.labels)

    def maps(self, points: Array, index: pd.Index) -> Any:
        """Return points of the cloud as anomalies in the data's own units and form."""
        maps = self.columns.spread(self.widened(points @ self.axes / self.weights), index)
        maps.attrs |= {"units": self.unit} if self.unit else {}
        return maps


def _weights(weights: Any, columns: Columns) -> Array:
    """Return each column's weight, of mean 1."""
    grid = columns.grid
    if weights is None:
        return np.ones(len(columns.labels))
    if isinstance(weights, str):
        checks.one_of("weights", weights, ["area"])
        names = [] if grid is None else list(grid.coords)
        if not (found := [name for name in names if plain_name(name) in ("lat", "latitude")]):
            raise TailcastError(
                "Weighing by area needs a field with a coordinate named lat or latitude; it has "
                f"{listed(names)}. Give the weights as numbers instead."
            )
        weights = np.cos(np.radians(grid[found[0]].astype(float))).clip(0)
    try:
        if hasattr(weights, "dims") and grid is not None:
            weights = (grid.copy(data=np.ones(grid.shape)) * weights).transpose(*grid.dims)
        elif hasattr(weights, "items"):
            weights = [weights[label] for label in columns.labels]
        given = np.nan_to_num(np.asarray(weights, float).reshape(len(columns.labels)), posinf=-1)
    except (KeyError, TypeError, ValueError):
        given = np.zeros(1)
    if given.min() < 0 or not given.any():
        raise TailcastError(
            f'weights must be "area", or a number of 0 or more for each of the '
            f"{len(columns.labels):,} columns, not all 0."
        )
    return given / given[given > 0].mean()


def _complete(table: DataMatrix, wanted: Mask) -> tuple[Array, pd.Index, Mask]:
    """Return the rows and columns that are mostly there, in time order."""
    gaps = np.isnan(table.values)
    empty = gaps.all(axis=1).sum()  # rows, which count against no column
    share = 1 - (len(gaps) - gaps.sum(axis=0, dtype=np.int32)) / max(len(gaps) - empty, 1)
    used = wanted & (share <= _MOST_GAPS_IN_COLUMN)
    sparse = wanted & ~used & ((share < 1) | (table.columns.grid is None))
    kept = (gaps & used).sum(axis=1, dtype=np.int32) <= _MOST_GAPS_IN_ROW * used.sum()
    if kept.sum() < 3 or not used.any() or min(kept.sum(), used.sum()) > MOST_RANK:
        raise TailcastError(
            f"The data have {counted(int(kept.sum()), 'row')} and "
            f"{counted(int(used.sum()), 'column')} that are mostly observed. At least 3 rows are "
            f"needed, and either rows or columns must number at most {MOST_RANK:,}."
        )
    rows = np.flatnonzero(kept)
    if isinstance(table.times, pd.DatetimeIndex):
        rows = rows[table.times[rows].argsort(kind="stable")]
    values = table.values if used.all() else table.values[:, used]
    values = values if np.array_equal(rows, np.arange(len(kept))) else values[rows]
    holes = np.isnan(values)
    if filled := int(np.count_nonzero(holes)):
        values = np.where(
            holes, np.nansum(values, axis=0) / np.maximum((~holes).sum(axis=0), 1), values
        )
    repairs = {
        f"left out {counted(int(sparse.sum()), 'column')} over half missing": sparse.any(),
        f"left out {counted(int((~kept).sum()), 'row')} over a tenth missing": not kept.all(),
        f"put the column's mean in {counted(filled, 'gap')}": filled,
    }
    if done := [text for text, needed in repairs.items() if needed]:
        notify(f"For missing values, {' and '.join(done)}.")
    return values, table.times[rows], used


def _cycles(times: pd.Index, removed: list[str]) -> Array:
    """Return the regressors to take out: a constant, a line, and months or harmonics."""
    dated = isinstance(times, pd.DatetimeIndex)
    years = years_of(times)
    years = np.arange(len(times), dtype=float) if np.isnan(years).any() else years
    columns = [np.ones(len(times))]
    if "trend" in removed:
        columns.append((years - years.mean()) / (np.ptp(years) or 1))
    if "season" in removed:
        if not dated or times.hasnans or np.ptp(years) < 1.9:
            raise TailcastError(
                "Removing the season needs rows dated over two years or more; these run from "
                f"{times[0]} to {times[-1]}."
            )
        if np.median(np.diff(years)) > 1 / 14:
            columns += [1.0 * (times.month == month) for month in range(2, 13)]
        else:
            angles = 2 * np.pi * np.outer(np.arange(1, _HARMONICS + 1), years)
            columns += [*np.cos(angles), *np.sin(angles)]
    return np.column_stack(columns)


def _principal(anomalies: Array, most: int | None) -> tuple[Array, Array, float]:
    """Return the sum of squares along each principal axis, the axes, and the sum along all."""
    tall = len(anomalies) >= anomalies.shape[1]
    products = anomalies.T @ anomalies if tall else anomalies @ anomalies.T
    size, total = len(products), float(products.trace())
    if most is not None and size > max(_FEW_AXES, 10 * most) and total > 0:
        from scipy.sparse.linalg import eigsh

        start = np.random.default_rng(0).normal(size=size)
        with serial_blas:  # SciPy's own threads would wait on NumPy's
            squares, vectors = eigsh(products / total, most, which="LA", v0=start)
        squares *= total
    else:
        squares, vectors = np.linalg.eigh(products)
    kept = np.flatnonzero(squares > 1e-13 * squares[-1])[::-1][:most]
    axes = vectors[:, kept].T if tall else (vectors[:, kept] / np.sqrt(squares[kept])).T @ anomalies
    signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
    return squares[::-1], axes * signs[:, None], total
