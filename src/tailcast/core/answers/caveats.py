"""What an answer rests on. A new caveat is a line of SENTENCES, and a test in ``Monitor._find``."""

import copy
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from tailcast._support.types import Array
from tailcast._support.words import after_number
from tailcast.core.guidance.summaries import AGE, FORECASTS, LATEST, REACH
from tailcast.core.level import Level
from tailcast.core.question import Question
from tailcast.errors import CaveatWarning, notify
from tailcast.series.grid import Grid
from tailcast.series.record import Schema
from tailcast.signal.limits import floor_and_ceiling

RECENT_ROWS = 200_000  # enough to know how a series repeats, and how often a column reports
LEAST_STUCK = 15  # equal values in a row
LEAST_CHANGES = 10  # of value, before a series is known to move at all
FORGIVEN_RUNS = 2  # the longest may be earlier faults, which must not hide the next
MARGIN = 0.1  # of the training range: a new record by less than this is ordinary
CROSSED = "already_crossed"
LATE = 1.5  # times the usual interval between runs
STOPPED, AHEAD = "stopped", "ahead"  # only a fleet can tell

# Programs read the codes, so they never change.
SENTENCES = {
    "outside_range": "{column} is {value}, {beyond} anything that the model learnt from "
    "({number:.6g} at {extreme}), so the answer is an extrapolation.",
    CROSSED: "{column} is already {level}, so this is the chance that it stays there or returns.",
    "constant": "{column} was always {value} in training, so the chance of any change rests on "
    "little more than how long that lasted.",
    "stuck": "{column} has been exactly {value} for {number:,} values in a row, which is unlike "
    "it. If the sensor is stuck, the answer means nothing.",
    "late_covariate": "{column} is late: its last value is {span} before the origin. The answer "
    "misses whatever it has done since.",
    "empty_covariate": "{column} is empty, so the answer does without it.",
    "unlearnt_covariate": "{column} was empty in training, so the answer does without it.",
    "no_run": "No recent run of the outside forecast reaches this window, so the answer does "
    "without it.",
    "late_run": "The outside forecast is late: its latest run was issued {span} before the origin.",
    "short_run": "The outside forecast stops {span} before the window does.",
    "outside_runs": "The outside forecast gives {number:.3g} for this window, beyond any run that "
    "the model learnt from, so the answer is an extrapolation.",
    "unlearnt_runs": "The outside forecast had too few runs in training, so the answer does "
    "without it.",
    STOPPED: "{column} stopped at {value}, {span} before the latest of the other series. Its "
    "window counts from then.",
    AHEAD: "{column} is stamped {value}, which is {span} from now. Check its clock and its zone.",
}

Unworded: TypeAlias = tuple[str, str, float]  # a code, a column, and its sentence's number

_REFRESH_ROWS = (32, 64, 128, 256, 512, 1024, 2048)  # when a stream infers the statistics anew


@dataclass(frozen=True)
class Caveat:
    """Something that an answer rests on: a ``code`` for programs, and a ``sentence`` for people.

    ``column`` is the one that it is about. Caveats come from the data, so every method has them.

    ``outside_range`` and ``outside_runs`` need a value beyond the training range by over a tenth of
    it; the first is never given with ``relative=True``, since prices leave any range.
    ``already_crossed`` is not given for a total, rise or fall; ``above`` and ``below`` warn of it
    in a forecast for one origin. ``stuck`` needs 15 equal values, and twice the third longest run
    in training, so a coarse gauge may repeat for longer; it is never given at a floor or ceiling.
    ``late_covariate`` goes by the column's usual spacing, and ``late_run`` by one and a half usual
    intervals.
    """

    code: str
    column: str
    sentence: str

    def to_dict(self) -> dict[str, str]:
        """Return the three fields."""
        return asdict(self)

    def warn(self) -> None:
        """Issue the sentence as a ``CaveatWarning``."""
        notify(self.sentence, kind=CaveatWarning)


