"""Return levels by month, by sector of direction, or by kind of storm.

A group's level is the one that the values in that group pass once in T years of the whole record.
Each group is declustered by itself, so a storm that spans two counts in both.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extremes.analysis.request import Request
from tailcast.extremes.data.intake import table_of
from tailcast.extremes.declustering.exceedances import (
    LEAST_PEAKS,
    enough_peaks,
    just_under,
    padded,
    top_of,
)
from tailcast.extremes.declustering.runs import cluster_peaks, usual_separation
from tailcast.extremes.families.fit import Fit
from tailcast.extremes.families.sample_fit import chances_of_peaks
from tailcast.extremes.inference.averaging import PeakSet, combined
from tailcast.extremes.inference.goodness import Goodness
from tailcast.extremes.inference.posterior import Prior
from tailcast.extremes.inference.sample import Sample
from tailcast.series.columns.names import listed

ALL = "all"
_MOST_GROUPS = 72
_PEAKS_A_YEAR, _FEWEST = 3, 60  # wanted of a group, so that it has a 1-year level
_SPREAD = 0.1  # τ, assumed: the deviation of the groups' true shapes about their mean
_WORST = 10  # values, none of which should lack a direction
_DRAWS = 2048
_MONTH_DAYS = np.array([31, 28.2425, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


@dataclass(frozen=True)
class Grouping:
    """Each row's place among the ``names``, or -1; ``noun`` is month, sector or kind."""

    noun: str
    names: list[Any]
    codes: Array

    @classmethod
    def of(cls, labels: pd.Series | None, sectors: Any, times: pd.Index) -> Self:
        """Group ascending rows by a column, which may be in another order; with None, by month."""
        if labels is None:
            if sectors is not None or not isinstance(times, pd.DatetimeIndex):
                raise TailcastError("Months need rows with dates, and take no sectors.")
            return cls("month", list(range(1, 13)), times.month.to_numpy() - 1)
        labels = labels[labels.index.notna()].sort_index(kind="stable")
        if not labels.index.equals(times):
            labels = labels.groupby(level=0).last().reindex(times)
        if sectors is not None:
            return cls._of_directions(labels, checks.count("sectors", sectors, least=2))
        is_compass = labels.dtype.kind in "iuf" and labels.nunique() > 12
        labels = labels.convert_dtypes()  # 1, and not 1.0
        if labels.hasnans:
            labels = labels.astype(object).fillna("unlabelled")
        codes, names = pd.factorize(labels, sort=True)
        if is_compass or len(names) > _MOST_GROUPS or ALL in list(names):
            raise TailcastError(
                f"{labels.name} has {len(names):,} distinct values. Kinds take up to 12 numbers or "
                f"{_MOST_GROUPS} words, other than {ALL!r}.",
                Remedy("If they are directions in degrees, give {sectors}.", sectors=12),
            )
        return cls("kind", names.tolist(), codes)

    @classmethod
    def _of_directions(cls, labels: pd.Series, sectors: int) -> Self:
        degrees = table_of(labels, missing=[]).values[:, 0]
        low, high = np.fmin.reduce(degrees), np.fmax.reduce(degrees)
        least = 0 if high > 180 else -180
        # Radians and tens of degrees stay within 36.
        if not (least <= low and high <= 360 and max(high, -low) > 36) or sectors > _MOST_GROUPS:
            raise TailcastError(
                f"There may be up to {_MOST_GROUPS} sectors, of directions in degrees, but "
                f"{labels.name} runs from {low:g} to {high:g}.",
                Remedy("Name any code for no direction with {missing}.", missing=...),
            )
        codes = np.nan_to_num(np.floor(degrees * sectors / 360 + 0.5) % sectors, nan=-1)
        centres = np.round(np.arange(sectors) * 360 / sectors, 2).tolist()
        return cls("sector", [x if x % 1 else int(x) for x in centres], codes.astype(int))

    def years(self, request: Request) -> Array:
        """Return each group's exposure: the whole record, less what would have hidden its storms.

        That is a month's own gaps, and the share of the highest tenth that has no direction.
        """
        observed = request.observed
        codes = self.codes[observed.seen]
        if self.noun == "month" and not observed.clock.events:
            return np.bincount(codes, observed.spans, 12) / _MONTH_DAYS
        known = np.mean(codes[observed.values >= np.quantile(observed.values, 0.9)] >= 0)
        lost = np.count_nonzero(codes[np.argsort(observed.values)[-_WORST:]] < 0)
        if lost or known < 0.95:
            notify(
                f"There is no direction for {lost} of the {_WORST} most extreme values, and "
                f"{1 - known:.0%} of the top tenth. They count as gaps, so if storms caused that, "
                "the sectors' levels are too mild."
            )
        return np.full(len(self.names), observed.years * known)


