"""How the GPD fit changes with its threshold, and the threshold that follows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import counted, printable
from tailcast.extremes.data.observed import Observed
from tailcast.extremes.data.scales import Units
from tailcast.extremes.inference.likelihood import IRREGULAR_SHAPE, LEAST_SHAPE
from tailcast.extremes.inference.sample import Sample
from tailcast.extremes.picking.clusters import cluster_peaks, peaks_of

LEAST_PEAKS = 10  # for any fit
_CANDIDATES = 30
_FEWEST = 30  # peaks, above a threshold that is worth comparing
_MOST_A_YEAR = 8  # peaks: more than this are ordinary weather
_DISAGREE = 2.5  # standard errors; wide, since each shape meets many others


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


@dataclass(frozen=True)
class Scan:
    """Fits above ascending thresholds, signed as the observed values are."""

    thresholds: Array
    peaks: Array  # (thresholds, most peaks), padded with NaN
    scale: Array
    shape: Array
    years: float
    separation: float

    @classmethod
    def of(cls, observed: Observed, separation: Any) -> "Scan":
        values = observed.values
        thresholds = _candidates(values)
        if not len(thresholds):
            return cls(thresholds, np.empty((0, 0)), thresholds, thresholds, observed.years, 0.0)
        over, found = np.flatnonzero(values > thresholds[0]), []
        usual = thresholds[len(thresholds) // 3]
        length = peaks_of(observed, usual, separation).separation
        for threshold in thresholds:
            over = over[values[over] > threshold]
            found.append(values[cluster_peaks(observed, over, length)])
        peaks = padded(found)
        peaks[np.array([len(each) < LEAST_PEAKS for each in found])] = np.nan
        units = Units.of_peaks(peaks, thresholds, 1)
        theta = Sample.of("excesses", units.standardise(peaks)).maximise().theta
        scale = np.exp(theta[:, 1]) * units.spread
        return cls(thresholds, peaks, scale, theta[:, 2], observed.years, length)

    @property
    def counts(self) -> Array:
        return np.count_nonzero(~np.isnan(self.peaks), axis=1)

    def choose(self) -> tuple[float, str]:
        """Return the lowest threshold whose shape agrees with every higher one's, and the reason.

        The shapes of nested samples differ with the variance ``(1 + ξ)² (1/n₂ − 1/n₁)``. Low
        thresholds, where clusters run together or peaks are commonplace, are not considered.
        """
        counts, shape = self.counts, self.shape
        fitted = np.flatnonzero(~np.isnan(shape))
        if not len(fitted):
            return np.nan, f"no threshold leaves {LEAST_PEAKS} peaks that can be fitted"
        fitted = fitted[counts[fitted].argmax() :]
        usable = fitted[counts[fitted] >= _FEWEST]
        if not len(usable):
            left = counted(counts[fitted[0]], "peak")
            reason = f"it leaves the most, {left}: too few to compare fits"
            return self.thresholds[fitted[0]], reason
        most = np.maximum(_MOST_A_YEAR * self.years, 2 * _FEWEST)
        rare = usable[~(counts[usable] > most)]
        for k in rare if len(rare) else usable[-1:]:
            higher = usable[(usable > k) & (counts[usable] < 0.8 * counts[k])]
            regular = max(shape[k], IRREGULAR_SHAPE)
            spread = (1 + regular) * np.sqrt(1 / counts[higher] - 1 / counts[k])
            if (np.abs(shape[higher] - shape[k]) <= _DISAGREE * spread).all():
                break
        left = counted(counts[k], "peak")
        if not len(higher):
            return self.thresholds[k], f"it leaves {left}, and a more extreme one leaves too few"
        limit = f"with at most {most:,.0f} peaks " if len(rare) < len(usable) else ""
        return self.thresholds[k], (
            f"it is the mildest {limit}at which the shape ({shape[k]:.2f}, from {left}) agrees "
            "with the shapes beyond it"
        )

    def labelled(self, sign: int) -> Thresholds:
        """Return the scan in the user's sign, with the GPD's large-sample standard errors."""
        kept = ~np.isnan(self.shape)
        u, scale, shape, count = (
            part[kept] for part in (self.thresholds, self.scale, self.shape, self.counts)
        )
        excess = self.peaks[kept] - u[:, None]
        shape = np.where(shape > LEAST_SHAPE, shape, np.nan)  # held at its limit: no estimate
        more = np.where(shape > IRREGULAR_SHAPE, 1 + shape, np.nan)
        variances = {
            "mean_excess": (np.nanmean(excess, axis=1), np.nanvar(excess, axis=1, ddof=1)),
            "shape": (shape, more**2),
            "modified_scale": (scale - shape * u, more * (2 * scale * (scale + u) + more * u**2)),
        }
        table = {"peaks": count}
        for name, (value, variance) in variances.items():
            half_width = 1.96 * np.sqrt(variance / count)
            table |= {
                name: value,
                f"{name}_lower": value - half_width,
                f"{name}_upper": value + half_width,
            }
        chosen, reason = self.choose()
        index = pd.Index(sign * u, name="threshold")
        return Thresholds(pd.DataFrame(table, index).sort_index(), float(sign * chosen), reason)


def padded(rows: list[Array]) -> Array:
    """Return rows of any lengths as one matrix, filled up with NaN."""
    matrix = np.full((len(rows), max(1, *map(len, rows))), np.nan)
    for target, row in zip(matrix, rows, strict=True):
        target[: len(row)] = row
    return matrix


def _candidates(values: Array) -> Array:
    """Return thresholds from the top tenth upwards, each midway between two distinct values.

    On a rounded value itself, a threshold would overstate every excess by half the rounding.
    """
    most = max(len(values) // 10, min(3 * _FEWEST, len(values) // 2))
    if most < LEAST_PEAKS:
        return np.empty(0)
    top = np.sort(np.partition(values, -most - 1)[-most - 1 :])
    distinct = np.unique(top)
    ranks = np.geomspace(LEAST_PEAKS, most, _CANDIDATES).round().astype(int)
    below = np.searchsorted(distinct, top[-1 - ranks])
    below = np.unique(below[below < len(distinct) - 1])
    return (distinct[below] + distinct[below + 1]) / 2
