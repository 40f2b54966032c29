"""Random tables, written in random dialects, read back the same or are refused as ambiguous."""

import csv
import io
import random

import numpy as np
import pandas as pd
import pytest

import tailcast as tc

DATES = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%b-%Y",
    "%d/%m/%y",
    "%Y%m%d",
]
NAMES = ["flow", "Höhe", "wind_speed", "T", "p", "RH", "level", "NO2", "m"]


def random_table(rng):
    step = rng.choice(["10s", "10min", "h", "3h", "D", "B", "MS"])
    start = pd.Timestamp("1985-01-01") + pd.Timedelta(days=rng.randrange(12_000))
    times = pd.date_range(start, periods=rng.choice([5, 30, 120]), freq=step)
    table = pd.DataFrame(index=times[[n < 2 or rng.random() > 0.05 for n in range(len(times))]])
    for name in rng.sample(NAMES, rng.randint(1, 4)):
        scale, decimals = 10 ** rng.randint(0, 5), rng.randint(0, 4)
        values = [round(rng.gauss(1, 1) * scale, decimals) for _ in table.index]
        table[name] = [
            np.nan if (n > 1 and rng.random() < 0.1) or v == -999 else v
            for n, v in enumerate(values)
        ]
    return table


def written(table, rng):
    separator = rng.choice(",;\t| ")
    decimal, group = rng.choice(
        [(".", ""), (".", ""), (",", ""), (".", ","), (",", "."), (",", "\xa0")]
    )
    blank = rng.choice(["NaN", "-9999", "n/a", "-", *[""] * 3 * (separator != " ")])

    def number(value):
        text = f"{value:,.15g}".translate({ord(","): group, ord("."): decimal})
        return blank if np.isnan(value) else text

    date, clock = rng.choice(DATES), rng.choice(["%H:%M:%S", "%I:%M:%S %p"])
    stamps = [{"Date": date}, {"Year": "%Y", "Month": "%m", "Day": "%d"}]
    if (table.index != table.index.normalize()).any():
        parts = {"Hour": "%H", "Minute": "%M", "Second": "%S"}
        stamps = [{"time": f"{date} {clock}"}, {"Date": date, "Time": clock}, stamps[1] | parts]
    columns = {name: list(table.index.strftime(form)) for name, form in rng.choice(stamps).items()}
    values = {name: [number(value) for value in table[name]] for name in table}
    columns = columns | values if rng.random() < 0.8 else values | columns
    rows = [list(row) for row in zip(*columns.values(), strict=True)][:: rng.choice([1, 1, -1])]
    if rng.random() < 0.2:
        rows.insert(
            rng.randrange(len(rows)), [""] * rng.choice([0, len(columns)]) * (separator != " ")
        )
    units = [[rng.choice(["m", "°C", "m³/s"]) if name in values else "-" for name in columns]]
    above = rng.choice([[], [], [["Gauge 12 report"], []], [["# exported"], ["Station", "4711"]]])
    below = rng.choice([[], [], [[], ["End of data"]]])
    rows = [*above, list(columns), *rng.choice([[], units]), *rows, *below]
    if separator != " " and rng.random() < 0.3:
        rows = [row + [""] * (len(columns) + 1 - len(row)) for row in rows]

    out, quoting = io.StringIO(), rng.choice([csv.QUOTE_MINIMAL] * 3 + [csv.QUOTE_ALL])
    end = rng.choice(["\n", "\r\n", "\r"])
    csv.writer(out, delimiter=separator, quoting=quoting, lineterminator=end).writerows(rows)
    return out.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def survives(read, seed):
    """Return whether a table was read; fail if it was misread, or refused for no good reason."""
    rng = random.Random(seed)
    table = random_table(rng)
    try:
        data = read(written(table, rng))
    except tc.TailcastError as error:
        assert error.remedies.keys() & {"dates", "decimal"}, seed
        return False
    assert data.index.tolist() == table.index.tolist(), seed
    assert list(data) == list(table), seed
    np.testing.assert_array_equal(data, table, err_msg=f"seed {seed}")
    return True


@pytest.mark.parametrize("first", [0, 100])
def test_round_trip(read, first):
    assert sum(survives(read, seed) for seed in range(first, first + 100)) >= 85


def test_the_forecast_is_the_same_however_the_file_is_saved(cli, tmp_path):
    waves = tc.datasets.waves()[:1500] * 1000
    waves.to_csv(tmp_path / "clean.csv")
    waves[::-1].to_csv(
        tmp_path / "german.csv",
        sep=";",
        decimal=",",
        date_format="%d.%m.%Y %H:%M",
        encoding="utf-16",
    )
    waves.rename(columns=str.upper).to_excel(tmp_path / "book.xlsx", startrow=3)
    question = ("--target", "hs", "--horizon", "3h", "--above", 1500, "--method", "persistence")
    answers = [cli("forecast", path, *question, "--json").json for path in tmp_path.iterdir()]
    assert len({(answer["origin"], answer["probability"]) for answer in answers}) == 1
    assert 0 < answers[0]["probability"] < 1
