"""The default threshold, and how the GPD fit changes with its threshold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import printable
from tailcast.extremes.data.observed import Observed
from tailcast.extremes.data.scales import Units
from tailcast.extremes.inference.likelihood import IRREGULAR_SHAPE, LEAST_SHAPE
from tailcast.extremes.inference.sample import Sample
from tailcast.extremes.picking.clusters import cluster_peaks, usual_separation

LEAST_PEAKS = 10  # for any fit
_PEAKS_A_YEAR = 8  # more are ordinary weather, and fewer leave the shape to chance
_FEWEST = 60  # peaks, however short the record
_CANDIDATES = 30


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
    values = observed.values
    top = _top(observed)
    best = np.empty(0)
    if len(top) > LEAST_PEAKS:
        length = usual_separation(observed, separation)
        over = np.flatnonzero(values > top[-1])
        rank = count
        while len(best) < count:
            rank = min(rank, len(top) - 1)
            peaks = values[cluster_peaks(observed, over[values[over] > top[rank]], length)]
            best = max(best, peaks, key=len)
            if rank == len(top) - 1:
                break
            rank = round(rank * np.clip(count / max(len(peaks), 1), 1.2, 2))
    if len(best) < LEAST_PEAKS:
        return np.nan, f"no threshold leaves {LEAST_PEAKS} peaks"
    threshold = float(_just_under(top, np.sort(best)[-count:][0]))
    if len(best) < count:
        return threshold, "no other leaves more peaks"
    if count > _FEWEST and observed.years > 0:
        return threshold, f"it leaves about {count / observed.years:.0f} peaks a year"
    return threshold, f"it leaves about {count:,} peaks"


def scanned(observed: Observed, chosen: float, separation: Any, sign: int) -> pd.DataFrame:
    """Return the table of ``Thresholds``, with the GPD's large-sample standard errors."""
    values = observed.values
    top = _top(observed)
    levels = top[np.geomspace(LEAST_PEAKS, len(top), _CANDIDATES).round().astype(int) - 1]
    thresholds = np.union1d(_just_under(top, levels[levels > top[-1]]), chosen)
    length = usual_separation(observed, separation)
    over = np.flatnonzero(values > thresholds[0])
    found = [values[cluster_peaks(observed, over[values[over] > u], length)] for u in thresholds]
    count = np.array([len(each) for each in found])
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


def _top(observed: Observed) -> Array:
    """Return the values that may be peaks, descending, and then the next one down.

    That is the top tenth of a long series, the top half of a short one, and all of a list.
    """
    values = observed.values
    if observed.clock.record == "peaks" and len(distinct := np.unique(values)) > 1:
        return np.append(-np.sort(-values), 2 * distinct[0] - distinct[1])
    most = max(len(values) // 10, min(90, len(values) // 2))
    return -np.sort(np.partition(-values, most)[: most + 1]) if most else values


def _just_under(top: Array, levels: Array) -> Array:
    """Return thresholds midway from these values down to the next distinct ones.

    On a rounded value itself, a threshold would overstate every excess by half the rounding.
    """
    return (levels + top[np.searchsorted(-top, -levels, "right")]) / 2
