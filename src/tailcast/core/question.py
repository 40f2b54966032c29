"""What is asked of a series: which outcome, over which window."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import after_number
from tailcast.core.level import Level, Side
from tailcast.core.outcomes import LEAST_COVERAGE, OUTCOMES, Outcome
from tailcast.errors import Refit, Remedy, TailcastError
from tailcast.series.axis.axis import Binning
from tailcast.series.columns.limits import AT_LIMIT
from tailcast.series.record import Schema
from tailcast.signal.limits import floor_and_ceiling

MOST_STEPS_AHEAD = 1_000_000


@dataclass(frozen=True)
class Question:
    """An outcome over the window ``(origin + lead, origin + lead + horizon]``, in steps.

    ``level`` is read only by the methods that learn one level. ``rolling`` and ``lasting`` are
    steps too, and 1 changes nothing. Most methods are asked the ``plain`` question instead.
    ``floor`` and ``ceiling`` are the outcome's, where the series' values pile up on one.

    A window counts if ``coverage`` of it was observed; a sum needs all of it, and ``end`` its last
    value. With ``rolling`` that is the share of the window's means that are known, and
    ``coverage=1`` fills no gap. With ``lasting`` too, it is the rolling mean that must last. A
    ``relative`` change from 0 has no outcome. A window ends at most 1,000,000 steps ahead.
    """

    horizon: int
    lead: int = 0
    outcome: str = "max"
    relative: bool = False
    level: Level | None = None
    rolling: int = 1
    lasting: int = 1
    coverage: float = LEAST_COVERAGE
    floor: float | None = None
    ceiling: float | None = None

    def __post_init__(self) -> None:
        checks.count("horizon", self.horizon)
        checks.count("lead", self.lead, least=0)
        if self.reach > MOST_STEPS_AHEAD:
            raise TailcastError(
                f"The window ends {self.reach:,} steps ahead; the limit is {MOST_STEPS_AHEAD:,}. "
                "Use a shorter horizon.",
                Remedy("Or use a coarser {step}.", step=...),
            )
        checks.one_of("outcome", self.outcome, OUTCOMES)
        if self.relative and not self.is_change:
            raise TailcastError(
                f'Only a rise or a fall can be relative; the outcome is "{self.outcome}".',
                Remedy("A drop of over 5% is {outcome} with {above}.", outcome="fall", above=0.05),
            )
        self._check_rule()
        if self.level:
            self.check_side(self.level.side)

    def _check_rule(self) -> None:
        if not 0 < checks.number("coverage", self.coverage) <= 1:
            raise TailcastError(
                f"coverage is {self.coverage:g}, but must be above 0 and at most 1: 0.75 means 75%."
            )
        if self.coverage != LEAST_COVERAGE and not self.measure.allows_gaps:
            raise TailcastError(
                f'coverage does not go with the outcome "{self.outcome}", which needs every value '
                "that it reads. Leave it out.",
                Remedy("Or use {outcome}.", outcome="mean"),
            )
        for name, steps in (("rolling", self.rolling), ("lasting", self.lasting)):
            if checks.count(name, steps) > MOST_STEPS_AHEAD:
                raise TailcastError(
                    f"{name} is {steps:,} steps; the limit is {MOST_STEPS_AHEAD:,}."
                )
            if steps > 1 and not (self.is_extreme and self.is_value):
                raise TailcastError(
                    f'{name} needs the outcome "max" or "min"; it is "{self.outcome}".'
                )
        if self.lasting > self.horizon:
            raise TailcastError(
                f"lasting is {self.lasting:,} steps, but must fit inside the window, whose horizon "
                f"is {self.horizon:,}. Use a longer horizon."
            )

    def bounded_as(self, target: Array) -> Self:
        """Return the question with the bounds on which this series' values pile up."""
        if self.is_change or np.isnan(target).all():
            return self
        found = floor_and_ceiling(target)
        if found[0] == found[1]:
            return self
        grows = self.measure.gain(2) > 1  # as a total's bounds do with the horizon, but for 0
        floor, ceiling = (None if math.isinf(end) or (grows and end) else end for end in found)
        bounded = replace(self, floor=floor, ceiling=ceiling)
        return replace(bounded, level=self.level and bounded.as_meant(self.level))

    def as_meant(self, level: Level) -> Level:
        """Return a level as it is answered. At a bound, which nothing passes, it means reaching it.

        So "below 0" of a disk's free space asks whether the disk gets full.
        """
        return replace(level, reaching=level.value == self.bound_on(level.side))

    def bound_on(self, side: Side) -> float | None:
        """Return the ceiling or the floor."""
        return self.ceiling if side == "above" else self.floor

    @property
    def memory(self) -> int:
        """How many earlier values enter each step of ``labels.trailing``."""
        return (self.rolling - 1) + (self.lasting - 1)

    @property
    def plain(self) -> Self:
        """The same question, asked of ``labels.followed``. No run ends in its first steps."""
        wait = self.lasting - 1
        return replace(
            self, lead=self.lead + wait, horizon=self.horizon - wait, rolling=1, lasting=1
        )

    @property
    def reach(self) -> int:
        """The steps from an origin to the end of its window."""
        return self.lead + self.horizon

    @cached_property
    def measure(self) -> Outcome:
        """How the outcome is computed. Code asks this, or the properties below, never its name."""
        usual = OUTCOMES[self.outcome]
        return usual if usual.coverage == self.coverage else replace(usual, coverage=self.coverage)

    @cached_property
    def is_value(self) -> bool:
        """Whether the outcome is one of the series' own values."""
        return self.measure.is_value

    @property
    def is_extreme(self) -> bool:
        """Whether the outcome comes from the window's highest or lowest value."""
        return self.measure.is_extreme

    @cached_property
    def is_change(self) -> bool:
        """Whether the outcome is measured from the value at the origin."""
        return self.measure.is_change

    @cached_property
    def direction(self) -> int:
        """-1 if the question is about the series' lows, and otherwise 1."""
        return self.measure.direction

    @cached_property
    def tail(self) -> int:
        """-1 if it is about low *outcomes*, and otherwise 1: a deep fall is a high outcome."""
        return 1 if self.is_change else self.direction

    @cached_property
    def gain(self) -> int:
        """The outcome of a series that stays at 1."""
        return self.measure.gain(self.horizon)

    @property
    def one_value_decides(self) -> bool:
        """Whether a single value past a level can be the event."""
        alone = self.is_value or (self.horizon == 1 and not self.is_change)
        return alone and not self.memory

    def change_unit(self, present: Array) -> Array:
        """Return how far the series moves, with its sign, for a rise or fall of 1."""
        size = np.where(present == 0, np.nan, np.abs(present)) if self.relative else 1.0
        return np.asarray(self.direction * size)

    def rule(self, schema: Schema) -> dict[str, Any]:
        """Return those of ``rolling``, ``lasting``, ``coverage`` and ``limits`` that are set."""
        usual = {"rolling": 1, "lasting": 1, "coverage": LEAST_COVERAGE}
        rule = {name: getattr(self, name) for name in usual if getattr(self, name) != usual[name]}
        if schema.limits:
            rule["limits"] = {limit.column: limit.pair for limit in schema.limits}
        return rule

    def describe(self, schema: Schema) -> str:
        """Return the question in words, such as "the highest WVHT in the next 12 hours"."""
        window = self.describe_window(schema)
        subject = self.describe_subject(schema)
        if self.lasts(schema):
            extreme, side = ("highest", "over") if self.direction > 0 else ("lowest", "under")
            span = schema.axis.describe(self.lasting)
            return f"the {extreme} level that {subject} stays {side} for {span} in {window}"
        relative = "relative " if self.relative else ""
        phrase = self.measure.phrase
        series = subject if phrase.startswith("{target}") else self.describe_series(schema)
        return f"{phrase.format(target=series, relative=relative)} {window}"

    def describe_series(self, schema: Schema) -> str:
        """Return the target's name, or such as "8-hour mean of ozone"."""
        if schema.limits:
            limits = ", ".join(f"{limit.column} {limit.words()}" for limit in schema.limits)
            return f"{schema.target} ({limits})"
        if self.rolling == 1 and not (self.is_extreme and schema.axis.binning == "mean"):
            return schema.target
        span = schema.axis.describe(self.rolling).removesuffix("s").replace(" ", "-")
        return f"{span} mean of {schema.target}"

    def describe_subject(self, schema: Schema) -> str:
        """Return the same with any article that it needs."""
        series = self.describe_series(schema)
        return series if series in schema.measured else f"the {series}"

    def lasts(self, schema: Schema) -> bool:
        """Return whether a level must be held, if only through the finer rows of one step."""
        held = "min" if self.direction > 0 else "max"
        return self.lasting > 1 or schema.axis.binning == held

    def describe_window(self, schema: Schema) -> str:
        """Return the window in words, such as "the next 12 hours"."""
        span = schema.axis.describe(self.horizon)
        if self.lead:
            return f"the {span} starting {schema.axis.describe(self.lead)} ahead"
        return f"the next {span.removeprefix('1 ')}"

    def describe_level(self, level: Level, schema: Schema) -> str:
        """Return a level in words, such as "above 4 m", or "above 5%" for a relative change."""
        words = f"{level}{after_number(schema.unit)}"
        if self.as_meant(level).reaching:
            words = f"at or {words}"
        if self.relative:
            words = f"{level.side} {100 * level.value:.12g}%"
        if self.is_change and level.value < 0:  # often typed for a drop, which is a positive fall
            opposite = "rise" if self.direction < 0 else "fall"
            return f"{words} (a negative {self.outcome} is a {opposite})"
        return words

    def claim(self, level: Level, schema: Schema, times: str) -> str:
        """Return what follows "a 20% chance that". ``times`` are the window's."""
        subject, verb, rest = self._clause(level, schema, f" ({times})")
        return f"{subject} {'is' if verb == 'be' else 'stays'} {rest}"

    def query(self, level: Level, schema: Schema) -> str:
        """Return such as "Will latency stay above 200 ms for 15 minutes in the next hour?"."""
        return f"Will {' '.join(self._clause(level, schema, ''))}?"

    def _clause(self, level: Level, schema: Schema, times: str) -> tuple[str, str, str]:
        """Return an event's subject, its verb and the rest."""
        state = self.describe_level(level, schema)
        if schema.limits and level.value == AT_LIMIT:
            broken = level.side == "above"
            first, *others = schema.limits
            subject = first.column
            states = [f"{limit.column} {limit.words(broken)}" for limit in others]
            state = (" or " if broken else " and ").join([first.words(broken), *states])
        elif self.lasts(schema):
            subject = self.describe_subject(schema)
        else:
            return self.describe(schema) + times, "be", state
        window = self.describe_window(schema) + times
        if self.lasts(schema):
            return subject, "stay", f"{state} for {schema.axis.describe(self.lasting)} in {window}"
        when = "at some time in" if self.is_extreme else "at the end of"
        return subject, "be", f"{state} {when} {window}"

    def check_side(self, side: Side) -> None:
        """Refuse the two pairs of side and outcome that are easily misread."""
        if not (self.is_extreme and self.is_value):
            return
        if self.direction > 0 and side == "below":
            raise TailcastError(
                'below on the outcome "max" would mean "stays below for the whole window".',
                Refit('For "dips below", use {outcome}.', outcome="min"),
                Remedy('For "stays at or below", take 1 minus the chance above.'),
            )
        if self.direction < 0 and side == "above":
            raise TailcastError(
                'above on the outcome "min" would mean "stays above for the whole window".',
                Refit('For "rises above", use {outcome}.', outcome="max"),
                Remedy('For "stays at or above", take 1 minus the chance below.'),
            )


def binning_for(outcome: str, *, rolling: bool, lasting: bool) -> Binning:
    """Return what a coarser step keeps. A step stays over a level only if its lowest value does."""
    measure = OUTCOMES[checks.one_of("outcome", outcome, OUTCOMES)]
    if not measure.is_extreme:
        return measure.binning
    if rolling:
        return "mean"
    if lasting:
        return "min" if measure.direction > 0 else "max"
    return measure.binning
