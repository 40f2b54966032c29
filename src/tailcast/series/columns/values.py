"""A column of any type as float64, with NaN where it is missing."""

from dataclasses import replace
from numbers import Number

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.series.cells import BLANK_WORDS, TRUTHS
from tailcast.series.columns.missing import Codes, as_missing, blank_codes

LARGEST = 1e100  # in size: the squares and cubes of larger values overflow
_CHUNK = 1 << 14  # values: the working arrays stay in the cache
_POWERS = 10.0 ** np.arange(23)  # those that float64 holds exactly


def numbers(column: pd.Series, name: str, codes: Codes) -> Array:
    """Return a fresh array of a column's numbers. Text and infinities are refused."""
    values = _as_floats(column, name, codes)
    if (infinite := np.isinf(values)).any():
        raise TailcastError(
            f"{name} is infinite in {counted(int(infinite.sum()), 'row')}, first at "
            f"{column.index[infinite.argmax()]}. Put NaN there if those values are missing."
        )
    if found := blank_codes(values, codes.numbers):
        listed = ", ".join(f"{code:.12g} in {counted(n, 'row')}" for code, n in found.items())
        notify(f"{name} holds a code for a missing value, read as missing: {listed}.")
    return values


def with_classes(codes: Codes, column: pd.Series) -> Codes:
    """Return the codes of a column, with its words if it holds just two. The rarer stands for 1."""
    if column.dtype.kind != "O" or holds_numbers(column):
        return codes
    counts = _words(column.dropna(), codes).value_counts()
    if len(counts) != 2 or _parsed(counts.index.to_series()).notna().any():
        return codes
    zero, one = sorted(
        counts.index, key=lambda word: (TRUTHS.get(word.lower(), 0.5), -counts[word])
    )
    if one.lower() not in TRUTHS:
        notify(f"{column.name} holds two words: {one!r} is read as 1, and {zero!r} as 0.")
    return replace(codes, classes=(zero, one))


def class_of(word: str, codes: Codes) -> float:
    """Return the 0 or 1 that a word stands for; NaN if it stands for neither."""
    return float(codes.classes.index(word)) if word in codes.classes else np.nan


def refuse_huge(values: Array, name: str, index: pd.Index) -> None:
    """Refuse values too large to be fitted, and name the first one's stamp."""
    if (huge := (values > LARGEST) | (values < -LARGEST)).any():
        first = huge.argmax()
        raise TailcastError(
            f"{name} is {values[first]:.6g} at {index[first]}, and nothing beyond ±{LARGEST:g} can "
            "be fitted.",
            as_missing(float(values[first])),
            Remedy("If it is real, change the units."),
        )


def holds_numbers(column: pd.Series) -> bool:
    """Return whether a column is numbers, whatever type they are held as."""
    if column.dtype.kind in "biufmMc":
        return column.dtype.kind in "biuf"
    cells = column.dropna().iloc[:100].astype(object)
    return bool(len(cells)) and _parsed(cells).notna().mean() > 0.5


def shortest_decimals(values: Array) -> Array:
    """Return float32 values as the float64 of their shortest decimals, as they would be printed.

    A stored 0.1 is then not above the level 0.1.

    >>> shortest_decimals(np.array([0.1, 273.15, 1e-30], np.float32)).tolist()
    [0.1, 273.15, 1e-30]
    """
    wide = values.astype(np.float64)
    for start in range(0, len(values), _CHUNK):
        _shorten(values[start : start + _CHUNK], wide[start : start + _CHUNK])
    return wide


def _shorten(narrow: Array, wide: Array) -> None:
    """Round to 6, 7, 8 and 9 digits, and keep the first that is still the same float32."""
    size = np.abs(wide)
    usual = (size >= 1e-13) & (size < 1e6) & (narrow.dtype == np.float32)
    rare = ~usual & (size > 0)
    if rare.any():
        distinct, which = np.unique(narrow[rare], return_inverse=True)
        wide[rare] = distinct.astype(str).astype(np.float64)[which]
    left = np.flatnonzero(usual)
    scale = _POWERS[5 - np.floor(np.log10(size[left])).astype(np.intp)]
    while len(left):
        rounded = np.rint(wide[left] * scale) / scale
        same = rounded.astype(np.float32) == narrow[left]
        wide[left[same]] = rounded[same]
        left, scale = left[~same], scale[~same] * 10


def _as_floats(column: pd.Series, name: str, codes: Codes) -> Array:
    dtype = getattr(column.dtype, "numpy_dtype", getattr(column.dtype, "subtype", column.dtype))
    if dtype.kind == "f" and dtype.itemsize < 8:
        return shortest_decimals(column.to_numpy(dtype, na_value=np.nan))
    if isinstance(column.dtype, np.dtype) and dtype.kind in "biuf":
        return np.array(column.to_numpy(), np.float64)
    if dtype.kind in "biuf":
        return np.array(column.to_numpy(np.float64, na_value=np.nan))
    if dtype.kind in "mMc":
        raise TailcastError(f"{name} holds {dtype} values, not real numbers. Name another column.")
    cells = column.astype(object)
    values = np.array(_parsed(cells), np.float64)
    is_text = np.isnan(values) & cells.notna().to_numpy()
    words = _words(cells[is_text], codes)
    words = words[~words.isin(codes.classes)]
    if len(words):
        advice = [as_missing(words.iloc[0][:40]), Remedy("Otherwise name a column of numbers.")]
        if np.isnan(values).all():
            advice = [Remedy("Code its words as numbers, such as a column of 0 and 1 for each.")]
        raise TailcastError(
            f"{name} is not numeric: it holds text in {counted(len(words), 'row')}, first "
            f"{words.iloc[0][:40]!r} at {words.index[0]}.",
            *advice,
        )
    values[is_text] = [class_of(str(cell).strip(), codes) for cell in cells[is_text]]
    return values


def _words(cells: pd.Series, codes: Codes) -> pd.Series:
    """Return cells as text, less those that stand for no value."""
    words = cells.astype(str).str.strip()
    return words[~words.str.lower().isin(BLANK_WORDS) & ~words.isin(codes.words)]


def _parsed(cells: pd.Series) -> pd.Series:
    return pd.Series([as_number(cell) for cell in cells], dtype=np.float64)


def as_number(cell: object) -> float:
    """Return one value as a float, and NaN for anything that is no number."""
    try:
        if isinstance(cell, np.float32 | np.float16):
            return float(str(cell))
        return float(cell) if isinstance(cell, Number | str | np.bool_) else np.nan  # type: ignore[arg-type]
    except (ValueError, TypeError, OverflowError):
        return np.nan
