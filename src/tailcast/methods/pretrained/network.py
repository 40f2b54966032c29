"""The pretrained network: a residual perceptron with gated linear units (Dauphin et al. 2017).

Its outputs are a mixture of logistic distributions for ``asinh((outcome - present) / unit)``.
``pretraining/`` in the repository makes the weights.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from tailcast._support.jit import fast_jit, inner_jit
from tailcast._support.types import Array
from tailcast.methods.common.activations import exp, sigmoid
from tailcast.methods.pretrained.features import GUIDE_ERROR, GUIDE_RISE
from tailcast.signal.matmul import NO, ROW_MULTIPLE, YES, multiply

COMPONENTS = 5
GUIDED = 2  # the first components, which start from the guide
LOG_SCALES = (-7.0, 2.0)
_BATCH = 32

f32 = np.float32


class Weights(NamedTuple):
    """Float32 matrices, one row an input. The last row of each holds the biases."""

    first: Array
    gates: Array  # one matrix a block: its columns are the gates, then what they let through
    outlets: Array  # one matrix a block: from there back to the stream
    last: Array


@cache
def shipped_weights() -> Weights:
    """Return the weights in the package, which every model fitted in this process shares."""
    with (files(__package__) / "weights.npz").open("rb") as file, np.load(file) as arrays:
        return Weights(*(arrays[name] for name in Weights._fields))


def guide_offsets(table: Array) -> tuple[Array, Array]:
    """Return what is added to the location and the log scale of the ``GUIDED`` components.

    They are the guide and its held-out error, in the outputs' terms; 0 where there is no guide. A
    small network could not itself follow a good guide to a part in a hundred.
    """
    locations = table[:, GUIDE_RISE].astype(f32)
    log_errors = np.sinh(table[:, GUIDE_ERROR].astype(f32))
    return locations, log_errors - np.log(np.cosh(locations))


def mixtures_of(weights: Weights, table: Array) -> Array:
    """Return rows of weights, locations and scales, one column an origin."""
    mixtures = np.empty((3 * COMPONENTS, len(table)), f32)
    if len(table):
        predict(weights, table, mixtures)
    if np.count_nonzero(table[:, GUIDE_ERROR]):
        locations, log_scales = guide_offsets(table)
        mixtures[COMPONENTS : COMPONENTS + GUIDED] += locations
        mixtures[2 * COMPONENTS : 2 * COMPONENTS + GUIDED] *= np.exp(log_scales)
    return mixtures


@fast_jit
def predict(weights: Weights, table: Array, mixtures: Array) -> None:
    """Fill ``mixtures`` with rows of weights, locations and scales, one column an origin.

    The network reads as many of the table's first columns as it has weights for.
    """
    batch = min(_BATCH, -(-len(table) // ROW_MULTIPLE) * ROW_MULTIPLE)
    width = weights.outlets.shape[1] - 1
    inputs = np.empty((batch, len(weights.first) - 1), f32)
    stream = np.empty((batch, weights.first.shape[1]), f32)
    pairs, gated = np.empty((batch, 2 * width), f32), np.zeros((batch, width), f32)
    outputs = np.empty((batch, weights.last.shape[1]), f32)
    for start in range(0, len(table), batch):
        for b in range(batch):
            for j in range(inputs.shape[1]):
                inputs[b, j] = table[min(start + b, len(table) - 1), j]
        _affine(stream, inputs, weights.first, NO)
        for block in range(len(weights.gates)):
            _affine(pairs, stream, weights.gates[block], NO)
            for b in range(min(batch, len(table))):
                gates, values, out = pairs[b], pairs[b, width:], gated[b]
                for j in range(width):
                    out[j] = sigmoid(gates[j]) * values[j]
            _affine(stream, gated, weights.outlets[block], YES)
        _affine(outputs, stream, weights.last, NO)
        for b in range(min(batch, len(table) - start)):
            for k in range(COMPONENTS):
                log_scale = min(max(outputs[b, 2 * COMPONENTS + k], LOG_SCALES[0]), LOG_SCALES[1])
                mixtures[k, start + b] = exp(min(max(outputs[b, k], f32(-40)), f32(40)))
                mixtures[COMPONENTS + k, start + b] = outputs[b, COMPONENTS + k]
                mixtures[2 * COMPONENTS + k, start + b] = exp(f32(log_scale))


@inner_jit
def _affine(out: Array, inputs: Array, layer: Array, add: np.bool_) -> None:
    multiply(out, inputs, layer[:-1], NO, add)
    for b in range(len(out)):
        for j in range(out.shape[1]):
            out[b, j] += layer[len(layer) - 1, j]
