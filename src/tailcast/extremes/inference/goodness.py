"""Whether the extremes look like a sample from the distribution that was fitted to them."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from tailcast._support.types import Array

_DOUBTFUL, _POOR = 0.05, 0.01  # p-values


@dataclass(frozen=True)
class Goodness:
    """A test of fit: its ``p_value``, a ``verdict`` of good, doubtful or poor, and the ``reason``.

    Two statistics are set against records that are simulated from the fit and fitted again. One is
    like Anderson and Darling's, ``Σ (s_i − p_i)² / (p_i (1 − p_i))``, for the fitted chance ``s_i``
    of passing the i-th most extreme of n values, and ``p_i = i / (n + 1)``. The other is ``s_1``,
    since one value far beyond the fit matters most. The p-value is twice the lesser of theirs.
    """

    p_value: float
    verdict: Literal["good", "doubtful", "poor"]
    reason: str
    overruled: bool = False  # by a flaw in the record, which the test cannot see

    @classmethod
    def of(
        cls,
        observed: Array,
        simulated: Array,
    ) -> Self:
        """Compare chances, which may be only the least of n, with those of records (samples, n)."""
        ranks = len(observed)
        records = np.sort(simulated[~np.isnan(simulated).any(axis=1)], axis=1)
        chances = np.vstack([_untied(observed), records[:, :ranks]])
        expected = np.arange(1, ranks + 1) / (simulated.shape[1] + 1)
        distances = (chances - expected) ** 2 @ (1 / (expected * (1 - expected)))
        of_all = np.mean(distances >= distances[0])
        of_record = np.mean(chances[:, 0] <= chances[0, 0]) if chances[0, 0] else 0
        p_value = min(1.0, 2 * float(min(of_all, max(of_record, 1 / len(chances)))))
        if p_value >= _DOUBTFUL:
            return cls(p_value, "good", "the extremes scatter about the model as chance would")
        reason = "the extremes stray from the model further than chance would"
        if of_record <= of_all:
            reason = "the most extreme value lies further out than the model allows"
        return cls(p_value, "doubtful" if p_value >= _POOR else "poor", reason)

    def __str__(self) -> str:
        """Return the verdict. Doubling makes a high p-value a mere bound, which is not shown."""
        if self.overruled:
            return f"The fit is {self.verdict}: {self.reason}."
        p_value = f"= {self.p_value:.2g}" if self.p_value <= 0.5 else "over 0.5"
        return f"The fit is {self.verdict}: {self.reason} (p {p_value})."


def _untied(chances: Array) -> Array:
    """Spread equal chances evenly over their share of the line, so that rounding is no misfit."""
    distinct, counts = np.unique(chances, return_counts=True)
    if len(distinct) < 2:
        return chances
    around = np.pad(distinct, 1, "reflect", reflect_type="odd")
    edges = ((around[1:] + around[:-1]) / 2).clip(0, 1)
    spread = np.interp(np.arange(len(chances)) + 0.5, np.r_[0, np.cumsum(counts)], edges)
    return np.where(np.repeat(counts > 1, counts), spread, np.sort(chances))
