import numpy as np
import pandas as pd
import pytest

import tailcast as tc


def table(separator, *columns):
    days = pd.date_range("2021-01-01", periods=len(columns[0])).astype(str)
    rows = [["date", *"xyz"[: len(columns)]], *zip(days, *columns, strict=True)]
    return "".join(separator.join(f'"{cell}"' for cell in row) + "\n" for row in rows)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "1,234", "12"], [1234.5, 1234, 12]),
        (["1.234,5", "1.234", "12"], [1234.5, 1234, 12]),
        (["1,234", "0,5", "12"], [1.234, 0.5, 12]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["1\xa0234,5", "1 234", "1'234"], [1234.5, 1234, 1234]),
        (["12,34,567.5", "3"], [1234567.5, 3]),
        (["1,5", "2.5", "3"], [1.5, 2.5, 3]),
        (["−1.5", "(2.5)", "3.5-", "\uff11\uff12", "+.5"], [-1.5, -2.5, -3.5, 12, 0.5]),
        (["1,5E-03", "2,5e+2"], [0.0015, 250]),
        (["1.5D+02", "$3.50", "45%"], [150, 3.5, 45]),
        (["1.5", "inf", "#DIV/0!", "-", "n/a", " ", "2.5"], [1.5, *[np.nan] * 5, 2.5]),
    ],
)
def test_numbers(read, separator, cells, expected):
    np.testing.assert_array_equal(read(table(separator, cells))["x"], expected)


def test_another_column_shows_the_decimal_mark(read):
    assert read(table(";", ["1.234", "987"], ["0,5", "1"]))["x"].tolist() == [1234, 987]
    assert read(table(";", ["1.234", "987"], ["0.5", "1"]))["x"].tolist() == [1.234, 987]


def test_the_mark_is_decided_from_the_whole_file(read):
    cells = ["987"] * 3000 + ["1.234", "0,5"]
    assert read(table(";", cells))["x"].tolist()[-2:] == [1234, 0.5]


@pytest.mark.parametrize(("separator", "cell"), [(";", "1.234"), (";", "1,234"), ("\t", "1,234")])
def test_a_thousand_or_a_decimal_is_refused_until_named(read, separator, cell):
    text = table(separator, [cell, "987"])
    with pytest.raises(tc.TailcastError, match="decimal="):
        read(text)
    assert read(text, decimal=cell[1])["x"].iloc[0] == 1.234
    assert read(text, decimal=",."[cell[1] == ","])["x"].iloc[0] == 1234


def test_a_gauge_with_flags_and_true_negative_flows(read):
    data = read(table("\t", ["-1500", "-999999", "Ice", "", "Ice", "820.5", "-998"]))
    np.testing.assert_array_equal(data["x"], [-1500, *[np.nan] * 4, 820.5, -998])
    assert tc.inspect(data).columns.loc["x", "codes"] == {"Ice": 2, "-999999": 1}
    assert data.attrs["notices"] == ["Read as missing in 'x': 'Ice', -999999 (3 cells)."]


def test_a_river_frozen_most_of_the_time_is_still_numbers(read):
    assert read(table(",", ["Ice"] * 20 + ["1", "2", "3"]))["x"].sum() == 6


def test_missing_names_numbers_and_words_by_column(read):
    text = table(",", ["-200", "dry", "1", "2"], ["-200", "1", "2", "3"])
    data = read(text, missing={"X": [-200, "dry"]})
    np.testing.assert_array_equal(data, [[np.nan, -200], [np.nan, 1], [1, 2], [2, 3]])
    assert data.attrs["notices"] == []
    with pytest.raises(tc.TailcastError, match="'w' is not in the data"):
        read(text, missing={"w": [1]})


def test_what_missing_said_on_reading_holds_at_fit(read):
    text = table(",", [-200 if n % 50 == 0 else n % 37 for n in range(400)])
    with pytest.raises(tc.TailcastError, match="missing="):
        tc.fit(read(text), horizon=1, method="climatology")
    data = read(text, missing=[])
    model = tc.fit(data, horizon=1, outcome="min", method="climatology")
    assert model.forecast(data).below(-100).iloc[-1] == pytest.approx(0.02, abs=0.005)


def test_qualified_values_are_kept_since_they_are_the_extremes(read):
    text = table(",", ["<0.5", ">100", "85.5*", "12 E", "T", "3", "about 4", "2M"])
    data = read(text)
    np.testing.assert_allclose(data["x"], [0.5, 100, 85.5, 12, 0, 3, np.nan, np.nan], rtol=1e-15)
    assert data["x"].iloc[0] < 0.5
    assert data["x"].iloc[1] > 100
    assert "'<0.5' as 0.5, and the like (5 cells)" in data.attrs["notices"][0]
    assert read(text, missing=["T"])["x"].isna().sum() == 3
