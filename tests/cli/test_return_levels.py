import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import tailcast as tc


@pytest.fixture(scope="module")
def rain():
    times = pd.date_range("1961-01-01", "2000-12-31", name="date")
    return pd.Series(
        np.random.default_rng(0).exponential(size=len(times)).round(2), times, name="<b>$rain$"
    )


@pytest.fixture
def file(rain, tmp_path):
    rain.to_csv(tmp_path / "rain.csv")
    yield tmp_path / "rain.csv"
    plt.close("all")


@pytest.mark.parametrize(
    ("options", "model"),
    [
        ("", "GEV"),
        ("--model gumbel --block month --method l-moments", "Gumbel"),
        ("--model log-pearson3 --start-month 10", "Log-Pearson III"),
        ("--above 4 --separation 2D --interval delta", "GPD"),
        ("--above 4 --trend --at 1980", "GPD-Poisson"),
        ("--trend --at 1980-06-01", "GEV"),
    ],
)
def test_every_model_finds_the_level_of_exponential_days(cli, file, options, model):
    answer = cli("return-levels", file, *options.split(), "--periods", "10,100", "--json").json
    ten, hundred = answer["return_levels"]
    assert (answer["model"], ten["period"]) == (model, 10)
    assert ten["level"] == approx(np.log(3652), rel=0.06)
    assert hundred["lower"] < hundred["level"] < hundred["upper"]


def test_yearly_values_are_fitted_as_they_are(cli, rain, tmp_path):
    maxima = rain.groupby(rain.index.year.rename("Year")).max()
    maxima.to_csv(tmp_path / "yearly.csv")
    fit = tc.extremes.fit_gev(maxima)
    answer = cli("return-levels", tmp_path / "yearly.csv", "--level", 9, "--json").json
    assert answer["shape"] == approx(fit.shape)
    assert answer["return_periods"][0]["period"] == approx(fit.return_period(9).period[9])
    assert "one year's extreme" in cli("return-levels", tmp_path / "yearly.csv").out


def test_a_short_record_uses_peaks_and_says_why(cli, rain, tmp_path):
    (-rain[:3000]).to_csv(tmp_path / "short.csv")
    out = cli("return-levels", tmp_path / "short.csv", "--tail", "lower").out
    assert "peaks below" in out and "8.2 years" in out and "threshold was taken because" in out


def test_part_of_a_year_gives_no_levels_unasked(rain):
    with pytest.raises(tc.TailcastError, match=r"0\.55 of a year"):
        tc.extremes.return_levels(rain[:200])
    with pytest.warns(tc.TailcastWarning, match="taken to be alike"):
        tc.extremes.return_levels(rain[:200], above=1)


@pytest.mark.parametrize("model", ["gev", "gpd"])
def test_a_clear_trend_is_pointed_out(rain, model):
    rising = rain * np.linspace(1, 2, len(rain))
    assert "grow with time" in repr(tc.extremes.return_levels(rising, model=model))
    assert "with time" not in repr(tc.extremes.return_levels(rain, model=model))


def test_a_year_listed_twice(cli, shared):
    file = shared / "data/evt/potomac.csv"  # 1953 is given as a second 1952
    every_row = tc.extremes.return_levels(pd.read_csv(file), 100)
    run = cli("return-levels", file, "--periods", 100, "--json")
    assert (every_row.fit.count, run.json["count"]) == (106, 105) and "1952" in run.err
    assert run.json["return_levels"][0]["level"] == approx(every_row.levels.level[100], rel=0.02)


def test_the_files(cli, file, tmp_path):
    plot, page, table = (tmp_path / name for name in ("a.png", "a.html", "a.csv"))
    run = cli(
        "return-levels", file, "--above", 4, "--plot", plot, "--report", page, "--output", table
    )
    assert run.status == 0 and plot.stat().st_size > 10_000
    assert list(pd.read_csv(table)) == ["period", "level", "lower", "upper"]
    html = page.read_text()
    assert "Mean excess" in html and "&lt;b&gt;$rain$" in html and "<b>$" not in html


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--above 99", "0 of its 14,610 values"),
        ("--above 4 --model gev", "takes no threshold"),
        ("--model gpd --block month", "takes no block"),
        ("--at 2050", "--trend"),
        ("--periods soon", "finite number"),
        ("--target wind", "columns are"),
    ],
)
def test_mistakes(cli, file, options, message):
    run = cli("return-levels", file, *options.split())
    assert run.status == 2 and message in run.err


def test_real_files(cli, shared):
    peaks = cli(
        "return-levels", shared / "data/raw/usgs_peaks.rdb", "--target", "peak_va", "--json"
    )
    assert peaks.json["count"] == 20  # two fall in each of three calendar years
    rain = shared / "data/evt/rain.csv"
    assert "--per-year" in cli("return-levels", rain).err
    answer = cli("return-levels", rain, "--above", 30, "--per-year", 365, "--json").json
    assert answer["return_levels"][-1]["level"] == approx(106.33, rel=1e-3)