@dataclass(frozen=True)
class TrainingStatistics:
    """How the target and the covariates behaved in training.

    Attributes
    ----------
    low, high
        The target's range at the origins that were learnt from; infinite where it is unknown.
    rests
        The values at which the target may stay for any time, as rain does at 0.
    stuck_after
        How many equal values in a row are too many.
    spacings
        The usual steps between each covariate's values; infinite if it had none.
    lacked_runs
        Whether ``forecasts`` were given, but too few to learn from.
    foretold
        The range of what they said of the target's windows, if they forecast it.
    only_value
        The target's value, if it never changed.
    ranges
        The least and the greatest value of each covariate; older files have none.
    """

    low: float
    high: float
    rests: tuple[float, ...]
    stuck_after: float
    spacings: tuple[float, ...]
    lacked_runs: bool = False
    foretold: tuple[float, float] | None = None
    only_value: float | None = None
    ranges: tuple[tuple[float, float], ...] = ()

    @classmethod
    def of(cls, past: Grid, question: Question) -> Self:
        """Return those of a training record."""
        origins = past.target[: -question.reach]
        if np.isnan(origins).all():  # the record holds no whole window
            origins = past.target
        rests, stuck_after = _repeats(past.target)
        return cls(
            *_range(origins),
            rests=rests,
            stuck_after=stuck_after,
            spacings=tuple(map(_spacing, past.covariates.T)),
            only_value=_only_value(past.target),
            ranges=tuple(map(_range, past.covariates.T)),
        )

    @classmethod
    def inferred(cls, rows: Grid, question: Question, seen: tuple[float, float]) -> Self:
        """Return those of a model that saved only ``seen``, the range of its outcomes.

        That bounds the values on the side that the outcome looks at. The rest is learnt from the
        ``rows`` at hand.
        """
        own = cls.of(rows, question)
        low, high = -math.inf, math.inf
        if question.is_value:
            low = -math.inf if question.is_extreme and question.direction > 0 else seen[0]
            high = math.inf if question.is_extreme and question.direction < 0 else seen[1]
        elif question.gain and seen[0] >= 0:  # one value alone is more than any window's total
            high = seen[1]
        spacings = tuple(1.0 if math.isinf(steps) else steps for steps in own.spacings)
        return cls(low, high, own.rests + seen, own.stuck_after, spacings)


