"""Regression trees as plain arrays, grown on histograms of binned inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tailcast._support.jit import fast_jit, jit
from tailcast._support.threads import spans, thread_map
from tailcast._support.types import Array

_ROWS_AT_ONCE = 32  # walk a tree side by side, so that none waits for memory alone

_NODE_TYPES = {"features": "i4", "thresholds": "f4", "lefts": "i4", "values": "f4"}
BINS = 64


@dataclass(frozen=True)
class Trees:
    """Many trees' nodes. A row goes to the child ``lefts + (input > threshold)``, in float32.

    A leaf is its own left child, under an infinite threshold.
    """

    roots: Array
    features: Array
    thresholds: Array
    lefts: Array  # counted from the tree's root
    values: Array

    @classmethod
    def join(cls, trees: Sequence[Self]) -> Self:
        """Return single trees as one set."""
        roots = np.cumsum([0, *(len(tree.values) for tree in trees)])[:-1]
        nodes = (
            np.concatenate([np.empty(0, kind), *(getattr(tree, name) for tree in trees)])
            for name, kind in _NODE_TYPES.items()
        )
        return cls(roots, *nodes)

    def votes(self, inputs: Array) -> Array:
        """Return every tree's value for every row."""
        return self._summed(inputs, len(self.roots))

    def total(self, inputs: Array) -> Array:
        """Return the sum of the trees' values for every row."""
        return self._summed(inputs, 1)[:, 0]

    def leaves(self, inputs: Array) -> Array:
        """Return the node at which each row ends, in a single tree."""
        numbered = replace(self, values=np.arange(len(self.values), dtype=np.float32))
        return numbered.total(inputs).astype(np.int64)

    def _summed(self, inputs: Array, columns: int) -> Array:
        sums = np.zeros((len(inputs), columns), np.float32)
        nodes = (self.roots, self.features, self.thresholds, self.lefts, self.values)
        pieces = spans(len(inputs), least=1_000, most=4_096)
        thread_map(lambda rows: _walk(*nodes, inputs[rows], sums[rows]), pieces)
        return sums


@jit
def _walk(
    roots: Array,
    features: Array,
    thresholds: Array,
    lefts: Array,
    values: Array,
    inputs: Array,
    sums: Array,
) -> None:
    at = np.empty(_ROWS_AT_ONCE, np.uint32)
    for tree in range(len(roots)):
        root = np.uint32(roots[tree])
        column = tree % sums.shape[1]
        for first in range(0, len(inputs), _ROWS_AT_ONCE):
            count = min(_ROWS_AT_ONCE, len(inputs) - first)
            moved = True
            for i in range(count):
                at[i] = root
            while moved:
                moved = False
                for i in range(count):
                    node = at[i]
                    value = inputs[np.uint64(first + i), np.uint32(features[node])]
                    at[i] = root + np.uint32(lefts[node]) + np.uint32(value > thresholds[node])
                    moved |= at[i] != node
            for i in range(count):
                sums[first + i, column] += values[at[i]]


