"""JSON Lines, JSON documents, and Prometheus's answers."""

import json

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.reading.formats.prometheus import range_query_table

TIMES = pd.date_range("2024-01-01", periods=300, freq="min", tz="UTC")
VALUES = np.random.default_rng(0).normal(50, 2, 300).round(2).tolist()
STAMPS = [t.isoformat() for t in TIMES]
RECORDS = [{"time": t, "x": v, "tags": ["a"]} for t, v in zip(STAMPS, VALUES, strict=True)]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def result(values=VALUES, **labels):
    samples = [[t.timestamp(), str(v)] for t, v in zip(TIMES, values, strict=False)]
    return {"metric": {"__name__": "load", **labels}, "values": samples}


def response(*results, **more):
    return {"status": "success", "data": {"resultType": "matrix", "result": results}, **more}


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        f"```json\n# exported\n{LINES}```\n",
        LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
        LINES + '{"time": "2024-01-01T05:00:00Z", "x": 4',
        json.dumps(RECORDS, indent=1),
        json.dumps({"place": [{"lat": 5}], "data": RECORDS}),
        json.dumps({"lat": 5, "hourly": {"time": STAMPS, "x": VALUES}}),
        json.dumps([[t.timestamp() * 1000, str(v)] for t, v in zip(TIMES, VALUES, strict=True)]),
        json.dumps(response(result(code="200"))),
        json.dumps([result()]),
        json.dumps([{"time": t, "sea": {"x": v}} for t, v in zip(STAMPS, VALUES, strict=True)]),
    ],
    ids=range(11),
)
def test_every_form_gives_the_same_series(read, content):
    data = read(content)
    assert data.index.tolist() == TIMES.tolist()
    assert data.select_dtypes("number").squeeze(axis=1).tolist() == VALUES


def test_the_log_of_watch_is_read(cli, read, tmp_path, monkeypatch):
    series = pd.Series(VALUES, TIMES.rename("time"), name="x")
    tc.fit(series, horizon=2, method="persistence").save(tmp_path / "model")
    question = ("--above", 51, "--threshold", 0.5)
    series.to_csv(tmp_path / "feed.csv")
    with (tmp_path / "feed.csv").open() as feed:
        monkeypatch.setattr("sys.stdin", feed)
        log = cli("watch", "--model", tmp_path / "model", *question).out
    assert "alarm_start" in log
    data = read(log)
    assert data["value"].to_dict() == series.to_dict()
    assert data.attrs["notices"] == []


def test_several_series_of_prometheus(read):
    text = json.dumps(response(result(host="a"), result(VALUES[::-1], host="b")))
    assert read(text, where={"host": "b"})["value"].tolist() == VALUES[::-1]
    assert set(read(text, by="series")["series"]) == {'load{host="a"}', 'load{host="b"}'}
    with pytest.raises(tc.TailcastError, match="several stations or series"):
        read(text)


def test_special_values_and_warnings_of_prometheus():
    with pytest.warns(tc.TailcastWarning) as told:
        table = range_query_table(response(result(["1", "NaN", "+Inf"]), warnings=["partial"]))
    np.testing.assert_array_equal(table["value"], [1, np.nan, np.nan])
    assert "partial" in str(told[0].message)
    assert "1 infinite sample" in str(told[1].message)
    assert range_query_table(response()).empty


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"status": "error", "errorType": "bad_data", "error": "parse error"}, "bad_data.*parse"),
        ({"status": "success", "data": {"resultType": "vector", "result": []}}, "query_range"),
        (response({"values": 3}), "no answer of Prometheus"),
        (response(), "no rows"),
        ({"message": "Forbidden"}, "no list of records.*Forbidden"),
    ],
)
def test_refusals(read, document, message):
    with pytest.raises(tc.TailcastError, match=message):
        read(json.dumps(document))


def test_a_document_that_is_cut_short_is_refused(read):
    with pytest.raises(tc.TailcastError, match="cut short or damaged at line 2,097"):
        read(json.dumps(RECORDS, indent=1)[:-40])