class Monitor:
    """Follows a series, by whole grids or step by step, and knows its latest answer's caveats.

    It sees only the data, so it serves every method. A model that saved no ``training``
    statistics has them inferred from the rows that the monitor is given.
    """

    def __init__(
        self,
        schema: Schema,
        question: Question,
        seen: tuple[float, float],
        training: TrainingStatistics | None,
        levels: Sequence[Level],
    ) -> None:
        self._schema = schema
        self._question = question
        self._seen = seen
        self._levels = tuple(map(question.as_meant, levels)) if question.one_value_decides else ()
        self._found: list[Unworded] = []
        self._told = {(CROSSED, schema.target)}  # in a feed, a crossing is no cause for a warning
        self._slot = -math.inf  # of the latest value of the target
        self.value = math.nan  # that value
        self._run = 0  # of values equal to it
        self._before = (math.nan, 0)  # those two a step earlier, since a step may be revised
        self._reported = [-math.inf] * schema.width  # each one's latest slot
        self._latest = [math.nan] * schema.width  # and value
        self._strays: dict[str, float] = {}  # those of them that the caveats tell of
        self._guidance: Array | None = None  # of that value's row
        self._inferring = training is None
        self._sample: dict[int, list[float]] = {}  # a stream's first rows, by slot, if inferring
        if training is None:
            self._infer(np.empty((0, len(self._reported) + 1)))
        else:
            self._adopt(training)

    @property
    def caveats(self) -> tuple[Caveat, ...]:
        """Those of the latest step whose target is observed."""
        return tuple(self._worded(*finding) for finding in self._found)

    def copy(self) -> "Monitor":
        """Return a monitor that later steps leave as it is."""
        kept = copy.copy(self)
        kept._reported = list(self._reported)
        kept._latest = list(self._latest)
        kept._sample = dict(self._sample)
        return kept

    def catch_up(self, grid: Grid, first: int = 0) -> None:
        """Start from a whole grid, whose first row is the slot ``first``."""
        if self._inferring:
            self._adopt(TrainingStatistics.inferred(grid, self._question, self._seen))
            self._inferring = len(grid) < _REFRESH_ROWS[-1]
        if self._inferring:
            rows = np.column_stack([grid.target, grid.covariates])
            self._sample = dict(enumerate(rows.tolist(), first))
        last = _last_observed(grid.target)
        if last >= 0:
            past = grid[: int(last) + 1]
            recent = past.target[-RECENT_ROWS:]
            self._slot = first + last
            self.value = float(recent[-1])
            self._run = int(run_lengths(recent[~np.isnan(recent)])[-1])
            self._note_latest(past.covariates, first)
            self._guidance = past[-1:].guidance
            self._found = self._find()
        self._note_latest(grid.covariates, first)

    def _note_latest(self, covariates: Array, first: int) -> None:
        rows = list(map(_last_observed, covariates.T))
        self._reported = [first + row for row in rows]
        self._latest = [float(covariates[int(max(row, 0)), k]) for k, row in enumerate(rows)]

    def take(
        self, slot: int, value: float, covariates: list[float], guidance: Array | None = None
    ) -> None:
        """Take in the next step, or the latest one anew. Warn of each caveat the first time."""
        if self._inferring:
            self._learn(slot, [value, *covariates])
        if covariates:
            for k, covariate in enumerate(covariates):
                if covariate == covariate:
                    self._reported[k] = slot
                    self._latest[k] = covariate
        if value != value:
            return
        if slot != self._slot:
            self._slot = slot
            self._before = (self.value, self._run)
        previous, run = self._before
        self.value = value
        self._guidance = guidance
        self._run = run + 1 if value == previous else 1
        self._found = self._find()
        for finding in self._found:
            if finding[:2] not in self._told:
                self._told.add(finding[:2])
                self._worded(*finding).warn()

    def _find(self) -> list[Unworded]:
        """Return the present's caveats, unworded: this runs at each update of a stream."""
        found: list[Unworded] = []
        training = self._training
        target = self._schema.target
        value = self.value
        if not self._least <= value <= self._most:
            found.append(("outside_range", target, min(max(value, training.low), training.high)))
        for level in self._levels:
            if level.crossed(value):  # type: ignore[arg-type]
                found.append((CROSSED, target, value))
                break
        if value == training.only_value:
            found.append(("constant", target, value))
        elif self._run >= training.stuck_after and value not in training.rests:
            found.append(("stuck", target, self._run))
        for k, name, spacing in self._covariates:
            age = self._slot - self._reported[k]
            if spacing == math.inf:
                found.append(("unlearnt_covariate", name, 0))
            elif age == math.inf:
                found.append(("empty_covariate", name, 0))
            elif age >= spacing:
                found.append(("late_covariate", name, age))
            elif training.ranges and not self._question.relative:
                (low, high), latest = training.ranges[k], self._latest[k]
                if max(low - latest, latest - high) > MARGIN * (high - low):
                    self._strays = self._strays | {name: latest}
                    found.append(("outside_range", name, min(max(latest, low), high)))
        if self._schema.forecasts:
            found += self._about_runs(self._schema.forecasts.interval)
        return found

    def _about_runs(self, interval: int) -> list[Unworded]:
        if self._training.lacked_runs:
            return [("unlearnt_runs", FORECASTS, 0)]
        if self._guidance is None or math.isnan(self._guidance[0, -1, AGE]):
            return [("no_run", FORECASTS, 0)]
        found: list[Unworded] = []
        age, reach = self._guidance[0, -1, [AGE, REACH]]
        if age > LATE * interval:
            found.append(("late_run", FORECASTS, age))
        if reach < self._question.reach:
            found.append(("short_run", FORECASTS, self._question.reach - reach))
        if self._training.foretold:
            low, high = self._training.foretold
            foretold = self._guidance[0, -1, LATEST]
            if max(low - foretold, foretold - high) > MARGIN * (high - low):
                found.append(("outside_runs", FORECASTS, foretold))
        return found

    def _worded(self, code: str, column: str, number: float) -> Caveat:
        schema = self._schema
        value = self._strays.get(column, self.value)
        is_high = value > number
        sentence = SENTENCES[code].format(
            column=column,
            number=number,
            value=f"{value:.6g}{after_number(schema.unit_of(column))}",
            beyond="above" if is_high else "below",
            extreme="most" if is_high else "least",
            level=self._farthest_crossed() if code == CROSSED else "",
            span=schema.axis.describe(int(number)) if "{span}" in SENTENCES[code] else "",
        )
        return Caveat(code, column, sentence)

    def _farthest_crossed(self) -> str:
        crossed = [level for level in self._levels if level.crossed(np.array(self.value))]
        farthest = max(crossed, key=lambda level: level.sign * level.value)
        return self._question.describe_level(farthest, self._schema)

    def _adopt(self, training: TrainingStatistics) -> None:
        self._training = training
        width = training.high - training.low
        margin = MARGIN * (width if math.isfinite(width) else self._seen[1] - self._seen[0])
        if self._question.relative:  # it is asked of prices, which leave any range
            margin = math.inf
        self._least = training.low - margin
        self._most = training.high + margin
        names = enumerate(self._schema.covariates, start=len(self._schema.limits))
        self._covariates = [(k, name, training.spacings[k]) for k, name in names]

    def _learn(self, slot: int, row: list[float]) -> None:
        self._sample[slot] = row
        if len(self._sample) in _REFRESH_ROWS:
            self._infer(np.array(list(self._sample.values())))
        if len(self._sample) >= _REFRESH_ROWS[-1]:
            self._inferring = False
            self._sample = {}

    def _infer(self, rows: Array) -> None:
        grid = replace(Grid.of(rows[:, 0]), covariates=rows[:, 1:])
        self._adopt(TrainingStatistics.inferred(grid, self._question, self._seen))


