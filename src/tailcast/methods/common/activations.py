"""The networks' float32 exponential and sigmoid, in forms that vectorise."""

import numpy as np

from tailcast._support.jit import inner_jit

f32 = np.float32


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
