"""A line that explains itself: a JSON object, or delimited values with or without a header."""

import csv
import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

import pandas as pd

from tailcast._support.words import counted
from tailcast.errors import TailcastError, notify
from tailcast.live.follow import LONGEST_LINE
from tailcast.series.columns.names import listed, matching_columns, plain_name
from tailcast.series.columns.values import as_number
from tailcast.series.dates.ordering import Order
from tailcast.series.dates.parsing import read_dates
from tailcast.series.record import Schema

EPOCH_SECONDS = (3e8, 4e9)  # 1979 to 2096

_TIME_NAMES = ("time", "timestamp", "datetime", "date", "seconds", "year")
_DATE = re.compile(r"\d{4}[-/]\d\d?[-/]\d|\d\d?[-/.]\d\d?[-/.]\d{4}")
_TIME_PART = re.compile(r"YY(YY)?(MM(DD)?)?|DD|month|day", re.IGNORECASE)
_CLOCK = re.compile(r"\d\d?:\d\d")
_SPACES = re.compile(r"(?<!\S)[\d/.-]{8,10} \d\d?:\S+|\"[^\"]*\"|\S+")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")


class Observation(NamedTuple):
    """What ``Stream.update`` takes, and the line that said so."""

    values: dict[str, Any]
    time: Any
    line: str


class LineParser:
    """Reads one line at a time. With no header, it holds ``columns`` or the model's."""

    def __init__(self, schema: Schema, columns: Sequence[str], dates: Order | None) -> None:
        self._schema = schema
        self._needed = [schema.target, *schema.covariates]
        layouts = filter(None, (columns, self._needed, schema.columns))
        self._layouts = [[schema.time or "time", *names] for names in layouts]
        self._header: list[str] | None = None
        self._time_keys: dict[tuple[str, ...], list[str]] = {}
        self._orders: tuple[Order, ...] = (dates,) if dates else ("day-first", "month-first")

    def read(self, line: str, last: Any) -> Observation | None:
        """Return a line's values and time; None for a header or a comment.

        ``last`` is the latest time so far, which tells a day-first date from a month-first one.
        """
        if len(line) > LONGEST_LINE:
            raise TailcastError(f"It is over the limit of {LONGEST_LINE:,} characters.")
        text = line.strip(" ")
        row = _from_json(text) if text.startswith("{") else self._from_fields(text)
        if row is None:
            return None
        if not (keys := self._keys_of_time(row)):
            return Observation(row, None, line)
        time = row.pop(keys[0]) if len(keys) == 1 else " ".join(str(row.pop(k)) for k in keys)
        return Observation(row, self._as_time(time, last), line)

    def _from_fields(self, text: str) -> dict[str, Any] | None:
        fields = fields_of(text.lstrip("#"))
        if _names(fields, self._schema.target):
            self._header = fields
            return None
        if text.startswith("#") or not text.strip():
            return None
        if self._header is None and len(fields) > 2 and _CLOCK.match(fields[1]):
            fields[:2] = [" ".join(fields[:2])]
        names = self._header or self._names_for(fields)
        if len(fields) < len(names) or any(fields[len(names) :]):
            raise TailcastError(
                f"It has {counted(len(fields), 'value')}, for the columns {listed(names)}."
            )
        return dict(zip(names, fields, strict=False))

    def _names_for(self, fields: list[str]) -> list[str]:
        untimed = [] if _DATE.match(fields[0]) else [self._needed]
        for names in (*untimed, *self._layouts):
            if len(names) == len(fields):
                return names
        raise TailcastError(
            f"With no header, a line holds {listed(self._needed)}, after its time if it has "
            f"one. For other columns, start with a header that names {self._schema.target}."
        )

    def _keys_of_time(self, row: dict[str, Any]) -> list[str]:
        """Return the key of the time, or those of the date and the clock, if it has any."""
        if (keys := self._time_keys.get(tuple(row))) is not None:
            return keys
        others = [key for key in row if not matching_columns(key, self._schema.columns)]
        dates = [key for key in others if _DATE.match(str(row[key]))]
        named = [key for key in others if plain_name(key) in _TIME_NAMES]
        chosen = [key for key in others if matching_columns(self._schema.time, [key])]
        keys = (chosen or dates or named or [key for key in others if not key])[:1]
        if keys and keys[0] in dates and ":" not in row[keys[0]]:
            keys += [key for key in others if _CLOCK.match(str(row[key]))][:1]
        if not keys and (parts := [key for key in others if _TIME_PART.fullmatch(key)]):
            raise TailcastError(
                f"Its time is in {listed(parts)}, which the lines so far do not explain. "
                "Give a file like the feed as --history."
            )
        if not keys and others and self._schema.axis.calendar.kind == "dates":
            notify("The feed has no column of times (--time), so each line is taken as one step.")
        # A line of units under the header shows no date, and so must not settle the matter.
        if dates or any(math.isfinite(as_number(row[key])) for key in keys or row):
            self._time_keys = {tuple(row): keys}
        return keys

    def _as_time(self, time: Any, last: Any) -> Any:
        calendar = self._schema.axis.calendar
        number = as_number(time)
        if time is None or time == "":
            raise TailcastError("It has no time.")
        if calendar.kind != "dates":
            return time if math.isnan(number) else int(number) if number.is_integer() else number
        seconds = number / 1000 if number > EPOCH_SECONDS[1] else number
        if EPOCH_SECONDS[0] < seconds < EPOCH_SECONDS[1]:
            instant = datetime.fromtimestamp(seconds, UTC)
            return instant if calendar.zone else instant.replace(tzinfo=None)
        try:
            return datetime.fromisoformat(str(time))
        except ValueError:
            return self._as_local_date(str(time), last)

    def _as_local_date(self, text: str, last: Any) -> datetime:
        """Read 03/04/2024 in the order that the feed has shown, or else the nearer to ``last``."""
        cell, orders = pd.Series([text], name="time"), self._orders
        readings = {order: read_dates(cell, order)[0][0] for order in orders}
        readings = {order: each.to_pydatetime() for order, each in readings.items() if each == each}
        if len(readings) == 1:
            self._orders = tuple(readings)
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if readings and last is not None:
            now = last.replace(tzinfo=None)
            return min(readings.values(), key=lambda each: abs(each.replace(tzinfo=None) - now))
        fault = "could be day first or month first" if readings else "is not readable"
        raise TailcastError(f'Its time, {text!r:.60}, {fault}. Write it as "2024-03-01 12:00".')


