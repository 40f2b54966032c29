"""Forecasts for long horizons, from how often and how hard storms come at each time of year."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.errors import Remedy, TailcastError
from tailcast.extremes.data.observed import Observed, Timeline
from tailcast.extremes.data.years import years_from
from tailcast.extremes.declustering.exceedances import LEAST_PEAKS, Exceedances
from tailcast.extremes.declustering.runs import cluster_starts
from tailcast.extremes.inference import point_process
from tailcast.extremes.inference.terms import SEASONS
from tailcast.extremes.inference.variates import variate_of
from tailcast.methods.baselines import Climatology, ClimatologyPredictor, SeasonalShares
from tailcast.series.grid import DAYS_PER_YEAR, Grid

LEAST_YEARS = 2  # for seasons
_PHASES = 365
_PARTS_A_YEAR = 24  # of a window, to integrate over
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)  # Gauss-Hermite, over the shape's error
_BATCH = 2048  # distinct questions at once


@dataclass(frozen=True)
class SeasonalPotPredictor:
    """The tail of ``sign`` × the target, by the phase of the year at the origin."""

    sign: int
    threshold: float
    shapes: Array  # (nodes,)
    stretches: Array  # (nodes,): the scale that goes with each shape, over the fitted one
    expected: Array  # (phases, parts): peaks in each part of the window
    scales: Array  # (phases, parts)
    excesses: Array  # ascending, at which ``overlaps`` were measured
    overlaps: Array  # the windows that see a storm pass a level, over those that hold its peak
    ordinary: ClimatologyPredictor

    def start(self) -> None:
        return None

    def advance(self, state: None, rows: Grid, wanted: Mask) -> tuple[None, "SeasonalTail"]:
        phases = years_from(np.nan_to_num(rows.days[wanted])) % 1 * len(self.expected)
        shares = self.ordinary.advance(None, rows, wanted)[1]
        return None, SeasonalTail(self, phases.astype(np.int64) % len(self.expected), shares)

    def passing(self, phases: Array, excesses: Array) -> Array:
        """Return the chance that a window passes the threshold by more than each excess."""
        chances = np.empty(len(phases))
        for start in range(0, len(phases), _BATCH):
            own, excess = phases[start : start + _BATCH], excesses[start : start + _BATCH]
            relative = excess[:, None] / self.scales[own] / self.stretches[:, None, None]
            rare = np.exp(-variate_of(relative, self.shapes[:, None, None]))
            storms = (rare * self.expected[own]).sum(axis=2)
            storms *= np.interp(excess, self.excesses, self.overlaps)
            chances[start : start + _BATCH] = _WEIGHTS @ -np.expm1(-storms) / _WEIGHTS.sum()
        return np.minimum(chances, 1)


@dataclass(frozen=True)
class SeasonalTail:
    """The tail beyond the threshold; short of it, the season's past outcomes, scaled to meet it."""

    model: SeasonalPotPredictor
    phases: Array
    shares: SeasonalShares

    def above(self, levels: Array) -> Array:
        return self._beyond(levels) if self.model.sign > 0 else self._short(-levels)

    def below(self, levels: Array) -> Array:
        return self._short(levels) if self.model.sign > 0 else self._beyond(-levels)

    def _beyond(self, levels: Array) -> Array:
        tail = self._tail(levels)
        return tail + (1 - tail) * (1 - self._share(levels, strict=False))

    def _short(self, levels: Array) -> Array:
        return (1 - self._tail(levels)) * self._share(levels, strict=True)

    def _tail(self, levels: Array) -> Array:
        excesses = np.maximum(levels - self.model.threshold, 0)
        by_phase = np.zeros(len(self.model.expected))
        by_phase[self.phases] = excesses
        if len(excesses) > len(by_phase) and (by_phase[self.phases] == excesses).all():
            return self.model.passing(np.arange(len(by_phase)), by_phase)[self.phases]
        return self.model.passing(self.phases, excesses)

    def _share(self, levels: Array, *, strict: bool) -> Array:
        """Return the share short of each level, among outcomes that stay short of the threshold."""
        threshold = np.full(len(levels), self.model.threshold)
        if (levels > threshold).all():
            return np.ones(len(levels))
        calm = 1 - self.shares.above(threshold)
        short = self.shares.below(levels) if strict else 1 - self.shares.above(levels)
        share = np.clip(short / np.maximum(calm, 1e-12), 0, 1)
        in_tail = levels > threshold if strict else levels >= threshold
        return np.where(in_tail, 1, share)


