"""What is asked of a series: which outcome, over which window."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from tailcast._support import checks
from tailcast._support.words import after_number
from tailcast.core.level import Level, Side
from tailcast.errors import TailcastError
from tailcast.series.record import Schema

Outcome: TypeAlias = Literal["max", "min", "end", "sum", "rise", "fall"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

_PHRASES = {
    "max": "the highest {0} in",
    "min": "the lowest {0} in",
    "end": "{0} at the end of",
    "sum": "the total {0} over",
    "rise": "the {1}rise of {0} in",
    "fall": "the {1}fall of {0} in",
}


@dataclass(frozen=True)
class Question:
    """An outcome over the window ``(origin + lead, origin + lead + horizon]``, in steps.

    ``level`` is read only by the methods that learn one level.
    """

    horizon: int
    lead: int = 0
    outcome: Outcome = "max"
    relative: bool = False
    level: Level | None = None

    def __post_init__(self) -> None:
        checks.count("horizon", self.horizon)
        checks.count("lead", self.lead, least=0)
        checks.one_of("outcome", self.outcome, OUTCOMES)
        if self.relative and not self.is_change:
            raise TailcastError(
                f'relative=True needs outcome="rise" or "fall"; the outcome is "{self.outcome}". '
                'A drop of over 5% is outcome="fall" with above=0.05.'
            )
        if self.level:
            self.check_side(self.level.side)

    @property
    def reach(self) -> int:
        """The steps from an origin to the end of its window."""
        return self.lead + self.horizon

    @property
    def is_change(self) -> bool:
        """Whether the outcome is measured from the value at the origin."""
        return self.outcome in ("rise", "fall")

    @property
    def gain(self) -> int:
        """The outcome of a series that stays at 1."""
        return 0 if self.is_change else self.horizon if self.outcome == "sum" else 1

    def describe(self, schema: Schema) -> str:
        """Return the question in words, such as "the highest WVHT in the next 12 hours"."""
        what = _PHRASES[self.outcome].format(schema.target, "relative " if self.relative else "")
        span = schema.axis.describe(self.horizon)
        if self.lead:
            return f"{what} the {span} starting {schema.axis.describe(self.lead)} ahead"
        return f"{what} the next {span.removeprefix('1 ')}"

    def describe_level(self, level: Level, schema: Schema) -> str:
        """Return a level in words, such as "above 4 m", or "above 5%" for a relative change."""
        words = f"{level}{after_number(schema.unit)}"
        if self.relative:
            words = f"{level.side} {100 * level.value:.12g}%"
        if self.is_change and level.value < 0:  # often typed for a drop, which is a positive fall
            opposite = "rise" if self.outcome == "fall" else "fall"
            return f"{words} (a negative {self.outcome} is a {opposite})"
        return words

    def check_side(self, side: Side) -> None:
        """Refuse the two pairs of side and outcome that are easily misread."""
        if (self.outcome, side) == ("max", "below"):
            raise TailcastError(
                'below on the outcome "max" would mean "stays below for the whole window". '
                'For "dips below", use outcome="min". For "stays at or below", take 1 minus above.'
            )
        if (self.outcome, side) == ("min", "above"):
            raise TailcastError(
                'above on the outcome "min" would mean "stays above for the whole window". '
                'For "rises above", use outcome="max". For "stays at or above", take 1 minus below.'
            )
