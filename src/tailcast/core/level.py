"""A level and the side of it that counts as an event."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeAlias

from pandas.api.types import is_list_like

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast.errors import Remedy, TailcastError

Side: TypeAlias = Literal["above", "below"]
Numbers: TypeAlias = float | Sequence[float] | None

TIE = 1e-12  # relative: a computed value this close to a level is on it
ONE_LEVEL = Remedy("Give one level, as {above} or as {below}.", above=..., below=...)


@dataclass(frozen=True)
class Level:
    """The event ``outcome > value`` or ``outcome < value``. A tie is no event.

    The exception is a level that is met by ``reaching`` it: see ``Question.as_meant``.
    """

    value: float
    side: Side = "above"
    reaching: bool = field(default=False, compare=False)

    @classmethod
    def of(cls, above: object, below: object, default: Self | None = None) -> Self:
        """Return the level of a call that takes ``above`` or ``below``, or else the ``default``."""
        if above is None and below is None:
            if default:
                return default
            raise TailcastError("There is no level.", ONE_LEVEL)
        if above is not None and below is not None:
            raise TailcastError(
                f"There is a level on each side: {above!r} and {below!r}.", ONE_LEVEL
            )
        if below is None:
            return cls(checks.number("above", above), "above")
        return cls(checks.number("below", below), "below")

    @property
    def sign(self) -> int:
        """Return the factor that turns this side into the upper one."""
        return 1 if self.side == "above" else -1

    @property
    def asked(self) -> dict[str, Any]:
        """The level as a keyword argument."""
        return {self.side: self.value}

    def crossed(self, outcomes: Array) -> Mask:
        """Return where the event happened. Drop unknown outcomes first: NaN gives False."""
        if self.side == "above":
            return outcomes >= self.value if self.reaching else outcomes > self.value
        return outcomes <= self.value if self.reaching else outcomes < self.value

    def __str__(self) -> str:
        return f"{self.side} {self.value:.12g}"


class Levels(tuple[Level, ...]):
    """The levels of a call. Only if it gave a list (``is_list``) are its answers keyed by level."""

    is_list: bool

    def __new__(cls, levels: Iterable[Level] = (), is_list: bool = False) -> Self:
        made = super().__new__(cls, levels)
        made.is_list = is_list
        return made

    @classmethod
    def of(cls, above: Any, below: Any, default: Level | None = None) -> Self:
        """Return the levels given, each once and in their order; or else the ``default``."""
        if above is None and below is None:
            return cls([default] if default else [])
        side: Side = "below" if above is None else "above"
        given = below if above is None else above
        if not is_list_like(given) or (above is not None and below is not None):
            return cls([Level.of(above, below)])
        distinct = dict.fromkeys(Level(checks.number(side, value), side) for value in given)
        if not distinct:
            raise TailcastError(f"{side} is an empty list. Give one level or more.")
        return cls(distinct, is_list=True)

    @property
    def asked(self) -> dict[str, Any]:
        """The levels as a keyword argument."""
        if self.is_list:
            return {self[0].side: [level.value for level in self]}
        return self.first

    @property
    def first(self) -> dict[str, Any]:
        """The first level, if there is any, as a keyword argument."""
        return self[0].asked if self else {}
