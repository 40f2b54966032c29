"""SSA, spectra and filters, beside NumPy, SciPy, ssalib, pycwt and statsmodels."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pycwt
import scipy.signal
from numpy.lib.stride_tricks import sliding_window_view
from ssalib import SingularSpectrumAnalysis
from statsmodels.tsa.statespace.structural import UnobservedComponents

import tailcast as tc
from benchmarks.harness import Timing, timed, timed_command, timed_process
from tailcast._support.jit import jit
from tailcast._support.threads import serial_blas
from tailcast.signal.matmul import NO, multiply

quick = partial(timed, repeats=10)


def series(length):
    t = np.arange(length)
    waves = np.sin(2 * np.pi * t / 24) + 0.5 * np.sin(2 * np.pi * t / 168)
    return 5 + t / length + waves + np.random.default_rng(0).normal(size=length)


def rows():
    yield from ssa_rows()
    yield product_row()
    for length in (10_000, 1_000_000):
        x = series(length)
        for job, ours, peer, theirs in pairs(x):
            yield Timing(f"{job}, {length:,} points", quick(ours), peer, quick(theirs))
    dated = pd.Series(x, pd.date_range("1900", periods=len(x), freq="h"))
    seconds = timed(lambda: tc.signal.spectrogram(dated, window=256))
    yield Timing(f"`spectrogram`, {len(x):,} dated points", seconds, note="builds the time axis")
    for length in (1000, 100_000):
        x = series(length)
        yield scalogram_row(x)
        yield from kalman_rows(x)
    with tempfile.TemporaryDirectory() as folder:
        waves = tc.datasets.waves()
        for table in (waves[:2000], waves):
            table.to_csv(path := Path(folder, "waves.csv"))
            job = f"`tailcast decompose`, {len(table):,} rows with gaps"
            yield Timing(job, timed_command("decompose", path, repeats=2))


def ssa_rows():
    x = series(10_000)
    ours, job = timed(lambda: tc.signal.ssa(x, window=1000)), "`ssa`, 10,000 points, window 1,000"
    matrix = sliding_window_view(x, 1000)
    dense = timed(lambda: np.linalg.svd(matrix, full_matrices=False), repeats=1)
    yield Timing(job, ours, "NumPy's dense SVD", dense, "the SVD alone")
    yield Timing(job, ours, "ssalib, randomised SVD", timed(lambda: by_ssalib(x, 1000), repeats=2))
    setup = (
        "import numpy as np, tailcast as tc\n"
        "x = np.sin(np.arange({}) / 9) + np.random.default_rng(0).normal(size={})\n"
        "tc.signal.ssa(x[:1000])"
    )
    for length, window in ((100_000, 1000), (1_000_000, 100_000)):
        for groups, also in (("", ""), (".summary", ", with groups")):
            work = f"tc.signal.ssa(x, window={window}){groups}"
            seconds, peak = timed_process(setup.format(length, length), work)
            job = f"`ssa`, {length:,} points, window {window:,}{also}"
            yield Timing(job, seconds, note=f"process peak {peak:.0f} MB")


def by_ssalib(x, window):
    analysis = SingularSpectrumAnalysis(x, window=window, svd_solver="sklearn_randomized")
    analysis.decompose(n_components=10)
    return analysis[0:10]  # their sum only


def pairs(x):
    butterworth = scipy.signal.butter(2, 1 / 50, output="sos")
    return [
        (
            "`spectrum`",
            partial(tc.signal.spectrum, x),
            "SciPy `periodogram`",
            partial(scipy.signal.periodogram, x, window="hann"),
        ),
        (
            "`spectrogram`",
            partial(tc.signal.spectrogram, x, window=256),
            "SciPy `spectrogram`",
            partial(scipy.signal.spectrogram, x, window="hann", nperseg=256, noverlap=128),
        ),
        (
            "`panteleev`",
            partial(tc.signal.panteleev, x, cutoff=100),
            "SciPy `sosfiltfilt`, Butterworth",
            partial(scipy.signal.sosfiltfilt, butterworth, x),
        ),
    ]


def scalogram_row(x):
    frequencies = 1 / tc.signal.scalogram(x).power.columns.to_numpy()
    theirs = quick(lambda: np.abs(pycwt.cwt(x, 1, freqs=frequencies)[0]) ** 2)
    job = f"`scalogram`, {len(x):,} points, {len(frequencies)} periods"
    return Timing(job, quick(lambda: tc.signal.scalogram(x)), "pycwt", theirs)


def kalman_rows(x):
    model = tc.signal.kalman(x).model
    variances = [model.observation_noise.item(), model.process_noise.item()]
    theirs = timed(lambda: UnobservedComponents(x, "llevel").filter(variances), repeats=2)
    ours = timed(lambda: tc.signal.kalman(x, model))
    yield Timing(f"`kalman`, given model, {len(x):,} points", ours, "statsmodels", theirs)
    theirs = timed(lambda: UnobservedComponents(x, "llevel").fit(disp=False), repeats=1)
    ours = timed(lambda: tc.signal.kalman(x))
    yield Timing(f"`kalman`, fitted, {len(x):,} points", ours, "statsmodels", theirs)


def product_row():
    """One layer of the default method's networks, called from compiled code as they call it."""

    @jit
    def ours(out, a, b):
        for _ in range(1000):
            multiply(out, a, b, NO, NO)

    @jit
    def blas(out, a, b):
        for _ in range(1000):
            np.dot(a, b, out)

    out, a, b = (np.ones((rows, 48), np.float32) for rows in (256, 256, 48))
    with serial_blas:
        seconds, theirs = (quick(partial(each, out, a, b)) / 1000 for each in (ours, blas))
    return Timing("Matrix product, 256 × 48 × 48 in float32", seconds, "BLAS", theirs)
