import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pytest import approx


@pytest.fixture
def field():
    rng, times = np.random.default_rng(0), pd.date_range("1980", periods=360, freq="MS")
    values = rng.gamma(9, size=(360, 1, 1)) + 0.1 * rng.normal(size=(360, 4, 3))
    yield xr.DataArray(values, {"time": times, "lat": [30, 10, -10, -30]}, ("time", "lat", "lon"))
    plt.close("all")


def test_a_netcdf_field(cli, field, tmp_path):
    field.to_dataset(name="sst").to_netcdf(path := tmp_path / "sst.nc")
    plot, page = tmp_path / "a.png", tmp_path / "a.html"
    options = "--select time=1985..2004 --select lat=-20..20 --weights area --nonlinear --json"
    answer = cli("directions", path, *options.split(), "--plot", plot, "--report", page).json
    assert answer["rows"] == 240 and len(answer["patterns"]) == 2
    assert answer["patterns"][0]["weights"] == approx([6**-0.5] * 6, abs=0.02)
    assert plot.stat().st_size > 10_000 and "Pattern 1" in page.read_text()
    for options, message in [("--select lat=50..60", "selects nothing"), ("--variable t", "sst")]:
        run = cli("directions", path, *options.split())
        assert run.status == 2 and message in run.err


def test_a_table(cli, field, tmp_path):
    field[:, 0].to_pandas().set_axis(list("abc"), axis=1).to_csv(path := tmp_path / "t.csv")
    output = tmp_path / "out.csv"
    run = cli(
        "directions", path, "--columns", "a,c", "--output", output, "--plot", tmp_path / "a.svg"
    )
    assert "2 patterns in 360 rows" in run.out and "a +0.7" in run.out
    assert list(pd.read_csv(output)) == ["time", "pattern_0", "pattern_1"]


def test_noise_and_broken_files(cli, field, tmp_path):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(360, 3)), field.time, list("abc"))
    noise.to_csv(path := tmp_path / "noise.csv")
    run = cli(
        "directions", path, "--json", "--plot", tmp_path / "a.png", "--report", tmp_path / "a.html"
    )
    assert run.json["patterns"] == [] and "No pattern" in run.err
    (tmp_path / "broken.nc").write_text("<html>")
    for name in ("broken.nc", "absent.nc"):
        run = cli("directions", tmp_path / name)
        assert run.status == 2 and name in run.err