@dataclass(frozen=True)
class SeasonalPot:
    """The seasonal GPD-Poisson model of Méndez et al. (2006), as a forecast.

    ``P(max > x) = 1 − exp(−∫ ν(t) (1 + ξ (x − u) / σ(t))^(−1/ξ) dt)`` over the window, with the
    harmonics of ν and σ that the AIC keeps. It reads only the calendar, so it is for horizons over
    which the present is forgotten, and for levels rarer than the record. Unlike the paper, it
    counts storms that reach into a window from outside, averages over the shape's error, and
    extends no trend.

    Parameters
    ----------
    threshold
        Peaks lie beyond it. By default ``tc.extremes.thresholds`` chooses it.
    separation
        The steps between exceedances that end a storm. By default, as in ``tc.extremes.peaks``.
    """

    threshold: float | None = None
    separation: int | None = None

    traits: ClassVar = Traits(
        "seasonal-pot", "Weeks to years ahead, and levels rarer than the record: seasonal storms."
    )

    def __post_init__(self) -> None:
        if self.threshold is not None:
            checks.number("threshold", self.threshold)
        if self.separation is not None:
            checks.count("separation", self.separation, least=0)

    def fit(self, past: Grid, question: Question, seed: int) -> SeasonalPotPredictor:
        if not (question.is_extreme and question.is_value):
            raise TailcastError(
                f'seasonal-pot models peaks: it gives "max" and "min", not "{question.outcome}".',
                Remedy("Use {method}.", method="blend"),
                Remedy("For long horizons, use {method}.", method="climatology"),
            )
        sign = question.direction
        clock = Timeline(np.arange(len(past), dtype=float), "count", DAYS_PER_YEAR / past.step_days)
        observed = Observed.of(past.target, clock, sign)
        found = Exceedances.beyond(observed, sign, self.threshold, self.separation)
        if len(found.places) < LEAST_PEAKS:
            raise _refusal(f"it needs {LEAST_PEAKS} peaks, but {found.shortfall()}.")
        excesses = observed.values[found.places] - found.threshold
        unit = excesses.mean()
        days = np.nan_to_num(past.days[observed.seen])
        cells = point_process.cells_of(
            days, years_from(days), observed.spans, {}, excesses / unit, found.places
        )
        seasonal = np.ptp(cells.years) >= LEAST_YEARS - 0.1 and past.step_days < 62
        rate, scale = (
            point_process.select(fit, cells, list(SEASONS) if seasonal else [])[-1]
            for fit in (point_process.fit_rate, point_process.fit_scale)
        )
        if np.isnan(scale.loglik):
            raise _refusal(
                f"the fit to its {len(excesses)} peaks does not converge. Give more data."
            )
        years, steps = _window(question, past.step_days, seasonal=bool(rate.terms or scale.terms))
        log_rate = rate.theta[0] + rate.terms.design(years.ravel(), {}) @ rate.theta[1:]
        log_scale = scale.theta[1] + scale.terms.design(years.ravel(), {}) @ scale.theta[3:]
        errors = _NODES / np.sqrt(len(excesses))  # of ln σ; those of ξ are -(1 + ξ) times these
        levels = np.unique(np.r_[0, np.quantile(excesses, [0.5, 0.8], method="lower") * 0.999999])
        signed = replace(past, target=sign * past.target)
        return SeasonalPotPredictor(
            sign,
            float(found.threshold),
            scale.theta[2] - max(1 + scale.theta[2], 0.5) * errors,
            np.exp(errors),
            np.exp(log_rate).reshape(years.shape) * steps,
            np.exp(log_scale).reshape(years.shape) * unit,
            levels,
            np.minimum.accumulate(_overlaps(found, levels, question.horizon)),
            Climatology().fit(signed, Question(question.horizon, question.lead), seed),
        )


def _window(question: Question, step_days: float, *, seasonal: bool) -> tuple[Array, Array]:
    """Return the time of each part of each phase's window, and the steps that a part stands for."""
    if not seasonal:
        return np.zeros((1, 1)), np.array([float(question.horizon)])
    step = step_days / DAYS_PER_YEAR
    whole, rest = divmod(question.horizon * step, 1)
    offsets, lengths = [], []
    pieces = [(rest, 1.0)]  # a length in years, and how often the window holds it
    if whole:
        pieces.append((1.0, whole))
    for length, times in pieces:
        parts = int(length * _PARTS_A_YEAR) + 1
        offsets.append((np.arange(parts) + 0.5) * length / parts)
        lengths.append(np.full(parts, times * length / parts))
    starts = (np.arange(_PHASES) + 0.5) / _PHASES + (question.lead + 0.5) * step
    return starts[:, None] + np.concatenate(offsets), np.concatenate(lengths) / step


def _overlaps(found: Exceedances, excesses: Array, horizon: int) -> Array:
    """Return the windows that see a storm pass each excess, over those that hold its peak."""
    observed = found.observed
    exceeding = np.flatnonzero(observed.values > found.threshold)
    starts = exceeding[cluster_starts(observed, exceeding, found.separation)]
    ratios = []
    for excess in excesses:
        over = exceeding[observed.values[exceeding] > found.threshold + excess]
        within = np.diff(np.searchsorted(starts, over, "right")) == 0  # one storm
        extra = np.minimum(np.diff(observed.rows(over))[within], horizon).sum()
        ratios.append(1 + extra / (horizon * (len(over) - within.sum())))
    return np.array(ratios)


def _refusal(why: str) -> TailcastError:
    return TailcastError(
        f"seasonal-pot cannot fit this target: {why}",
        Remedy("Or use {method}.", method="climatology"),
    )
