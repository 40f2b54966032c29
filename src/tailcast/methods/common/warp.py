"""A monotone change of scale that takes the skew out of a series."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.signal.robust import bulk_range, observed_sample, thinned, winsorise

_BENDS = (30, 5, 2, 1, 0.5, 0.25, 0.1, 0.03)  # in deviations: from a line to nearly a logarithm
_RESTRAINT = 1.5  # the likeliest bend suits the bulk; the tail does better with a gentler one
_MARGIN = 10.0  # of log likelihood, within which the straighter warp is kept
_LOG_MARGIN = 5.0  # of log likelihood, by which the logarithm must beat the line


@dataclass(frozen=True)
class Warp:
    """``(asinh((y - anchor) / bend) - centre) / unit``."""

    anchor: float
    bend: float
    centre: float = 0.0
    unit: float = 1.0

    @classmethod
    def likeliest(cls, values: Array, *earlier: Array, overlap: int = 1) -> Self:
        """Return the warp under which ``values`` are most nearly normal, with a constant spread,
        about a linear function of the ``earlier`` ones (Box and Cox 1964).

        Of the warps that the data cannot tell apart, it is the straightest. ``overlap`` is the
        count of neighbouring values that share their information.
        """
        sample = observed_sample(values)
        if not len(sample) or sample[0] == sample[-1]:
            return cls(0.0, 1.0, 0.0, np.inf)
        low, high = bulk_range(sample)
        bulk = np.clip(thinned(sample, 2_000), low, high)
        rows = np.flatnonzero(~np.isnan(sum(earlier, values)))
        columns = np.array([column[thinned(rows, 3_000)] for column in (values, *earlier)])
        columns = np.clip(columns, 2 * low - high, 2 * high - low)
        deviation = max(bulk.std(), 1e-3 * (high - low))
        anchors = np.tile([low, high], len(_BENDS))
        bends = deviation * np.repeat(_BENDS, 2)
        costs = _costs(columns, anchors, bends)
        margin = _MARGIN * overlap / max(len(rows), 1) + 1e-6
        best = np.argmax(costs <= costs.min() + margin)
        anchor, bend = anchors[best], _RESTRAINT * bends[best]
        warped = np.arcsinh((np.append(bulk, [low, high]) - anchor) / bend)
        return cls(anchor, bend, warped.mean(), warped.std())

    @classmethod
    def of_steps(cls, values: Array, relative: bool = False) -> Self:
        """Return the warp for a series that wanders, in units of its mean step.

        It is the logarithm or a line, whichever makes the steps likelier under a Laplace law.
        A ``relative`` question takes the logarithm wherever it is defined.
        """
        observed = values[~np.isnan(values)]
        pairs = thinned(np.arange(len(observed) - 1), 20_000)
        before, after = observed[pairs], observed[pairs + 1]

        def mean_step(warp: Warp) -> float:
            steps = np.abs(winsorise(warp.apply(after) - warp.apply(before)))
            return steps.mean() or np.ptp(warp.apply(observed)) / len(observed)

        def log_likelihood(warp: Warp) -> float:
            stretch = np.hypot(after - warp.anchor, warp.bend)
            return -np.log(mean_step(warp) * stretch).sum()

        best = cls(observed[0], 1e4 * np.ptp(observed))
        if observed.min() > 0 or observed.max() < 0:
            logarithm = cls(0.0, 1e-3 * np.abs(observed).min())  # still defined at 0 and beyond
            if relative or log_likelihood(logarithm) > log_likelihood(best) + _LOG_MARGIN:
                best = logarithm
        return replace(best, centre=float(best.apply(observed[0])), unit=mean_step(best))

    def apply(self, values: Array) -> Array:
        return (np.arcsinh((values - self.anchor) / self.bend) - self.centre) / self.unit

    def undo(self, warped: Array) -> Array:
        return self.anchor + self.bend * np.sinh(np.clip(self.centre + self.unit * warped, -99, 99))


def _costs(columns: Array, anchors: Array, bends: Array) -> Array:
    """Return each warp's mean negative log likelihood of the first column, given the others."""
    if columns.shape[1] < 10:
        return np.zeros(len(bends))
    scaled = (columns - anchors[:, None, None]) / bends[:, None, None]
    warped = np.arcsinh(scaled)
    warped -= warped.mean(axis=2, keepdims=True)
    products = warped @ warped.transpose(0, 2, 1)
    products += np.eye(len(columns)) * (1e-9 * products[:, :1, :1] + 1e-300)
    unexplained = 1 / np.linalg.inv(products)[:, 0, 0]
    return np.log(unexplained) / 2 + np.log(bends) + np.log1p(scaled[:, 0] ** 2).mean(axis=1) / 2
