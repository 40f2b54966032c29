"""The contract between forecasting methods and everything else.

Backtests, streams, saving, plots and the command line know only this.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeAlias, runtime_checkable

from tailcast._support.types import Array, Mask
from tailcast.core.question import Question
from tailcast.series.grid import Grid

State: TypeAlias = Any


class Distribution(Protocol):
    """The outcome's distribution at each wanted origin; NaN where there is no answer.

    ``levels`` and the result hold one value per origin. Both sides are strict, so ties make
    ``below`` differ from ``1 - above``.
    """

    def above(self, levels: Array) -> Array: ...

    def below(self, levels: Array) -> Array: ...


@runtime_checkable
class HasQuantiles(Protocol):
    """A distribution with a faster way to its quantiles than searching ``above``."""

    def quantile(self, chance: float) -> Array:
        """Return the least level that the outcome stays at or under with this chance."""


@runtime_checkable
class Divisible(Distribution, Protocol):
    """A distribution that can answer for some of its origins, at the cost of those alone."""

    def at(self, origins: Array) -> Self:
        """Return it at some of its origins, given by their ascending places, which may repeat."""


@runtime_checkable
class HasPaths(Protocol):
    """A distribution that comes from whole, equally likely futures."""

    def paths(self) -> Iterator[Array]:
        """Yield consecutive chunks of origins, shape (origins, members, reach).

        Values are in the target's units. A member that does not exist is all NaN.
        """


class Predictor(Protocol):
    """A fitted method: a frozen dataclass that ``core.arrays`` can turn into arrays and back."""

    def start(self) -> State:
        """Return the state before any row. Its size stays bounded however many rows follow."""

    def advance(self, state: State, rows: Grid, wanted: Mask) -> tuple[State, Distribution]:
        """Take in the next rows, and answer for those of them that are ``wanted``.

        Only rows with an observed target are wanted. ``state`` is left as it was. A batch forecast
        is one call and a stream is many: any chunking of the rows gives the same answers.
        """


@runtime_checkable
class Method(Protocol):
    """A way to forecast, with its options: a frozen dataclass, which may have ``traits``."""

    def fit(self, past: Grid, question: Question, seed: int) -> Predictor: ...


@runtime_checkable
class FitsHorizons(Protocol):
    """A method that shares its work among horizons. Any other is fitted once for each."""

    def fit_horizons(
        self, past: Grid, questions: Sequence[Question], seed: int
    ) -> tuple[Predictor, ...]:
        """Return a predictor for each question. They differ only in horizon, shortest first."""


@dataclass(frozen=True)
class Traits:
    """What a method is for and what it can take, so that refusals are written once."""

    name: str
    use: str = ""  # one line on when to choose it
    covariates: bool = False
    known_ahead: bool = False
    one_level: bool = False  # learns the question's level; gives no other, and no quantile
    paths: bool = False
    rules: bool = False  # takes ``rolling`` and ``lasting`` itself, and so sees the raw series
    needs_examples: bool = True  # learns from the record's windows, so needs many that differ


def as_asked_of(method: Method, question: Question) -> Question:
    """Return the question that a method is handed: the plain one, unless it takes rules."""
    return question if traits_of(method).rules else question.plain


def traits_of(method: Method) -> Traits:
    """Return a method's traits. One that states none is handed whatever the user names."""
    unstated = Traits(type(method).__name__, covariates=True, known_ahead=True)
    return getattr(method, "traits", unstated)
