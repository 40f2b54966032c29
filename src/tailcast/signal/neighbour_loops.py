"""The compiled loops of the neighbour search.

Points are split as in a k-d tree, but only two levels are kept: leaves of 64 points, and branches
of 64 leaves. Every step of a search is then a sweep along 64 numbers, with little to mispredict.
"""

from typing import Any

import numpy as np

from tailcast._support.jit import fast_jit
from tailcast._support.types import Array

_signed: Any = np.int64  # inside a kernel, a cast: Numba would mix signed and unsigned to a float
WIDTH = 64  # points in a leaf, and leaves in a branch
_SPENT = (1 << 63) - 1  # above the bits of any distance
_PLACE = (1 << 20) - 1  # the low bits of a box's distance, which give way to the box's number

# Multiplying a power of two by this constant leaves a different top six bits for each power.
_DE_BRUIJN = np.uint64(0x03F79D71B4CB0A89)
_BIT_AT = np.argsort((_DE_BRUIJN << np.arange(64, dtype=np.uint64)) >> np.uint64(58))


@fast_jit
def arrange(points: Array, order: Array, keys: Array, leaves: Array, boxes: Array) -> None:
    """Split each run of leaves across its widest side, down to branches and then to leaves."""
    ends = np.empty(len(leaves), np.int64)  # of the run that starts at each leaf
    first, ends[0] = 0, len(leaves)
    while first < len(leaves):
        size, box = ends[first] - first, boxes[first]
        start, stop = first * WIDTH, min(ends[first] * WIDTH, len(order))
        side, widest = 0, -1.0
        for j in range(points.shape[1]):
            box[0, j], box[1, j] = np.inf, -np.inf
        for i in range(start, stop, size):  # a leaf whole; of a longer run, a sample
            for j in range(points.shape[1]):
                x = points[order[i], j]
                box[0, j], box[1, j] = min(box[0, j], x), max(box[1, j], x)
                leaves[first, j, (i - start) // size] = x
        if size == 1:
            first += 1
            continue
        for j in range(points.shape[1]):
            if box[1, j] - box[0, j] > widest:
                side, widest = j, box[1, j] - box[0, j]
        for i in range(start, stop):
            keys[i] = points[order[i], side]
        unit = WIDTH if size > WIDTH else 1
        middle = first + (size + unit - 1) // unit // 2 * unit
        _select(keys, order, start, stop, middle * WIDTH)
        ends[first], ends[middle] = middle, first + size


@fast_jit
def _select(keys: Array, items: Array, start: int, stop: int, rank: int) -> None:
    """Quickselect: put at ``rank`` the key that sorting would, with none greater before it.

    Every item is swapped whether or not it must move, since a branch would be mispredicted.
    """
    ties, pivot = False, 0.0
    while stop - start > 1:
        a, b, c = keys[start], keys[(start + stop) // 2], keys[stop - 1]
        pivot = pivot if ties else max(min(a, b), min(max(a, b), c))
        edge = np.uint64(start)
        for i in range(np.uint64(start), np.uint64(stop)):
            key, item = keys[i], items[i]
            keys[i], items[i] = keys[edge], items[edge]
            keys[edge], items[edge] = key, item
            edge += np.uint64((key < pivot) | (ties & (key == pivot)))
        split = _signed(edge)
        if rank >= split:
            start, ties = split, split == start  # the pivot is the least: next, take its equals
        elif ties:
            return
        else:
            stop = split


@fast_jit
def search(
    leaves: Array,
    times: Array,
    leaf_boxes: Array,
    branch_boxes: Array,
    queries: Array,
    own: Array,
    squared: bool,
    limit: float,
    theiler: int,
    found: Array,
    distances: Array,
) -> None:
    """Visit branches, and their leaves, nearest first. Candidates pile up, and are then thinned.

    Distances are compared by their bits: as integers they keep their order, and vectorise better.
    """
    count = found.shape[1]
    full = count + count // 2 + 1
    kept, held = np.empty(full + 2 * WIDTH), np.empty(full + 2 * WIDTH, np.int32)
    apart = np.empty(WIDTH)
    keys, bits = kept.view(np.int64), apart.view(np.int64)
    branches, twigs = np.empty(len(branch_boxes) * WIDTH, np.int64), np.empty(WIDTH, np.int64)
    for q in range(len(queries)):
        query, size, due, apart[0] = queries[q], _signed(0), count, limit
        bound = bits[0]
        for x in query:
            bound = bound if abs(x) < np.inf else 0
        for block in range(len(branch_boxes)):
            _gaps(branch_boxes, block, query, squared, apart)
            for i in range(WIDTH):
                branches[block * WIDTH + i] = bits[i] & ~_PLACE | block * WIDTH + i
        while True:
            branch = _take_nearest(branches, bound)
            if branch < 0:
                break
            _gaps(leaf_boxes, branch, query, squared, apart)
            for i in range(WIDTH):
                twigs[i] = bits[i] & ~_PLACE | i if bits[i] < bound else _SPENT
            while True:
                twig = _take_nearest(twigs, bound)
                if twig < 0:
                    break
                leaf = branch * WIDTH + twig
                _distances(leaves, leaf, query, squared, apart)
                near = np.uint64(0)  # one bit a point
                for i in range(WIDTH):
                    near |= np.uint64(bits[i] < bound) << np.uint64(i)
                while near:
                    lowest = near & (~near + np.uint64(1))
                    near ^= lowest
                    i = _BIT_AT[(lowest * _DE_BRUIJN) >> np.uint64(58)]
                    keys[size], held[size] = bits[i], times[leaf, i]
                    size += abs(times[leaf, i] - own[q]) > theiler
                if size >= due:
                    bound, size, due = _thin(keys, held, size, count), count, full
        if size > count:
            _thin(keys, held, size, count)
        for i in range(count):
            found[q, i], distances[q, i] = (held[i], kept[i]) if i < size else (-1, np.inf)


@fast_jit
def _distances(leaves: Array, leaf: int, query: Array, squared: bool, apart: Array) -> None:
    for i in range(WIDTH):
        apart[i] = 0.0
    for j in range(len(query)):
        x = query[j]
        for i in range(WIDTH):
            step = abs(leaves[leaf, j, i] - x)
            apart[i] = apart[i] + step * step if squared else max(apart[i], step)


@fast_jit
def _gaps(boxes: Array, block: int, query: Array, squared: bool, apart: Array) -> None:
    """The distance from the query to the nearest corner, edge or face of each box."""
    for i in range(WIDTH):
        apart[i] = 0.0
    for j in range(len(query)):
        x = query[j]
        for i in range(WIDTH):
            step = abs(min(max(x, boxes[block, 0, j, i]), boxes[block, 1, j, i]) - x)
            apart[i] = apart[i] + step * step if squared else max(apart[i], step)


@fast_jit
def _take_nearest(boxes: Array, bound: int) -> int:
    """Return the nearest box not yet taken, or -1 if it is no nearer than the bound."""
    least = _SPENT
    for i in range(len(boxes)):
        least = min(least, boxes[i])
    if least & ~_PLACE >= bound:
        return -1
    boxes[least & _PLACE] = _SPENT
    return least & _PLACE


@fast_jit
def _thin(keys: Array, held: Array, size: int, count: int) -> int:
    """Keep the ``count`` least keys, and return the greatest of them, found by bisection."""
    padded = (size + 31) // 32 * 32  # whole vectors
    for i in range(32):
        keys[np.uint64(size + i)] = _SPENT
    low, high, fewer = _SPENT, 0, 0
    for i in range(padded):
        low, high = min(low, keys[i]), max(high, keys[i] if keys[i] < _SPENT else 0)
    while low < high:
        middle, within, under, over = low + (high - low) // 2, 0, 0, _SPENT
        for i in range(padded):
            inside = keys[i] <= middle
            within += inside
            under, over = (
                max(under, keys[i] if inside else 0),
                min(over, _SPENT if inside else keys[i]),
            )
        if within >= count:
            high = under
        else:
            low, fewer = over, within
    spare, at = count - fewer, np.uint64(0)  # places for the keys that tie with the greatest
    for i in range(size):
        key = keys[i]
        keys[at], held[at] = key, held[i]
        spare -= key == low
        at += np.uint64((key < low) | (key == low) & (spare >= 0))
    return low
