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
        ("", "GPD"),
        ("--model gev", "GEV"),
        ("--model gumbel --block month --method l-moments", "Gumbel"),
        ("--model log-pearson3 --start-month 10", "Log-Pearson III"),
        ("--above 4 --separation 2D --interval delta", "GPD"),
        ("--above 4 --trend --at 1980", "GPD"),
        ("--model gpd-poisson --trend --at 1980", "GPD-Poisson"),
        ("--model gev --trend --at 1980-06-01", "GEV"),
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
    fit = tc.extremes.fit_gev(maxima, shape_prior=(0.12, 0.2))
    answer = cli("return-levels", tmp_path / "yearly.csv", "--level", 9, "--json").json
    assert answer["shape"] == approx(fit.shape)
    assert answer["return_periods"][0]["period"] == approx(fit.return_period(9).period[9])
    assert "one year's extreme" in cli("return-levels", tmp_path / "yearly.csv").out


def test_the_lower_tail_says_what_it_rests_on(cli, rain, tmp_path):
    (-rain[:3000]).to_csv(tmp_path / "short.csv")
    out = cli("return-levels", tmp_path / "short.csv", "--tail", "lower").out
    assert (
        "peaks below" in out
        and "8.2 observed years" in out
        and "threshold was taken because" in out
    )


def test_part_of_a_year_gives_no_levels_unasked(rain):
    with pytest.raises(tc.TailcastError, match=r"0\.55 of a year"):
        tc.extremes.return_levels(rain[:200])
    with pytest.warns(tc.TailcastWarning, match="taken to be alike"):
        tc.extremes.return_levels(rain[:200], above=1)


@pytest.mark.parametrize("model", ["gev", "gpd"])
def test_a_clear_trend_is_pointed_out(rain, model):
    rising = rain * np.linspace(1, 2, len(rain))
    with pytest.warns(tc.TailcastWarning, match="grow with time"):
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
        ("--shape-prior 0.1", "a mean and a deviation"),
        ("--shape-prior 0,0.2 --interval delta", "no delta interval"),
        ("--historical 1897", "1897-1929:18500"),
        ("--regional-skew 0.2 --model gev", "takes no regional_skew"),
        ("--life 2080,2030 --chance 0.1", "a later end"),
        ("--life 50", "--chance"),
        ("--rolling 36h", "whole number of steps"),
        ("--record floods", "series, peaks"),
        ("--target wind", "columns are"),
    ],
)
def test_mistakes(cli, file, options, message):
    run = cli("return-levels", file, *options.split())
    assert run.status == 2 and message in run.err


def test_a_poor_fit_is_said_first_and_the_page_answers_what_was_asked(cli, tmp_path):
    floods = np.append(np.random.default_rng(0).gumbel(200, 50, 39), 3000).round()
    pd.Series(floods, pd.RangeIndex(1961, 2001, name="year"), name="q").to_csv(tmp_path / "q.csv")
    asked = ["--level", 444, "--life", "2030,2080", "--chance", "10%"]
    page = tmp_path / "q.html"
    run = cli("return-levels", tmp_path / "q.csv", "--model", "gumbel", *asked, "--report", page)
    assert run.out.startswith("The fit is poor")
    html = page.read_text()
    assert html.index("The fit is poor") < html.index("100-year level (")
    for text in ("444", "from 2030 to 2080", "GEV, on yearly extremes"):
        assert text in html.replace("--level 444", "")


def test_depths_by_duration(cli, rain, file):
    answer = cli("return-levels", file, "--durations", "1D,3D", "--periods", "10,100", "--json")
    expected = tc.extremes.idf(rain, ["1D", "3D"], [10, 100])
    assert [row["depth"] for row in answer.json["depths"]] == approx(expected.to_numpy().ravel())


