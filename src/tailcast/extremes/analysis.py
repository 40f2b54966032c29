"""Return levels with all that they rest on, in numbers and in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.words import counted, printable
from tailcast.extremes.exceedances import GIVEN
from tailcast.extremes.fitted import Fit
from tailcast.extremes.gpd import GpdFit
from tailcast.extremes.gpd_poisson_fit import GpdPoissonFit
from tailcast.extremes.years import years_of

_PARAMETERS = ("location", "scale", "shape", "threshold", "rate", "dry_share")
_FACTS = (*_PARAMETERS, "years", "log_likelihood", "aic")
_CLEAR_DRIFT = 2.8  # standard errors: a steady record reaches it one time in 200
_YEARS_FOR_DRIFT = 4  # in fewer, the seasons alone bunch the peaks


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """A ``series`` in its ``unit``, its ``fit``, the ``levels``, and the model's ``reason``."""

    series: pd.Series
    unit: str
    fit: Fit
    levels: pd.DataFrame
    reason: str
    options: dict[str, Any]  # of the intervals
    whole: bool  # the series is more than its extremes
    separation: Any
    per_year: float | None

    @property
    def interval(self) -> str:
        """The intervals in words, such as "95% profile"."""
        kind = self.options["interval"] or self.fit.intervals[0]
        return f"{100 * self.options['confidence']:g}% {kind}"

    @property
    def basis(self) -> list[str]:
        """What was fitted to what, and why, in sentences."""
        fit, upper = self.fit, self.fit.tail == "upper"
        what = f"{fit.count:,} block {'maxima' if upper else 'minima'}"
        said = [self.reason] if self.reason else []
        if isinstance(fit, GpdFit | GpdPoissonFit):
            what = (
                f"{counted(fit.count, 'peak')} {'above' if upper else 'below'} "
                f"{fit.threshold:.6g}, in {fit.years:,.1f} observed years"
            )
            if fit.reason != GIVEN:
                said.append(f"That threshold was taken because {fit.reason}.")
            apart = f"A wait of over {fit.separation} starts a new event."
            said.append("Each exceedance is an event." if fit.separation == "0 steps" else apart)
        if dry := getattr(fit, "dry_share", 0):
            said.append(f"{dry:.0%} of them are 0, and the parameters are those of the others.")
        if "trend" in (name for _, name in fit.terms.chosen):
            at = self.options["at"]
            when = "the record's end" if at is None else at
            said.append(f"There is a trend in the model, and the levels are those of {when}.")
        elif abs(drift := self._drift()) > _CLEAR_DRIFT:
            said.append(
                f"The extremes clearly {'grow' if drift > 0 else 'ease'} with time, which these "
                "levels ignore: compare trend=True (--trend)."
            )
        return [f"{fit.family} fit by {fit.method} to {what}.", *said]

    def to_dict(self) -> dict[str, Any]:
        fit = self.fit
        facts = {"target": self.series.name, "unit": self.unit, "model": fit.family}
        facts |= {name: getattr(fit, name) for name in ("method", "tail", "count")}
        facts |= {name: getattr(fit, name) for name in _FACTS if hasattr(fit, name)}
        shown = {"parameters": fit.parameters, "interval": self.interval, "basis": self.basis}
        return facts | shown | {"return_levels": self.levels}

    @staticmethod
    def rounded(table: pd.DataFrame) -> pd.DataFrame:
        """Return levels as text, to two figures of the shortest reach of an interval."""
        reaches = np.abs(table[["lower", "upper"]].to_numpy() - table[["level"]].to_numpy())
        width = 2 * reaches.min(initial=np.inf, where=reaches > 0)
        decimals = 1 - int(np.floor(np.log10(width))) if 0 < width < np.inf else 3
        style = f",.{max(decimals, 0)}f" if -9 < decimals < 9 else ".4g"
        return table.map(lambda value: format(value, style if abs(value) < 1e15 else ".3g"))

    def __repr__(self) -> str:
        unit = f" ({self.unit})" if self.unit else ""
        head = f"Return levels of {self.series.name}{unit}, with {self.interval} intervals:"
        levels = self.rounded(self.levels).rename_axis("years").reset_index().to_string(index=False)
        fitted = ", ".join(f"{name} {x:.5g}" for name, x in self.fit.parameters["estimate"].items())
        return printable("\n".join([head, "", levels, "", *self.basis, f"Parameters: {fitted}."]))

    def _drift(self) -> float:
        """Return, in standard errors, how far the extremes grow with time.

        For maxima that is Spearman's test; for peaks, Laplace's of their place in the record.
        """
        extremes = self.fit.extremes
        times = years_of(extremes.index)
        if not isinstance(self.fit, GpdFit | GpdPoissonFit):
            ranks = pd.DataFrame({"time": times, "size": self.fit.units.sign * extremes.to_numpy()})
            return float(ranks.rank().corr().iloc[0, 1] * np.sqrt(len(ranks) - 1))
        if self.fit.years < _YEARS_FOR_DRIFT:
            return 0.0
        observed = np.sort(years_of(self.series.dropna().index))
        places = np.searchsorted(observed, times) / len(observed)
        return float((places.mean() - 0.5) * np.sqrt(12 * len(places)))
