"""Writing a table of results."""

import os
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from tailcast._support.extras import require
from tailcast._support.files import whole_file
from tailcast.errors import TailcastError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_table(
    table: pd.DataFrame, path: str | os.PathLike[str], units: Mapping[str, str] | None = None
) -> None:
    """Write CSV (compressed, if the name says so) or Parquet, whole or not at all.

    In CSV, ``units`` make a second row of headings, which ``tc.read`` understands.
    """
    suffixes = [suffix.lower() for suffix in Path(path).suffixes[-2:]]
    if ".csv" not in suffixes and suffixes[-1:] != [".parquet"]:
        raise TailcastError(f"Cannot write {path}: its name must end in .csv or .parquet.")
    with whole_file(path) as draft:
        if suffixes[-1] == ".parquet":
            require("pyarrow", extra="parquet", purpose="Writing Parquet")
            table.rename(columns=str).to_parquet(draft)
        else:
            flat = table.reset_index().rename(columns=_as_text)
            for name in flat.select_dtypes(["object", "string", "category"]):
                flat[name] = flat[name].map(_as_text)
            if units:
                flat.columns = [flat.columns, [units.get(name, "") for name in flat]]
            flat.to_csv(draft, index=False)


def _as_text(cell: object) -> object:
    """Keep a spreadsheet from running a cell as a formula."""
    if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
