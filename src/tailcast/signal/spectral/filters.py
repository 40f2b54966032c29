"""The Panteleev filter, and filtering by any gain in frequency."""

from collections.abc import Callable
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from tailcast._support import checks
from tailcast._support.threads import spans, thread_map
from tailcast._support.types import Array
from tailcast.signal.sampled import CACHED_VALUES, ReadOptions, gap_filled, sample
from tailcast.signal.spectral.trajectory import fourier

_TAIL = 20  # the kernel falls as exp(−ω₀ t / √2): to under 1e-6 at this many times 1 / ω₀
_SPARE = 200  # steps more, for the ringing of a gain that is not yet 0 at a period of two steps


def panteleev(
    data: Any,
    *,
    cutoff: float | str,
    centre: float | str | None = None,
    **reading: Unpack[ReadOptions],
) -> pd.Series:
    """Smooth a series, or keep one band of it, with the gain ``ω₀⁴ / ((ω − ω_c)⁴ + ω₀⁴)``.

    It is the Panteleev filter of Zotov (2009): a Butterworth filter of order 2, run both ways.
    So it shifts no phase, but it reads later values: it is for analysis, and never for the
    inputs of a forecast. Values within about one ``cutoff`` of either end are less reliable.
    Gaps are interpolated linearly, and stay NaN in the result.

    Parameters
    ----------
    cutoff
        The period ``2π / ω₀``, as a duration or a number (days, if the index is dates). With no
        ``centre``, a wave of this period is halved, and one twice as fast is cut to 1/17. With
        one, the same holds for changes in the band's amplitude and phase.
    centre
        The period ``2π / ω_c`` to keep. For a complex series its sign is the sense of rotation.

    Examples
    --------
    >>> wave = np.cos(2 * np.pi * np.arange(1000) / 50)
    >>> float(panteleev(wave, cutoff=50)[500].round(4))
    0.5
    """
    series = sample(data, reading)
    checks.positive("cutoff", series.period(cutoff, "cutoff"))
    width = series.radians(cutoff, "cutoff")
    middle = 0.0 if centre is None else series.radians(centre, "centre")
    return series.series(panteleev_filter(series.values, width, middle))


def panteleev_filter(values: Array, width: float, centre: float) -> Array:
    """Filter one value a step, with ω₀ and ω_c in radians a step."""

    def gain(omega: Array) -> Array:
        return 1 / (1 + np.square(np.square((omega - centre) / width)))

    whole = gap_filled(values)
    line = straight_line(whole)
    # A mirror continues a level well, but would turn a wave's phase back on itself.
    passed = with_gain(whole - line, gain, reach=_TAIL / width, mirror=centre == 0)
    passed += line * gain(np.zeros(1))
    if whole is not values:
        passed[np.isnan(values)] = np.nan
    return passed


def with_gain(
    values: Array, gain: Callable[[Array], Array], *, reach: float, mirror: bool = False
) -> Array:
    """Multiply each frequency (radians a step) by its gain.

    The series is continued for ``reach`` steps each way, by zeros or by its mirror image. One far
    longer than that is filtered in blocks, by overlap-save.
    """
    real = not np.iscomplexobj(values)
    margin = int(min(reach + _SPARE, 4 * len(values)))
    size = fft.next_fast_len(min(len(values), 14 * margin) + 2 * margin, real)
    kept = size - 2 * margin
    ends = margin, margin + -len(values) % kept
    padded = np.pad(values, ends, "symmetric" if mirror else "constant")
    blocks = sliding_window_view(padded, size)[::kept]
    forward, back, frequencies = fourier(values)
    gains = gain(2 * np.pi * frequencies(size))
    passed = np.empty((len(blocks), kept), values.dtype)

    def fill(rows: slice) -> None:
        transform = forward(blocks[rows])
        transform *= gains
        passed[rows] = back(transform, size, overwrite_x=True)[:, margin:-margin]

    at_once = CACHED_VALUES // size + 1
    thread_map(fill, spans(len(blocks), least=at_once, most=at_once))
    return passed.ravel()[: len(values)]


def straight_line(values: Array) -> Array:
    """Return the least-squares line through values with no gaps."""
    count = len(values)
    line = np.arange(-(count - 1) / 2, count / 2).astype(values.dtype, copy=False)
    line *= np.einsum("i,i", line, values) * 12 / (count * (count**2 - 1))
    line += values.mean()
    return line
