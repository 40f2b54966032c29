"""Peaks over a threshold: picking them, and choosing the threshold."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import counted, printable
from tailcast.errors import TailcastError
from tailcast.extremes.data.intake import DataMatrix, table_of
from tailcast.extremes.data.observed import Observed, Timeline, clock_of
from tailcast.extremes.data.scales import Units
from tailcast.extremes.data.tail import TailSide
from tailcast.extremes.declustering.runs import (
    cluster_peaks,
    intervals_estimate,
    peaks_of,
    usual_separation,
)
from tailcast.extremes.inference.likelihood import IRREGULAR_SHAPE, LEAST_SHAPE
from tailcast.extremes.inference.sample import Sample

_GIVEN = "it was given"  # the reason for a user's own threshold
LEAST_PEAKS = 10  # for any fit
_PEAKS_A_YEAR = 8  # more are ordinary weather, and fewer leave the shape to chance
_FEWEST = 60  # peaks, however short the record. Both were chosen on the benchmark level_coverage
_CANDIDATES = 30  # thresholds in a scan


def peaks(
    series: Any,
    *,
    above: float | None = None,
    below: float | None = None,
    tail: str | None = None,
    separation: Any = None,
    missing: Any = None,
) -> pd.Series:
    """Return the most extreme value of each cluster beyond a threshold, indexed by its time.

    Parameters
    ----------
    above, below
        The threshold; a value equal to it is not beyond it. Without one, ``thresholds`` chooses
        it in the ``tail`` named, by default ``"upper"``.
    separation
        A duration or a count of steps: a longer wait between exceedances starts a new cluster.
        0 keeps every exceedance. By default it follows from the extremal index (Ferro and Segers
        2003), up to three days or a spell's own length; it is 0 if they do not clearly cluster.

    Examples
    --------
    >>> peaks([0, 4, 6, 0, 5, 0, 0, 0, 7], above=3, separation=2).to_dict()
    {2: 6.0, 8: 7.0}
    """
    table, side = _one_column(series, missing, "Peaks"), TailSide.of(tail, above, below)
    found = Exceedances.of(table, 0, Timeline.of(table.times), side, separation)
    if not len(found.places):
        raise TailcastError(f"There are no peaks of {table.columns.name(0)}: {found.shortfall()}.")
    return found.series(table)


def extremal_index(
    series: Any, *, above: float | None = None, below: float | None = None, missing: Any = None
) -> float:
    """Return the extremal index θ beyond a threshold: about 1 over the mean size of a cluster.

    This is the intervals estimator of Ferro and Segers (2003), J. R. Stat. Soc. B 65, 545-556,
    from 0 to 1. Waits count observed steps, so that a gap is not taken for a calm spell.
    """
    table, side = _one_column(series, missing, "Extremal indices"), TailSide.of(None, above, below)
    checks.number("above or below", side.threshold)
    values = side.sign * table.values[~np.isnan(table.values)]
    over = np.flatnonzero(values > side.sign * side.threshold)
    if len(over) < 3:
        raise TailcastError(
            f"Only {len(over)} of {counted(len(values), 'value')} lie beyond {side.threshold:g}, "
            "and the extremal index needs 3. Choose a less extreme threshold."
        )
    return intervals_estimate(np.diff(over))


def thresholds(
    series: Any,
    *,
    tail: str = "upper",
    separation: Any = None,
    per_year: float | None = None,
    record: str | None = None,
    missing: Any = None,
) -> "Thresholds":
    """Fit the GPD above a range of thresholds, and choose one.

    The choice leaves about 8 peaks a year, and at least 60. The arguments are ``fit_gpd``'s.
    """
    table, sign = _one_column(series, missing, "Thresholds"), TailSide.of(tail).sign
    clock = clock_of(table, sign, per_year, record)
    found = Exceedances.of(table, 0, clock, TailSide(sign), separation)
    if np.isnan(found.threshold):
        raise TailcastError(f"{table.columns.name(0)} has no threshold: {found.shortfall()}.")
    scan = scanned(found.observed, found.threshold, separation, sign)
    return Thresholds(scan, sign * found.threshold, found.reason)


@dataclass(frozen=True)
class Exceedances:
    """One column's peaks. ``threshold`` is signed as the observed values are."""

    observed: Observed
    sign: int
    threshold: float
    reason: str
    places: Array
    separation: float

    @classmethod
    def of(
        cls, table: DataMatrix, column: int, clock: Timeline, side: TailSide, separation: Any
    ) -> Self:
        observed = Observed.of(table.values[:, column], clock, side.sign)
        return cls.beyond(observed, side.sign, side.for_column(table.columns, column), separation)

    @classmethod
    def beyond(cls, observed: Observed, sign: int, level: float | None, separation: Any) -> Self:
        """Return the peaks beyond a level in the user's sign, or beyond the default one."""
        if level is None:
            threshold, reason = threshold_for(observed, default_count(observed), separation)
        else:
            threshold, reason = sign * level, _GIVEN
        return cls(observed, sign, threshold, reason, *peaks_of(observed, threshold, separation))

    @property
    def values(self) -> Array:
        """The peaks, in the user's sign."""
        return self.sign * self.observed.values[self.places]

    def series(self, table: DataMatrix) -> pd.Series:
        times = table.times[self.observed.rows(self.places)]
        return pd.Series(self.values, times, name=table.columns.labels[0])

    def sentences(self) -> list[str]:
        """Return why the threshold was taken, and what counts as one event."""
        clock, season = self.observed.clock, self.observed.season
        said = []
        if self.reason != _GIVEN:
            said.append(f"That threshold was taken because {self.reason}.")
        if clock.record == "peaks":
            said.append("The rows were taken as a list of peaks, with calm between them.")
        if season < 1:
            said.append(f"Each season of {12 * season:.1f} months counts as a year.")
        if self.separation:
            said.append(f"A wait of over {clock.words(self.separation)} starts a new event.")
        elif clock.record != "maxima":
            said.append("Each exceedance is an event.")
        return said

    def shortfall(self) -> str:
        """Return why there are not more peaks."""
        values = self.observed.values
        seen = counted(len(values), "value")
        if not len(values) or np.ptp(values) == 0:
            return f"it is {'constant' if len(values) else 'empty'}, with {seen}. Check the column"
        piled = np.sum(values == values.max())
        if np.isnan(self.threshold) and piled >= LEAST_PEAKS:
            return (
                f"{piled:,} of its {seen} equal the most extreme one, "
                f"{self.sign * values.max():.6g}. That is a limit, not a tail"
            )
        if np.isnan(self.threshold):
            return f"it has {seen}, and {self.reason}. Give a longer record"
        return (
            f"{np.count_nonzero(values > self.threshold):,} of its {seen} lie beyond "
            f"{self.sign * self.threshold:.6g}, in {counted(len(self.places), 'cluster')}, and the "
            f"most extreme is {self.sign * values.max():.6g}. Choose a less extreme threshold"
        )


