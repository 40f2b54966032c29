"""Containers, several files, several stations, limits and feeds."""

import bz2
import gzip
import io
import lzma
import sys
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.reading import capacity
from tailcast.reading.options import Options
from tailcast.reading.text.delimited import read_more, read_text

DAYS = pd.date_range("2021-01-01", periods=200, name="time", unit="us")
FRAME = pd.DataFrame({"x": np.arange(200) % 17 + 1.125}, DAYS)
CSV = FRAME.to_csv().encode()


def assert_same(data, frame=FRAME):
    assert data.index.tolist() == frame.index.tolist()
    assert data.to_dict("list") == frame.to_dict("list")


def zstandard(content):
    return pytest.importorskip("pyarrow").compress(content, "zstd", asbytes=True)


def zipped(content):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in {
            "a/x.csv": content,
            "README.txt": "Hi",
            "__MACOSX/._x.csv": "\0",
        }.items():
            archive.writestr(name, data)
    return out.getvalue()


def tarred(content):
    out, entry = io.BytesIO(), tarfile.TarInfo("x.csv")
    entry.size = len(content)
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, zstandard, zipped, tarred]
)
def test_compressed_files_are_known_by_content(read, pack):
    assert_same(read(pack(CSV)))
    with pytest.raises(tc.TailcastError, match="cut short"):
        read(pack(CSV)[:-30])


def test_an_archive_inside_an_archive_is_refused(read):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("x.csv.gz", gzip.compress(CSV))
    with pytest.raises(tc.TailcastError, match=r"another archive, x\.csv\.gz"):
        read(out.getvalue())


def test_paths_patterns_streams_and_standard_input(tmp_path, monkeypatch):
    FRAME[:100].to_csv(tmp_path / "b.csv")
    FRAME[100:].to_csv(tmp_path / "a.csv")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CSV)))
    for source in (f"{tmp_path}/*.csv", tmp_path.glob("*.csv"), io.StringIO(CSV.decode()), "-"):
        assert_same(tc.read(source))
    wrong = {"absent.csv": "No such file", tmp_path: "folder", "https://example.org/a": "local"}
    for source, message in [*wrong.items(), ([], "list of paths"), (FRAME, "tc.fit")]:
        with pytest.raises(tc.TailcastError, match=message):
            tc.read(source)


@pytest.mark.parametrize(
    "options", [{"dates": "dmy"}, {"decimal": ";"}, {"encoding": "x"}, {"tz": "x"}]
)
def test_wrong_options_are_refused(read, options):
    with pytest.raises(tc.TailcastError, match=f"{next(iter(options))} is"):
        read(CSV, **options)


def test_a_workbook_with_a_title_and_two_sheets(read):
    out = io.BytesIO()
    with pd.ExcelWriter(out) as book:
        FRAME[:5].to_excel(book, sheet_name="Extract")
        FRAME.to_excel(book, sheet_name="All", startrow=2, startcol=1)
        book.sheets["All"]["A1"] = "Levels"
    assert_same(data := read(out.getvalue()))
    assert "Extract" in data.attrs["notices"][0]
    assert_same(read(out.getvalue(), sheet="extract"), FRAME[:5])
    with pytest.raises(tc.TailcastError, match="Extract, All"):
        read(out.getvalue(), sheet="Other")


def as_sheet(rows):
    out = io.BytesIO()
    pd.DataFrame([dict(enumerate(row)) for row in rows]).to_excel(out, header=False, index=False)
    return out.getvalue()


def test_a_sheets_cells_keep_their_types(read):
    rows = [["time", "site_no", "x"], ["# checked", None, None]]
    rows += [[day, "007", x] for day, x in zip(DAYS, [1.234, 987, "Ice", 2], strict=False)]
    data = read(as_sheet([*rows, ["Mean", None, 330.1]]))
    np.testing.assert_array_equal(data["x"], [1.234, 987, np.nan, 2])
    assert data["site_no"].tolist() == ["007"] * 4


@pytest.mark.parametrize("options", [{}, {"sep": "\t"}, {"sep": ";", "decimal": ","}])
@pytest.mark.parametrize("split_at", [",", "|"])
def test_a_sheet_of_lines_that_were_split_wrongly_or_not_at_all(read, options, split_at):
    lines = FRAME.to_csv(**options).splitlines()
    assert_same(read(as_sheet([line.split(split_at) for line in lines])))


def test_parquet_keeps_its_index_zone_and_precision(read):
    zoned = FRAME.tz_localize("Europe/Paris")
    for frame in (zoned, zoned.reset_index(), zoned.rename_axis(None), zoned.astype("Float64")):
        assert_same(read(frame.to_parquet()), zoned)
    assert_same(read(FRAME.to_period().to_parquet()))
    narrow = pd.DataFrame({"x": np.float32([0.1, -999.9, 0.3])}, DAYS[:3])
    np.testing.assert_array_equal(read(narrow.to_parquet())["x"], [0.1, np.nan, 0.3])
    with pytest.raises(tc.TailcastError, match="damaged"):
        read(FRAME.to_parquet()[:-20])


@pytest.mark.parametrize("name", ["time", "hour"])
def test_a_parquet_duration_beside_repeating_dates_is_their_time_of_day(read, name):
    times = pd.date_range("2024-01-01", periods=72, freq="h")
    waits = pd.to_timedelta(np.arange(72) + 0.5, "s")
    table = pd.DataFrame({"date": times.date, "wait": waits, name: times - times.normalize()})
    data = read(table.to_parquet())
    assert list(data.index) == list(times)
    assert data.to_dict("list") == {"wait": list(np.arange(72) + 0.5)}


