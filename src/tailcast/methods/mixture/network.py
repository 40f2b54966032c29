"""The arithmetic of a small network whose output is a mixture of logistic distributions.

Two SiLU layers and a linear skip give ``OUTPUTS`` numbers a row: each component's log weight,
location and log scale, then the side tasks. The first input is a constant, so there are no
biases. All is float32, in loops that vectorise across the batch.
"""

import numpy as np

from tailcast._support.jit import fast_jit, inner_jit, maker_jit
from tailcast._support.types import Array
from tailcast.methods.common.activations import exp, sigmoid
from tailcast.methods.common.logistics import LOWER, WIDTH
from tailcast.signal.matmul import NO, YES, multiply

HIDDEN, OUTPUTS, COMPONENTS = 48, 16, 3
LOCATIONS, SCALES, SIDE = COMPONENTS, 2 * COMPONENTS, 3 * COMPONENTS  # where each starts

CENTRE, LOG_SPREAD = SIDE, SIDE + 1  # in a finished network, these replace two side tasks

# A training row's targets: the interval that held the outcome, then the side tasks.
SIDE_TARGETS = WIDTH + 1

Layers = tuple[Array, Array, Array, Array]

f32 = np.float32
RATE = f32(0.006)
SIDE_WEIGHT = f32(0.5)
_LONGEST_GRADIENT = f32(5)
_AVERAGING = f32(0.02)  # the newest step's share in the moving average of the weights
_LOGISTIC_VARIANCE = f32(np.pi**2 / 3)
_TINY = f32(1e-15)  # keeps what decays to 0 out of the denormals, which are very slow


def weight_count(inputs: int) -> int:
    return (inputs + HIDDEN) * (HIDDEN + OUTPUTS)


@maker_jit
def layers(weights: Array) -> Layers:
    """Return views of the first, second and output layers, and of the skip."""
    rows = len(weights) // (HIDDEN + OUTPUTS)
    hidden = weights[: rows * HIDDEN].reshape(rows, HIDDEN)
    output = weights[rows * HIDDEN :].reshape(rows, OUTPUTS)
    return hidden[HIDDEN:], hidden[:HIDDEN], output[:HIDDEN], output[HIDDEN:]


def finished(weights: Array, centre: Array | float = 0, log_spread: Array | float = 0) -> Array:
    """Return a network for ``predict``, its mixture shifted and stretched by linear functions."""
    weights = weights.copy()
    _, _, last, skip = layers(weights)
    last[:, SIDE:] = 0
    skip[:, CENTRE], skip[:, LOG_SPREAD] = centre, log_spread
    return weights


def folded(weights: Array, cues: Array) -> Array:
    """Return the network of ``x`` alone that equals this one of ``x`` and then ``x @ cues``."""
    inputs = len(cues)
    first, second, last, skip = layers(weights)
    first, skip = (layer[:inputs] + cues @ layer[inputs:] for layer in (first, skip))
    return np.concatenate([second, first, last, skip], axis=None)


@maker_jit
def aligned(rows: int, columns: int) -> Array:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(rows * columns + 16, f32)
    start = (64 - np.int64(spare.ctypes.data) % 64) // 4
    return spare[start : start + rows * columns].reshape(rows, columns)


