"""What was asked of a record, and the fit that answers it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Mask
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extremes.data.intake import DataMatrix
from tailcast.extremes.data.observed import Observed, RecordKind, Timeline
from tailcast.extremes.data.tail import TailSide
from tailcast.extremes.declustering.blocks import Blocks
from tailcast.extremes.declustering.exceedances import LEAST_PEAKS, Exceedances, threshold_for
from tailcast.extremes.declustering.runs import before_outages, outages_in_words, usual_separation
from tailcast.extremes.families.fit import Fit
from tailcast.extremes.families.gev import fit_gev, fit_gumbel
from tailcast.extremes.families.gpd import fit_peaks
from tailcast.extremes.families.gpd_poisson import fit_gpd_poisson
from tailcast.extremes.families.log_pearson import fit_log_pearson3

MODELS = ("gev", "gumbel", "log-pearson3", "gpd", "gpd-poisson")
_YEARS_FOR_MAXIMA = 10
_SLOW = 2  # peaks a year: with fewer, the yearly extremes tell as much, and are independent
_DRY = 0.05  # the share of years with nothing, from which they would bend a GEV


@dataclass(frozen=True)
class Request:
    """A record, and the arguments of ``return_levels`` on picking out and fitting its extremes."""

    table: DataMatrix
    record: RecordKind
    side: TailSide
    separation: Any
    block: str | int | None
    start_month: int
    coverage: float
    per_year: float | None
    method: str
    shape_prior: tuple[float, float] | None
    trend: bool
    rolling: Any
    floods: dict[str, Any]  # the arguments that only log-Pearson III takes
    bounds: tuple[Any, Any]  # the floor and the ceiling, of all columns or of each

    @cached_property
    def observed(self) -> Observed:
        """The observed values; of a field, those of its fullest cell."""
        values = self.table.values
        column = values[:, np.isnan(values).sum(axis=0).argmin()]
        clock = Timeline.of(self.table.times, self.per_year, self.record)
        return Observed.of(column, clock, self.side.sign)

    @cached_property
    def at_least(self) -> Mask:
        """The rows whose storm may have gone higher unseen: into an outage, or past the bound."""
        observed, positions = self.observed, self.observed.clock.positions
        rows = self.table.values[:, 0] == self.bounds[self.side.sign > 0]
        cut_short = before_outages(observed)
        if len(cut_short):
            storm = usual_separation(observed, self.separation)
            for end in observed.positions[cut_short]:
                rows |= (end - storm <= positions) & (positions <= end)
        return rows

    def outages(self, least: int = 2) -> str:
        """Name the gaps that follow high values, if there are at ``least`` so many."""
        name = self.table.columns.name(0)
        return outages_in_words(self.observed, name, self.table.times, self.side.sign, least)

    def fit_by_default(self) -> tuple[Fit, str]:
        """Return the fit of the model that suits the record, and the reason if it is not plain."""
        if self.floods:
            return self.fit("log-pearson3"), ""
        if self.side.threshold is not None or self.separation is not None:
            return self.fit("gpd"), ""
        if self.by_blocks or (self.trend and not self.table.columns.single):
            return self.fit("gev"), ""
        if self.record == "maxima":
            return self._fit_yearly_values()
        years = self.observed.years
        if years < self.coverage:
            raise TailcastError(
                f"{self.table.columns.name(0)} was observed for {years:.2g} of a year, which "
                "leaves whole seasons unseen. Give a longer record.",
                Remedy("Or name a threshold, {above}, to take the rest as alike.", above=...),
            )
        if self.record == "series" and self._whole_years >= _YEARS_FOR_MAXIMA:
            if self._is_low_flow and not self.trend and self.method == "likelihood":
                return self.fit("log-pearson3"), "That model was used since it stays above 0."
            if (self.rolling is not None and self.side.sign < 0) or self._is_slow:
                return self.fit("gev"), "Yearly extremes were used, since its spells last long."
        return self.fit("gpd"), ""

    def fit(self, model: str) -> Fit:
        if checks.one_of("model", model, MODELS) != "log-pearson3":
            _refuse_unused(model, **dict.fromkeys(self.floods, True))
        fit = self._fit_peaks(model) if model.startswith("gpd") else self._fit_blocks(model)
        return replace(fit, bounds=self.bounds)

    def with_peaks(self, count: int) -> "Request":
        """Return the same request, with the threshold that leaves about so many peaks."""
        threshold = self.side.sign * threshold_for(self.observed, count, self.separation)[0]
        return replace(self, side=TailSide(self.side.sign, threshold))

    @property
    def by_blocks(self) -> bool:
        return self.block is not None or self.start_month != 1

    @property
    def _whole_years(self) -> int:
        """About how many years are observed well enough to give an extreme."""
        observed = self.observed
        if not observed.years > 0:
            return 0
        years = ((observed.positions - observed.positions[0]) // observed.clock.year).astype(int)
        shares = np.bincount(years, observed.spans) / observed.clock.year / observed.season
        return int(np.sum(shares >= self.coverage))

    @property
    def _is_low_flow(self) -> bool:
        """Whether the lows are of a quantity that is bunched against 0, and cannot pass it."""
        if self.side.sign > 0:
            return False
        least, middle, most = np.quantile(-self.observed.values, [0, 0.5, 0.999])
        return bool(0 <= least <= middle / 2 and most > 3 * middle)

    @property
    def _is_slow(self) -> bool:
        """Whether the top tenth of the values makes up few spells, as a lake's level does."""
        observed = self.observed
        if self.trend:  # which makes one long spell of the last years
            return False
        found = Exceedances.beyond(observed, self.side.sign, None, None)
        over = np.mean(observed.values > found.threshold)
        return bool(len(found.places) < _SLOW * observed.years and over > 0.05)

    def _fit_yearly_values(self) -> tuple[Fit, str]:
        values = self.observed.values
        wet = np.count_nonzero(values > 0)
        dry = len(values) - wet
        is_dry = dry >= max(2, _DRY * len(values)) and values.min() == 0 and wet >= LEAST_PEAKS
        if is_dry and self.table.columns.single:
            wetter = self.with_peaks(max(len(values) // 2, LEAST_PEAKS))
            return wetter.fit("gpd"), f"Only the wetter years were fitted, since {dry} are 0."
        return self.fit("gev"), ""

    def _fit_peaks(self, model: str) -> Fit:
        _refuse_unused(model, block=self.by_blocks)
        fit: Fit
        if model == "gpd":
            at_least = self.at_least if self.table.columns.single else None
            choices = self.side, self.separation, self.method, self.shape_prior, self.trend
            fit = fit_peaks(self.table, self.observed.clock, *choices, at_least)
            if self.side.threshold is None:
                fit = fit.averaged()
        else:
            _refuse_unused(model, method=self.method != "likelihood")
            if self.record != "series" or self.observed.season < 1:
                raise TailcastError(f"The model {model} needs a series of whole years. Use gpd.")
            rate = ["season", "season2", "trend"] if self.trend else None
            options = {self.side.beyond: self.side.threshold, "shape_prior": self.shape_prior}
            if self.separation is not None:
                options["separation"] = self.separation
            fit = fit_gpd_poisson(self.table, **options, tail=self.side.name, rate=rate)
        years = self.observed.years
        if years < self.coverage:
            notify(f"Only {years:.2g} of a year was observed: the rest is taken to be alike.")
        return fit

    def _fit_blocks(self, model: str) -> Fit:
        given = self.side.threshold is not None
        _refuse_unused(model, threshold=given, separation=self.separation is not None)
        extremes, per_year = self._block_extremes()
        options: dict[str, Any] = {"tail": self.side.name, "per_year": per_year, "missing": []}
        if model == "log-pearson3":
            _refuse_unused(model, trend=self.trend, method=self.method != "likelihood")
            return fit_log_pearson3(extremes, **options, **self.floods)
        options |= {"method": self.method, "location": "trend" if self.trend else None}
        if model == "gumbel":
            return fit_gumbel(extremes, **options)
        return fit_gev(extremes, **options, shape_prior=self.shape_prior)

    def _block_extremes(self) -> tuple[Any, float]:
        """Return them, and the blocks in a year."""
        if self.record == "maxima":
            return self.table, 1
        block = self.block
        if block is None:
            block = "year" if self.per_year is None else max(round(self.per_year), 1)
        coverage = 0 if self.record == "peaks" else self.coverage
        if block == "year":
            coverage *= self.observed.season
            self.observed.warn_of_season()
        cut = Blocks.of(self.table, self.side.sign, block, self.start_month, coverage)
        extremes, per_year = cut.picked_from(self.table), cut.per_year
        if self.per_year is not None and not isinstance(block, str):
            per_year = self.per_year / block
        blocks = self.observed.years * per_year
        if self.record == "peaks" and len(extremes) < 0.9 * blocks:
            raise TailcastError(
                f"Only {len(extremes):,} of {blocks:,.0f} blocks have a peak in the list, so the "
                "others have no maximum to fit.",
                Remedy("Use {model}, or say {record}.", model="gpd", record="maxima"),
            )
        return extremes, per_year

    def series(self) -> pd.Series:
        """Return the record of one column."""
        columns = self.table.columns
        columns.need_one("Series")
        return pd.Series(self.table.values[:, 0], self.table.times, name=columns.labels[0])


def _refuse_unused(model: str, **given: bool) -> None:
    if unused := [name for name, is_given in given.items() if is_given]:
        raise TailcastError(
            f"The model {model} takes no {' and no '.join(unused)}. Leave that out, or choose "
            f"another model: {', '.join(MODELS)}."
        )