def _one_column(series: Any, missing: Any, what: str) -> DataMatrix:
    table = table_of(series, missing=missing, ordered=True)
    table.columns.need_one(what)
    return table


@dataclass(frozen=True, eq=False, repr=False)
class Thresholds:
    """A range of thresholds, the one chosen, and why.

    ``table`` has a row for each threshold: its ``peaks``, their ``mean_excess``, the ``shape``, and
    the ``modified_scale`` σ − ξu. The last three have 95% limits, such as ``shape_lower``. Where
    the GPD holds, the mean excess is linear in the threshold and the other two are constant.
    """

    table: pd.DataFrame
    chosen: float
    reason: str

    def __repr__(self) -> str:
        return printable(f"<Threshold {self.chosen:.6g}: {self.reason}>")


def default_count(observed: Observed) -> int:
    """Return how many peaks are wanted; twice the root of the values' count, if undated."""
    if np.isnan(observed.years):
        return round(max(_FEWEST, 2 * len(observed.values) ** 0.5))
    return round(max(_FEWEST, _PEAKS_A_YEAR * observed.years))


def threshold_for(observed: Observed, count: int, separation: Any) -> tuple[float, str]:
    """Return the threshold that leaves about so many peaks, or else the most, and the reason."""
    top = top_of(observed.values, observed.clock.events)
    best = np.empty(0)
    if len(top) > LEAST_PEAKS:
        over = np.flatnonzero(observed.values > top[-1])
        length = usual_separation(observed, separation)
        best = observed.values[enough_peaks(observed, over, top, count, length)]
    if len(best) < LEAST_PEAKS:
        return np.nan, f"no threshold leaves {LEAST_PEAKS} peaks"
    threshold = float(just_under(top, np.sort(best)[-count:][0]))
    if len(best) < count:
        return threshold, "no other leaves more peaks"
    if count > _FEWEST and observed.years > 0:
        return threshold, f"it leaves about {count / observed.years:.0f} peaks a year"
    return threshold, f"it leaves about {count:,} peaks"


