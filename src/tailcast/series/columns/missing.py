"""Numbers that stand for "no value": the universal codes, the user's own, and suspected ones."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.series.columns.names import plain_name, without_unit

# -999, -9999, -999.9 and their longer kin.
UNIVERSAL = frozenset(
    float(f"-{'9' * whole}.{'9' * decimals}") for whole in range(3, 13) for decimals in range(5)
)
# The most that a type holds: integers, a Campbell logger's two bytes, floats, and NetCDF's fill.
_TYPE_LIMITS = np.array(
    [2.0**bits - 1 for bits in (7, 8, 15, 16, 31, 32, 63, 64)]
    + [3276.7, 327.67, 6553.5, 655.35]  # two bytes, in tenths and hundredths
    + [2.0**15, 1e20, 1e30]  # the least of two bytes, and climate models' fills
    + [7999, float(np.finfo(np.float32).max), float(np.finfo(np.float64).max), 9.96921e36]
)
LEAST_SHARE = 0.005  # of a column's values, that a suspected code fills
_SAMPLE = 20_000  # values: enough to measure a spread


@dataclass(frozen=True)
class Codes:
    """What ``missing=`` names for one column. ``trusted`` means that no value is suspected.

    ``classes`` are the words for 0 and for 1, in a column that holds two words and no numbers.
    """

    numbers: tuple[float, ...] = ()
    words: tuple[str, ...] = ()
    trusted: bool = False
    classes: tuple[str, ...] = ()

    @classmethod
    def of(cls, missing: Any, column: object = None) -> Self:
        """Read ``missing=``: a code, a list of codes, or a mapping from columns to either.

        >>> Codes.of([-200, "Ice"])
        Codes(numbers=(-200.0,), words=('Ice',), trusted=False, classes=())
        >>> Codes.of({"Flow": []}, "flow").trusted
        True
        """
        if isinstance(missing, Mapping):
            by_name = {plain_name(name): codes for name, codes in missing.items()}
            missing = by_name.get(plain_name(column), by_name.get(without_unit(column)))
        if missing is None:
            return cls()
        is_list = isinstance(missing, Iterable) and not isinstance(missing, str)
        codes = [_code(code) for code in (missing if is_list else [missing])]
        numbers = tuple(code for code in codes if isinstance(code, float) and math.isfinite(code))
        return cls(numbers, tuple(code for code in codes if isinstance(code, str)), not codes)

    def __or__(self, other: Self) -> Self:
        trusted = self.trusted or other.trusted
        numbers, words = self.numbers + other.numbers, self.words + other.words
        return replace(self, numbers=numbers, words=words, trusted=trusted)


def blank_codes(values: Array, named: Iterable[float] = ()) -> dict[float, int]:
    """Put NaN, in place, at the universal and the named codes. Return each code's count.

    >>> blank_codes(np.array([1.5, -9999, -1500, 99, 99]), [99])
    {-9999.0: 1, 99.0: 2}
    """
    named = list(named)
    hits = np.flatnonzero(values <= max(UNIVERSAL))
    hits = hits[np.isin(values[hits], list(UNIVERSAL))] if len(hits) else hits
    if named:
        hits = np.union1d(hits, np.flatnonzero(np.isin(values, named)))
    if not len(hits):
        return {}
    codes, counts = np.unique(values[hits], return_counts=True)
    values[hits] = np.nan
    return dict(zip(codes.tolist(), counts.tolist(), strict=True))


def suspected_codes(values: Array) -> dict[float, int]:
    """Return the smallest or largest value, with its count, if it looks like a code.

    A *common* code fills 0.5% of the observed values, and lies further from the next value than
    the others' spread (their 10% to 90% range). A quarter of that is enough for a column's only
    negative value. Zero, and a value that occurs under five times and is not all nines, must lie
    three whole ranges away. High values are what users ask about, so the largest must also be all
    nines, or a type's limit. A *rare* code, such as -99.9, -7777 or 1e20, lies three ranges away.

    >>> suspected_codes(np.r_[np.arange(300) / 10, [-200, 200] * 5])
    {-200.0: 5}
    """
    return _common_codes(values) or _rare_codes(values)


def warn_of_suspected(suspects: Mapping[float, int], column: str) -> None:
    """Say that values which look like codes are taken as real."""
    for code, count in suspects.items():
        notify(
            f"{column} holds {code:.12g} in {counted(count, 'row')}, far from its other values. "
            "That is taken as real.",
            as_missing(code),
        )


def refuse_suspected(values: Array, column: str, codes: Codes) -> None:
    """Refuse a column that holds a common code, unless the user vouches for it.

    A rare one, or a high point mass such as a price's cap or a timeout, is kept with a notice.
    """
    if codes.trusted:
        return
    suspects = _common_codes(values)
    if not suspects:
        warn_of_suspected(_far_point_mass(values, np.fmax) | _rare_codes(values), column)
        return
    others = values[~np.isin(values, list(suspects))]
    found = " and ".join(
        f"{code:.12g} in {count:,} of its rows" for code, count in suspects.items()
    )
    raise TailcastError(
        f"{column} holds {found}, far from its other values ({np.nanmin(others):.6g} to "
        f"{np.nanmax(others):.6g}), which looks like a code for a missing value.",
        as_missing(*codes.numbers, *suspects),
        Remedy("If it is real, pass {missing}.", missing={column: []} if codes.numbers else []),
    )


def as_missing(*codes: float | str) -> Remedy:
    """Return the advice to declare these codes."""
    typed = [int(code) if str(code).endswith(".0") else code for code in codes]
    return Remedy("If it marks a missing value, pass {missing}.", missing=typed)


def _common_codes(values: Array) -> dict[float, int]:
    found = _far_point_mass(values, np.fmin)
    if len(values) and _is_filler(float(np.fmax.reduce(values))):
        found |= _far_point_mass(values, np.fmax)
    return {code: count for code, count in found.items() if code or not _is_off_state(values == 0)}


def _is_off_state(is_zero: Mask) -> bool:
    """Tell a machine's rests from a sensor's dropouts: they are many, and long or regular."""
    starts = np.flatnonzero(is_zero[1:] > is_zero[:-1])
    if is_zero.mean() < 0.1 or len(starts) < 4:
        return False
    waits = np.diff(starts)
    return bool(is_zero.sum() >= 2 * len(starts) or np.mean(waits == np.median(waits)) > 0.7)


def _far_point_mass(values: Array, extreme: np.ufunc) -> dict[float, int]:
    """Return the extreme value with its count, if it is common and stands apart; else nothing."""
    observed = len(values) - np.count_nonzero(np.isnan(values))
    if not observed:
        return {}
    value = float(extreme.reduce(values))
    count = int(np.count_nonzero(values == value))
    is_mass = count >= LEAST_SHARE * observed and _stands_apart(value, count, values)
    return {value: count} if is_mass else {}


def _rare_codes(values: Array) -> dict[float, int]:
    """Return the extremes, however rare, that look like codes, three ranges from the rest."""
    found = {}
    for value in (float(np.fmin.reduce(values)), float(np.fmax.reduce(values))):
        may_be_peak = 0 < value < 1000 and value.is_integer()
        is_one_digit = re.fullmatch(r"-?(\d)\1{3,}|-(\d)\2\2", f"{value:.12g}")  # -888, or 7777
        if (_is_filler(value) or is_one_digit) and not may_be_peak:
            others = values[(values < value) | (values > value)]
            if len(others) and np.abs(others - value).min() > 3 * np.ptp(others):
                found[value] = int(np.count_nonzero(values == value))
    return found


def _is_filler(value: float) -> bool:
    return _is_nines(value) or bool(
        (np.abs(abs(value) - _TYPE_LIMITS) <= 1e-6 * _TYPE_LIMITS).any()
    )


def _is_nines(value: float) -> bool:
    return abs(value) >= 99 and set(f"{abs(value):.12g}") <= set("9.")


def _stands_apart(value: float, count: int, values: Array) -> bool:
    others = values[(values < value) | (values > value)]
    if not len(others):
        return False
    nearest = others.max() if value > others[0] else others.min()
    distances = np.abs(others - nearest)  # from a huge code, they would all round to one
    gap = abs(value - nearest)
    nines = _is_nines(value)
    # Zero is most often a real floor, and a short record's real extreme may stand alone.
    likely_real = value == 0 or (count < 5 and not nines)
    if likely_real and (count == 1 or gap <= 3 * np.ptp(distances)):
        return False
    sample = distances[:: len(distances) // _SAMPLE + 1]
    distinct = np.unique(sample)
    if len(distinct) < (2 if nines else 5):  # a flag or a few classes
        return False
    if gap <= 5 * np.median(np.diff(distinct[:11])):  # no more than the values' own coarseness
        return False
    spread = max(
        np.ptp(np.quantile(sample, [0.1, 0.9])), np.ptp(np.quantile(distinct, [0.25, 0.75]))
    )
    lone_negative = value < 0 <= others.min()
    return bool(gap > (0.25 if lone_negative else 1) * spread)


def _code(code: object) -> float | str:
    if isinstance(code, bool) or not isinstance(code, Real | str):
        raise TailcastError(
            f"A code for a missing value is {code!r}, but must be a number or a word.",
            Remedy("Give a list, such as {missing}.", missing=[-200, "Ice"]),
        )
    try:
        return float(str(code))
    except ValueError:
        return str(code).strip()
