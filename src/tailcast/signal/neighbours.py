"""Exact nearest neighbours, by a k-d tree (Bentley 1975) that is shaped for vector instructions.

Only two levels of the tree are kept: leaves of 64 points, and branches of 64 leaves. Every step of
a search is then a sweep along 64 numbers, with little to mispredict.
"""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.jit import fast_jit
from tailcast._support.threads import spans, thread_map
from tailcast._support.types import Array
from tailcast.errors import TailcastError

Norm: TypeAlias = Literal["max", "euclidean"]
NORMS: tuple[Norm, ...] = get_args(Norm)

NO_TIME = -(1 << 60)  # of a query that lies in nobody's Theiler window

_signed: Any = np.int64  # inside a kernel, a cast: Numba would mix signed and unsigned to a float
WIDTH = 64  # points in a leaf, and leaves in a branch
_SPENT = (1 << 63) - 1  # above the bits of any distance
_PLACE = (1 << 20) - 1  # the low bits of a box's distance, which give way to the box's number

# Multiplying a power of two by this constant leaves a different top six bits for each power.
_DE_BRUIJN = np.uint64(0x03F79D71B4CB0A89)
_BIT_AT = np.argsort((_DE_BRUIJN << np.arange(64, dtype=np.uint64)) >> np.uint64(58))


class Neighbours(NamedTuple):
    """One row a query. Where there are too few neighbours, -1 and infinity fill the row."""

    times: Array
    distances: Array


@dataclass(frozen=True)
class NeighbourTree:
    """Points arranged for exact neighbour search. Build one with ``NeighbourTree.of``.

    Examples
    --------
    >>> tree = NeighbourTree.of([[0.0, 0.0], [1.0, 0.0], [5.0, 5.0]])
    >>> tree.nearest([[0.75, 0.0]], 2)
    Neighbours(times=array([[1, 0]], dtype=int32), distances=array([[0.25, 0.75]]))
    """

    leaves: Array  # (leaves, dimensions, 64); the last is padded with infinity
    times: Array  # (leaves, 64)
    leaf_boxes: Array  # (branches, 2, dimensions, 64): the least and the greatest coordinates
    branch_boxes: Array  # the same for the branches, also in blocks of 64

    @classmethod
    def of(cls, points: ArrayLike, times: ArrayLike | None = None) -> Self:
        """Arrange ``points``, one a row, leaving out the rows that hold NaN.

        ``times`` are the integers by which the points are known: by default, their row numbers.
        """
        table = _as_points("points", points)
        usable = np.flatnonzero(np.isfinite(table).all(axis=1))
        if not len(usable):
            raise TailcastError(f"None of the {len(table):,} points is free of missing values.")
        # Shuffled, so that the few chosen from many equal points are a fair sample of them.
        order = np.random.default_rng(0).permutation(usable).astype(np.int32)
        leaves = np.full((-(-len(order) // WIDTH), table.shape[1], WIDTH), np.inf)
        boxes = np.empty((len(leaves), 2, table.shape[1]))
        arrange(table, order, np.empty(len(order)), leaves, boxes)
        starts = np.arange(0, len(leaves), WIDTH)
        sides = np.minimum.reduceat(boxes[:, 0], starts), np.maximum.reduceat(boxes[:, 1], starts)
        if times is not None:
            order = _as_times(times, len(table))[order].astype(np.int32)
        labels = np.resize(order, (len(leaves), WIDTH))
        return cls(leaves, labels, _in_blocks(boxes), _in_blocks(np.stack(sides, axis=1)))

    def nearest(
        self,
        queries: ArrayLike,
        count: int = 1,
        *,
        norm: Norm = "euclidean",
        radius: float | None = None,
        times: ArrayLike | None = None,
        theiler: int = 0,
        ordered: bool = True,
    ) -> Neighbours:
        """Return the ``count`` nearest points to each query, using every core.

        Ties are broken arbitrarily, but alike in every call. A query with NaN has no neighbours.

        Parameters
        ----------
        norm
            ``"euclidean"``, or ``"max"``: the largest difference in any coordinate.
        radius
            Leave out the points that are farther than this.
        times, theiler
            Each query's own time. Points within ``theiler`` of it are left out, so that a state
            does not match itself or its own episode (Theiler 1986, Phys. Rev. A 34, 2427).
        ordered
            Put the nearest first. It is quicker not to.
        """
        table, count = _as_points("queries", queries), checks.count("count", count)
        if table.shape[1] != self.leaves.shape[1]:
            raise TailcastError(
                f"The queries have {table.shape[1]} coordinates and the points have "
                f"{self.leaves.shape[1]}. Give each query as a row like the points' rows."
            )
        if np.isinf(table).any():
            raise TailcastError("A query holds infinity, which is near nothing. Make it NaN.")
        squared = checks.one_of("norm", norm, NORMS) == "euclidean"
        limit = np.inf
        if radius is not None:
            limit = checks.positive("radius", radius) ** (2 if squared else 1)
        own = np.full(len(table), NO_TIME) if times is None else _as_times(times, len(table))
        rules = (squared, np.nextafter(limit, np.inf), checks.count("theiler", theiler, least=0))
        found = np.empty((len(table), count), np.int32)
        distances = np.empty((len(table), count))

        def answer(rows: slice) -> None:
            tree = (self.leaves, self.times, self.leaf_boxes, self.branch_boxes)
            search(*tree, table[rows], own[rows], *rules, found[rows], distances[rows])
            if squared:
                np.sqrt(distances[rows], out=distances[rows])
            if ordered and count > 1:
                order = np.argsort(distances[rows], axis=1)
                for result in (found, distances):
                    result[rows] = np.take_along_axis(result[rows], order, axis=1)

        thread_map(answer, spans(len(table), least=max(64, 1024 // count), most=1024))
        return Neighbours(found, distances)


def _as_points(name: str, points: ArrayLike) -> Array:
    try:
        table = np.require(points, float, ["C", "W", "E"])
    except (TypeError, ValueError) as error:
        raise TailcastError(f"The {name} must be a table of numbers: {error}.") from error
    if table.ndim != 2 or not table.shape[1]:
        raise TailcastError(
            f"The {name} have the shape {table.shape}. Give a table with one point in each row."
        )
    return table


def _as_times(times: ArrayLike, points: int) -> Array:
    given = np.asarray(times)
    if given.shape != (points,) or given.dtype.kind not in "iu":
        raise TailcastError(
            f"times holds {given.dtype} of shape {given.shape}. Give {points:,} integers."
        )
    return given.astype(np.int64)


def _in_blocks(boxes: Array) -> Array:
    padding = np.full((-len(boxes) % WIDTH, *boxes.shape[1:]), np.inf)
    blocks = np.concatenate([boxes, padding]).reshape(-1, WIDTH, *boxes.shape[1:])
    return np.ascontiguousarray(np.moveaxis(blocks, 1, -1))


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
        if not ties:  # the median of three
            a, b, c = keys[start], keys[(start + stop) // 2], keys[stop - 1]
            pivot = max(min(a, b), min(max(a, b), c))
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
    """Best-first search: visit branches, and their leaves, nearest first, until past the bound.

    Candidates gather in a buffer, which is thinned when full. Distances are compared by their bits:
    as integers they keep their order, and vectorise better. So do conditional expressions.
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
