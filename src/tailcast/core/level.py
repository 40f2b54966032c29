"""A level and the side of it that counts as an event."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast.errors import TailcastError

Side: TypeAlias = Literal["above", "below"]

TIE = 1e-12  # relative: a computed value this close to a level is on it


@dataclass(frozen=True)
class Level:
    """The event ``outcome > value`` or ``outcome < value``. A tie is never an event."""

    value: float
    side: Side = "above"

    @classmethod
    def of(cls, above: object, below: object) -> Self:
        """Return the level of a call that takes ``above=`` or ``below=``, and needs one."""
        if (above is None) == (below is None):
            raise TailcastError(
                f"Give one level, as above= or as below=; got above={above!r}, below={below!r}."
            )
        if below is None:
            return cls(checks.number("above", above), "above")
        return cls(checks.number("below", below), "below")

    @property
    def sign(self) -> int:
        """Return the factor that turns this side into the upper one."""
        return 1 if self.side == "above" else -1

    def crossed(self, outcomes: Array) -> Mask:
        """Return where the event happened. Drop unknown outcomes first: NaN gives False."""
        return outcomes > self.value if self.side == "above" else outcomes < self.value

    def __str__(self) -> str:
        return f"{self.side} {self.value:.12g}"