@pytest.mark.filterwarnings("ignore:numpy.ndarray size changed", "ignore::DeprecationWarning")
def test_netcdf_stations_but_no_grids(read, tmp_path):
    xarray = pytest.importorskip("xarray")
    station = xarray.Dataset.from_dataframe(FRAME)
    station["x"].attrs["units"] = "seconds"

    def written(dataset):
        dataset.to_netcdf(tmp_path / "data.nc")
        return (tmp_path / "data.nc").read_bytes()

    data = read(written(station.expand_dims(lat=[5.0], lon=[7.0])))
    assert_same(data, FRAME.tz_localize("UTC"))
    assert data.attrs["units"] == {"x": "seconds"}
    two = written(station.expand_dims(station=["A", "B"]))
    assert read(two, by="station").groupby("station").size().to_dict() == {"A": 200, "B": 200}
    with pytest.raises(tc.TailcastError, match="grid"):
        read(written(station.expand_dims(lat=[5.0, 6.0], lon=[7.0, 8.0])))


def test_files_in_any_order_and_dialect_overlap(read):
    later = FRAME[90:].rename(columns=str.upper).to_csv(sep=";", decimal=",")
    data = read(FRAME[:100][::-1].to_csv(), later, FRAME[:3].to_parquet())
    assert_same(data)
    assert "equal values at 13 times" in data.attrs["notices"][-1]


def test_files_that_conflict_on_a_day(read):
    data = read(CSV, (FRAME[5:6] + 1).to_csv())
    assert data["x"].iloc[5] == FRAME["x"].iloc[5] + 1
    assert "1 time, first at 2021-01-06" in data.attrs["notices"][0]


def test_files_of_different_columns_join_side_by_side(read):
    assert_same(read(CSV, FRAME.add_suffix("2").to_csv()), FRAME.assign(x2=FRAME["x"]))


def test_one_file_settles_the_date_order_of_another(read):
    assert_same(read(*(part.to_csv(date_format="%m/%d/%Y") for part in (FRAME[:9], FRAME[9:]))))


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("time,x\n2022-01-01T00:00Z,1\n", "tz="),
        ("x\n1\n", "no times"),
        ("time,x\n,ft\n2022-01-01,1", "in ft"),
    ],
)
def test_files_that_do_not_belong_together(read, other, message):
    with pytest.raises(tc.TailcastError, match=message):
        read("time,x\n,m\n2021-01-01,1\n", other)


@pytest.mark.parametrize("shift", ["0h", "1h"])
def test_several_stations_are_refused_unless_kept_apart(read, shift):
    parts = [FRAME.assign(site="007"), (FRAME + 1).assign(site="010").shift(freq=shift)]
    text = pd.concat([*parts, parts[0][:1]]).to_csv()
    with pytest.raises(tc.TailcastError, match=r"several stations.*by=.site"):
        read(text)
    data = read(text, by="Site", tz="UTC")
    assert data.index.is_monotonic_increasing
    assert_same(data[data["site"] == "010"], parts[1].tz_localize("UTC"))
    assert len(data) == 400


@pytest.mark.parametrize(
    ("unit", "most"), [("bytes", 2000), ("rows", 99), ("columns", 1), ("cells", 300)]
)
def test_limits(read, monkeypatch, unit, most):
    monkeypatch.setitem(capacity.CAPACITY, unit, most)
    for content in (CSV, gzip.compress(CSV), zipped(CSV), FRAME.to_parquet()):
        with pytest.raises(tc.TailcastError, match=f"{unit}, and the limit is {most:,}"):
            read(content)


def test_the_stated_limits_refuse_before_the_memory_is_spent(read, tmp_path):
    with (tmp_path / "vast.csv").open("wb") as sparse:
        sparse.truncate(2**31 + 1)
    with pytest.raises(tc.TailcastError, match="bytes, and the limit is 2,147,483,648"):
        tc.read(sparse.name)
    with pytest.raises(tc.TailcastError, match="columns, and the limit is 20,000"):
        read(("1," * 20_001 + "\n") * 5)
    with pytest.raises(tc.TailcastError, match="cells, and the limit is 500,000,000"):
        read(("1," * 99 + "1\n") * 5 + "\n" * 5_000_000)


@pytest.mark.parametrize("flaw", ["", "Ice"])
def test_a_long_file_with_a_late_flaw(read, flaw):
    times = pd.date_range("2021-01-01", periods=9000, freq="min", name="time", tz="UTC")
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=9000), "note": "a,\nb"}, times)
    frame.iloc[8000, 0] = np.nan
    data = read(frame.to_csv(na_rep=flaw))
    pd.testing.assert_frame_equal(data, frame, check_freq=False, check_index_type=False, rtol=1e-15)


def test_a_long_file_keeps_its_labels_and_takes_uneven_lines(read):
    times = pd.date_range("2021-01-01", periods=9000, freq="min", name="time")
    frame = pd.DataFrame({"land": "NA", "site_no": "007", "x": np.arange(9000) + 0.5}, times)
    frame.iloc[:5000, 0] = "ZA"
    for footer in ("", "End of data\n"):
        assert_same(read(frame.to_csv() + footer), frame)


def test_a_dialect_reads_later_lines_as_it_read_the_first():
    first = read_text(b"Tag;Pegel;Ort\n30.01.2024;1,5;A\n31.01.2024;2;A\n", Options())
    row = read_more(b"01.02.2024;1.234;7\n", first.dialect, Options()).frame
    assert (row.index[0], *row.iloc[0]) == (pd.Timestamp("2024-02-01"), 1234, "7")
    assert (
        read_more(b"02.02.2024;Eis;A\n", first.dialect, Options(missing=["Eis"]))
        .frame["Pegel"]
        .isna()
        .all()
    )
    with pytest.raises(tc.TailcastError, match="no readable time"):
        read_more(b"restarting\n", first.dialect, Options())