@fast_jit
def predict(networks: Array, table: Array, mixtures: Array) -> None:
    """Fill ``mixtures`` with rows of weights, locations and scales, one column an origin.

    The networks' k-th components, which start out alike, are merged into one with their joint
    mean and variance. That loses no measurable skill, and keeps a forecast small.
    """
    batch = min(64, (len(table) + 7) // 8 * 8)
    inputs, work, by_row, outputs = _workspace(batch, table.shape[1])
    sums, scratch = np.empty((4, COMPONENTS, batch), f32), np.empty(batch, f32)
    for start in range(0, len(table), batch):
        for b in range(batch):
            row, copy = table[min(start + b, len(table) - 1)], inputs[b]
            for j in range(len(row)):
                copy[j] = row[j]
        for n in range(len(networks)):
            _forward(layers(networks[n]), inputs, work, by_row, outputs, scratch)
            _place(outputs, scratch)
            _accumulate(sums, outputs, n == 0)
        for k in range(COMPONENTS):
            for b in range(min(batch, len(table) - start)):
                total = sums[0, k, b]
                apart = sums[2, k, b] / total
                variance = sums[3, k, b] / total - apart * apart / _LOGISTIC_VARIANCE
                mixtures[k, start + b] = total / len(networks)
                mixtures[LOCATIONS + k, start + b] = sums[1, k, b] + apart
                mixtures[SCALES + k, start + b] = np.sqrt(max(variance, _TINY))


@fast_jit
def train(
    state: Array, table: Array, targets: Array, batches: Array, done: int, sparsity: float
) -> None:
    """Take one step of Adam for each row of ``batches``.

    ``state`` holds the weights, their moving average, Adam's two moments and the gradient.
    """
    weights, gradient = layers(state[0]), layers(state[4])
    batch = batches.shape[1]
    inputs, work, by_row, outputs = _workspace(batch, table.shape[1])
    wanted, scratch = aligned(targets.shape[1], batch), aligned(COMPONENTS + 1, batch)
    transposed = aligned(HIDDEN, HIDDEN)
    for step in range(len(batches)):
        for b in range(batch):
            row, copy = table[batches[step, b]], inputs[b]
            for j in range(len(row)):
                copy[j] = row[j]
        for b in range(batch):
            for j in range(len(wanted)):
                wanted[j, b] = targets[batches[step, b], j]
        _forward(weights, inputs, work, by_row, outputs, scratch[0])
        _differentiate(outputs, wanted, scratch)
        _transpose(by_row, outputs)
        _backward(weights, gradient, inputs, work, by_row, transposed)
        _update(state, weights, done + step + 1, batch, sparsity)


@fast_jit
def fit_constant(best: Array, batches: Array) -> None:
    """Move the outputs ``best`` to the one mixture that fits all the targets, by Adam."""
    rows = batches.shape[2]
    outputs, scratch = aligned(OUTPUTS, rows), aligned(COMPONENTS + 1, rows)
    moments = aligned(2, SIDE)
    for step in range(80):
        for k in range(OUTPUTS):
            for b in range(rows):
                outputs[k, b] = best[k]
        _activate(outputs, scratch[0])
        _differentiate(outputs, batches[step % len(batches)], scratch)
        for k in range(SIDE):
            slope = f32(0)
            for b in range(rows):
                slope += outputs[k, b] / f32(rows)
            moments[0, k] += 0.3 * (slope - moments[0, k])
            moments[1, k] += 0.1 * (slope * slope - moments[1, k])
            best[k] -= 0.12 * 0.963 ** float(step) * moments[0, k] / (np.sqrt(moments[1, k]) + 1e-3)


@maker_jit
def _workspace(batch: int, width: int) -> tuple[Array, Array, Array, Array]:
    """Return room for a batch's inputs, its hidden layers, and its outputs both ways round."""
    hidden = aligned(4 * batch, HIDDEN).reshape(4, batch, HIDDEN)
    return aligned(batch, width), hidden, aligned(batch, OUTPUTS), aligned(OUTPUTS, batch)


@inner_jit
def _place(outputs: Array, spread: Array) -> None:
    """Shift and stretch a finished network's components."""
    centre, log_spread = outputs[CENTRE], outputs[LOG_SPREAD]
    for b in range(len(spread)):
        spread[b] = exp(min(max(log_spread[b], f32(-10)), f32(10)))
    for k in range(COMPONENTS):
        location, scale = outputs[LOCATIONS + k], outputs[SCALES + k]
        for b in range(len(spread)):
            location[b] = centre[b] + spread[b] * location[b]
            scale[b] *= spread[b]


@inner_jit
def _accumulate(sums: Array, outputs: Array, is_first: bool) -> None:
    """Add each component's weight and two moments, taken about the first network's location."""
    for k in range(COMPONENTS):
        weight, location, scale = outputs[k], outputs[LOCATIONS + k], outputs[SCALES + k]
        total, base, shift, square = sums[0, k], sums[1, k], sums[2, k], sums[3, k]
        if is_first:
            for b in range(len(total)):
                base[b] = location[b]
                total[b] = shift[b] = square[b] = 0
        for b in range(len(total)):
            apart = location[b] - base[b]
            total[b] += weight[b]
            shift[b] += weight[b] * apart
            square[b] += weight[b] * (scale[b] * scale[b] + apart * apart / _LOGISTIC_VARIANCE)


@fast_jit
def _differentiate(outputs: Array, targets: Array, scratch: Array) -> None:
    """Replace weights, locations, scales and side outputs by the loss's gradient.

    The loss is -ln P(lower < outcome < lower + width), plus a Huber loss on the side tasks. For a
    logistic σ, that chance is σ(b) σ(-a) (1 - exp(a - b)), which never cancels.
    """
    lower, width, total = targets[LOWER], targets[WIDTH], scratch[COMPONENTS]
    for b in range(len(total)):
        total[b] = 1e-36
    for k in range(COMPONENTS):
        weight, location, scale = outputs[k], outputs[LOCATIONS + k], outputs[SCALES + k]
        share = scratch[k]
        for b in range(len(total)):
            inverse = f32(1) / scale[b]
            low = min(max((lower[b] - location[b]) * inverse, f32(-40)), f32(40))
            high = min(max((lower[b] + width[b] - location[b]) * inverse, f32(-40)), f32(40))
            span = min(width[b] * inverse, f32(30))
            over, under, fade = sigmoid(-low), sigmoid(high), exp(-span)
            inside = span * (f32(1) - f32(0.5) * span) if span < f32(0.01) else f32(1) - fade
            share[b] = weight[b] * over * under * inside
            location[b] = (over - under) * inverse
            scale[b] = high * (f32(1) - under) - low * (f32(1) - over) + span * fade / inside
        for b in range(len(total)):
            total[b] += share[b]
    for k in range(COMPONENTS):
        weight, location, scale = outputs[k], outputs[LOCATIONS + k], outputs[SCALES + k]
        share = scratch[k]
        for b in range(len(total)):
            responsibility = share[b] / total[b]
            weight[b] -= responsibility
            location[b] *= responsibility
            scale[b] *= responsibility
    for k in range(OUTPUTS - SIDE):
        output, target = outputs[SIDE + k], targets[SIDE_TARGETS + k]
        for b in range(len(total)):
            error = output[b] - target[b]
            output[b] = SIDE_WEIGHT * min(max(error, f32(-2)), f32(2)) if error == error else f32(0)


@inner_jit
def _forward(
    weights: Layers, inputs: Array, work: Array, by_row: Array, outputs: Array, total: Array
) -> None:
    """Fill ``outputs``. ``work`` keeps both layers' activations, then their slopes."""
    first, second, last, skip = weights
    multiply(work[0], inputs, first, NO, NO)
    _silu(work[0], work[2])
    multiply(work[1], work[0], second, NO, NO)
    _silu(work[1], work[3])
    multiply(by_row, work[1], last, NO, NO)
    multiply(by_row, inputs, skip, NO, YES)
    _transpose(outputs, by_row)
    _activate(outputs, total)


@inner_jit
def _activate(outputs: Array, total: Array) -> None:
    """Make the mixture's weights sum to 1, and its scales positive."""
    for b in range(len(total)):
        total[b] = 0
    for k in range(COMPONENTS):
        weight, scale = outputs[k], outputs[SCALES + k]
        for b in range(len(total)):
            weight[b] = exp(min(max(weight[b], f32(-15)), f32(15)))
            scale[b] = exp(min(max(scale[b], f32(-8)), f32(8)))
            total[b] += weight[b]
    for k in range(COMPONENTS):
        weight = outputs[k]
        for b in range(len(total)):
            weight[b] /= total[b]


@inner_jit
def _backward(
    weights: Layers, gradient: Layers, inputs: Array, work: Array, errors: Array, transposed: Array
) -> None:
    _, second, last, _ = weights
    of_first, of_second, of_last, of_skip = gradient
    multiply(of_skip, inputs, errors, YES, NO)
    multiply(of_last, work[1], errors, YES, NO)
    _send_back(work[1], errors, last, work[3], transposed[:OUTPUTS])
    multiply(of_second, work[0], work[1], YES, NO)
    _send_back(work[0], work[1], second, work[2], transposed)
    multiply(of_first, inputs, work[0], YES, NO)


@inner_jit
def _send_back(out: Array, errors: Array, layer: Array, slopes: Array, transposed: Array) -> None:
    _transpose(transposed, layer)
    multiply(out, errors, transposed, NO, NO)
    flat, factors = out.reshape(out.size), slopes.reshape(out.size)
    for i in range(len(flat)):
        flat[i] *= factors[i]


@inner_jit
def _update(state: Array, layered: Layers, step: int, batch: int, sparsity: float) -> None:
    """Adam with a clipped gradient, then a group lasso that switches off idle features."""
    weights, average, mean, square, gradient = state[0], state[1], state[2], state[3], state[4]
    length = _TINY
    for i in range(len(gradient)):
        length += gradient[i] * gradient[i]
    gain = min(f32(1 / batch), _LONGEST_GRADIENT / np.sqrt(length))
    rate = f32(RATE * np.sqrt(1 - 0.99 ** float(step)) / (1 - 0.9 ** float(step)))
    for i in range(len(weights)):
        slope = gain * gradient[i]
        mean[i] = f32(0.9) * mean[i] + f32(0.1) * slope + _TINY
        square[i] = f32(0.99) * square[i] + f32(0.01) * slope * slope + _TINY
        weights[i] -= rate * mean[i] / np.sqrt(square[i])
    first, _, _, skip = layered
    for j in range(1, len(first)):
        size = _TINY
        for k in range(HIDDEN):
            size += first[j, k] * first[j, k]
        for k in range(OUTPUTS):
            size += skip[j, k] * skip[j, k]
        kept = max(f32(0.01), f32(1) - f32(RATE * sparsity) / np.sqrt(size))
        for k in range(HIDDEN):
            first[j, k] = kept * first[j, k] + _TINY
        for k in range(OUTPUTS):
            skip[j, k] = kept * skip[j, k] + _TINY
    share = max(_AVERAGING, f32(4 / (step + 3)))
    for i in range(len(weights)):
        average[i] += share * (weights[i] - average[i])


@inner_jit
def _silu(layer: Array, slopes: Array) -> None:
    values, slope = layer.reshape(layer.size), slopes.reshape(layer.size)
    for i in range(len(values)):
        gate = sigmoid(values[i])
        values[i] *= gate
        slope[i] = gate + values[i] * (f32(1) - gate)


@inner_jit
def _transpose(out: Array, matrix: Array) -> None:
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            out[j, i] = matrix[i, j]
