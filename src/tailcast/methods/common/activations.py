"""The networks' float32 exponential, sigmoid and asinh, in forms that vectorise."""

import numpy as np

from tailcast._support.jit import inner_jit

f32 = np.float32
_HALF_ROOT_2 = f32(0.5**0.5).view(np.int32)


@inner_jit
def sigmoid(x: np.float32) -> np.float32:
    return f32(1) / (f32(1) + exp(-min(max(x, f32(-40)), f32(40))))


@inner_jit
def exp(x: np.float32) -> np.float32:
    """e^x to five figures for |x| < 80: 2^whole times a polynomial."""
    power = x * f32(1.442695041)
    whole = np.floor(power + f32(0.5))
    r = power - whole
    high = f32(0.05550327) + r * (f32(0.00967604) + r * f32(0.00134004))
    fraction = f32(1) + r * (f32(0.693147182) + r * (f32(0.24022107) + r * high))
    return fraction * np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(f32)


@inner_jit
def asinh(x: np.float32) -> np.float32:
    """To float32's precision near 1, for |x| < 1e18.

    It is ``ln y`` for ``y = |x| + sqrt(x² + 1) = 2^whole m``, with ``m`` within a factor √2 of 1;
    and ``ln m = 2 atanh((m - 1) / (m + 1))``, by four terms of its series.
    """
    bits = f32(abs(x) + np.sqrt(x * x + f32(1))).view(np.int32)
    whole = np.int32(np.int32(bits - _HALF_ROOT_2) >> np.int32(23))
    m = np.int32(bits - np.int32(whole << np.int32(23))).view(f32)
    r = (m - f32(1)) / (m + f32(1))
    s = r * r
    log = r * (f32(2) + s * (f32(2 / 3) + s * (f32(2 / 5) + s * f32(2 / 7))))
    return np.copysign(f32(whole) * f32(0.693147181) + log, x)
