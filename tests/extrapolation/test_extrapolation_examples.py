import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(tmp_path, capsys):
    def example(name, **options):
        runpy.run_path(EXAMPLES / name)["main"](figure=tmp_path / "figure.svg", **options)
        plt.close("all")
        assert (tmp_path / "figure.svg").stat().st_size > 10_000
        return capsys.readouterr().out

    return example


def test_the_network_does_about_as_well_as_a_random_walk(run, shared):
    text = run("dow_jones.py", file=shared / "data/evt/dowjones.csv", origins=8)
    assert 0.7 < float(re.search(r"error is ([\d.]+) times", text)[1]) < 1.4


def test_free_runs_resemble_the_sea(run):
    text = run("free_runs.py")
    for unit, rows, tolerance in (("m", 6, 0.15), ("m²", 3, 0.35)):
        pairs = re.findall(rf"\({unit}\) +([\d.]+) +([\d.]+)", text)
        ratios = [float(runs) / float(real) for real, runs in pairs]
        assert ratios == pytest.approx([1] * rows, abs=tolerance)
