"""Return levels with what they rest on, as numbers and in words."""

import calendar
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.words import (
    BLANK,
    decimals,
    printable,
    significant,
    with_unit,
)
from tailcast.errors import Message
from tailcast.extremes.analysis.groups import ALL, Groups
from tailcast.extremes.analysis.request import Request
from tailcast.extremes.analysis.sensitivity import other_levels, threshold_levels
from tailcast.extremes.families.fit import Fit
from tailcast.extremes.inference.goodness import Goodness
from tailcast.series.columns.names import listed


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """A ``series`` in its ``unit``, its ``fit``, the ``levels``, and the model's ``reason``.

    ``drift``, ``outages`` and ``outliers`` are sentences if the extremes change with time and the
    fit does not, if gaps follow high values, and if a few stand far beyond the rest. With ``by=``,
    the fit is that of all. Of a field there are only the fit and the levels.
    """

    request: Request
    unit: str
    fit: Fit
    levels: Any
    reason: str
    drift: str
    options: dict[str, Any]  # of the intervals
    outages: str = ""
    outliers: str = ""
    by: Groups | None = None

    @property
    def groups(self) -> pd.DataFrame | None:
        """With ``by=``, each group's ``peaks``, ``threshold``, ``years`` and mean ``shape``."""
        return self.by.table if self.by else None

    @property
    def group_names(self) -> list[str]:
        """The groups in words, such as Jan or 30°, and then all."""
        names = list(self.levels.index.unique("group")[:-1])
        if self.by and self.by.grouping.noun == "month":
            names = [calendar.month_abbr[month] for month in names]
        degrees = "°" if self.by and self.by.grouping.noun == "sector" else ""
        return [*(f"{name}{degrees}" for name in names), ALL]

    @property
    def overall(self) -> pd.DataFrame:
        """The levels of the whole record, by period."""
        return self.levels.loc[ALL] if self.by else self.levels

    @property
    def of_kinds(self) -> bool:
        """Whether those come from the fits of several kinds of storm."""
        return self.by is not None and self.by.grouping.noun == "kind"

    @property
    def when(self) -> str:
        """With a trend, the time of the levels, such as " in 2050"; else nothing."""
        if not self.fit.terms.trending:
            return ""
        return f" in {self.options['at'] or int(self.fit.terms.last)}"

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
        """The test of the fit. It is not good if gaps may hide the highest values."""
        seed = self.options["seed"]
        if self.by and self.of_kinds:
            found = self.by.goodness(seed)
        else:
            found = self.fit.goodness_of_fit(seed=seed)
        if self.outages and found.verdict == "good":
            reason = "the record lacks the height of its worst storms"
            return replace(found, verdict="doubtful", reason=reason, overruled=True)
        return found

    @property
    def flaws(self) -> list[str]:
        """What is amiss in the record, in sentences."""
        return [Message(text).cause for text in (self.outliers, self.outages, self.drift) if text]

    @cached_property
    def _by_threshold(self) -> pd.DataFrame:
        fit = replace(self.fit, ensemble=None) if self.of_kinds else self.fit
        return threshold_levels(fit, self.overall.index.max(), **self.options)

    @property
    def climbs(self) -> bool:
        """Whether a higher threshold's longest level lies beyond the lowest one's interval."""
        signed = self.fit.units.sign * self._by_threshold
        return len(signed) > 1 and bool(signed["level"].max() > signed.iloc[0].max())

    @cached_property
    def reach(self) -> float:
        """The longest period, in lengths of the record."""
        years = (
            self.fit.peaks.years
            if self.fit.peaks
            else self.fit.count / self.fit.periods.per_year[0]
        )
        return float(self.overall.index.max() / years)

    @property
    def extrapolation(self) -> str:
        """How far the longest period lies from the record, and whether thresholds agree on it."""
        period = self.overall.index.max()
        said = f"The {period:,g}-year level lies within the record's length."
        if self.reach > 1:
            said = (
                f"The {period:,g}-year level is an extrapolation, to {self.reach:,.1f} times the "
                "record's length, which no test of fit can check."
            )
        if self.climbs:
            said += (
                " It grows with the threshold, as when rare storms of another kind lie among "
                "ordinary ones: design to the interval's far end, or label the kinds."
            )
        elif self.reach > 1:
            said += " Events of a kind that the record hardly holds could pass its interval."
        return said

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """The longest period's level: as given, and by other thresholds, models and no prior."""
        self.fit.columns.need_one("Comparisons of choices")
        period = self.overall.index.max()
        options = self.options | {"interval": None}
        others = other_levels(self.request, self.fit, period, **options)
        given = self.overall.loc[[period]].head(1).set_axis(["As given"])
        return pd.concat([given, self._by_threshold, others]).rename_axis("choice")

    @property
    def spread(self) -> str:
        """How far other choices move the longest period's level, in a sentence."""
        table = self.sensitivity
        if len(table) < 2:
            return "The record allows no other threshold or model to compare."
        text, levels = self.rounded(table)["level"], table["level"]
        return (
            f"Over {len(text)} choices of threshold, model and prior, the "
            f"{self.overall.index.max():,g}-year level runs from {text.iloc[levels.argmin()]} to "
            f"{text.iloc[levels.argmax()]}."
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
        if len(self._by_threshold) > 1:
            said.append(
                f"To allow for the choice of threshold, {len(self._by_threshold)} of them have "
                "equal shares in the posterior."
            )
        bound = self.fit.bounds[self.fit.units.sign > 0]
        if (self.levels == bound).any(axis=None):
            said.append(f"Levels that would pass the bound of {bound:g} are held there.")
        if self.when:
            said.append(f"There is a trend in the model, and these are the levels{self.when}.")
        if self.by:
            said += self.by.basis()
            levels = self.levels["level"].to_numpy().reshape(-1, len(self.overall))
            held = list(compress(self.group_names, (levels[:-1] == levels[-1]).any(axis=1)))
            if held:
                said.append(f"Levels that would pass those of all are held there: {listed(held)}.")
        if not self.outages and self.request.outages(least=1):
            said.append(self.request.outages(least=1))
        return said

    def to_dict(self) -> dict[str, Any]:
        facts = {"target": self.series.name, "unit": self.unit} | self.fit.to_dict()
        facts |= {"record": self.request.record, "drift": Message(self.drift).cause}
        facts |= {"outages": self.outages, "outliers": self.outliers}
        facts |= {"extrapolation": self.extrapolation, "groups": self.groups}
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
        text = table.map(lambda value: format(value, style if abs(value) < 1e15 else ".3g"))
        return text.mask(table.isna(), BLANK)

    @staticmethod
    def rounded_periods(table: pd.DataFrame) -> pd.DataFrame:
        """Return a table of ``Fit.return_period`` as text."""
        table = table.drop(columns="median", errors="ignore")
        text = table.map(lambda years: f"{years:,.0f}" if years > 999 else significant(years, 3))
        text = text.mask(table >= 1e6, "over 1,000,000")
        if "yearly_chance" in table:
            text["yearly_chance"] = table["yearly_chance"].map(
                lambda p: f"{significant(100 * p, 2)}%"
            )
        return text.mask(table.isna(), BLANK).rename(columns={"yearly_chance": "yearly chance"})

    def __repr__(self) -> str:
        if not self.fit.columns.single:
            return printable(
                f"<Return levels, with {self.interval} intervals: {self.fit.describe()}>"
            )
        name = with_unit(self.series.name, self.unit)
        verdict = [str(self.goodness), *self.flaws, self.extrapolation]
        head = f"Return levels of {name}{self.when}, with {self.interval} intervals:"
        levels = self.rounded(self.levels).reset_index().rename(columns={"period": "years"})
        fitted = ", ".join(f"{name} {x:.5g}" for name, x in self.fit.parameters["estimate"].items())
        notes = [*self.basis, self.spread]
        if not self.of_kinds:
            notes.append(f"Parameters: {fitted}.")
        return printable("\n".join([*verdict, head, "", levels.to_string(index=False), "", *notes]))
