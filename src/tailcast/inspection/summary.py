"""What a record holds, and a first question to ask of it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast.errors import TailcastError, collect_notices
from tailcast.inspection.suggestion import suggest
from tailcast.series.axis.spacing import IrregularTimes
from tailcast.series.columns.missing import Codes, suspected_codes
from tailcast.series.columns.names import match_column
from tailcast.series.columns.values import holds_numbers, numbers
from tailcast.series.headings import names_calendar, names_identifier, words
from tailcast.series.record import Record, prepare
from tailcast.series.table import as_frame, by_time
from tailcast.series.times.order import in_order

QUANTILES = {"q50": 0.5, "q90": 0.9, "q99": 0.99, "q999": 0.999}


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
        for a series that wanders, a large fall. None if no column varies.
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
            doubt = _doubt(str(name), values, rows[name]["unit"])
            needs = {"step": spacing.step, "missing": list(suspected)}
            question = {"target": name, **suggest(values, spacing.record)}
            questions[name] = doubt, question | {key: need for key, need in needs.items() if need}
    if target is not None:
        chosen = match_column(target, frame.columns, "target")
        questions = {name: each for name, each in questions.items() if name == chosen}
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
        question=min(questions.values(), key=lambda each: each[0], default=(0, None))[1],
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