@dataclass(frozen=True)
class Groups:
    """The ``fits`` of the groups that have peaks, and a ``table`` of what each rests on."""

    grouping: Grouping
    fits: dict[Any, Fit]
    table: pd.DataFrame
    overall: Fit
    residuals: Array  # of all their peaks, each as a variate of its own group's tail

    @classmethod
    def of(cls, grouping: Grouping, request: Request, fit: Fit) -> Self:
        """Fit each group, in the units of the whole record's fit of peaks."""
        assert fit.peaks and fit.shape_prior
        observed, sign = request.observed, request.side.sign
        standardised = fit.units.standardise(sign * observed.values)[0]
        codes, exact = grouping.codes[observed.seen], ~request.at_least[observed.seen]
        length = usual_separation(observed, request.separation)
        sets, facts = {}, {}
        for code, years in enumerate(grouping.years(request)):
            places, level = _peaks(request, codes == code, sign * fit.peaks.threshold, length)
            name = grouping.names[code]
            facts[name] = len(places), sign * level, years
            if len(places):
                threshold = fit.units.standardise(np.array([sign * level])).item()
                reference = years * fit.periods.per_year[0]
                as_seen = exact[places] | ~exact[places].any()  # bounds alone would fix no tail
                sets[name] = PeakSet(standardised[places], as_seen, threshold, reference)
        if not sets:
            raise TailcastError(f"No {grouping.noun} has peaks to fit. Check its column.")
        excesses = padded([peaks.values - peaks.threshold for peaks in sets.values()])
        sample = Sample.of("excesses", excesses / np.nanmean(excesses, 1)[:, None], fit.shape_prior)
        modes = sample.newton(np.zeros(3), sample.free).theta
        priors = _borrowed(modes[:, 2], sample.counts, fit.shape_prior)
        posteriors = {
            name: peaks.posterior(prior, _DRAWS)
            for (name, peaks), prior in zip(sets.items(), priors, strict=True)
        }
        table = pd.DataFrame(facts.values(), list(facts), ["peaks", "threshold", "years"])
        shapes = {name: own.weights[0] @ own.draws[0, :, 2] for name, own in posteriors.items()}
        table["shape"] = [shapes.get(name, np.nan) for name in facts]
        fits = {name: replace(fit, ensemble=own) for name, own in posteriors.items()}
        if grouping.noun == "kind":
            lowest = np.array([peaks.threshold for peaks in sets.values()])
            fit = replace(fit, ensemble=combined(list(posteriors.values()), lowest))
        residuals = sample.variates(modes)[~np.isnan(excesses)]
        return cls(grouping, fits, table.rename_axis("group"), fit, residuals)

    def levels(self, overall: pd.DataFrame, options: dict[str, Any]) -> pd.DataFrame:
        """Return each group's levels, held within the ``overall`` ones, and then those.

        A group has no level for a period in which it has less than one peak on average.
        """
        found = {}
        nearer = np.minimum if self.overall.units.sign > 0 else np.maximum
        for name, facts in zip(self.grouping.names, self.table.itertuples(), strict=True):
            found[name] = overall * np.nan
            if name in self.fits:
                found[name] = nearer(
                    self.fits[name].return_level(overall.index, **options), overall
                )
                found[name].loc[facts.peaks * overall.index < facts.years] = np.nan
        return pd.concat(found | {ALL: overall}, names=["group"])

    def goodness(self, seed: int) -> Goodness:
        """Test the groups' own fits together."""
        shape, rng = self.table["shape"].mean(), np.random.default_rng(seed)
        prior = self.overall.shape_prior
        return Goodness.of(*chances_of_peaks(self.residuals, shape, prior, 500, rng))

    def basis(self) -> list[str]:
        noun = self.grouping.noun
        said = [
            f"Each {noun} has its own peaks, counted over the whole record, and borrows from the "
            "others' shapes. One with too few peaks for a period has no level."
        ]
        if noun == "kind":
            counts = listed(f"{name} {count:,}" for name, count in self.table["peaks"].items())
            return [*said, f"The levels of all add up the rates of the kinds' peaks: {counts}."]
        if noun == "sector":
            said.append("A sector is named for its centre, in degrees.")
        return [
            *said,
            f"A design to each {noun}'s own level is passed more often than that of all.",
        ]


def _peaks(request: Request, member: Mask, overall: float, length: float) -> tuple[Array, float]:
    """Return a group's peaks and its threshold: the ``overall`` one, unless lower gives more."""
    observed = request.observed
    values, own = observed.values, observed.values[member]
    places, threshold = (
        cluster_peaks(observed, np.flatnonzero(member & (values > overall)), length),
        overall,
    )
    wanted = round(max(_FEWEST, _PEAKS_A_YEAR * observed.years))
    for takes_all in (observed.clock.events, True):  # a rare group needs all its values
        top = top_of(own, takes_all)
        if len(places) < wanted and len(top) > 1 and top[0] > top[-1]:
            more = enough_peaks(
                observed, np.flatnonzero(member & (values > top[-1])), top, wanted, length
            )
            level = float(just_under(top, np.sort(values[more])[-wanted:][0]))
            if np.sum(values[more] > level) > len(places):
                places, threshold = more[values[more] > level], level
        if len(places) >= 2 * LEAST_PEAKS:
            break
    if len(places) >= 2 * LEAST_PEAKS and own.min() > threshold:  # a kind that starts far above it
        threshold = float(just_under(top_of(own, True), own.min()))
    return places, threshold


def _borrowed(shapes: Array, counts: Array, prior: Prior) -> list[Prior]:
    """Return each group's prior on its shape, given the others' estimates.

    True shapes are normal about a mean that has the ``prior``, with the deviation τ. An estimate
    from n peaks has a variance of about 1/n, so it weighs ``1 / (1/n + τ²)`` in that mean.
    """
    mean, deviation = prior
    weights = 1 / (1 / counts + _SPREAD**2)
    precision = deviation**-2 + weights.sum() - weights
    means = (mean * deviation**-2 + weights @ shapes - weights * shapes) / precision
    deviations = np.minimum(np.sqrt(_SPREAD**2 + 1 / precision), deviation)
    return list(zip(means.tolist(), deviations.tolist(), strict=True))
