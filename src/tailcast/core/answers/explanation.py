"""Why a chance is what it is: each input is made ordinary in turn, and the method is asked again.

A new kind of input is one more generator of ``Alternative``, listed in ``_alternatives``.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import after_number, percent, significant
from tailcast.core.distributions.monotone import ByHorizon
from tailcast.core.guidance.summaries import FORECASTS
from tailcast.core.level import Level
from tailcast.core.protocols import State
from tailcast.core.question import Question
from tailcast.core.running.parts import RECENT, Part
from tailcast.series.grid import Grid
from tailcast.series.record import Record

CALENDAR = "calendar"
MOST_REASONS = 3
_USUAL_ROWS = 100_000  # the latest of the record, which say what is ordinary
_LEAST_SPAN = 24  # steps of a column that are made ordinary; four windows, if that is more
_STRETCHES = 3  # of the series' own past, which stand in for the latest
_MIDDLING = 0.02  # of the values, nearest the median, at which such a stretch may end
_SHIFT_DAYS = 93.25  # a quarter of a year, two days of the week, and a quarter of a day
_DRY_SHARE = 0.25  # of values that are 0 in an amount, such as rain
_MOST_OF_IT = 0.9  # of an amount's effect, that its latest few steps must have to be named alone
_SURE = 0.99  # past this chance, few inputs move it, so their effect on the peak is told too
_UNMOVED = 0.9  # the chance that is left without such an input
_LEAST_EFFECT = 0.005  # that is worth a sentence, if it is also a tenth of the greater chance


class Alternative(NamedTuple):
    """The chance with one input made ordinary, and the words that follow "it would be 3%"."""

    name: str
    chance: float
    words: str


@dataclass(frozen=True)
class Moment:
    """One origin, whose recent rows can be changed and run again.

    If it is ``of_peak``, the outcome's median stands in for the chance throughout.
    """

    record: Record
    question: Question
    part: Part  # of this origin only
    row: int
    level: Level
    of_peak: bool = False

    @cached_property
    def rows(self) -> Grid:
        return self.part.checkpoints.recent(self.row)

    @cached_property
    def span(self) -> int:
        return min(max(4 * self.question.reach, _LEAST_SPAN), len(self.rows))

    @cached_property
    def chance(self) -> float:
        return self._chance_in(self.part.distribution)

    def chance_with(self, rows: Grid, *, afresh: bool = False) -> float:
        """Return the chance after these recent rows; ``afresh``, as if none came before them.

        The model's other horizons are asked too only if they corrected the real chance.
        """
        runner, place = self.part.checkpoints.runner, self.part.distribution.shown.stop - 1
        state = runner.start() if afresh else self._state
        if self._is_corrected:
            return self._chance_in(self.part.again(state, rows).whole)
        last = np.arange(len(rows)) == len(rows) - 1
        return self._chance_in(runner.alone(place, state, rows, last))

    def so_far(self, column: Array) -> Array:
        """Return the rows of a record's column that say what is ordinary: none after the origin."""
        return column[max(self.row + 1 - _USUAL_ROWS, 0) : self.row + 1]

    def latest(self, steps: int) -> str:
        """Return such as "the last day"."""
        return f"the last {self.record.schema.axis.describe(steps).removeprefix('1 ')}"

    def amount(self, value: float, column: str) -> str:
        """Return a value with its column's unit."""
        return significant(value, 3 if abs(value) < 100 else 4, ",") + after_number(
            self.record.schema.unit_of(column)
        )

    def _chance_in(self, distribution: ByHorizon) -> float:
        if self.of_peak:
            return float(distribution.quantile(0.5)[0, -1])
        return float(distribution.crossing(self.level.side, np.array([self.level.value]))[0, -1])

    @cached_property
    def _is_corrected(self) -> bool:
        return self.chance != self._chance_in(replace(self.part.distribution, growth=0))

    @cached_property
    def _state(self) -> State:
        return self.part.checkpoints.before_recent(self.row)


