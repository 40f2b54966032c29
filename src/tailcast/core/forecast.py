"""A forecast: one distribution of the outcome for each origin."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from tailcast._support import checks
from tailcast._support.words import counted, printable
from tailcast.core.answers.asking import refuse_if_one_level
from tailcast.core.answers.caveats import CROSSED, Caveat, Monitor
from tailcast.core.answers.contents import ForecastContents
from tailcast.core.answers.explanation import Moment, explain
from tailcast.core.answers.tables import long_table
from tailcast.core.distributions import quantiles
from tailcast.core.level import Level, Levels, Numbers, Side
from tailcast.core.protocols import HasPaths
from tailcast.core.running.horizons import also_within, place_of, refuse_several
from tailcast.errors import TailcastError, collect_notices

FAN = (0.05, 0.5, 0.95)


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(ForecastContents):
    """One distribution of the outcome for each origin. Ask it about any level.

    Answers are NaN at origins whose target is missing. If the model was fitted with a list of
    horizons, they have one column a horizon, and ``at`` gives the forecast of one.
    """

    @property
    def windows(self) -> pd.DataFrame:
        """Each origin's window: after ``start``, up to and including ``end``."""
        steps = {"start": self.question.lead, "end": self.question.reach}
        times = {name: self.record.times(self.rows + step) for name, step in steps.items()}
        return pd.DataFrame(times, self.index)

    def at(self, horizon: int | str) -> Self:
        """Return the forecast of one horizon, with the chances that it has among the others."""
        place = place_of(horizon, self.horizons, self.question, self.record.axis)
        if not self.horizons:
            return self
        chosen = self.horizons[place]
        parts = [part.at(place) for part in self.parts]
        question = chosen.of(self.question)
        return replace(self, question=question, parts=parts, seen=chosen.seen, horizons=())

    def above(self, level: float | Sequence[float] | pd.Series) -> pd.Series | pd.DataFrame:
        """Return the chance that the outcome is strictly above a level.

        A number gives a Series, and a list gives a DataFrame with one column a level. A Series,
        indexed like the origins, gives each origin its own level. With several horizons, a list
        gives the columns (level, horizon).
        """
        return self._asked("above", level)

    def below(self, level: float | Sequence[float] | pd.Series) -> pd.Series | pd.DataFrame:
        """Return the chance that the outcome is strictly below a level, given as for ``above``."""
        return self._asked("below", level)

    def chance(self, level: Level) -> pd.Series:
        """Return the chance of a level on its own side, over one horizon."""
        refuse_several(self.horizons, "A score or figure")
        return self._chances(level.side, level.value)

    def last_chances(self, level: Level) -> list[float]:
        """Return the last origin's chance at each horizon, without the cost of labels."""
        self.question.check_side(level.side)
        chances = self._bare_chances(level.side, np.full(len(self), level.value))
        return chances[-1:].ravel().tolist()

    def caveats(self, *, above: Numbers = None, below: Numbers = None) -> tuple[Caveat, ...]:
        """Return what the last answer rests on, such as a stuck sensor; usually nothing.

        Each has a ``code``, a ``column`` and a ``sentence``. Give a level to learn also whether
        it is already crossed.
        """
        levels = Levels.of(above, below).each
        monitor = Monitor(self.record.schema, self.question, self.seen, self.habits, levels)
        if self.parts:
            monitor.catch_up(self.record.grid[: self.parts[-1].rows[-1] + 1])
        return monitor.caveats

    def quantile(self, chance: float | Sequence[float]) -> pd.Series | pd.DataFrame:
        """Return the level that the outcome stays at or under with this chance.

        ``quantile(0.5)`` is the point forecast. A list gives one column a chance.
        """
        refuse_if_one_level(self.traits, self.question, "a quantile")
        if is_list_like(chance, allow_sets=False):
            return self._columns(self.quantile, chance)
        share = checks.fraction("The quantile", chance)
        values = self.gather(
            lambda part: quantiles.quantile(part.distribution, int(part.wanted.sum()), share)
        )
        return self._labelled(values, share)

    def curve(self, origin: Any = None, levels: Iterable[float] | None = None) -> pd.Series:
        """Return one origin's chance of crossing each level: its exceedance curve.

        By default, the last origin with an answer, and levels that span its distribution. For the
        outcome ``min`` the chances are of falling below; otherwise of rising above.
        """
        refuse_if_one_level(self.traits, self.question, "a curve over levels")
        refuse_several(self.horizons, "curve")
        part, k = self.part_at(origin)
        origins = int(part.wanted.sum())
        if levels is None:
            low = quantiles.quantile(part.distribution, origins, 0.002)[k]
            high = quantiles.quantile(part.distribution, origins, 0.998)[k]
            levels = np.linspace(low, high, 60)
        index = pd.Index([checks.number("A level", level) for level in levels], name="level")
        side = "above" if self.question.tail > 0 else "below"
        chances = [getattr(part.distribution, side)(np.full(origins, u))[k] for u in index]
        return pd.Series(chances, index, name=side)

    def table(
        self, *, above: Numbers = None, below: Numbers = None, quantile: Numbers = None
    ) -> pd.DataFrame:
        """Return one row an origin, and a ``level`` and ``horizon`` where there are lists of them.

        It holds the window, the level's ``probability``, and the ``limit`` of one ``quantile`` or a
        column for each of a list. If nothing is asked, those are the 5%, 50% and 95% quantiles.
        """
        levels = Levels.of(above, below, self.question.level)
        if quantile is None:
            quantile = () if levels.each else FAN
        if is_list_like(quantile):
            limits = {f"{100 * each:.12g}%": self.quantile(each) for each in cast(Any, quantile)}
        else:
            limits = {"limit": self.quantile(quantile)}
        chances = [self._chances(level.side, level.value) for level in levels.each]
        windows = [self.at(each.steps).windows for each in self.horizons] or [self.windows]
        return long_table(windows, self.horizons, levels, chances, limits)

    def explain(
        self, above: float | None = None, *, below: float | None = None, origin: Any = None
    ) -> pd.DataFrame:
        """Return what raises or lowers one origin's chance, by default the last one's.

        There is one row an input, strongest first: each other column, the ``calendar``, and the
        target's own past. ``otherwise`` is the chance with that input made ordinary, ``effect``
        is the chance less that, and ``reason`` says so in words. Effects need not add up.
        """
        refuse_several(self.horizons, "explain")
        level = self._level(above, below)
        part, place = self.part_at(origin)
        return explain(Moment(self.record, self.question, part, int(part.rows[place]), level))

    def in_unit(self, unit: str | None) -> Self:
        """Return the forecast with the target's unit named, for its sentences and figures."""
        schema = replace(self.record.schema, unit=unit or self.record.schema.unit)
        return replace(self, record=replace(self.record, schema=schema))

    def only(self, origin: Any = None) -> Self:
        """Return the forecast of one origin, by default the last whose target is observed."""
        part, place = self.part_at(origin)
        row = int(part.rows[place])
        positions = np.arange(len(self.record.rows))[self.positions][self.rows == row][-1:]
        return replace(self, positions=positions, parts=[part.only(row)])

    def by_limit(self, above: float | None = None, *, below: float | None = None) -> pd.DataFrame:
        """Return the chance that each of the model's ``limits`` is broken: one column a limit.

        ``.idxmax(axis=1)`` names the likeliest. With the outcome ``min``, it is the chance that
        this limit alone rules the event out. The level is by default the model's own.
        """
        refuse_several(self.horizons, "by_limit")
        names = [limit.column for limit in self.record.schema.limits]
        if not names:
            raise TailcastError(
                "This model has no limits. Fit it with limits=, in place of target=."
            )
        level = self._level(above, below)
        values = self.gather(lambda part: part.joint.breaches(level, int(part.wanted.sum())))
        return pd.DataFrame(values if self.parts else np.nan, self.index, names)

    def first_crossing(
        self, *, above: float | None = None, below: float | None = None
    ) -> pd.DataFrame:
        """Return the chance that the level is first crossed in each part of the window.

        With several horizons, a column holds the chance of first crossing after the horizon before
        and by its own. That serves every method, for ``max``, ``min``, ``rise`` and ``fall``.

        With one horizon, the method must give paths. There is one column a step, counted from the
        origin, and a row's sum is the share of the paths that cross at all. What crosses is the
        value itself; for ``sum`` the running total; for ``rise`` and ``fall`` the change since the
        origin. A mean or a lasting run crosses at its last step.
        """
        from tailcast.core.answers.paths import first_crossings

        level = Level.of(above, below)
        if self.horizons:
            return self._first_crossing_by_horizon(level)
        if not self._has_paths:
            spans = sorted({-(-self.question.horizon * k // 4) for k in (1, 2, 3, 4)})
            raise TailcastError(
                f"{self.traits.name} gives no future paths, so it tells when from several "
                f"horizons. Fit with a list, such as horizon={spans} (steps, or durations), and "
                "ask that forecast, without .at(). For a chance at every step, use "
                'method="analogues".'
            )
        question = self.question.plain
        target = self.record.grid.target
        steps = pd.RangeIndex(question.lead + 1, question.reach + 1, name="step")
        return self._from_paths(
            lambda part, source: first_crossings(source, target[part.rows], question, level),
            steps,
        )

    def barriers(
        self,
        *,
        upper: float,
        lower: float,
        relative: bool | None = None,
        scaled: bool = False,
        span: int = 100,
    ) -> pd.DataFrame:
        """Return the chances of touching the ``upper`` barrier first, the ``lower`` or neither.

        Barriers are distances from the value at the origin, as in ``tc.barrier_labels``. By
        default they are ``relative`` if the outcome is.
        """
        from tailcast.core.answers.barriers import ENDINGS, Barriers, barrier_chances

        refuse_several(self.horizons, "barriers")
        if not self._has_paths:
            raise TailcastError(
                f"{self.traits.name} gives no future paths, which barriers need. "
                'Use method="analogues".'
            )
        if self.question.memory:
            raise TailcastError(
                "Barriers need the series' own paths. Fit without rolling or lasting."
            )
        fractions = self.question.relative if relative is None else relative
        series = self.record.grid.target
        bounds = Barriers(upper, lower, fractions, scaled, span).bounds(series)
        return self._from_paths(
            lambda part, source: barrier_chances(source, series, part.rows, bounds, self.question),
            pd.Index(ENDINGS),
        )

    def __repr__(self) -> str:
        index = self.index
        asked = self.question.describe(self.record.schema) + also_within(self.horizons)
        origins = f"{counted(len(index), 'origin')}, {index[0]} to {index[-1]}"
        return printable(f"<Forecast of {asked}, by {self.traits.name}: {origins}>")

    def _repr_html_(self) -> str:
        heading = f"<p>{html.escape(repr(self)[1:-1])}.</p>"
        if not self.parts:
            return heading
        with collect_notices(silent=True):
            table = self.only().table().to_html(border=0, float_format="{:.3g}".format)
        return f"{heading}{table}<p>That is the last origin. <code>.table()</code> has all.</p>"

    def _level(self, above: float | None, below: float | None) -> Level:
        """Return a level that can be answered: the one given, or else the model's own."""
        own = self.question.level
        level = own if own and above is None and below is None else Level.of(above, below)
        self.question.check_side(level.side)
        self._check_levels(level.side, np.array([level.value]))
        return level

    def _asked(self, side: Side, level: Any) -> pd.Series | pd.DataFrame:
        """Return the chances, and warn if the one level asked of one origin is already crossed."""
        chances = self._chances(side, level)
        if len(self) == 1 and not is_list_like(level):
            for caveat in self.caveats(**{side: level}):
                if caveat.code == CROSSED:
                    caveat.warn()
        return chances

    def _first_crossing_by_horizon(self, level: Level) -> pd.DataFrame:
        question = self.question
        question.check_side(level.side)
        if not (question.is_extreme and level.sign == question.tail):
            raise TailcastError(
                f'The outcome "{question.outcome}" can be {level} by one horizon and not by a '
                'later one, so it has no first crossing. Use "max", "rise" or "fall" with above=, '
                'or "min" with below=.'
            )
        chances = self._chances(level.side, level.value)
        return chances - chances.shift(1, axis=1, fill_value=0.0)

    @property
    def _has_paths(self) -> bool:
        return all(isinstance(part.own, HasPaths) for part in self.parts)