def _last_observed(column: Array) -> float:
    """Return the last row that has a value; minus infinity if none has."""
    missing = np.isnan(column[::-1])
    return -math.inf if missing.all() else len(column) - 1 - int(missing.argmin())


def run_lengths(observed: Array) -> Array:
    """Return the length of each run of equal values.

    >>> run_lengths(np.array([4, 4, 7, 4, 4, 4]))
    array([2, 1, 3])
    """
    starts = np.flatnonzero(observed[1:] != observed[:-1]) + 1
    return np.diff(np.concatenate([[0], starts, [len(observed)]]))


def _repeats(target: Array) -> tuple[tuple[float, ...], float]:
    """Return the floor and ceiling, and twice the longest ordinary run away from them.

    The last run is left out, since it may be the very fault.
    """
    observed = target[~np.isnan(target)][-RECENT_ROWS:]
    lengths = run_lengths(observed)[:-1]
    if len(lengths) < LEAST_CHANGES:
        return (), math.inf
    ends = np.cumsum(lengths)
    rests = tuple(filter(math.isfinite, floor_and_ceiling(observed[: ends[-1]])))
    longest = np.sort(lengths[~np.isin(observed[ends - 1], rests)])[-1 - FORGIVEN_RUNS :]
    return rests, float(max(LEAST_STUCK, 2 * longest[0])) if len(longest) else math.inf


def _range(values: Array) -> tuple[float, float]:
    least = float(np.fmin.reduce(values, initial=math.inf))
    return least, float(np.fmax.reduce(values, initial=-math.inf))


def _only_value(target: Array) -> float | None:
    least, most = _range(target)
    return least if least == most else None


def _spacing(column: Array) -> float:
    rows = np.flatnonzero(~np.isnan(column))[-RECENT_ROWS:]
    if len(rows) < 2:
        return 1.0 if len(rows) else math.inf
    return float(np.median(np.diff(rows)))
