"""The generalised extreme value distribution, for block maxima and the r largest."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError
from tailcast.extremes.data.intake import Columns
from tailcast.extremes.data.scales import Units
from tailcast.extremes.data.tail import LEAST_MAXIMA, Maxima
from tailcast.extremes.data.years import years_of
from tailcast.extremes.families.sample_fit import (
    USE_LIKELIHOOD,
    SampleFit,
    checked_method,
    estimate_of,
    warn_of_limits,
    why_unfitted,
)
from tailcast.extremes.inference.posterior import checked_prior
from tailcast.extremes.inference.sample import Sample
from tailcast.extremes.inference.terms import (
    SEASONS,
    TREND,
    Terms,
    aligned,
    as_list,
    warn_of_lacking,
)


def fit_gev(
    maxima: Any,
    *,
    tail: str | None = None,
    method: str = "likelihood",
    shape_prior: tuple[float, float] | None = None,
    location: Any = None,
    scale: Any = None,
    shape: Any = None,
    covariates: Any = None,
    per_year: float | None = None,
    missing: Any = None,
) -> "GevFit":
    """Fit the GEV, ``P(maximum ≤ x) = exp(−(1 + ξ (x − μ) / σ)^(−1/ξ))``, to block maxima.

    The fit is the same in any units. NaN is left out. Fewer than 8 maxima, a constant column and a
    fit that does not converge are refused; among many columns they give NaN, with a notice.

    Parameters
    ----------
    maxima
        A Series or an array; or a table or a field, for one fit a column.
    tail
        ``"lower"`` for minima, which is the default for those of ``block_minima``.
    method
        ``"likelihood"``, with the shape kept above -1, or ``"l-moments"``.
    shape_prior
        The mean and deviation of a normal prior on ξ. Levels are then the posterior's.
    location, scale, shape
        What μ, ln σ and ξ vary with, linearly: ``"trend"``, ``"season"`` (one cycle a year),
        ``"season2"`` (two), and the names of covariates. Time is the index: dates, or years.
    covariates
        A table with a row for each maximum; or one indexed by year, or by time, of which the latest
        not after each maximum is taken. If no term names them, all act on the location.
    per_year
        The blocks in a year. By default it follows from their dates, and without dates is 1.

    References
    ----------
    Coles (2001), An Introduction to Statistical Modeling of Extreme Values, chapters 3 and 6.

    Examples
    --------
    >>> fit = fit_gev(np.random.default_rng(0).gumbel(10, 2, 5000))
    >>> round(fit.location), round(fit.scale), abs(fit.shape) < 0.05
    (10, 2, True)
    """
    given = Maxima.of(maxima, tail, per_year, missing)
    return _fit_maxima("GEV", given, method, shape_prior, (location, scale, shape), covariates)


def fit_gumbel(
    maxima: Any,
    *,
    tail: str | None = None,
    method: str = "likelihood",
    location: Any = None,
    scale: Any = None,
    covariates: Any = None,
    per_year: float | None = None,
    missing: Any = None,
) -> "GevFit":
    """Fit the GEV with its shape held at 0. The arguments are those of ``fit_gev``.

    Its intervals are narrower only because they take the shape as known.
    """
    given = Maxima.of(maxima, tail, per_year, missing)
    return _fit_maxima("Gumbel", given, method, None, (location, scale), covariates)


def fit_r_largest(
    largest: Any,
    *,
    r: int | None = None,
    tail: str | None = None,
    shape_prior: tuple[float, float] | None = None,
    location: Any = None,
    scale: Any = None,
    shape: Any = None,
    covariates: Any = None,
    per_year: float | None = None,
    missing: Any = None,
) -> "GevFit":
    """Fit the GEV of block maxima to the ``r`` most extreme events of each block (Smith 1986).

    ``largest`` has one row a block, as from ``r_largest``; a block with fewer events uses those it
    has. ``r`` is by default all the columns. The other arguments are those of ``fit_gev``.
    """
    given = Maxima.of(largest, tail, per_year, missing)
    r = len(given.values) if r is None else checks.count("r", r)
    if r > len(given.values):
        raise TailcastError(f"r is {r}, but the table has {counted(len(given.values), 'column')}.")
    ranked = -given.sign * np.sort(-given.sign * given.values, axis=0)[:r]
    first = replace(given, values=ranked[:1], columns=Columns(pd.Index([None]), single=True))
    first, terms, design = _with_terms(first, (location, scale, shape), covariates)
    least = LEAST_MAXIMA + 2 * len(terms.owner)
    units = Units.of_maxima(first.usable(least), given.sign)
    held = (~np.isnan(ranked) & ~np.isnan(first.values)).T
    closing = held & ~np.pad(held[:, 1:], ((0, 0), (0, 1)))
    values = units.standardise(ranked.T[held])
    event = np.ones(held.sum())
    exposure = closing[held][None].astype(float)
    design = np.repeat(design, held.sum(axis=1), axis=0)
    sample = Sample(
        "largest", values, event, exposure, design, terms.owner, prior=checked_prior(shape_prior)
    )
    return _finish(f"GEV (r = {r})", first, "likelihood", units, terms, sample, least)


def _fit_maxima(
    family: str,
    given: Maxima,
    method: str,
    shape_prior: Any,
    asked: tuple[Any, ...],
    covariates: Any,
) -> "GevFit":
    method, prior = checked_method(method, shape_prior)
    given, terms, design = _with_terms(given, asked, covariates)
    if terms and method != "likelihood":
        raise TailcastError("L-moments fit constant parameters only.", USE_LIKELIHOOD)
    least = LEAST_MAXIMA + 2 * len(terms.owner)
    values = np.where(given.at_limit[:, None] > 0, np.nan, given.usable(least))
    units = Units.of_maxima(values, given.sign)
    plain = Sample.of("maxima", units.standardise(values), prior)
    sample = replace(plain, design=design, owner=terms.owner, gumbel=family == "Gumbel")
    return _finish(family, given, method, units, terms, sample, least)


def _finish(
    family: str, given: Maxima, method: str, units: Units, terms: Terms, sample: Sample, least: int
) -> "GevFit":
    estimate = estimate_of(sample, method)
    columns = given.columns

    def why(k: int) -> str:
        if least <= given.counts[k] > given.at_limit[k] > 0:
            return (
                f"{given.at_limit[k]} of its {given.counts[k]} values equal the most extreme one: "
                "a limit, which no smooth tail describes. For dry years, use log-pearson3"
            )
        return why_unfitted(given.values[k], least, "value")

    columns.refuse_or_warn(np.isnan(estimate.loglik), why, masked=given.counts == 0)
    warn_of_limits(estimate, columns, method, sample.prior)
    phases = np.zeros(1)
    if terms.seasonal:  # the middle of each month that has blocks
        years = years_of(given.times)[~np.isnan(given.values).all(axis=0)]
        months = np.bincount((years % 1 * 12 + 0.1).astype(int) % 12, minlength=12)
        seen = np.flatnonzero(months > months.max() / 4)
        phases = np.array([_middle(years, month) for month in seen.tolist()])
    return GevFit(
        family=family,
        method=method,
        extremes=given.labelled(),
        columns=columns,
        units=units,
        periods=given.periods,
        terms=terms,
        shape_prior=sample.prior,
        theta=estimate.theta,
        sample=sample,
        estimate=estimate,
        phases=phases,
    )


def _middle(years: Array, month: int) -> float:
    """Return the mean phase of the times in a month, which may be stamped on any day of it."""
    offsets = (years * 12 + 0.1 - month) % 12
    return float(month - 0.1 + offsets[offsets < 1].mean()) / 12


def _with_terms(
    given: Maxima, asked: tuple[Any, ...], covariates: Any
) -> tuple[Maxima, Terms, Array]:
    """Return the maxima that have all that their terms need, the terms, and the design."""
    known = aligned(covariates, given.times)
    lists = [list(map(str, as_list(names))) for names in asked]
    named = {name for names in lists for name in names}
    if not named & set(known):
        lists[0] += known
        named |= set(known)
    if not named:
        return given, Terms(), np.empty((len(given.times), 0))
    if named & set(SEASONS) and given.per_year < 3:
        raise TailcastError(
            f"Seasons need several blocks a year, but there is {given.per_year:g}.",
            Remedy(
                "Pick the maxima with {block}, or give {per_year}.", block="month", per_year=...
            ),
        )
    timed = named & {TREND, *SEASONS}
    years = years_of(given.times) if timed else np.zeros(len(given.times))
    complete = ~np.isnan(sum((known[name] for name in named & set(known)), years))
    observed = np.isfinite(given.values).sum(axis=0) > 0
    warn_of_lacking(observed, complete, "block")
    used = complete & observed
    given = replace(given, values=np.where(used, given.values, np.nan))
    if used.sum() < LEAST_MAXIMA:  # which the fit refuses, with the count
        return given, Terms(), np.empty((len(used), 0))
    terms = Terms.of(lists, years[used], {name: values[used] for name, values in known.items()})
    return given, terms, np.nan_to_num(terms.design(years, known))


@dataclass(frozen=True, eq=False, repr=False)
class GevFit(SampleFit):
    """A GEV or Gumbel fit.

    With terms, ``location``, ``scale`` and ``shape`` are those at the record's last time, with
    covariates at 0 and without the seasons. With seasons, return levels are of the whole year.
    """

    _facts = ("location", "scale", "shape", "log_likelihood", "aic")

    @property
    def location(self) -> Any:
        return self.columns.wrap(self._reported[0][:, 0])
