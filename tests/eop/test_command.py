import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import tailcast as tc


@pytest.fixture
def path(made_up, tmp_path):
    made_up.to_csv(tmp_path / "eop.csv")
    yield tmp_path / "eop.csv"
    plt.close("all")


def test_the_forecast_is_the_librarys(cli, path, made_up):
    answer = cli("eop", path, "--days", 30, "--json").json
    assert (answer["origin"], answer["origin_mjd"]) == ("2017-05-26", 57_899)
    table = pd.DataFrame(answer["forecast"]).set_index("mjd").drop(columns="date")
    pd.testing.assert_frame_equal(table, tc.eop.forecast(made_up, days=30), atol=1e-7)


def test_sentences_table_and_figure(cli, path):
    output, plot = path.with_name("out.csv"), path.with_name("out.svg")
    run = cli("eop", path, "--days", 40, "--output", output, "--plot", plot)
    assert "The data end on 2017-05-26" in run.out
    assert [line.split()[0] for line in run.out.splitlines()[-4:]] == ["1", "10", "30", "40"]
    assert len(pd.read_csv(output)) == 40
    assert plot.exists()


def test_with_no_file_the_age_is_stated(cli, iers):
    assert " ago." in cli("eop").out


def test_wobbles(cli, path, made_up):
    run = cli("eop", path, "--wobbles", "--output", path.with_name("parts.csv"))
    assert [line.split()[0] for line in run.out.splitlines()[-4:]][:2] == ["chandler", "annual"]
    table = pd.read_csv(path.with_name("parts.csv"))
    np.testing.assert_allclose(table.filter(regex="_x$").sum(axis=1), made_up["x"], atol=1e-9)
    chi1 = table.filter(like="_chi1").sum(axis=1)[:-1]
    np.testing.assert_allclose(chi1, tc.eop.excitation(made_up)["chi1"], atol=1e-9)


@pytest.mark.parametrize("options", [["--days", 0], ["--method", "x"], ["--wobbles", "--days", 9]])
def test_mistakes_exit_2(cli, path, options):
    run = cli("eop", path, *options)
    assert (run.status, run.out) == (2, "")
