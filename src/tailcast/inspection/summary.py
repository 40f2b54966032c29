"""What a record holds, and a first question to ask of it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast._support.words import decimals
from tailcast.core.labels import outcomes
from tailcast.core.question import Question
from tailcast.errors import TailcastError, collect_notices
from tailcast.methods.common.character import wanders
from tailcast.series.axis.spacing import IrregularTimes
from tailcast.series.columns.missing import Codes, suspected_codes
from tailcast.series.columns.names import match_column
from tailcast.series.columns.values import holds_numbers, numbers
from tailcast.series.headings import names_calendar, names_identifier, words
from tailcast.series.record import Record, prepare
from tailcast.series.table import as_frame, by_time
from tailcast.series.times.order import in_order

QUANTILES = {"q50": 0.5, "q90": 0.9, "q99": 0.99, "q999": 0.999}
_HORIZONS = ("2s", "10s", "1min", "10min", "1h", "3h", "12h", "1D")
_PRICED = re.compile(r"(?i)price|\bclose|\bopen|\bbid|\bask|[$€£]")
_PHYSICAL = re.compile(r"(?i)level|stage|height|flow|discharge|pm[ _]?\d|temp|\b[cm]?m\b|\bft\b")
_LEAST_CROSSINGS = 5
_LARGEST_RETURN = 0.06  # a price's mean change a step, as a share; a pollutant's is over 0.1


@dataclass(frozen=True, eq=False)
class Summary:
    """What ``tc.inspect`` found.

    Attributes
    ----------
    step
        The rows' spacing in words; "irregular" if they have none.
    gaps
        One row for each run of steps without a row: the times ``after`` and ``before`` which it
        lies, and its length in ``steps``.
    columns
        One row for each column of numbers: ``unit``; its own ``step``; the count of ``observed``
        values; ``coverage``, the share of its steps that have one; ``min``, ``q50``, ``q90``,
        ``q99``, ``q999`` and ``max``; and the counts of the ``codes`` found and the ``suspected``
        ones, which the other figures leave out.
    labels
        The columns of text.
    question
        Options of ``tc.fit`` that suit the data, with a high level that is crossed now and then;
        for a series like a price, a large fall. None if no column varies.
    """

    format: str
    rows: int
    start: Any
    end: Any
    step: str
    gaps: pd.DataFrame
    columns: pd.DataFrame
    labels: list[str]
    question: dict[str, Any] | None

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"gaps": self.gaps.to_dict("records")}


@dataclass(frozen=True)
class _Spacing:
    """The grid of some stamps. ``step`` is the ``step=`` that irregular ones need."""

    record: Record | None
    step: str | float | None = None

    @property
    def words(self) -> str:
        return self.record.axis.describe(1) if self.record and not self.step else "irregular"


def inspect(data: Any, *, target: str | None = None) -> Summary:
    """Describe a table: its span, step and gaps, and each column's values and codes.

    ``data`` is what ``tc.read`` returns, or any table that ``tc.fit`` takes. ``target`` is the
    column to suggest a question for; by default, the first that looks like a measurement.

    Examples
    --------
    >>> days = pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03", "2024-01-06"])
    >>> summary = inspect(pd.Series([1.0, 2.0, 4.0, 3.0], days))
    >>> summary.step, summary.gaps["steps"].tolist()
    ('1 day', [2])
    """
    given = as_frame(data)
    frame = in_order(by_time(given))
    about = given.attrs
    spacings: dict[bytes, _Spacing] = {}

    def spacing_of(observed: Mask) -> _Spacing:
        if (key := np.packbits(observed).tobytes()) not in spacings:
            spacings[key] = _spacing(frame.index, observed)
        return spacings[key]

    rows = {}
    questions = {}
    doubts = {}
    was_read = "source" in about  # what is still text then is meant to be
    typed = frame.select_dtypes("number") if was_read else frame
    numeric = [name for name, column in typed.items() if holds_numbers(column)]
    for name in numeric:
        codes = Codes.of(about.get("missing"), name)
        values = numbers(frame[name], str(name), codes)
        suspected = {} if codes.trusted else suspected_codes(values)
        values[np.isin(values, list(suspected))] = np.nan
        spacing = spacing_of(~np.isnan(values))
        rows[name] = {
            "unit": about.get("units", {}).get(name, ""),
            **_figures(values, spacing),
            "codes": about.get("codes", {}).get(name, {}),
            "suspected": {f"{code:.12g}": count for code, count in suspected.items()},
        }
        if spacing.record and rows[name]["min"] < rows[name]["max"]:
            heading = f"{name} {rows[name]['unit']}"
            doubts[name] = _doubt(str(name), values, rows[name]["unit"])
            needs = {"step": spacing.step, "missing": list(suspected)}
            question = {"target": name, **suggest(values, spacing.record, heading)}
            questions[name] = question | {key: need for key, need in needs.items() if need}
    if target is not None:
        chosen = match_column(target, frame.columns, "target")
    else:
        chosen = min(doubts, key=doubts.__getitem__, default=None)
    whole = spacing_of(np.ones(len(frame), bool))
    return Summary(
        format=about.get("format", "table"),
        rows=len(frame),
        start=frame.index[0],
        end=frame.index[-1],
        step=whole.words,
        gaps=_gaps(whole.record),
        columns=pd.DataFrame.from_dict(rows, orient="index").rename_axis("name"),
        labels=[str(name) for name in frame if name not in rows],
        question=questions.get(chosen),
    )


def _spacing(index: pd.Index, observed: Mask) -> _Spacing:
    present = pd.Series(np.where(observed, 1.0, np.nan), index)
    with collect_notices(silent=True), suppress(TailcastError):
        try:
            return _Spacing(prepare(present))
        except IrregularTimes as refusal:
            step = refusal.remedies["step"]
            return _Spacing(prepare(present, step=step), step)
    return _Spacing(None)


def _figures(values: Array, spacing: _Spacing) -> dict[str, Any]:
    observed = values[~np.isnan(values)]
    record = spacing.record
    shares = {"min": 0, **QUANTILES, "max": 1}
    levels = np.quantile(observed if len(observed) else [np.nan], list(shares.values()))
    return {
        "step": spacing.words if len(observed) > 1 else "",
        "observed": len(observed),
        "coverage": float(np.mean(~np.isnan(record.grid.target if record else values))),
        **dict(zip(shares, levels.tolist(), strict=True)),
    }


def _gaps(record: Record | None) -> pd.DataFrame:
    if record is None:
        return pd.DataFrame(columns=["after", "before", "steps"])
    filled = np.flatnonzero(~np.isnan(record.grid.target))
    jumps = np.flatnonzero(np.diff(filled) > 1)
    after, before = filled[jumps], filled[jumps + 1]
    times = {"after": record.times(after), "before": record.times(before)}
    return pd.DataFrame(times | {"steps": before - after - 1})


def _doubt(name: str, values: Array, unit: str) -> tuple[bool, ...]:
    """Return the reasons, gravest first, to think that nobody wants a column forecast."""
    some = values[~np.isnan(values)][:2000]
    is_direction = bool(re.fullmatch(r"deg(T|rees?(_true)?)?|°", unit)) or "dir" in name.lower()
    is_counter = bool((np.diff(some) >= 0).all())
    is_label = names_identifier(name) or names_calendar(name) or is_counter
    return is_label, is_direction, len(np.unique(some)) < 10, "close" not in words(name)


def suggest(values: Array, record: Record, heading: str) -> dict[str, Any]:
    """Return a horizon and a level for a column's values; ``record`` gives their step.

    A price may never see a level again, so it is asked how far it falls.
    """
    horizon = _horizon(record)
    values = values[~np.isnan(values)]
    steps = record.axis.steps(horizon)
    if len(values) >= 100 and _is_like_a_price(values, heading):
        relative = {"relative": True} if values.min() > 0 else {}
        falls = outcomes(values, Question(steps, outcome="fall", relative=bool(relative)))
        fall = np.quantile(_tested(falls[:-steps]), 0.95)
        if fall > 0:
            return {
                "horizon": horizon,
                "outcome": "fall",
                **relative,
                "above": float(f"{fall:.2g}"),
            }
    tested = _tested(values)
    for level in (np.quantile(values, 0.99), *np.quantile(tested, [0.99, 0.95, 0.9])):
        above = _rounded(float(level), float(values.min()), float(tested.max()))
        waits = np.diff(np.flatnonzero(tested > above), prepend=-np.inf)
        if np.count_nonzero(waits > steps) >= _LEAST_CROSSINGS:
            break
    return {"horizon": horizon, "above": above}


def _is_like_a_price(values: Array, heading: str) -> bool:
    """Tell a price from a river or a pollutant, which may wander too: by name, or by its steps.

    Its variance ratio, ``Var(x[t + k] - x[t]) / (k Var(x[t + 1] - x[t]))``, is near 1 at every lag
    ``k`` (Lo and MacKinlay 1988). A river's is far higher at short lags, and lower at long ones.
    """
    if not wanders(values) or _PHYSICAL.search(heading):
        return False
    if _PRICED.search(heading):
        return True
    if len(values) < 500:  # too few to tell
        return False
    if values.min() > 0:
        values = np.log(values)
        if np.abs(np.diff(values)).mean() > _LARGEST_RETURN:
            return False
    changes = np.diff(values)
    lags = (4, min(50, len(values) // 20))
    ratios = [np.var(values[k:] - values[:-k]) / (k * changes.var() or np.nan) for k in lags]
    rises = int(np.sum(changes > 0)) / max(int(np.sum(changes != 0)), 1)
    return all(0.4 < ratio < 1.7 for ratio in ratios) and abs(rises - 0.52) < 0.1


def _tested(values: Array) -> Array:
    """Return the part that a backtest tests by default, or all if that part is constant."""
    late = values[len(values) * 2 // 5 :]
    return late if late.min() < late.max() else values


def _rounded(level: float, low: float, high: float) -> float:
    level = level if level < high else (low + high) / 2
    places = decimals(high - low, 2)
    rounded = (round(level, places + more) for more in range(17))
    return next((value for value in rounded if low <= value < high), low)


def _horizon(record: Record) -> int | str:
    """Return a round duration of some six steps or more, and otherwise a count of steps."""
    longest = len(record.grid) // 50  # the record then holds fifty windows
    for span in _HORIZONS if record.axis.step_days < 0.5 else ():
        with suppress(TailcastError):
            if 6 <= record.axis.steps(span) <= min(60, longest):
                return span
    return max(1, min(3, longest))
