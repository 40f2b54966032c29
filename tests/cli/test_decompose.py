import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def path(tmp_path):
    hours = np.arange(2000)
    noise = np.random.default_rng(0).normal(0, 0.1, len(hours))
    columns = {"level": 3 + 0.8 * np.sin(2 * np.pi * hours / 12.42) + noise, "noise": noise}
    index = pd.date_range("2020", periods=len(hours), freq="h", name="time")
    pd.DataFrame(columns, index).to_csv(tmp_path / "tide.csv")
    yield tmp_path / "tide.csv"
    plt.close("all")


def test_json(cli, path):
    answer = cli("decompose", path, "--target", "level", "--window", "10D", "--json").json
    assert (answer["window"], answer["period_unit"]) == (240, "days")
    assert answer["groups"][1]["period"] == pytest.approx(12.42 / 24, rel=1e-3)
    assert answer["groups"][1]["amplitude"] == pytest.approx(0.8, rel=0.02)


def test_sentences_table_and_figure(cli, path):
    output, plot = path.with_name("parts.csv"), path.with_name("parts.svg")
    run = cli("decompose", path, "--target", "level", "--output", output, "--plot", plot)
    assert "12.42 hours" in run.out
    parts = pd.read_csv(output, index_col="time")
    np.testing.assert_allclose(parts.sum(axis=1), pd.read_csv(path)["level"])
    assert plot.exists()


def test_noise_is_called_noise(cli, path):
    assert "No oscillation" in cli("decompose", path, "--target", "noise").out


def test_a_window_longer_than_the_series_exits_2(cli, path):
    run = cli("decompose", path, "--target", "level", "--window", "1Y")
    assert run.status == 2
    assert "the series has only 2,000" in run.err


def test_the_data_are_never_overwritten(cli, path):
    assert cli("decompose", path, "--target", "level", "--output", path).status == 2