def skip(line: str, error: TailcastError) -> None:
    """Tell of a bad line."""
    notify(f"Skipped the line {line[:80]!r}. {error}")


def is_header(line: str, target: str) -> bool:
    """Return whether a line is the names of columns, the target among them."""
    with suppress(TailcastError):
        is_data = line[:1].isdigit() or line.startswith("{")
        return not is_data and _names(fields_of(line.lstrip("#")), target)
    return False


def _names(fields: list[str], target: str) -> bool:
    return bool(fields and not fields[0][:1].isdigit() and matching_columns(target, fields))


def _from_json(text: str) -> dict[str, Any]:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise TailcastError(f"It is not valid JSON: {error}.") from error


def fields_of(text: str) -> list[str]:
    """Return the values of a line that tabs, semicolons, commas or spaces split."""
    delimiter = next((each for each in "\t;," if each in text), None)
    if delimiter is None:
        return [field.strip('"') for field in _SPACES.findall(text)]
    try:
        fields = [each.strip() for each in next(csv.reader([text], delimiter=delimiter))]
    except csv.Error as error:
        raise TailcastError(f"It is not delimited text: {error}.") from error
    if delimiter == ",":
        return fields
    return [each.replace(",", ".") if _DECIMAL_COMMA.fullmatch(each) else each for each in fields]