@dataclass(frozen=True)
class Binned:
    """Training inputs, each cut at quantiles that are closer in the tails, where events are."""

    codes: Array  # (rows, features)
    edges: Array  # (features, BINS): a value's code is the number of edges under it

    @classmethod
    def of(cls, inputs: Array) -> Self:
        sample = np.sort(inputs[:: len(inputs) // 20_000 + 1].T)
        shares = (1 - np.cos(np.pi * np.arange(1, BINS) / BINS)) / 2
        edges = np.full((inputs.shape[1], BINS), np.inf, np.float32)
        edges[:, :-1] = sample[:, (shares * sample.shape[1]).astype(int)]
        codes = np.empty(inputs.shape, np.uint8)
        _encode(inputs, edges, codes)
        return cls(codes, edges)

    def grow(
        self,
        rows: Array,
        totals: Array,
        weights: Array,
        *,
        depth: int,
        least: float,
        penalty: float,
        share: float,
        seed: int,
    ) -> Trees:
        """Grow one tree on some rows. A leaf's value is ``Σ totals / (Σ weights + penalty)``.

        A split maximises ``(Σ totals)² / (Σ weights + penalty)``, summed over its two sides. Each
        keeps a weight of ``least``. It tries the first feature, and a random ``share`` of all.
        """
        most = 2 * min(len(rows), 2 ** min(depth, 30)) + 1
        features, thresholds, lefts, values = (np.empty(most, t) for t in _NODE_TYPES.values())
        nodes = (features, thresholds, lefts, values)
        sample = (rows.astype(np.int32), totals.astype(np.float32), weights.astype(np.float32))
        tries = max(round(share * len(self.edges)), 1)
        least, penalty = float(least), float(penalty)
        used = _grow(self.codes, self.edges, *sample, *nodes, depth, least, penalty, tries, seed)
        return Trees(np.zeros(1, np.int64), *(column[:used].copy() for column in nodes))

    def add(self, tree: Trees, scores: Array) -> None:
        """Add to each row's score its value in a tree of under 256 nodes that was grown here."""
        under = self.edges[tree.features] < tree.thresholds[:, None]
        cuts: Array = np.count_nonzero(under, axis=1).astype(np.uint8)
        _add(self._columns, tree.features, cuts, tree.lefts, tree.values, scores)

    @cached_property
    def _columns(self) -> Array:
        return np.ascontiguousarray(self.codes.T)


@jit
def _add(
    columns: Array, features: Array, cuts: Array, lefts: Array, values: Array, scores: Array
) -> None:
    """Show every row to every split. In a small tree that beats a walk, since it vectorises."""
    at = np.zeros(len(scores), np.uint8)
    for node in range(len(lefts)):
        here = np.uint8(node)
        left = np.uint8(lefts[node])
        cut = cuts[node]
        codes = columns[features[node]]
        for i in range(len(at) if left != here else 0):
            child = np.uint8(left + np.uint8(codes[i] > cut))
            at[i] = child if at[i] == here else at[i]
    for i in range(len(at)):
        scores[i] += values[at[i]]


@jit
def _encode(inputs: Array, edges: Array, codes: Array) -> None:
    for i in range(len(inputs)):
        for j in range(len(edges)):
            value = inputs[i, j]
            code = 0
            for step in (32, 16, 8, 4, 2, 1):
                code += step * (edges[j, np.uint64(code + step - 1)] < value)
            codes[i, j] = code


@fast_jit
def _grow(
    codes: Array,
    edges: Array,
    rows: Array,
    totals: Array,
    weights: Array,
    features: Array,
    thresholds: Array,
    lefts: Array,
    values: Array,
    depth: int,
    least: float,
    penalty: float,
    tries: int,
    seed: int,
) -> int:
    """Split the nodes breadth first, and return how many there are."""
    runs = np.empty((len(values), 3), np.int64)  # each node's first row, last row and depth
    runs[0, 0], runs[0, 1], runs[0, 2] = 0, len(rows), 0
    tried = np.empty(len(edges), np.uint32)
    sums = np.zeros((tries, BINS, 2))
    running = np.empty((2, BINS))
    for j in range(len(edges)):
        tried[j] = j
    node, used = -1, 1
    while node + 1 < used:
        node += 1
        start, stop = np.uint64(runs[node, 0]), np.uint64(runs[node, 1])
        total = weight = 0.0
        for i in range(start, stop):
            total += totals[i]
            weight += weights[i]
        features[node], thresholds[node], lefts[node] = 0, np.inf, node
        values[node] = total / (weight + penalty)
        if runs[node, 2] >= depth or weight < 2 * least:
            continue
        for k in range(1, tries):
            seed = seed * 6364136223846793005 + 1442695040888963407  # Knuth's generator
            other = k + ((seed >> 33) & 0x7FFFFFFF) * (len(edges) - k) // 0x80000000
            tried[k], tried[other] = tried[other], tried[k]
        for i in range(start, stop):
            row, own_total, own_weight = np.uint32(rows[i]), totals[i], weights[i]
            for k in range(tries):
                code = codes[row, tried[k]]
                sums[k, code, 0] += own_total
                sums[k, code, 1] += own_weight
        best = total * total / (weight + penalty) * (1 + 1e-9) + 1e-12
        choice = -1
        cut = 0
        for k in range(tries):
            left_total = left_weight = 0.0
            for code in range(BINS):
                left_total += sums[k, code, 0]
                left_weight += sums[k, code, 1]
                running[0, code], running[1, code] = left_total, left_weight
                sums[k, code, 0] = sums[k, code, 1] = 0.0
            better = 0
            for code in range(BINS):  # with no branch, so that it vectorises
                left, right = running[1, code], weight - running[1, code]
                score = running[0, code] ** 2 / (left + penalty)
                score += (total - running[0, code]) ** 2 / (right + penalty)
                running[0, code] = score = score if min(left, right) >= least else 0.0
                better += score > best
            for code in range(BINS if better else 0):
                if running[0, code] > best:
                    best, choice, cut = running[0, code] * (1 + 1e-9), k, code
        if choice < 0:
            continue
        edge = start
        feature = tried[choice]
        for i in range(start, stop):
            goes_left = codes[rows[i], feature] <= cut
            rows[i], rows[edge] = rows[edge], rows[i]
            totals[i], totals[edge] = totals[edge], totals[i]
            weights[i], weights[edge] = weights[edge], weights[i]
            edge += np.uint64(goes_left)
        features[node], thresholds[node], lefts[node] = feature, edges[feature, cut], used
        runs[used, 0], runs[used, 1], runs[used, 2] = start, edge, runs[node, 2] + 1
        runs[used + 1, 0], runs[used + 1, 1], runs[used + 1, 2] = edge, stop, runs[node, 2] + 1
        used += 2
    return used
