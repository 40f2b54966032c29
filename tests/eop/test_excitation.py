import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.eop.dynamics import as_matrix, as_pairs
from tailcast.extrapolation.harmonics import fit_harmonics

EARTH = tc.eop.Wobble()
CENTURY = 20_000.3 + 18.2621 * np.arange(2000)
MIDDLE = slice(700, 1300)


def table(m, days):
    return pd.DataFrame({"x": m.real, "y": -m.imag}, pd.Index(days, name="mjd"))


def turning(days, period):
    return np.exp(2j * np.pi * np.asarray(days) / period)


def joined(chi):
    return chi.to_numpy() @ [1, 1j]


def test_jeffreys_wilson_recovers_an_annual_excitation_half_a_step_on():
    days = np.arange(50_000, 51_000)
    assert abs(EARTH.response(365.25)) == pytest.approx(5.389, abs=5e-4)
    chi = tc.eop.excitation(table(0.1 * EARTH.response(365.25) * turning(days, 365.25), days))
    np.testing.assert_array_equal(chi.index, days[:-1] + 0.5)
    np.testing.assert_allclose(10 * joined(chi), turning(chi.index, 365.25), atol=1e-4)


def test_the_forward_model_is_its_inverse():
    chi = np.random.default_rng(0).normal(size=(500, 2)) @ [1, 1j]
    m = np.append(0.2j, EARTH.pole(chi, 0.2j, step=5))
    np.testing.assert_allclose(EARTH.excitation(m, step=5), chi, atol=1e-10)


def test_the_chandler_band_passes_four_thousandths_of_the_annual_term():
    m = 0.1 * EARTH.response(365.25) * turning(CENTURY, 365.25)
    chi = tc.eop.excitation(table(m, CENTURY), regularise=tc.eop.Panteleev())
    np.testing.assert_allclose(chi.index, CENTURY[:-1] + 18.2621 / 2, atol=1e-3)
    assert 10 * np.abs(joined(chi)[MIDDLE]).mean() == pytest.approx(0.004, abs=3e-4)


@pytest.mark.parametrize("regularise", [tc.eop.Tikhonov(0.02), tc.eop.Panteleev(cutoff=1500)])
def test_regularising_removes_most_of_the_noise(regularise):
    chi = 0.02 * turning(CENTURY[:-1], 380)
    m = np.append(0, EARTH.pole(chi, 0, step=18.2621))
    noisy = table(m, CENTURY) + np.random.default_rng(0).normal(0, 0.02, (len(m), 2))
    raw, tamed = (joined(tc.eop.excitation(noisy, regularise=r)) for r in (None, regularise))
    assert np.std((tamed - chi)[MIDDLE]) < min(0.1 * np.std(raw - chi), 0.5 * np.std(chi))


def test_tikhonov_leaves_a_misfit_of_the_noise_level():
    m = 0.2 * turning(CENTURY, 433) + np.random.default_rng(0).normal(0, 0.02, (2000, 2)) @ [1, 1j]
    chi = joined(tc.eop.excitation(table(m, CENTURY), regularise=tc.eop.Tikhonov(noise=0.02)))
    misfit = EARTH.pole(chi, m[0], step=18.2621) - m[1:]
    assert np.std(as_pairs(misfit)) == pytest.approx(0.02, rel=0.1)


def test_a_gap_is_blank_or_bridged_but_is_never_a_kick():
    days = np.arange(50_000, 54_000)
    pole = table(0.2 * np.exp(1j * EARTH.sigma * (days - days[0])), days).drop(days[2000:2200])
    assert tc.eop.excitation(pole)["chi1"].isna().sum() == 201
    smooth = tc.eop.excitation(pole, regularise=tc.eop.Panteleev(cutoff=30, centre=None))
    assert smooth.abs().max(axis=None) < 0.01


def test_the_kalman_form_knows_its_own_errors():
    random, (phi, gain) = np.random.default_rng(0), EARTH.coefficients(1.0)
    m = EARTH.pole(random.normal(0, 30, (20_000, 2)) @ [1, 1j], start=0)
    noise = abs(gain) ** 2 * 30**2 * np.eye(2)
    model = tc.signal.StateSpace(as_matrix(phi), np.eye(2), noise, [4, 4], [0, 0], 0 * noise)
    run = model.filter(as_pairs(m) + random.normal(0, 2, (len(m), 2)))
    assert np.mean(run.innovations**2 / run.innovation_variances) == pytest.approx(1, abs=0.02)


