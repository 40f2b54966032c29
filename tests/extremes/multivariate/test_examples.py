"""The two examples of Bernacchia, Naveau, Vrac and Yiou (2008), as the scripts run them."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.argv", [name, *map(str, arguments)])
        names = runpy.run_path(str(EXAMPLES / f"{name}.py"))
        assert Path(f"{name}.png").stat().st_size > 10_000
        return names

    yield run
    plt.close("all")


def test_the_wings_of_the_lorenz_attractor(run):
    patterns = run("lorenz")["found"].patterns.sort_values("x")
    np.testing.assert_allclose(patterns, [[-0.63, -0.69, 0.36], [0.63, 0.69, 0.36]], atol=0.03)


def test_el_nino_and_la_nina(run, shared):
    names = run("el_nino", shared / "data" / "fields" / "sst_kaplan_pacific.nc")
    found = names["found"]
    assert [f"{time:%Y-%m}" for time in found.summary.strongest] == ["1997-12", "1955-11"]
    assert found.maps[0].mean() > 0 > found.maps[1].mean()
    nino, nina = names["centres"](found.maps)
    assert nina < nino - 3
