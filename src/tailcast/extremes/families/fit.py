"""What every extreme value fit answers: return levels and return periods, with intervals."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.progress import progress
from tailcast._support.types import Array, Mask
from tailcast._support.words import counted, printable
from tailcast.errors import Message, Remedy, TailcastError, notify
from tailcast.extremes.data.intake import Columns
from tailcast.extremes.data.scales import LONGEST_PERIOD, Periods, Units
from tailcast.extremes.data.tail import TailSide
from tailcast.extremes.inference import intervals
from tailcast.extremes.inference.goodness import Goodness
from tailcast.extremes.inference.intervals import LEAST_VARIATE, ConfidenceBand, LevelFunction
from tailcast.extremes.inference.likelihood import IRREGULAR_SHAPE
from tailcast.extremes.inference.posterior import Posterior
from tailcast.extremes.inference.terms import Life, Terms, as_list, as_mapping

Interval: TypeAlias = Literal["posterior", "profile", "delta", "bootstrap"]
INTERVALS: tuple[Interval, ...] = ("posterior", "profile", "delta", "bootstrap")

PERIODS = (2, 5, 10, 20, 50, 100)
MOST_SAMPLES = 1_000_000


@dataclass(frozen=True)
class OverThreshold:
    """How a fit's peaks were picked. The first four have a value for each column."""

    threshold: Any
    years: Any  # observed, without gaps
    reason: Any  # for the threshold, in words
    separation: Any  # the wait that ended a cluster, in words
    in_time: Array  # a single column's threshold, at each of its peaks
    sentences: list[str]  # on a single column's threshold and clusters