def explain(moment: Moment, *, has_peak: bool) -> pd.DataFrame:
    """Return the table of ``Forecast.explain``."""
    found = _alternatives(moment)
    otherwise = np.array([other.chance for other in found])
    effects, peak_effects = moment.chance - otherwise, np.full(len(found), np.nan)
    words = np.array([_reason(other) for other in found])
    order = np.argsort(-np.abs(effects), kind="stable")
    if moment.chance > _SURE and has_peak and not moment.record.schema.limits:
        peak = replace(moment, of_peak=True)
        others = _alternatives(peak)
        peak_effects = peak.chance - np.array([other.chance for other in others])
        is_unmoved = (otherwise > _UNMOVED) & ~np.isnan(peak_effects)
        words = np.where(is_unmoved, [_on_peak(peak, other) for other in others], words)
        order = np.lexsort([-np.abs(peak_effects), -np.where(otherwise <= _UNMOVED, effects, 0)])
    columns = {"effect": effects, "otherwise": otherwise, "reason": words}
    columns["peak_effect"] = peak_effects
    names = pd.Index([found[k].name for k in order], name="input")
    return pd.DataFrame({name: column[order] for name, column in columns.items()}, names)


def readings(record: Record, row: int) -> str:
    """Return the columns that have limits, such as "hs at 0.9 m and wind at 8 m/s"."""
    pairs = zip(record.schema.limits, record.grid.covariates[row], strict=False)
    return " and ".join(limit.reading(approach) for limit, approach in pairs)


def _alternatives(moment: Moment) -> list[Alternative]:
    kinds = (_own_past, _covariates, _known_ahead, _forecasts, _calendar)
    return [other for kind in kinds for other in kind(moment)]


def _on_peak(peak: Moment, other: Alternative) -> str:
    question, target = peak.question, peak.record.schema.target
    what = {"max": "peak", "min": "low", "end": "value"}.get(question.outcome, question.outcome)
    then, now = (
        f"{value:.1%}" if question.relative else peak.amount(value, target)
        for value in (other.chance, peak.chance)
    )
    return f"the expected {what} of {now} would be {then} {other.words}"


def reasons(table: pd.DataFrame) -> list[str]:
    """Return those of an explanation's reasons that are worth telling, strongest first."""
    effects, peaks = table.effect.to_numpy(), np.abs(table.peak_effect.to_numpy())
    greater = table.otherwise.to_numpy() + effects.clip(min=0)
    matters = np.abs(effects) >= (greater / 10).clip(min=_LEAST_EFFECT)
    matters |= peaks > np.fmax.reduce(peaks) / 10
    return list(table.reason.to_numpy()[matters][:MOST_REASONS])


def _reason(alternative: Alternative) -> str:
    if math.isnan(alternative.chance):
        return f"the part of {alternative.name} is unknown"
    return f"it would be {percent(alternative.chance)} {alternative.words}"


