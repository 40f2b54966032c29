"""A series that wanders, such as a price or a trend, is modelled by its changes."""

from dataclasses import replace

import numpy as np

from tailcast._support.types import Array
from tailcast.methods.mixture.warp import Warp
from tailcast.methods.robust import tamed, thinned

_LOG_MARGIN = 5.0  # of log likelihood, by which the logarithm must beat the line


def warp_for_steps(values: Array, relative: bool) -> Warp:
    """Return the logarithm or a line, whichever makes the steps likelier. Its unit is a step.

    A ``relative`` question takes the logarithm wherever it is defined.
    """
    observed = values[~np.isnan(values)]
    pairs = thinned(np.arange(len(observed) - 1), 20_000)
    before, after = observed[pairs], observed[pairs + 1]

    def mean_step(warp: Warp) -> float:
        steps = np.abs(tamed(warp.apply(after) - warp.apply(before)))
        return steps.mean() or np.ptp(warp.apply(observed)) / len(observed)

    def likelihood(warp: Warp) -> float:
        stretch = np.hypot(after - warp.anchor, warp.bend)
        return -np.log(mean_step(warp) * stretch).sum()

    best = Warp(observed[0], 1e4 * np.ptp(observed))
    if observed.min() > 0 or observed.max() < 0:
        logarithm = Warp(0.0, 1e-3 * np.abs(observed).min())  # and still defined at 0 and beyond
        if relative or likelihood(logarithm) > likelihood(best) + _LOG_MARGIN:
            best = logarithm
    return replace(best, centre=float(best.apply(observed[0])), unit=mean_step(best))
