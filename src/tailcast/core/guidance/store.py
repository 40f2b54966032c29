"""A stream's runs."""

from dataclasses import replace

import numpy as np

from tailcast._support.types import Array
from tailcast.core.guidance.summaries import Guide
from tailcast.series.axis.axis import Axis
from tailcast.series.runs.archive import Runs

_AHEAD = 256  # origins that are summarised together


class RunStore:
    """Keeps the runs that may yet be used, and what they say at the next few origins."""

    def __init__(self, guide: Guide) -> None:
        self.guide = guide
        self._first = 0
        self._summaries = np.empty(0)

    def add(self, runs: Runs, axis: Axis, slot: int | None) -> None:
        """Take in runs, and forget those that are too old for a ``slot`` of the axis."""
        guide = replace(self.guide, archive=self.guide.archive.updated(runs), axis=axis)
        self.guide = guide if slot is None else guide.needed_from(slot)
        self._summaries = np.empty(0)

    def at(self, axis: Axis, slot: int) -> Array:
        """Return the ``guidance`` of one row."""
        if axis is not self.guide.axis or not 0 <= slot - self._first < len(self._summaries):
            self.guide = replace(self.guide, axis=axis)
            self._first = slot
            self._summaries = self.guide.summaries(slot, _AHEAD)
        return self._summaries[slot - self._first, None]
