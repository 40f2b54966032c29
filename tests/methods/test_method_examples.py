import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")


@pytest.fixture
def run(shared, tmp_path, capsys):
    def example(name, series):
        figure = tmp_path / "figure.svg"
        runpy.run_path(EXAMPLES / name)["main"](shared / f"arena/series/{series}.parquet", figure)
        plt.close("all")
        assert figure.stat().st_size > 10_000
        return capsys.readouterr().out

    return example


def test_gusts_depend_on_the_past_and_not_only_the_present_speed(run):
    text = run("gusts.py", "wind_sonic_20hz")
    calm, gusty = map(int, re.findall(r"(\d+)% within 2s", text))
    assert gusty > 2 * calm
    assert [float(auc) > 0.55 for auc in re.findall(r"AUC (0\.\d+)", text)] == [True] * 3


def test_waves_are_forecast_with_skill_by_all_three(run):
    skills = re.findall(r"^[a-z-]+ +(0\.\d+) ", run("waves.py", "wave_irish_buoy"), re.MULTILINE)
    assert [float(skill) > 0.6 for skill in skills] == [True] * 3
