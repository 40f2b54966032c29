import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def tide(tmp_path):
    level = np.cos(2 * np.pi * np.arange(300) / 12.5) + np.random.default_rng(0).normal(
        0, 0.01, 300
    )
    hours = pd.date_range("2024-01-01", periods=300, freq="h", name="time")
    pd.DataFrame({"level": level}, hours).to_csv(tmp_path / "tide.csv")
    return tmp_path / "tide.csv"


def test_sentences_a_table_and_a_figure(cli, tide, tmp_path):
    table, figure = tmp_path / "future.csv", tmp_path / "future.svg"
    run = cli("extrapolate", tide, "--horizon", "2D", "--output", table, "--plot", figure)
    assert "level for the 2 days after 2024-01-13 11:00:00, with 90% intervals" in run.out
    assert "12 of 48 rows" in run.out
    written = pd.read_csv(table)
    assert list(written) == ["time", "mean", "lower", "upper"]
    expected = np.cos(2 * np.pi * np.arange(300, 348) / 12.5)
    np.testing.assert_allclose(written["mean"], expected, atol=0.02)
    assert "90% interval" in figure.read_text()


def test_json(cli, tide):
    answer = cli("extrapolate", tide, "--horizon", 3, "--method", "harmonic-ar", "--json").json
    assert answer["origin"] == "2024-01-13T11:00:00"
    assert answer["harmonics"][0]["period"] == pytest.approx(12.5, abs=0.01)
    first = answer["forecast"][0]
    assert first["time"] == "2024-01-13T12:00:00"
    assert first["lower"] < 1 < first["upper"]


def test_a_comparison(cli, tide, tmp_path):
    options = ["--horizon", 3, "--compare", "--method", "arma,collocation", "--origins", 3]
    answer = cli("extrapolate", tide, *options, "--json").json
    assert [row["method"] for row in answer["summary"]] == ["arma", "collocation", "persistence"]
    assert [row["lead"] for row in answer["rmse"]] == [1, 2, 3]
    assert "3 past origins" in cli("extrapolate", tide, *options, "--plot", tmp_path / "a.svg").out
    assert "persistence" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--method", "arima"], "Did you mean 'arma'"),
        (["--method", "arma,ssa"], "--compare"),
        (["--method", "arma", "--coverage", 90], "0.9 means 90%"),
    ],
)
def test_mistakes(cli, tide, options, words):
    run = cli("extrapolate", tide, "--horizon", 3, *options)
    assert run.status == 2
    assert words in run.err