@dataclass(frozen=True, eq=False, repr=False)
class Fit(ABC):
    """A fit to the extremes of one column, or of many.

    For one column its numbers are floats; for a table, Series by column; for a field, DataArrays.

    Attributes
    ----------
    family, method
        The distribution, and how it was fitted.
    extremes
        The values that were fitted.
    shape_prior
        The mean and deviation of the shape's prior, or None. With one, the parameters are the
        posterior's mode, and the levels its median.
    """

    _facts: ClassVar[tuple[str, ...]]  # the family's own attributes, for ``to_dict``

    family: str
    method: str
    extremes: Any
    columns: Columns
    units: Units
    periods: Periods
    theta: Array  # (columns, size), of the standardised upper tail
    terms: Terms = field(default_factory=Terms, kw_only=True)
    shape_prior: tuple[float, float] | None = field(default=None, kw_only=True)
    peaks: OverThreshold | None = field(default=None, kw_only=True)  # None for block extremes
    # The posterior that levels come from, if it is wider than that of these parameters.
    ensemble: Posterior | None = field(default=None, kw_only=True)
    bounds: tuple[Any, Any] = field(default=(-np.inf, np.inf), kw_only=True)  # of any level

    def return_level(
        self,
        periods: Any = None,
        *,
        interval: str | None = None,
        confidence: float = 0.95,
        at: Any = None,
        samples: int = 1000,
        seed: int = 0,
    ) -> Any:
        """Return the level of each return period: a table of ``level``, ``lower`` and ``upper``.

        Parameters
        ----------
        periods
            In years; by default from 2 to 100. From block maxima, the T-year level is passed in
            any year with chance 1/T. From peaks, it is passed once in T years on average.
        interval
            ``"profile"`` holds the levels that a likelihood-ratio test accepts, and is the default
            where there is a likelihood. ``"delta"`` is symmetric, so too low for rare levels.
            ``"bootstrap"`` refits ``samples`` simulated records. An end that the data cannot
            bound is infinite. A fit with a prior has only the ``"posterior"``.
        at
            Where parameters vary: a time (by default the record's last), or a mapping of
            ``"time"`` and each covariate to its value.
        """
        if periods is None:
            periods = [years for years in PERIODS if years > self.shortest_period(at) / 1.002]
        asked = _numbers("A return period", periods, "period")
        variates = self._variates(asked.to_numpy(float), at)
        return self._levels(self._band(interval, confidence, at, samples, seed), variates, asked)

    def design_level(
        self,
        life: Any,
        chance: Any,
        *,
        interval: str | None = None,
        confidence: float = 0.95,
        at: Any = None,
        samples: int = 1000,
        seed: int = 0,
    ) -> Any:
        """Return the level that is passed at least once in a ``life``, with each ``chance``.

        ``life`` is a start and an end, as years or dates, or a number of years from the record's
        end. The level's yearly rates of being passed add up to ``−ln(1 − chance)`` over it, so a
        trend counts. The table and the other arguments are those of ``return_level``.
        """
        asked = _numbers("chance", chance, "chance")
        chances = np.array([checks.fraction("chance", value) for value in asked])
        life = Life.of(life, self.terms.last)
        yearly = -np.log1p(-chances) / (life.end - life.start)
        at = as_mapping(at) | {"time": life}
        variates = self._variates(self.periods.of_rates(yearly), at)
        return self._levels(self._band(interval, confidence, at, samples, seed), variates, asked)

    def goodness_of_fit(self, *, samples: int = 500, seed: int = 0) -> Goodness:
        """Test one column's fit against simulated records: a ``p_value``, and a ``verdict``."""
        self.columns.need_one("Tests of fit")
        if checks.count("samples", samples, least=200) > MOST_SAMPLES // 100:
            raise TailcastError(f"samples is {samples:,}, past the limit of 10,000.")
        rng = np.random.default_rng(checks.count("seed", seed, least=0))
        return Goodness.of(*self._chances(samples, rng))

    def return_period(
        self,
        levels: Any,
        *,
        interval: str | None = None,
        confidence: float = 0.95,
        at: Any = None,
        samples: int = 1000,
        seed: int = 0,
    ) -> Any:
        """Return the period of each level: a table of ``period``, ``lower`` and ``upper``.

        The interval holds the periods whose own interval in ``return_level`` holds the level. A
        period is infinite beyond the distribution's end, or beyond 10¹² years. With a prior, the
        period is that of ``yearly_chance``, the mean chance of passing the level in a year. That
        allows for every plausible shape, so it is shorter than the ``median`` period, which is the
        inverse of ``return_level``.
        """
        asked = _numbers("A level", levels, "level")
        values = asked.to_numpy(float)
        bound = np.reshape(self.bounds[self.units.sign > 0], (-1, 1))
        targets = np.where(self.units.sign * (values - bound) > 0, np.inf, self._targets(values))
        band = self._band(interval, confidence, at, samples, seed)
        high = self.periods.variates(np.full(len(asked), LONGEST_PERIOD))

        def meeting(side: int, start: Array) -> Array:
            return intervals.solve(lambda y: band(y, side), targets, start, LEAST_VARIATE, high)

        estimate = meeting(0, np.zeros_like(high))
        start = np.fmin(estimate, high / 2)
        ends = [meeting(1, start), meeting(-1, start)]
        named = zip(("period", "lower", "upper"), (estimate, *ends), strict=True)
        found = {name: np.where(y >= high, np.inf, self.periods.of(y)) for name, y in named}
        if self.shape_prior:
            posterior = self.ensemble or self._posterior
            rates = posterior.yearly_rates(self._level_function(at), targets, self.periods.per_year)
            never = rates < 1 / LONGEST_PERIOD
            period = np.where(never, np.inf, self.periods.of_rates(np.where(never, 1, rates)))
            found |= {"yearly_chance": -np.expm1(-rates) * ~never, "median": found["period"]}
            found |= {"period": period, "lower": np.minimum(found["lower"], period)}
        return self.columns.table(found, asked)

    @property
    def tail(self) -> str:
        """``"upper"`` or ``"lower"``."""
        return TailSide(self.units.sign).name

    @property
    def count(self) -> Any:
        """The number of extremes fitted."""
        return self.columns.wrap(self._counts)

    @property
    def intervals(self) -> tuple[Interval, ...]:
        """The kinds of interval that this fit gives, the default first."""
        if self.shape_prior:
            return ("posterior",)
        return INTERVALS[1:] if self.method == "likelihood" else ("bootstrap",)

    @property
    @abstractmethod
    def parameters(self) -> Any:
        """Each parameter's ``estimate`` and ``standard_error``."""

    def shortest_period(self, at: Any = None) -> float:
        """Return about the shortest return period that the fit can answer."""
        self.periods.need_years()
        return float(1.001 / np.nanmax(self.periods.per_year)) if self.periods.of_peaks else 1.05

    def diagnostics(self) -> pd.DataFrame:
        """Return each extreme of one column beside the model, the most extreme last.

        ``observed`` is its value, ``period`` its return period by rank (Weibull's i / (n + 1)),
        and ``fitted`` the model's level of that rank, within ``lower`` and ``upper`` 95% of the
        time. Where parameters vary, the values are residuals on a standard scale, with no period.
        """
        from scipy.special import betaincinv

        self.columns.need_one("Diagnostics")
        observed = np.sort(self._residuals())
        observed = observed[~np.isnan(observed)]
        rank = np.arange(1, len(observed) + 1)
        chances = [rank / (len(rank) + 1), *betaincinv(rank, rank[::-1], [[0.025], [0.975]])]
        variates = self.periods.quantile(np.array(chances))
        if self.varies:
            period = np.nan
            fitted, lower, upper = variates
        else:
            period = self.periods.of(variates[:1])[0]
            levels = self._level_function(None)(self.theta[:, None], variates.reshape(1, -1))
            fitted, *ends = self.units.restore(levels.reshape(variates.shape)).clip(*self.bounds)
            lower, upper = ends[:: self.units.sign]
            observed = self.units.restore(observed[None])[0]
        table = {"observed": observed, "period": period, "fitted": fitted}
        return pd.DataFrame(table | {"lower": lower, "upper": upper})

    def __repr__(self) -> str:
        return printable(f"<{self.describe()}>")

    def describe(self) -> str:
        """Return the fit in a sentence."""
        head = f"{self.family} fit by {self.method} to the {self.tail} tail of"
        if not self.columns.single:
            return f"{head} {counted(len(self.theta), 'column')}"
        shown = ", ".join(f"{name} {x:.5g}" for name, x in self.parameters["estimate"].items())
        return f"{head} {self.columns.name(0)} ({counted(self.count, 'value')}): {shown}"

    def basis(self) -> list[str]:
        """Return what was fitted to what in one column, and then the model's own choices."""
        noun = "maxima" if self.units.sign > 0 else "minima"
        what, said = f"{self.count:,} block {noun}", []
        if self.peaks:
            what = (
                f"{counted(self.count, 'peak')} {TailSide(self.units.sign).beyond} "
                f"{self.peaks.threshold:.6g}, in {self.peaks.years:,.1f} observed years"
            )
            said += self.peaks.sentences
        if self.shape_prior:
            mean, deviation = self.shape_prior
            said.append(
                f"The shape has a prior of {mean:g} ± {deviation:g}. Levels are the posterior's "
                "medians, so they differ from those of the parameters, which are its mode."
            )
        how = "Bayes' rule" if self.shape_prior else self.method
        return [f"{self.family} fit by {how} to {what}.", *said]

    def to_dict(self) -> dict[str, Any]:
        names = ("method", "tail", "count", "shape_prior", *self._facts, "parameters")
        return {"model": self.family} | {name: getattr(self, name) for name in names}

    def _levels(self, band: ConfidenceBand, variates: Array, asked: pd.Index) -> Any:
        sides = {"level": 0, "lower": -self.units.sign, "upper": self.units.sign}
        floor, ceiling = (np.reshape(bound, (-1, 1)) for bound in self.bounds)
        found = {
            name: self.units.restore(band(variates, side)).clip(floor, ceiling)
            for name, side in sides.items()
        }
        return self.columns.table(found, asked)

    def _variates(self, periods: Array, at: Any) -> Array:
        return self.periods.checked_variates(periods)

    def _targets(self, levels: Array) -> Array:
        self.periods.need_years()
        targets = self.units.standardise(levels)
        if not self.peaks:
            return targets
        starts = self.units.sign * self.units.centre
        return self._unless_short(
            targets, targets < 0, lambda k: f"levels start at {starts[k]:.6g}"
        )

    def _unless_short(self, asked: Array, short: Mask, limit: Callable[[int], str]) -> Array:
        """Refuse questions (columns, k) short of the threshold; among many columns, blank them."""
        self.columns.refuse_or_warn(
            short.sum(axis=1) > 0,
            lambda k: (
                f"peaks say nothing of levels short of their threshold, so {limit(k)}. Ask about "
                "something rarer, or choose a less extreme threshold"
            ),
            "answer",
        )
        return np.where(short, np.nan, asked)

    def _band(
        self, interval: str | None, confidence: float, at: Any, samples: int, seed: int
    ) -> ConfidenceBand:
        kind = self._kind(interval)
        confidence = checks.fraction("confidence", confidence)
        levels = self._level_function(at)
        if kind == "posterior":
            return (self.ensemble or self._posterior).band(levels, confidence)
        if kind == "profile":
            end = self._profile(at, intervals.critical_value(confidence))
        elif kind == "delta":
            end = intervals.delta_band(levels, self.theta, self._covariance, confidence)
        else:
            end = intervals.bootstrap_band(levels, self._bootstrap(samples, seed), confidence)
        return lambda y, side: end(y, side) if side else levels(self.theta[:, None], y)[:, 0]

    def _kind(self, interval: str | None) -> Interval:
        asked = self.intervals[0] if interval is None else interval
        kind = checks.one_of("interval", asked, INTERVALS)
        if kind not in self.intervals:
            raise TailcastError(
                f"This fit has no {kind} interval. The posterior needs a prior, and the others "
                "need none; all but the bootstrap need a likelihood.",
                Remedy("Use {interval}.", interval=self.intervals[0]),
            )
        irregular = self.theta[:, 2] <= IRREGULAR_SHAPE
        if kind == "delta" and irregular.any():
            self.columns.refuse_or_warn(
                irregular | np.isnan(self.theta[:, 2]),
                lambda k: Message(
                    f"its shape is {self.theta[k, 2]:.2f}, and standard errors hold only above "
                    f"{IRREGULAR_SHAPE}",
                    Remedy("Use {interval}, or the bootstrap.", interval="profile"),
                ),
                "delta interval",
            )
        return kind

    def _bootstrap(self, samples: int, seed: int) -> Array:
        """Return parameters from the bootstrap, shape (columns, samples, size)."""
        samples = checks.count("samples", samples, least=40)
        seed = checks.count("seed", seed, least=0)
        if samples * len(self.theta) > 100 * MOST_SAMPLES or samples > MOST_SAMPLES:
            raise TailcastError(
                f"{samples:,} samples for {counted(len(self.theta), 'column')} is past the limit "
                f"of {MOST_SAMPLES:,} a column and {100 * MOST_SAMPLES:,} in all. 1,000 is usual."
            )
        replicates = np.full((len(self.theta), samples, self.theta.shape[1]), np.nan)
        fitted = np.flatnonzero(~np.isnan(self.theta[:, 0])).tolist()
        with progress("Bootstrapping", len(fitted)) as tick:
            for column in fitted:
                replicates[column] = self._bootstrap_column(
                    column, samples, np.random.default_rng(seed)
                )
                tick()
        failed = np.isnan(replicates[fitted, :, 0]).sum(axis=1).max()
        if failed > 0.02 * samples:
            notify(
                f"{failed:,} of {samples:,} bootstrap records had no fit and were left out, so "
                "the interval may be too narrow. The record is short for so heavy a tail."
            )
        return replicates

    @property
    def varies(self) -> bool:
        """Whether any parameter changes with time or a covariate."""
        return bool(self.terms)

    @property
    @abstractmethod
    def _counts(self) -> Array: ...

    @abstractmethod
    def _level_function(self, at: Any) -> LevelFunction: ...

    @abstractmethod
    def _bootstrap_column(self, column: int, samples: int, rng: np.random.Generator) -> Array:
        """Return one column's plausible parameters, shape (samples, size)."""

    @abstractmethod
    def _residuals(self) -> Array:
        """Return the first column's standardised extremes; their variates, if parameters vary."""

    @abstractmethod
    def _chances(self, samples: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return the fitted chance of passing each extreme, and the same of simulated records."""

    # Only fits by likelihood are asked for these three.

    @property
    def _posterior(self) -> Posterior:
        raise NotImplementedError

    def _profile(self, at: Any, critical: float) -> ConfidenceBand:
        raise NotImplementedError

    @property
    def _covariance(self) -> Array:
        raise NotImplementedError


def _numbers(name: str, given: Any, label: str) -> pd.Index:
    values = as_list(given)
    for value in values or [given]:
        checks.number(name, value)
    return pd.Index(values, name=label)
