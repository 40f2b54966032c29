"""A refresh reads only what is new, and answers as a fresh read of everything would."""

import os
import warnings

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.serving.tracking import Tracker
from tests.serving.gauges import gauge, refreshed

NAMES = ["a", "b", "c"]
PATIENT = {"max_age": "100Y"}
LEVELS = [11, 13]


@pytest.fixture
def reads(monkeypatch):
    """The series that were read whole."""
    counted, read = [], Tracker.read
    monkeypatch.setattr(Tracker, "read", lambda *given: counted.append(given[1]) or read(*given))
    return counted


def as_layout(table, layout, folder):
    """Return a wide table's series as a fleet's data, and its ``by``."""
    long = table.melt(ignore_index=False, var_name="station", value_name="flow")
    long = long.sort_index(kind="stable")
    if layout == "files":
        for name, flow in table.items():
            flow.rename("flow").to_csv(folder / f"{name}.csv")
        return folder, None
    if layout.endswith("file"):
        (table if layout == "wide file" else long).to_csv(folder / "all.csv")
        return folder / "all.csv", "column" if layout == "wide file" else "station"
    return (table.copy(), "column") if layout == "wide" else (long, "station")


def assert_fresh(desk, data, **asked):
    statuses = refreshed(desk)
    with warnings.catch_warnings(action="ignore"):
        fresh = tc.fleet.forecast(data, above=LEVELS, **asked)
    for name, rows in fresh.groupby(level=0):
        answer, first = statuses[name].answer, rows.iloc[0]
        assert (answer.origin, answer.value) == (first.origin, first.value)
        assert [row["window_end"] for row in answer.rows()] == rows.window_end.tolist()
        assert [row["probability"] for row in answer.rows()] == rows.probability.tolist()
        codes = " ".join(dict.fromkeys(caveat.code for caveat in statuses[name].caveats))
        assert codes == (first.caveats or "")


@pytest.mark.parametrize("layout", ["wide", "long", "files", "wide file", "long file"])
@pytest.mark.parametrize("options", [{}, {"covariates": {"a": ["b"]}}, {"step": "2h"}], ids=str)
def test_rows_that_are_added_corrected_and_removed(desk_of, reads, tmp_path, layout, options):
    whole = pd.DataFrame({name: gauge(k, rows=340).flow for k, name in enumerate(NAMES)})
    table = whole[:300].copy()
    data, by = as_layout(table, layout, tmp_path)
    method = "blend" if "covariates" in options or layout == "wide" else "pretrained"
    with warnings.catch_warnings(action="ignore"):
        models = tc.fleet.fit(data, by=by, horizon=["2h", "4h"], method=method, **options)
    desk = desk_of(lambda: data, by=by, model=models, above=LEVELS, schedule=PATIENT)

    def check():
        nonlocal data
        reads.clear()
        data, _ = as_layout(table, layout, tmp_path)
        assert_fresh(desk, data, by=by, model=models)
        return len(reads)

    assert check() == 0
    for count in (301, 304):
        table = whole[:count].copy()
        assert check() == (3 if "step" in options else len(options))
    for row, value in ((-1, 12.5), (-3, 7.25), (5, 3.5), (-1, np.nan), (-1, 11.0), (-2, np.nan)):
        table.iloc[row, 1] = value
        assert check() <= (3 if "step" in options else 1 + len(options))
    for more in (whole[304:305] * np.nan, whole[307:308], whole[308:309] + 30, whole[309:330]):
        table = pd.concat([table, more])
        check()
    for rows in (slice(20, None), slice(-4)):
        table = table[rows]
        check()


@pytest.mark.parametrize(
    "line",
    [
        "{next},-999,1\n",
        "{next},9999,1\n",
        "{next},11.5,\n",
        "{next},,2\n",
        "{next},1e1,2\n",
        "{next},11.5\n",
        "{next},11.5,2",
        "{last},{value},{rain}\n",
        "{half},12,2\n",
        "# checked\n{next},12,2\r\n",
    ],
)
def test_odd_lines_are_read_as_the_reader_reads_them(desk_of, tmp_path, line):
    table = gauge(0, rows=300).tz_localize(None).assign(rain=gauge(1, rows=300).flow.to_numpy())
    table.index -= table.index[-1] - pd.Timestamp("2024-06-01")
    table.to_csv(path := tmp_path / "a.csv")
    reading = {"tz": "Europe/Paris", "missing": [9999]}
    with warnings.catch_warnings(action="ignore"):
        asked = {"target": "flow", "covariates": "rain", "horizon": "2h"}
        models = tc.fleet.fit({"a": table[:-2]}, **asked, **reading)
    desk = desk_of(lambda: tmp_path, model=models, above=LEVELS, schedule=PATIENT, **reading)
    last = table.index[-1]
    times = {"next": last + pd.Timedelta("1h"), "half": last + pd.Timedelta("30min")}
    for text in (line, "\n" * (not line.endswith("\n")) + "2024-06-01 02:00:00,10.5,3\n"):
        with path.open("a", newline="") as file:
            file.write(text.format(last=last, value=8.0, rain=8.0, **times))
        assert_fresh(desk, tmp_path, model=models, **reading)


def test_a_correction_that_keeps_the_size_and_the_time_is_seen(desk_of, tmp_path):
    gauge(0, last=8.5).to_csv(path := tmp_path / "a.csv")
    os.utime(path, (1e9, 1e9))
    desk = desk_of(lambda: tmp_path)
    gauge(0, last=9.5).to_csv(path)
    os.utime(path, (1e9, 1e9))
    assert refreshed(desk)["a"].answer.value == 9.5
