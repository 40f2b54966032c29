"""Whether ``mixture`` has seen states like the present."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.types import Array
from tailcast.methods.mixture.features import STATE, Rows

_BLOCKS = 32  # that the training record is cut into
_CUSHION = 0.2  # of a feature's deviation, added to the spread of its blocks' extremes

# Familiarity falls a little for an ordinary storm, and to nothing for an incident.
_NOVELTIES = np.array([0.0, 0.5, 1.5, 3.2])
_FAMILIARITIES = np.array([1.0, 0.75, 0.65, 0.0])


@dataclass(frozen=True)
class Experience:
    """Compares each feature of the present state with its extremes in blocks of the record.

    The *novelty* is how far any feature lies past the outer quartile of those extremes, in their
    interquartile ranges. So one long incident in training is not mistaken for experience.
    """

    fences: Array  # rows: the lower and upper fence of each feature, and the unit beyond each
    gain: float  # that turns the present's ``excess`` into its feature's units

    @classmethod
    def of(cls, table: Array, gain: float, spacing: float = 1.0) -> Self:
        """Rows ``spacing`` origins apart miss some extremes, so their blocks are longer.

        About as many states are then novel as with every row.
        """
        blocks = round(_BLOCKS / spacing**0.15)
        starts = np.arange(blocks) * len(table) // blocks
        minima = np.sort(np.minimum.reduceat(table, starts)[:, STATE], axis=0)
        maxima = np.sort(np.maximum.reduceat(table, starts)[:, STATE], axis=0)
        low = blocks // 4
        high = blocks - 1 - low
        units = [each[high] - each[low] + _CUSHION for each in (minima, maxima)]
        return cls(np.array([minima[low], maxima[high], *units], float), gain)

    def novelties(self, rows: Rows) -> Array:
        """Return each origin's novelty: 0 for a familiar state."""
        novelties = np.empty(len(rows.table))
        _measure(rows.table, rows.excess, self.gain, STATE, self.fences, novelties)
        return novelties


def familiarity(novelties: Array) -> Array:
    """Return the share of its usual trust that ``mixture`` keeps at each novelty."""
    return np.interp(novelties, _NOVELTIES, _FAMILIARITIES)


@jit
def _measure(
    table: Array, excess: Array, gain: float, columns: Array, fences: Array, novelties: Array
) -> None:
    for i in range(len(table)):
        novelty = 0.0
        for k in range(len(columns)):
            value = table[i, columns[k]] + (gain * excess[i] if k == 0 else 0.0)
            if value < fences[0, k]:
                novelty = max(novelty, (fences[0, k] - value) / fences[2, k])
            elif value > fences[1, k]:
                novelty = max(novelty, (value - fences[1, k]) / fences[3, k])
        novelties[i] = novelty
