"""Return levels with what they rest on, as numbers and in words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.words import (
    BLANK,
    decimals,
    percent,
    printable,
    significant,
    with_unit,
)
from tailcast.extremes.analysis.request import Request
from tailcast.extremes.analysis.sensitivity import NO_PRIOR, other_levels
from tailcast.extremes.families.fit import Fit
from tailcast.extremes.inference.goodness import Goodness


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """A ``series`` in its ``unit``, its ``fit``, the ``levels``, and the model's ``reason``.

    ``drift`` is a sentence if the extremes clearly change with time, and the fit does not. Of a
    field there are only the fit and the levels.
    """

    request: Request
    unit: str
    fit: Fit
    levels: Any
    reason: str
    drift: str
    options: dict[str, Any]  # of the intervals

    @cached_property
    def series(self) -> pd.Series:
        return self.request.series()

    @property
    def whole(self) -> bool:
        """Whether the series is more than one extreme a year."""
        return self.request.record != "maxima"

    @property
    def interval(self) -> str:
        """The intervals in words, such as "95% profile"."""
        kind = self.options["interval"] or self.fit.intervals[0]
        return f"{100 * self.options['confidence']:g}% {kind}"

    @cached_property
    def goodness(self) -> Goodness:
        """The test of the fit."""
        return self.fit.goodness_of_fit(seed=self.options["seed"])

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """The longest period's level: as given, and by other thresholds, models and no prior."""
        self.fit.columns.need_one("Comparisons of choices")
        period = self.levels.index.max()
        options = self.options | {"interval": None}
        others = other_levels(self.request, self.fit, period, **options)
        given = self.levels.loc[[period]].head(1).set_axis(["As given"])
        return pd.concat([given, others]).rename_axis("choice")

    @property
    def spread(self) -> str:
        """How far other choices move the longest period's level, in a sentence."""
        table = self.sensitivity.drop(NO_PRIOR, errors="ignore")
        if len(table) < 2:
            return "The record allows no other threshold or model to compare."
        text = self.rounded(table)["level"]
        levels = table["level"]
        period = self.levels.index.max()
        return (
            f"Over {len(text)} choices of threshold and model, the {period:,g}-year "
            f"level runs from {text.iloc[levels.argmin()]} to {text.iloc[levels.argmax()]}."
        )

    @property
    def basis(self) -> list[str]:
        """What was fitted to what, and why, in sentences."""
        head, *choices = self.fit.basis()
        said = [head]
        if self.reason:
            said.append(self.reason)
        if not self.whole:
            said.append("Each value was taken as one year's extreme.")
        if self.request.rolling is not None:
            said.append(f"The values are means over {self.request.rolling}.")
        said += choices
        if self.fit.terms.trending:
            when = self.options["at"] or "the record's end"
            said.append(f"There is a trend in the model, and the levels are those of {when}.")
        return said

    def to_dict(self) -> dict[str, Any]:
        facts = {"target": self.series.name, "unit": self.unit} | self.fit.to_dict()
        facts |= {"record": self.request.record, "drift": self.drift}
        facts |= {"verdict": self.goodness.verdict, "p_value": self.goodness.p_value}
        facts |= {"interval": self.interval, "basis": self.basis}
        return facts | {"return_levels": self.levels, "sensitivity": self.sensitivity}

    @staticmethod
    def rounded(table: pd.DataFrame) -> pd.DataFrame:
        """Return levels as text, to two figures of the shortest reach of an interval."""
        reaches = np.abs(table[["lower", "upper"]].to_numpy() - table[["level"]].to_numpy())
        width = 2 * reaches.min(initial=np.inf, where=reaches > 0)
        places = decimals(width, 2) if 0 < width < np.inf else 3
        style = f",.{max(places, 0)}f" if -9 < places < 9 else ".4g"
        return table.map(lambda value: format(value, style if abs(value) < 1e15 else ".3g"))

    @staticmethod
    def rounded_periods(table: pd.DataFrame) -> pd.DataFrame:
        """Return a table of ``Fit.return_period`` as text."""
        text = table.map(
            lambda years: significant(years, 3, ",") if years < 1e6 else "over 1,000,000"
        )
        if "yearly_chance" in table:
            text["yearly_chance"] = table["yearly_chance"].map(percent)
        return text.mask(table.isna(), BLANK).rename(
            columns={"yearly_chance": "mean yearly chance"}
        )

    def __repr__(self) -> str:
        if not self.fit.columns.single:
            return printable(
                f"<Return levels, with {self.interval} intervals: {self.fit.describe()}>"
            )
        name = with_unit(self.series.name, self.unit)
        verdict = filter(None, [str(self.goodness), self.drift])
        head = f"Return levels of {name}, with {self.interval} intervals:"
        levels = self.rounded(self.levels).rename_axis("years").reset_index().to_string(index=False)
        fitted = ", ".join(f"{name} {x:.5g}" for name, x in self.fit.parameters["estimate"].items())
        notes = [*self.basis, self.spread, f"Parameters: {fitted}."]
        return printable("\n".join([*verdict, head, "", levels, "", *notes]))
