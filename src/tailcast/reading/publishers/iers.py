"""The International Earth Rotation and Reference Systems Service's C04, C01 and finals series.

Their headings hold spaces or are absent, so the columns are named here, alike in all three: ``x``
and ``y`` for the pole, ``ut1_utc`` (in C01, ``ut1_tai``), ``lod``. Times are
UTC, and are given no zone, since they are mostly whole days.
See https://hpiers.obspm.fr/eoppc/eop/ and, for finals, readme.finals2000A.
"""

import re
from dataclasses import replace
from operator import itemgetter

import pandas as pd

from tailcast.reading.dialect import Dialect, set_apart
from tailcast.reading.text.rows import Row

_C04_2014 = ["x", "y", "ut1_utc", "lod", "dx", "dy"]
_C04_2020 = ["x", "y", "ut1_utc", "dx", "dy", "x_rate", "y_rate", "lod"]
_C01 = ["x", "y", "ut1_tai", "dx", "dy"]
_C01_RATES = ["x_rate", "y_rate", "lod", "dx_rate", "dy_rate"]
_C01_FIT = ["rms", "corr_x_y", "corr_x_ut1", "corr_y_ut1", "corr_dx_dy", "ind1", "ind2", "ind3"]

# The first and last character of each field of Bulletin A, counted from 1. P flags a prediction.
_FINALS = {
    "mjd": (8, 15),
    "pole_flag": (17, 17),
    "x": (19, 27),
    "x_error": (28, 36),
    "y": (38, 46),
    "y_error": (47, 55),
    "ut1_flag": (58, 58),
    "ut1_utc": (59, 68),
    "ut1_utc_error": (69, 78),
    "lod": (80, 86),
    "lod_error": (87, 93),
    "nutation_flag": (96, 96),
    "dx": (98, 106),
    "dx_error": (107, 115),
    "dy": (117, 125),
    "dy_error": (126, 134),
}
_FIELDS = itemgetter(*(slice(first - 1, last) for first, last in _FINALS.values()))
_FLAGS = {"pole_flag": ["x", "y"], "ut1_flag": ["ut1_utc"], "nutation_flag": ["dx", "dy"]}
_FINALS_LINE = re.compile(r"[ \d]{6} \d{5}\.\d\d [IP] [ -]\d?\.\d{6}")


def recognise(dialect: Dialect) -> Dialect | None:
    if _FINALS_LINE.match(dialect.example):
        flags = frozenset(_FLAGS)
        dialect = replace(dialect, names=tuple(_FINALS), text=flags, labels=flags, separator="\t")
        dialect = replace(dialect, rewrites=(_cut,), amend=_without_predictions)
        return _named(dialect, "finals", list(_FINALS), {"lod": "ms", "dx": "mas", "dy": "mas"})
    heading = " ".join(dialect.preamble)
    if not re.search(r"EOP\W*(IERS|C01)", heading):
        return None
    celestial = {"dx": "dpsi", "dy": "deps"} if "dpsi" in heading.lower() else {}
    layouts = {
        16: ("C04", ["year", "month", "day", "mjd", *_with_errors(_C04_2014)]),
        21: ("C04", ["year", "month", "day", "hour", "mjd", *_with_errors(_C04_2020)]),
        29: ("C01", ["mjd", *_with_errors(_C01), *_C01_FIT, *_with_errors(_C01_RATES)]),
        11: ("C01", ["mjd" if "MJD" in heading else "year", *_with_errors(_C01)]),
    }
    if (width := Row(dialect.example, dialect.separator).width) not in layouts:
        return None
    series, names = layouts[width]
    names = [re.sub("d[xy]", lambda found: celestial.get(found[0], found[0]), n) for n in names]
    return _named(dialect, series, names, {})


def _cut(line: str) -> str:
    return "\t".join(_FIELDS(line.rstrip(" ,;\r"))).replace(" ", "")


def _without_predictions(cells: pd.DataFrame) -> pd.DataFrame:
    for flag, names in _FLAGS.items():
        set_apart(cells, names, cells[flag].isin(["P"]), "predicted")
    return cells


def _with_errors(names: list[str]) -> list[str]:
    return [*names, *(f"{name}_error" for name in names)]


def _named(dialect: Dialect, series: str, names: list[str], units: dict[str, str]) -> Dialect:
    usual = dict.fromkeys(["x", "y", "dx", "dy", "dpsi", "deps"], "arcsec")
    usual |= dict.fromkeys(["ut1_utc", "ut1_tai", "lod"], "s")
    usual |= dict.fromkeys(["x_rate", "y_rate"], "arcsec/day") | units
    return replace(
        dialect.renamed(names),
        format=f"IERS {series}",
        units={
            name + end: unit for name, unit in usual.items() for end in ("", "_error", "_predicted")
        },
        time=tuple(name for name in names if name in ("year", "month", "day", "hour")) or ("mjd",),
    )
