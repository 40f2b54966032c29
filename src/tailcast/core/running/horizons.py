"""A model's horizons. Inside there are always several; only public answers drop a lone one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd
from pandas.api.types import is_list_like

from tailcast.core.question import Question
from tailcast.errors import Refit, TailcastError
from tailcast.series.axis.axis import Axis

MOST_HORIZONS = 100


@dataclass(frozen=True)
class Horizon:
    """A window's length. ``seen`` is the least and greatest of its outcomes in training."""

    steps: int
    name: str  # as it was given
    seen: tuple[float, float] = (0.0, 0.0)

    @property
    def label(self) -> int | str:
        """Its column in a table: a count as a number, and a duration as it was typed."""
        return self.steps if self.name == str(self.steps) else self.name


class Horizons(tuple[Horizon, ...]):
    """One or more, shortest first. Only if they were given as a list do answers show them."""

    is_list: bool

    def __new__(cls, horizons: Iterable[Horizon] = (), is_list: bool = False) -> Self:
        made = super().__new__(cls, horizons)
        made.is_list = is_list
        return made

    @classmethod
    def of(cls, given: Any, axis: Axis) -> Self:
        """Return those of a fit's ``horizon``."""
        spans = spans_in(given)
        by_steps: dict[int, Horizon] = {}
        for span in spans:
            steps = axis.steps(span)
            if steps in by_steps:
                raise TailcastError(
                    f"The horizons {by_steps[steps].name} and {span} are both "
                    f"{axis.describe(steps)}. Give each once."
                )
            by_steps[steps] = Horizon(steps, str(span))
        return cls(
            [by_steps[steps] for steps in sorted(by_steps)], is_list_like(given) or len(spans) > 1
        )

    @property
    def steps(self) -> list[int]:
        return [horizon.steps for horizon in self]

    @property
    def labels(self) -> pd.Index:
        """The columns of a table by horizon."""
        return pd.Index([horizon.label for horizon in self], name="horizon")

    @property
    def names(self) -> str:
        return ", ".join(horizon.name for horizon in self)

    @property
    def aside(self) -> str:
        """What follows the longest horizon's question, such as " (horizons 1h, 3h)"."""
        return f" (horizons {self.names})" if self.is_list else ""

    def questions(self, question: Question) -> list[Question]:
        """Return the same question over each horizon."""
        return [replace(question, horizon=horizon.steps) for horizon in self]

    def place_of(self, span: object, axis: Axis) -> int:
        """Return which of them a count or a duration is."""
        steps = axis.steps(span)
        if steps not in self.steps:
            raise TailcastError(
                f"There is no horizon of {axis.describe(steps)} here, only {self.names}. Choose "
                "among those.",
                Refit("Or fit with it in {horizon}.", horizon=...),
            )
        return self.steps.index(steps)

    def refuse_list(self, asked: str) -> None:
        """Refuse what is ``asked`` of a list of horizons, but has a meaning only for one."""
        if self.is_list:
            raise TailcastError(
                f"{asked} takes one horizon, but there is a list: {self.names}. Choose one first, "
                f"as in .at({self[-1].label!r})."
            )


def spans_in(given: Any) -> list[Any]:
    """Return the items of a list, or of text such as "1h,3h"; or else the one horizon."""
    spans = list(given) if is_list_like(given) else [given]
    if isinstance(given, str) and "," in given:
        if re.search(r",0\d", given):
            raise TailcastError(
                f'horizon is "{given}". A comma separates horizons, so write a count without one.'
            )
        spans = [part.strip() for part in given.split(",")]
    if not 0 < len(spans) <= MOST_HORIZONS:
        raise TailcastError(f"horizon lists {len(spans):,} horizons; give 1 to {MOST_HORIZONS}.")
    return spans
