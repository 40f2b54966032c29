"""Reading files, beside pandas and Polars told exactly how each file is written."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl

import tailcast as tc
from benchmarks.harness import Timing, timed, timed_command

GERMAN = "%d.%m.%Y %H:%M"


def made(rows: int) -> pl.DataFrame:
    values = np.random.default_rng(0).gamma(2, 2, (2, rows)).round(2)
    times = pd.date_range("2000-01-01", periods=rows, freq="min", unit="us").to_numpy()
    return pl.DataFrame({"time": times, "hs": values[0], "wind": values[1]})


def rows() -> Iterator[Timing]:
    with TemporaryDirectory() as folder:
        yield from clean(Path(folder))
        yield from others(Path(folder))


def clean(folder: Path) -> Iterator[Timing]:
    for count in (1000, 500_000, 5_000_000):
        made(count).write_csv(path := folder / "clean.csv", datetime_format="%Y-%m-%d %H:%M:%S")
        job, repeats = f"Clean CSV, {count:,} rows", 1 if count > 1e6 else 3
        ours = timed(lambda: tc.read(path))
        theirs = timed(lambda: pd.read_csv(path, index_col=0, parse_dates=True), repeats=repeats)
        yield Timing(job, ours, "pandas", theirs)
    yield Timing(job, ours, "Polars", timed(lambda: pl.read_csv(path, try_parse_dates=True)))
    arrow = timed(lambda: pd.read_csv(path, index_col=0, engine="pyarrow"), repeats=2)
    yield Timing(job, ours, "pandas, PyArrow engine", arrow)


def others(folder: Path) -> Iterator[Timing]:
    table, path = made(500_000), folder / "german.csv"
    table.write_csv(path, separator=";", decimal_comma=True, datetime_format=GERMAN)
    told = {"sep": ";", "decimal": ",", "index_col": 0, "parse_dates": True, "date_format": GERMAN}
    theirs = timed(lambda: pd.read_csv(path, **told), repeats=1)
    job = "Day-first dates and decimal commas, 500,000 rows"
    yield Timing(job, timed(lambda: tc.read(path)), "pandas", theirs)

    table.write_parquet(parquet := folder / "table.parquet")
    theirs = timed(lambda: pd.read_parquet(parquet))
    yield Timing("Parquet, 500,000 rows", timed(lambda: tc.read(parquet)), "pandas", theirs)

    table[:10_000].to_pandas().to_excel(book := folder / "book.xlsx", index=False)
    theirs = timed(lambda: pd.read_excel(book, engine="calamine"))
    yield Timing("xlsx, 10,000 rows", timed(lambda: tc.read(book)), "pandas, calamine", theirs)

    data = tc.read(path)
    yield Timing("`tc.inspect`, 500,000 rows", timed(lambda: tc.inspect(data)))
    tc.datasets.waves().to_csv(waves := folder / "waves.csv")
    yield Timing("`tailcast inspect`, 82,805 rows", timed_command("inspect", waves))