def test_a_usgs_file_gives_its_historic_peaks_to_log_pearson(cli, tmp_path):
    flows = pd.Series(np.random.default_rng(0).lognormal(9, 0.3, 40).round(), range(1981, 2021))
    rows = ["agency_cd site_no peak_dt peak_va peak_cd", "USGS 01 1889-06-00 28000 7"]
    rows += ["USGS 01 1935-11-02 34000 7"]
    rows += [f"USGS 01 {year - 1}-12-05 {flow:.0f} " for year, flow in flows.items()]
    file = tmp_path / "peaks.rdb"
    file.write_text("\n".join([*rows, ""]).replace(" ", "\t"))
    floods = {1889: 28_000, 1936: 34_000}
    for options, period in [
        (["--model", "log-pearson3"], {(1889, 1980): 28_000}),
        (["--historical", "1850-1980:25000"], {(1850, 1980): 25_000}),
    ]:
        answer = cli("return-levels", file, *options, "--regional-skew", -0.2, "--json").json
        fit = tc.extremes.fit_log_pearson3(flows, historical=floods | period, regional_skew=-0.2)
        assert answer["return_levels"][-1]["level"] == approx(fit.return_level(100).level[100])
    run = cli("return-levels", file, "--json")
    assert run.json["count"] == 40 and "log-pearson3 uses them" in run.err


def test_real_files(cli, shared):
    peaks = cli(
        "return-levels", shared / "data/raw/usgs_peaks.rdb", "--target", "peak_va", "--json"
    )
    assert peaks.json["count"] == 20  # two fall in each of three calendar years
    rain = shared / "data/evt/rain.csv"
    assert "--per-year" in cli("return-levels", rain).err
    answer = cli(
        "return-levels", rain, "--above", 30, "--per-year", 365, "--shape-prior", "none", "--json"
    ).json
    assert answer["return_levels"][-1]["level"] == approx(106.33, rel=1e-3)


@pytest.fixture
def seas(rain, tmp_path):
    rng = np.random.default_rng(1)
    columns = {"hs (m)": rain, "tz": 4 + rain**0.5 + rng.gamma(3, 0.3, len(rain))}
    columns |= {"from": rng.integers(0, 36, len(rain)) * 10}
    pd.DataFrame(columns | {"kind": np.where(rain > 7, "<b>", "calm")}).to_csv(
        tmp_path / "seas.csv"
    )
    yield tmp_path / "seas.csv"
    plt.close("all")


@pytest.mark.parametrize(
    ("options", "groups", "shown"),
    [
        ("--by month", 12, "Feb"),
        ("--by from --sectors 8", 8, "315°"),
        ("--by kind", 2, "&lt;b&gt;"),
    ],
)
def test_groups_reach_every_output(cli, seas, tmp_path, options, groups, shown):
    page, plot, table = (tmp_path / name for name in ("a.html", "a.png", "a.csv"))
    files = ["--report", page, "--plot", plot, "--output", table, "--json"]
    answer = cli(
        "return-levels", seas, "--target", "hs", *options.split(), "--periods", 50, *files
    ).json
    assert len(answer["groups"]) == groups and answer["return_levels"][-1]["group"] == "all"
    assert pd.read_csv(table).level.tolist() == approx(
        [row["level"] for row in answer["return_levels"]]
    )
    assert shown in page.read_text() and "<b>" not in page.read_text() and plot.exists()


def test_the_page_can_be_checked_from_itself(rain):
    found = tc.extremes.return_levels(rain, trend=True)
    page = tc.report(found, None, unit="mm")
    assert f"Over {len(found.sensitivity)} choices" in page
    assert "level (mm)" in page and "100-year level in 2000" in page
    assert "p = 1)" not in page and "by likelihood" not in page


def test_contours(cli, seas, tmp_path):
    page, plot, table = (tmp_path / name for name in ("a.html", "a.png", "a.csv"))
    files = ["--report", page, "--plot", plot, "--output", table]
    answer = cli("contours", seas, "--columns", "hs,tz", "--periods", "1,50", *files, "--json").json
    assert answer["design_points"][0]["hs (m)"] == approx(np.log(365.25), rel=0.05)
    assert list(pd.read_csv(table)) == ["period", "hs (m)", "tz"] and plot.exists()
    assert "50-year contour" in page.read_text()
    assert "--columns" in cli("contours", seas).err