def test_c04_has_the_known_periods_and_amplitudes(c04):
    pole = c04.loc[44239:58848]  # 1980 to 2019
    fit = fit_harmonics(pole["x"] - 1j * pole["y"], degree=1, periods=[433, 365.25])
    np.testing.assert_allclose(fit.periods, [434.3, 365.5], atol=0.1)
    np.testing.assert_allclose(1000 * fit.amplitudes, [129, 91], atol=1)


def test_decompose_recovers_each_part_and_its_excitation():
    truth = {
        "chandler": 0.15 * turning(CENTURY, 433),
        "annual": 0.09 * turning(CENTURY, 365.2422) + 0.02 * turning(CENTURY, -365.2422),
        "drift": np.linspace(0, 0.1 - 0.3j, len(CENTURY)),
    }
    pole = table(sum(truth.values()), CENTURY)
    pole += np.random.default_rng(0).normal(0, 0.01, pole.shape)
    parts = tc.eop.decompose(pole)
    for name, m in truth.items():
        assert np.std(parts.motion[name].to_numpy() @ [1, -1j] - m) < 0.004
        assert np.std(joined(parts.excitation[name]) - EARTH.excitation(m, 18.2621)) < 0.004
    np.testing.assert_allclose(parts.motion.xs("y", axis=1, level=1).sum(axis=1), pole["y"])
    np.testing.assert_allclose(parts.summary["period"].dropna(), [433, 365.24], atol=0.2)


@pytest.mark.filterwarnings("ignore:.*missing steps")
def test_c01_shows_the_known_history_of_the_pole(shared):
    pole = tc.read(shared / "data/eop/eopc01.iau2000.1846-now")
    parts = tc.eop.decompose(pole)
    np.testing.assert_allclose(parts.summary["period"].dropna(), [433, 365.25], atol=1)
    np.testing.assert_allclose(parts.summary["motion"][:2], [0.15, 0.09], atol=0.01)  # Zotov's
    motion = parts.motion.set_axis(1858.88 + parts.motion.index / 365.25).loc[1900:2000]
    assert 1924 < np.hypot(*motion["chandler"].to_numpy().T).argmin() / 20 + 1900 < 1932
    observed = pole[["x", "y"]].set_axis(parts.motion.index / 365.25 + 1858.88).loc[1900:2000]
    lines = [np.polyfit(motion.index - 1950, table, 1) for table in (motion["drift"], observed)]
    np.testing.assert_allclose(*lines, rtol=0.05, atol=1e-4)


@pytest.mark.filterwarnings("ignore:.*missing steps")
def test_the_example_runs(shared, tmp_path, capsys):
    example = runpy.run_path(Path(__file__).parents[2] / "examples/polar_motion.py")
    example["main"](shared / "data/eop/eopc01.iau2000.1846-now", tmp_path / "pole.png")
    plt.close("all")
    assert "The annual motion is 3 times" in capsys.readouterr().out
    assert (tmp_path / "pole.png").exists()


def test_the_wide_wavelet_of_the_example_parts_the_two_wobbles(iers, tmp_path, capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples/two_wobbles.py")["main"](
        tmp_path / "w.png"
    )
    plt.close("all")
    usual, wide = (re.findall(r"\d{3}", line) for line in capsys.readouterr().out.splitlines()[:2])
    assert len(usual) == 1
    assert list(map(int, wide)) == pytest.approx([365, 433], abs=3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda pole: tc.eop.decompose(pole[:200]), "12.8 years or more"),
        (lambda pole: tc.eop.decompose(pole, window="3Y"), "6.4 or more"),
        (lambda pole: tc.eop.excitation(pole[::10]), "too seldom"),
        (lambda pole: tc.eop.excitation(pole[["x"]]), "needs x and y"),
        (lambda pole: tc.eop.excitation(pole, regularise="tikhonov"), "such as"),
        (lambda pole: tc.eop.excitation(pole, regularise=tc.eop.Tikhonov(20)), "in arcseconds"),
        (lambda pole: tc.eop.Wobble(quality=0), "above 0"),
    ],
)
def test_mistakes_are_refused(call, message):
    with pytest.raises(tc.TailcastError, match=message):
        call(table(0.2 * turning(CENTURY, 433), CENTURY))
