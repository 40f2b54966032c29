"""A monotone change of scale under which a series' steps are most nearly alike in size.

The bends of ``Warp.likeliest`` are too sharp for these methods, whose errors have one spread.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.methods.common.character import compounds
from tailcast.methods.common.scaling import Standardiser, rounded

GRAIN = 2.0**-16  # of a warped value: sums of these are exact, and float32 holds them whole
_BENDS = (1.0, 3.0)  # standard deviations. Sharper bends fit the bulk at the cost of the tail
WILDEST = 40.0  # a warped value is learnt from as if it were no larger
_STRAIGHT = 100.0
_TOLL = 0.01  # nats a step that a bend must gain, since a needless one extrapolates badly
_MOST_PAIRS = 5_000


@dataclass(frozen=True)
class RoundedWarp:
    """``asinh((x - anchor) / bend)`` of the standardised value, standardised again."""

    before: Standardiser
    anchor: float = 0.0
    bend: float = _STRAIGHT
    after: Standardiser = Standardiser(0.0, 1 / _STRAIGHT)  # noqa: RUF009 (it is frozen)

    @classmethod
    def of(cls, values: Array, sign: int, lag: int) -> Self:
        """Return the warp of ``sign * values`` that makes changes over ``lag`` steps likeliest."""
        straight = cls(Standardiser.of_bulk(values, sign))
        scaled = straight.before.apply(values)
        pairs = np.flatnonzero(~np.isnan(scaled[lag:] - scaled[:-lag]))
        pairs = pairs[:: len(pairs) // _MOST_PAIRS + 1]
        earlier, later = scaled[pairs], scaled[pairs + lag]
        if len(pairs) < 10 or np.ptp(later - earlier) == 0 or len(np.unique(later)) < 3:
            return straight

        def cost(shape: tuple[float, float]) -> float:
            anchor, bend = shape
            changes = np.arcsinh((later - anchor) / bend) - np.arcsinh((earlier - anchor) / bend)
            return np.log(changes.std() + 1e-12) + np.log(np.hypot(later - anchor, bend)).mean()

        ends = np.quantile(later, [0.001, 0.999]).tolist()
        shapes = [(0.0, _STRAIGHT), *((end, bend) for end in ends for bend in _BENDS)]
        zero = float(straight.before.apply(0.0))
        if compounds(scaled - zero):
            shapes.append((zero, np.abs(later - zero).min() / 100))  # a logarithm, as for a price
        anchor, bend = min(shapes, key=lambda shape: cost(shape) + _TOLL * (shape != shapes[0]))
        after = Standardiser.of_bulk(np.arcsinh((later - anchor) / bend))
        return replace(straight, anchor=anchor, bend=bend, after=after)

    @property
    def sign(self) -> int:
        """-1 if the warp reverses the order of values, and otherwise 1."""
        return 1 if self.before.unit > 0 else -1

    def apply(self, values: Array) -> Array:
        bent = np.arcsinh((self.before.apply(values) - self.anchor) / self.bend)
        return rounded((bent - self.after.centre) / self.after.unit, GRAIN)

    def undo(self, warped: Array) -> Array:
        return self.before.undo(self.anchor + self.bend * np.sinh(self.after.undo(warped)))
