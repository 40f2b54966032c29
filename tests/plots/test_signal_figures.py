import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import tailcast as tc

T = np.arange(480)
WAVE = np.sin(2 * np.pi * T / 24) + np.random.default_rng(0).normal(0, 0.1, len(T))
MONTHLY = pd.Series(WAVE, pd.period_range("1980-01", periods=len(T), freq="M"), name="$\\a$")
FIGURES = {
    tc.plots.spectrum: tc.signal.spectrum,
    tc.plots.spectrogram: tc.signal.spectrogram,
    tc.plots.scalogram: tc.signal.scalogram,
    tc.plots.decomposition: tc.signal.ssa,
    tc.plots.singular_values: tc.signal.ssa,
    tc.plots.filtered: lambda data: tc.signal.panteleev(data, cutoff=100),
}


@pytest.fixture(autouse=True)
def _closed():
    yield
    plt.close("all")


@pytest.mark.parametrize("draw", FIGURES)
@pytest.mark.parametrize("data", [MONTHLY, WAVE * np.exp(1j * T), np.zeros(4)])
def test_each_figure_can_be_laid_out(draw, data):
    drawn = draw(FIGURES[draw](data))
    figure = drawn.figure.figure
    figure.set_layout_engine("none")
    figure.draw_without_rendering()  # fails if the name is read as a formula
    assert figure.axes[0].has_data()


@pytest.mark.parametrize("draw", [*FIGURES, tc.plots.wobbles, tc.plots.earth_orientation])
def test_anything_else_is_refused(draw):
    with pytest.raises(tc.TailcastError, match="pass the result of"):
        draw(pd.DataFrame({"a": WAVE}))


def test_the_spectrum_names_its_peak():
    ax = tc.plots.spectrum(tc.signal.spectrum(WAVE), peaks=1)
    assert float(ax.texts[0].get_text()) == pytest.approx(24, abs=0.1)


def test_a_kalman_filter_is_drawn_with_its_band():
    result = tc.signal.kalman(WAVE)
    ax = tc.plots.filtered(result)
    np.testing.assert_array_equal(ax.lines[1].get_ydata(), result.estimate)
    assert ax.get_legend_handles_labels()[1] == ["±2 sd", "observed", "filtered"]


def test_a_long_series_keeps_its_extremes_and_its_gaps():
    series = pd.Series(np.random.default_rng(0).normal(size=50_000)).drop(range(9000, 15_000))
    drawn = tc.plots.filtered(series).lines[0].get_ydata()
    assert (np.nanmax(drawn), np.isnan(drawn).sum()) == (series.max(), 1)
    assert len(drawn) < 3000