def _own_past(moment: Moment) -> Iterator[Alternative]:
    """Put in earlier stretches that end at a middling value. A flat line would be no ordinary past.

    The level of a series says little of its rise or fall, so for those any stretch will do.
    """
    grid, schema = moment.record.grid, moment.record.schema
    past = moment.so_far(grid.target)
    ends = np.flatnonzero(~np.isnan(past))
    ends = ends[ends >= min(RECENT, ends[-1] // 2)]
    words = f"had {schema.target} been moving as it usually does"
    if not moment.question.is_change:
        usual = _median(past)
        distances = np.abs(past[ends] - usual)
        nearest = int(_MIDDLING * (len(ends) - 1))
        ends = ends[distances <= np.partition(distances, nearest)[nearest]]
        now, then = (moment.amount(value, schema.target) for value in (past[-1], usual))
        words = f"with {schema.target} at its usual {then} (it is {now})"
    if schema.limits:
        words = f"in usual conditions, and not with {readings(moment.record, moment.row)}"
    places = (2 * np.arange(_STRETCHES) + 1) * len(ends) // (2 * _STRETCHES)
    chances = []
    for stop in moment.row + 2 - len(past) + ends[places]:
        other = grid[max(stop - len(moment.rows), 0) : stop]
        rows = moment.rows[len(moment.rows) - len(other) :]
        limits = len(schema.limits)  # their approaches are what the target is made of
        covariates = np.hstack([other.covariates[:, :limits], rows.covariates[:, limits:]])
        swapped = replace(rows, target=other.target, covariates=covariates)
        chances.append(moment.chance_with(swapped, afresh=True))
    yield Alternative(schema.target, float(np.median(chances)), words)


def _covariates(moment: Moment) -> Iterator[Alternative]:
    schema = moment.record.schema
    for k, name in enumerate(schema.covariates, start=len(schema.limits)):
        past = moment.so_far(moment.record.grid.covariates[:, k])

        def chance_at(value: float, steps: int, k: int = k) -> float:
            covariates = _held(moment.rows.covariates, k, len(moment.rows) - steps, value)
            return moment.chance_with(replace(moment.rows, covariates=covariates))

        if _is_amount(past) and not schema.axis.binning:
            yield _without(moment, name, past, chance_at)
        else:
            usual = _median(past)
            words = _had_it_been(moment, name, usual, past[-moment.span :], "reached")
            yield Alternative(name, chance_at(usual, moment.span), words)


def _without(
    moment: Moment, name: str, past: Array, chance_at: Callable[[float, int], float]
) -> Alternative:
    """Take away as few of an amount's latest steps as have most of its effect."""
    steps = moment.span
    chance = chance_at(0.0, steps)
    slack = (1 - _MOST_OF_IT) * abs(moment.chance - chance)
    for fewer in (1, 3, 6, 12, 24, 48, 96, 192):
        if fewer >= steps or not slack >= (1 - _MOST_OF_IT) * _LEAST_EFFECT:
            break
        nearly = chance_at(0.0, fewer)
        if abs(nearly - chance) <= slack:
            steps = fewer
            chance = nearly
    when = moment.latest(steps)
    whose = f"{when}'" if when.endswith("s") else f"{when}'s"
    total = moment.amount(float(np.nansum(past[-steps:])), name)
    return Alternative(name, chance, f"without {whose} {total} of {name}")


def _known_ahead(moment: Moment) -> Iterator[Alternative]:
    rows, question = moment.rows, moment.question
    for k, name in enumerate(moment.record.schema.known_ahead):
        usual = _median(moment.so_far(moment.record.grid.ahead[:, k]))
        ahead = _held(rows.ahead, k, len(rows) - moment.span, usual)
        window = rows.ahead[len(rows) + question.lead : len(rows) + question.reach, k]
        words = _had_it_been(moment, name, usual, window, "is to reach")
        yield Alternative(name, moment.chance_with(replace(rows, ahead=ahead)), words)


def _forecasts(moment: Moment) -> Iterator[Alternative]:
    """Take the runs away: the answer is then that of the series and its other columns alone."""
    if not moment.record.schema.forecasts:
        return
    chance = moment.chance_with(replace(moment.rows, guidance=None))
    yield Alternative(FORECASTS, chance, "without the outside forecast")


def _calendar(moment: Moment) -> Iterator[Alternative]:
    """Average over four moments, spread evenly round the year and the day."""
    rows = moment.rows
    if math.isnan(rows.step_days):
        return
    shifts = rows.step_days * np.round(_SHIFT_DAYS * np.arange(1, 4) / rows.step_days)
    others = [moment.chance_with(replace(rows, days=rows.days - shift)) for shift in shifts]
    cycles = "day and year" if rows.step_days < 1 else "year"
    chance = moment.chance + sum(other - moment.chance for other in others) / 4
    yield Alternative(CALENDAR, chance, f"at an average time of {cycles}")


def _held(columns: Array, k: int, start: int, value: float) -> Array:
    """Return the columns with one's observed values set to ``value``, from ``start`` on."""
    changed = columns.copy()
    changed[start:, k] = np.where(np.isnan(columns[start:, k]), np.nan, value)
    return changed


def _had_it_been(moment: Moment, name: str, usual: float, values: Array, verb: str) -> str:
    if math.isnan(usual) or np.isnan(values).all():
        return f"whatever {name} did, since it has no recent value"
    farthest = moment.amount(values[np.nanargmax(np.abs(values - usual))], name)
    return f"had {name} stayed at its usual {moment.amount(usual, name)} (it {verb} {farthest})"


def _median(values: Array) -> float:
    """A sort is several times quicker than ``np.nanmedian``. It puts NaN last."""
    ranked, count = np.sort(values), np.count_nonzero(~np.isnan(values))
    return float(ranked[(count - 1) // 2] + ranked[count // 2]) / 2


def _is_amount(values: Array) -> bool:
    """Return whether a column is like rain: often 0, never less, and more than a flag."""
    zeros, observed = np.count_nonzero(values == 0), np.count_nonzero(~np.isnan(values))
    is_flag = zeros + np.count_nonzero(values == 1) == observed
    return bool(not is_flag and zeros >= _DRY_SHARE * observed and not (values < 0).any())
