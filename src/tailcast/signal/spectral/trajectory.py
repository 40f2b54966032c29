"""The arithmetic of singular spectrum analysis, on plain arrays with no gaps, real or complex.

The trajectory matrix of a series x is ``X[i, j] = x[i + j]``, with one row per place in the
window. It is never built: a product with it is a convolution, done by FFT.
"""

from collections.abc import Callable

import numpy as np
from scipy import fft

from tailcast._support.threads import serial_blas, thread_map
from tailcast._support.types import Array

_DENSE_WINDOW = 160  # up to here, finding every eigenvector is quicker than iterating for a few
_THREADED_LENGTH = 30_000  # below this, a transform costs less than handing it to a thread


def leading_vectors(values: Array, window: int, count: int) -> tuple[Array, Array]:
    """Return the ``count`` largest singular values of X, and its left vectors as rows.

    They come from the eigenproblem of ``X Xᴴ``, so a singular value under 1e-7 of the first is
    rounding error: take a large mean off first.

    >>> t = np.arange(239)
    >>> x = np.sin(2 * np.pi * t / 12) + 0.5 * np.sin(2 * np.pi * t / 30)
    >>> leading_vectors(x, 120, 4)[0].round(6)
    array([60., 60., 30., 30.])
    """
    scale = np.abs(values).max()
    if scale == 0:
        return np.zeros(count), np.eye(count, window)
    product = _lag_covariance(values / scale, window)
    with serial_blas:
        if window <= max(_DENSE_WINDOW, 4 * count):
            space = np.eye(window)
        else:
            space = _leading_space(product, window, count, values.dtype)
        squares, rotation = np.linalg.eigh(space.conj() @ product(space).T)
        vectors = rotation.T[::-1][:count] @ space
    return scale * np.sqrt(squares[::-1][:count].clip(0)), vectors


def elementary_series(values: Array, vectors: Array) -> Array:
    """Return, one row per vector u, the matrix ``u uᴴ X`` averaged along its anti-diagonals."""
    length, window = len(values), vectors.shape[1]
    columns = length - window + 1
    forward, back = _transforms(length, values)
    spectrum = forward(values)
    places = np.arange(1, length + 1)
    overlaps = np.minimum(np.minimum(places, places[::-1]), min(window, columns))
    series = np.empty((len(vectors), length), np.result_type(values, float))

    def fill(rows: slice) -> None:
        response = forward(vectors[rows])
        weights = back(spectrum * response.conj())[:, :columns]
        np.divide(back(forward(weights) * response)[:, :length], overlaps, out=series[rows])

    if length < _THREADED_LENGTH:
        fill(slice(None))
    else:
        thread_map(fill, [slice(row, row + 1) for row in range(len(vectors))])
    return series


def reconstruct(values: Array, vectors: Array) -> Array:
    """Return the part of the series that the vectors span: the sum of their elementary series."""
    return elementary_series(values, vectors).sum(axis=0)


def _lag_covariance(values: Array, window: int) -> Callable[[Array], Array]:
    """Return the map ``u -> X Xᴴ u`` on rows, at a cost that depends on the window alone.

    Were the series a ring, ``X Xᴴ`` would be the Toeplitz matrix of its circular autocovariance.
    So it is that matrix, less ``Z Zᴴ`` for the windows Z that straddle the ring's seam.
    """
    ring = np.concatenate([values, values[: window - 1]])
    forward, back = _transforms(len(ring), values)
    lagged = back(forward(ring) * forward(values).conj())[:window]

    forward, back = _transforms(2 * window - 1, values)
    toeplitz = 2 * forward(lagged).real - lagged[0].real
    seam = forward(ring[len(values) - window + 1 :])

    def product(vectors: Array) -> Array:
        spectra = forward(vectors)
        straddling = back(seam * spectra.conj())[..., : window - 1]
        return back(toeplitz * spectra - seam * forward(straddling).conj())[..., :window]

    return product


def _leading_space(
    product: Callable[[Array], Array], window: int, count: int, dtype: np.dtype[np.generic]
) -> Array:
    """Return orthonormal rows that span the leading eigenvectors, by Lanczos iteration."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    start = np.random.default_rng(0).standard_normal(window)  # any will do; one, so runs repeat
    operator = LinearOperator((window, window), product, dtype=np.result_type(dtype, float))
    _, vectors = eigsh(operator, count, v0=start, ncv=min(window, 2 * count + 20), tol=1e-10)
    return np.linalg.qr(vectors)[0].T


def _transforms(
    least: int, like: Array
) -> tuple[Callable[[Array], Array], Callable[[Array], Array]]:
    """Return a fast FFT of ``least`` points or more, and its inverse, for data like this."""
    size = fft.next_fast_len(least, not np.iscomplexobj(like))
    forward, back, _ = fourier(like)
    return lambda rows: forward(rows, size), lambda rows: back(rows, size)


def fourier(like: Array) -> tuple[Callable[..., Array], ...]:
    """Return the FFT, its inverse and its frequencies: one-sided, if the data are real."""
    if np.iscomplexobj(like):
        return fft.fft, fft.ifft, fft.fftfreq
    return fft.rfft, fft.irfft, fft.rfftfreq
