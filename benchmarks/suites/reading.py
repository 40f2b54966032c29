"""Reading files, beside pandas and Polars told exactly how each file is written."""

import json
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
        for count in (2_000, 200_000):
            yield from nested(Path(folder), count)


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

    sides = [folder / "hs.csv", folder / "wind.csv"]
    table.select("time", "hs").write_csv(sides[0])
    table.select("time", "wind").gather_every(10).write_csv(sides[1])
    told = {"index_col": 0, "parse_dates": True}
    theirs = timed(lambda: pd.concat([pd.read_csv(s, **told) for s in sides], axis=1, sort=True))
    job = "`join=True` of two CSVs on different steps, 500,000 rows"
    yield Timing(job, timed(lambda: tc.read(sides, join=True)), "pandas", theirs)

    data = tc.read(path)
    yield Timing("`tc.inspect`, 500,000 rows", timed(lambda: tc.inspect(data)))
    tc.datasets.waves().to_csv(waves := folder / "waves.csv")
    yield Timing("`tailcast inspect`, 82,805 rows", timed_command("inspect", waves))


def nested(folder: Path, count: int) -> Iterator[Timing]:
    """Ten series in one file, and an archive of runs."""
    table = made(count // 10).to_pandas()
    table = pd.concat([table.assign(site=f"s{k}") for k in range(10)])
    table.to_csv(csv := folder / "sites.csv", index=False)
    for path, lines in ((folder / "sites.json", False), (folder / "sites.jsonl", True)):
        table.to_json(path, orient="records", lines=lines, date_format="iso")
    (answer := folder / "answer.json").write_text(json.dumps(_as_prometheus(table)))
    runs = table.assign(
        issued=table.time - pd.to_timedelta(table.pop("site").str[1].astype(int), "h")
    )
    runs.to_csv(archive := folder / "runs.csv", index=False)

    def sites() -> pd.DataFrame:
        return pd.read_csv(csv, index_col=0, parse_dates=True)

    for job, path, options, theirs in (
        (
            "JSON",
            "sites.json",
            {"by": "site"},
            lambda: pd.read_json(folder / "sites.json", convert_dates=["time"]),
        ),
        (
            "JSON Lines",
            "sites.jsonl",
            {"by": "site"},
            lambda: pd.read_json(folder / "sites.jsonl", lines=True, convert_dates=["time"]),
        ),
        ("Prometheus's answer", answer, {"by": "series"}, lambda: _from_prometheus(answer)),
        ("`where=`", csv, {"where": {"site": "s3"}}, lambda: sites().query("site == 's3'")),
        (
            "`issued=`",
            archive,
            {"issued": "issued"},
            lambda: pd.read_csv(archive, parse_dates=["time", "issued"]).sort_values(
                ["issued", "time"]
            ),
        ),
    ):
        ours = timed(lambda p=folder / path, o=options: tc.read(p, **o))
        yield Timing(f"{job}, {count:,} rows", ours, "pandas", timed(theirs))


def _as_prometheus(table: pd.DataFrame) -> dict:
    samples = table.assign(time=table.time.astype("int64") // 10**6, hs=table.hs.astype(str))
    result = [
        {
            "metric": {"__name__": "hs", "site": site},
            "values": own[["time", "hs"]].to_numpy().tolist(),
        }
        for site, own in samples.groupby("site")
    ]
    return {"status": "success", "data": {"resultType": "matrix", "result": result}}


def _from_prometheus(path: Path) -> pd.DataFrame:
    table = pd.concat(
        pd.DataFrame(each["values"], columns=["time", "value"]).assign(**each["metric"])
        for each in json.loads(path.read_text())["data"]["result"]
    )
    return table.astype({"value": float}).set_index(pd.to_datetime(table.time, unit="s", utc=True))