def enough_peaks(observed: Observed, over: Array, top: Array, count: int, length: float) -> Array:
    """Decluster ever more of the places ``over``, whose values are ``top``, to get so many peaks.

    A low level joins storms, so if none gives enough, the one that gives the most is kept.
    """
    best, rank = over[:0], count
    while len(best) < count:
        rank = min(rank, len(top) - 1)
        peaks = cluster_peaks(observed, over[observed.values[over] > top[rank]], length)
        best = max(best, peaks, key=len)
        if rank == len(top) - 1:
            break
        rank = round(rank * np.clip(count / max(len(peaks), 1), 1.2, 2))
    return best


def scanned(observed: Observed, chosen: float, separation: Any, sign: int) -> pd.DataFrame:
    """Return the table of ``Thresholds``, with the GPD's large-sample standard errors.

    For n peaks, ``n Var ξ = (1 + ξ)²``, ``n Var σ = 2σ² (1 + ξ)`` and ``n Cov = −σ (1 + ξ)``.
    """
    values = observed.values
    top = top_of(values, observed.clock.events)
    levels = top[np.geomspace(LEAST_PEAKS, len(top), _CANDIDATES).round().astype(int) - 1]
    thresholds = np.union1d(just_under(top, levels[levels > top[-1]]), chosen)
    length = usual_separation(observed, separation)
    over = np.flatnonzero(values > thresholds[0])
    found = [values[cluster_peaks(observed, over[values[over] > u], length)] for u in thresholds]
    count = np.array([len(peaks) for peaks in found])
    peaks = np.where(count[:, None] < LEAST_PEAKS, np.nan, padded(found))
    units = Units.of_peaks(peaks, thresholds, 1)
    theta = Sample.of("excesses", units.standardise(peaks)).maximise().theta
    kept = ~np.isnan(theta[:, 2])
    u = thresholds[kept]
    excess = peaks[kept] - u[:, None]
    scale = (np.exp(theta[:, 1]) * units.spread)[kept]
    shape = np.where(theta[:, 2] > LEAST_SHAPE, theta[:, 2], np.nan)[kept]  # at -1, no estimate
    more = np.where(shape > IRREGULAR_SHAPE, 1 + shape, np.nan)
    variances = {
        "mean_excess": (np.nanmean(excess, axis=1), np.nanvar(excess, axis=1, ddof=1)),
        "shape": (shape, more**2),
        "modified_scale": (scale - shape * u, more * (2 * scale * (scale + u) + more * u**2)),
    }
    table = {"peaks": count[kept]}
    for name, (value, variance) in variances.items():
        half_width = 1.96 * np.sqrt(variance / count[kept])
        table |= {
            name: value,
            f"{name}_lower": value - half_width,
            f"{name}_upper": value + half_width,
        }
    return pd.DataFrame(table, pd.Index(sign * u, name="threshold")).sort_index()


def padded(rows: list[Array]) -> Array:
    """Return rows of any lengths as one matrix, filled up with NaN."""
    matrix = np.full((len(rows), max(1, *map(len, rows))), np.nan)
    for target, row in zip(matrix, rows, strict=True):
        target[: len(row)] = row
    return matrix


def top_of(values: Array, is_list: bool) -> Array:
    """Return the values that may be peaks, descending, and then the next one down.

    That is the top tenth of a long series, the top half of a short one, and all of a list.
    """
    distinct = np.unique(values) if is_list else values[:0]
    if len(distinct) > 1:
        return np.append(-np.sort(-values), 2 * distinct[0] - distinct[1])
    most = max(len(values) // 10, min(90, len(values) // 2))
    return -np.sort(np.partition(-values, most)[: most + 1]) if most else values


def just_under(top: Array, levels: Array) -> Array:
    """Return thresholds midway from these values down to the next distinct ones.

    On a rounded value itself, a threshold would overstate every excess by half the rounding.
    """
    return (levels + top[np.searchsorted(-top, -levels, "right")]) / 2
