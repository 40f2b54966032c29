import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from tailcast import TailcastError
from tailcast.plots import style


@pytest.mark.parametrize("name", ["$x$", r"$\nonsense{$", r"a\$b$"])
def test_users_text_is_drawn_as_typed(name, tmp_path):
    before = dict(mpl.rcParams)
    ax = style.axes(Figure().add_subplot())
    ax.set_ylabel(style.literal(name))
    assert dict(mpl.rcParams) == before
    with mpl.rc_context({"svg.fonttype": "none"}):
        style.save(ax, tmp_path / "figure.svg")
    assert f">{name}</text>" in (tmp_path / "figure.svg").read_text()


def test_an_unknown_format_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(TailcastError, match=r"\.png, \.svg or \.pdf"):
        style.save(Figure(), tmp_path / "figure.docx")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("days", [3, 9, 18, 30, 45])
def test_dates_keep_their_distance_across_the_end_of_a_month(days):
    x = pd.date_range(end="2020-02-02 07:00", periods=24 * days, freq="h").to_numpy()
    ax = style.axes(Figure(style.WIDE).add_subplot())
    ax.plot(x, np.arange(len(x)))
    style.date_ticks(ax, x)
    ticks = ax.get_xticks()
    assert len(set(np.diff(ticks))) == 1
    assert (ticks % 1 == 0).all()
