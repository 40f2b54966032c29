"""The tree against brute force."""

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

import tailcast as tc
from tailcast.signal.embedding import embed
from tailcast.signal.neighbours import NeighbourTree

METRICS = {"max": "chebyshev", "euclidean": "euclidean"}


def cloud(kind, rows, dimensions, seed):
    values = np.random.default_rng(seed).normal(size=(rows, dimensions))
    return {"smooth": values, "rounded": values.round(), "dry": np.maximum(values - 1.8, 0)}[kind]


@pytest.mark.parametrize("norm", METRICS)
@pytest.mark.parametrize("kind", ["smooth", "rounded", "dry"])
@pytest.mark.parametrize(
    ("rows", "dimensions", "count"),
    [(1, 1, 1), (64, 2, 64), (65, 3, 7), (900, 1, 1), (9000, 7, 150)],
)
def test_the_neighbours_are_those_of_brute_force(norm, kind, rows, dimensions, count):
    points, queries = cloud(kind, rows, dimensions, 0), cloud(kind, 140, dimensions, 1)
    found = NeighbourTree.of(points).nearest(queries, count, norm=norm)
    every = cdist(queries, points, METRICS[norm])
    np.testing.assert_allclose(found.distances, np.sort(every)[:, :count], rtol=1e-14)
    np.testing.assert_allclose(np.take_along_axis(every, found.times, 1), found.distances, 1e-14)
    assert all(len(set(row)) == count for row in found.times)


@pytest.mark.parametrize("norm", METRICS)
def test_a_tube_holds_its_edge_and_leaves_out_the_theiler_window(norm):
    points, times = cloud("rounded", 400, 3, 2), 3 * np.arange(400)
    tree = NeighbourTree.of(points, times)
    found = tree.nearest(points, 400, norm=norm, radius=1, times=times, theiler=9)
    inside = (cdist(points, points, METRICS[norm]) <= 1) & (np.abs(times - times[:, None]) > 9)
    assert [set(row) - {-1} for row in found.times] == [set(times[row]) for row in inside]
    assert (np.isinf(found.distances) == (found.times < 0)).all()


def test_states_with_gaps_neither_match_nor_are_matched():
    states = embed([1, 2, np.nan, 4, 5, 6], delays=2)
    found = NeighbourTree.of(states).nearest(states, 4).times
    assert found[[0, 2, 3]].max() == -1
    assert found[1].tolist() == [1, 4, 5, -1]


def test_ties_are_sampled_from_the_whole_record():
    found = NeighbourTree.of(np.zeros((10_000, 2))).nearest([[0, 0]], 200).times
    assert np.histogram(found, 4, (0, 10_000))[0].min() > 25


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: NeighbourTree.of([1, 2, 3]), "one point in each row"),
        (lambda: NeighbourTree.of([["a"]]), "table of numbers"),
        (lambda: NeighbourTree.of([[np.nan]]), "missing values"),
        (lambda: NeighbourTree.of([[1.0]], times=[0.5]), "integers"),
        (lambda: NeighbourTree.of([[1.0]]).nearest([[1, 2]]), "2 coordinates"),
        (lambda: NeighbourTree.of([[1.0]]).nearest([[1]], norm="l1"), "euclidean"),
        (lambda: embed(np.ones((3, 2)), 2), "one column"),
        (lambda: embed([1, 2], 10**6, 10**6), "fewer delays"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(tc.TailcastError, match=message):
        call()


def test_a_tree_with_several_blocks_of_branches_agrees_with_scipy():
    points, queries = cloud("smooth", 300_000, 2, 0), cloud("smooth", 300, 2, 1)
    expected = cKDTree(points, balanced_tree=False).query(queries, 5)[1]
    np.testing.assert_array_equal(NeighbourTree.of(points).nearest(queries, 5).times, expected)


def test_an_infinite_query_is_refused():
    with pytest.raises(tc.TailcastError, match="infinity"):
        NeighbourTree.of(np.eye(2)).nearest([[np.inf, np.inf]])
