"""The door of every score: forecasts and what happened, matched and checked."""

import re
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast.errors import TailcastError
from tailcast.series.columns.names import listed

_NUMBER = re.compile(r"(\d*\.?\d+)\D*$")  # the last in a heading
_CROSSING = 1e-9  # of a quantile's size, by which rounding may put it under the one before


def complete(**columns: Any) -> tuple[list[Array], Array | slice]:
    """Return the columns at the rows where all are known, and those rows.

    Series are matched by their labels, to the first; anything else by position. A column after
    the second may be one number for all rows.
    """
    first = next(iter(columns.values()))
    arrays = [as_numbers(name, _matched(name, column, first)) for name, column in columns.items()]
    arrays[2:] = [np.broadcast_to(a, arrays[0].shape) if a.ndim == 0 else a for a in arrays[2:]]
    if any(array.ndim != 1 or array.shape != arrays[0].shape for array in arrays):
        shapes = ", ".join(f"{name} {a.shape}" for name, a in zip(columns, arrays, strict=True))
        raise TailcastError(f"Give one value for each origin; the shapes are: {shapes}.")
    # NaN spreads to the minimum, so clean data, the usual kind, are never copied.
    gaps = [np.isnan(a) for a in arrays if a.dtype != bool and np.isnan(a.min(initial=0))]
    rows = np.flatnonzero(~np.logical_or.reduce(gaps)) if gaps else slice(None)
    arrays = [array[rows] for array in arrays]
    if not len(arrays[0]):
        raise TailcastError(
            f"There is nothing to score: at no origin are {' and '.join(columns)} all known."
        )
    return arrays, rows


def pairs(probability: Any, event: Any) -> tuple[Array, Mask]:
    """Return the complete pairs. An unknown event is dropped, never read as "no"."""
    (chances, happened), _ = complete(probability=probability, event=event)
    return as_probability("probability", chances), as_event(happened)


def as_probability(name: str, values: Array) -> Array:
    """Refuse anything outside [0, 1]."""
    least, greatest = values.min(), values.max()
    if least < 0 or greatest > 1:
        raise TailcastError(
            f"{name} holds {least if least < 0 else greatest}, but must lie from 0 to 1: "
            "0.05 means 5%."
        )
    return values.astype(float, copy=False)


def one_probability(name: str, value: object) -> float:
    """Return one number from 0 to 1."""
    return float(as_probability(name, np.array(checks.number(name, value))))


def as_event(values: Array) -> Mask:
    """Refuse anything but 0 and 1."""
    if values.dtype == bool:
        return values
    happened = values == 1
    wrong = values != happened
    if wrong.any():
        raise TailcastError(
            f"event holds {values[wrong][0]:g}, but must be true or false (1 or 0), or NaN where "
            "unknown. To make events from outcomes: (outcomes > level).where(outcomes.notna())."
        )
    return happened


def quantile_table(table: pd.DataFrame) -> tuple[Array, pd.DataFrame]:
    """Return the probabilities in headings such as 0.9, "q90" or "90%", and the table in order."""
    found = [_NUMBER.search(str(heading)) for heading in table]
    chances = np.array([float(number[1]) if number else np.nan for number in found])
    # q1, q2 and q3 may be quartiles, and are hardly 1%, 2% and 3%.
    are_counted = len(chances) < 99 and set(chances) == set(range(1, len(chances) + 1))
    if (chances >= 1).any():
        chances /= 100
    are_chances = ((chances > 0) & (chances < 1)).all()
    if are_counted or not are_chances or len(set(chances)) < len(chances):
        raise TailcastError(
            f"The quantiles' columns are {listed(table)}, but each must name its own probability, "
            "between 0 and 1: 0.9, q90 or 90%."
        )
    table = table.iloc[:, np.argsort(chances)]
    values = as_numbers("quantiles", table)
    falls = values[:, 1:] < values[:, :-1] - _CROSSING * np.abs(values[:, :-1])
    if falls.any():
        row, k = np.argwhere(falls)[0]
        raise TailcastError(
            f"The quantiles cross at {falls.any(axis=1).sum():,} of {len(table):,} origins. At "
            f"{table.index[row]}, {table.columns[k]} is {values[row, k]:g} but "
            f"{table.columns[k + 1]} is {values[row, k + 1]:g}. Check the headings, or sort each "
            "row, which never worsens the score."
        )
    return np.sort(chances), pd.DataFrame(values, table.index, table.columns, copy=False)


def _matched(name: str, column: Any, first: Any) -> Any:
    labelled = isinstance(column, pd.Series) and isinstance(first, pd.Series)
    if not labelled or column.index.equals(first.index):
        return column
    if not (column.index.is_unique and column.index.isin(first.index).any()):
        raise TailcastError(
            f"Two Series are matched by their labels, but {name} has {list(column.index[:2])} "
            f"where the forecasts have {list(first.index[:2])}. Label each origin once, alike in "
            "both; or pass arrays, to match by position."
        )
    return column.reindex(first.index)


def as_numbers(name: str, column: Any) -> Array:
    try:
        array = np.asarray(column)
        if array.dtype == object:
            array = np.where(pd.isna(array), np.nan, array)
        return array if array.dtype == bool else array.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise TailcastError(f"{name} must hold numbers, one for each origin: {error}.") from error
