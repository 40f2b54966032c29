"""The options that say how files are read, through the commands."""

import numpy as np
import pandas as pd
import pytest

import tailcast as tc

DAYS = pd.date_range("2005-01-01", periods=3000, name="time")
RNG = np.random.default_rng(0)
RAIN = pd.Series((0.1 + RNG.exponential(5, 3000).round(1)) * (RNG.random(3000) < 0.3), DAYS)
RAIN = RAIN.mask(DAYS.isin(DAYS[[0, -1]]), 1.0).rename("rain")
ASKED = ("--horizon", "3D", "--above", 10, "--method", "climatology")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RAIN.to_csv("whole.csv")
    RAIN[RAIN > 0].to_csv("wet.csv")


def test_wet_days_are_asked_about_and_then_answer_as_the_whole_series(cli):
    assert "--record peaks" in cli("forecast", "wet.csv", *ASKED).err
    expected = cli("forecast", "whole.csv", *ASKED, "--json").json["probability"]
    peaks = ("wet.csv", "--record", "peaks")
    assert cli("forecast", *peaks, *ASKED, "--json").json["probability"] == expected
    assert (
        cli("forecast", *peaks, *ASKED, "--by", "file", "--json").json[0]["probability"] == expected
    )
    as_gaps = cli("forecast", "wet.csv", *ASKED, "--record", "series", "--json")
    assert as_gaps.status == 2 or as_gaps.json["probability"] > 2 * expected

    assert cli("fit", *peaks, *ASKED, "--output", "model").status == 0
    assert cli("forecast", *peaks, "--model", "model", "--json").json["probability"] == expected
    assert cli("forecast", "wet.csv", "--model", "model", "--record", "series").status == 2
    with pytest.raises(tc.TailcastError, match="stream") as refusal:
        tc.load("model").stream(above=10)
    assert refusal.value.remedies == {"record": "series"}


def test_a_backtest_of_peaks_scores_the_dry_days_too():
    options = {"horizon": "3D", "method": "climatology"}
    peaks = tc.backtest(RAIN[RAIN > 0], record="peaks", **options).scores(above=10)
    assert peaks.brier == tc.backtest(RAIN, **options).scores(above=10).brier


def test_joined_files_are_inputs_or_a_fleet(cli):
    (RAIN.rolling(3, 1).sum() + 1).to_csv("river.csv")
    both = ("river.csv", "whole.csv", "--join", *ASKED, "--json")
    assert cli("forecast", *both, "--target", "river").json["target"] == "river"
    assert len(cli("forecast", *both, "--by", "column").json) == 2
    assert "--by column" in cli("forecast", *both, "--by", "file").err


def test_the_separator_and_the_headers_line(cli, tmp_path):
    (tmp_path / "odd.txt").write_text("Gauge 7\n" + RAIN.to_csv(sep="~"))
    assert "--sep" in cli("inspect", "odd.txt").err
    told = ("odd.txt", "--sep", "~", "--header-line", 2)
    assert "--sep '~' --header-line 2" in cli("inspect", *told, "--json").json["command"]
    assert cli("forecast", *told, *ASKED, "--by", "file").status == 0
    assert "--header-line 1" in cli("inspect", "whole.csv", "--header-line", 0).err
    RAIN.to_frame().to_parquet("rain.parquet")
    assert "--sep has no effect" in cli("inspect", "rain.parquet", "--sep", ";").err


def test_advice_on_runs_names_their_own_options(cli):
    pd.DataFrame({"issued": DAYS, "p_plus1": RAIN, "p_plus2": RAIN}).to_csv("runs.csv", index=False)
    refusal = cli("forecast", "whole.csv", *ASKED[:4], "--forecasts", "runs.csv").err
    assert "--valid 'lead (h)'" in refusal


def test_a_server_waits_for_a_lines_end(cli, tmp_path, monkeypatch):
    path = tmp_path / "whole.csv"
    path.write_text(path.read_text() + "2013-03-20,13")
    values = []

    def refresh_twice(desk, *_, **__):
        for more in ("", "0\n"):
            path.write_text(path.read_text() + more)
            desk.schedulers["default"].refresh()
            values.append(desk.overview.ranked[0].answer.value)
        desk.close()

    monkeypatch.setattr("tailcast.serving.app.serve", refresh_twice)
    assert cli("serve", path, *ASKED).status == 0
    assert values == [1, 130]
