"""Files as one table."""

import os
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tailcast.errors import TailcastError
from tailcast.series.dates import parse_times

PathLike = str | os.PathLike[str]


def read(
    paths: PathLike | Sequence[PathLike],
    *,
    time: str | None = None,
    tz: str | None = None,
    missing: Any = None,
    by: str | None = None,
) -> pd.DataFrame:
    """Read CSV or Parquet files as one table with a time index."""
    names = [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    frame = pd.concat([_one(name, time) for name in names]).sort_index(kind="stable")
    if tz:
        frame = frame.tz_convert(tz) if frame.index.tz else frame.tz_localize(tz)
    frame.attrs = {"source": names, "format": "table", "units": {}, "notices": [], "codes": {}}
    if missing is not None:
        frame = frame.mask(frame.isin(np.atleast_1d(missing).tolist()))
        frame.attrs["missing"] = np.atleast_1d(missing).tolist()
    return frame


def _one(name: str, time: str | None) -> pd.DataFrame:
    try:
        load = pd.read_parquet if name.endswith(".parquet") else pd.read_csv
        frame = load(sys.stdin if name == "-" else name)
    except (OSError, ValueError) as error:
        raise TailcastError(f"Cannot read {name}: {error}") from error
    found = [c for c in frame if c == time or c.lower() in ("time", "date", "year")]
    if found:
        times = frame.pop(found[0])
        frame.index = pd.Index(times) if times.dtype.kind == "f" else parse_times(times)
    return frame
