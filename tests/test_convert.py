"""Data in memory to graphs, and back."""

import graph_tool as gt
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import gt_backbone as gb

MATRICES = arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=3), elements=st.sampled_from([0, 0, 1, 2.5]))


def labelled(matrix):
    return pd.DataFrame(matrix).rename(index=lambda i: f"r{9 - i}", columns=lambda j: f"c{9 - j}")


def sparse_frame(matrix):
    return pd.DataFrame.sparse.from_spmatrix(sp.csr_matrix(matrix))


@given(MATRICES, st.sampled_from([np.asarray, np.ndarray.tolist, sp.csr_array, sp.coo_matrix, labelled, sparse_frame]))
def test_a_matrix_comes_back(matrix, form):
    g = gb.bipartite_graph(form(matrix))
    assert not g.is_directed()
    assert g.vp.side.a.tolist() == [0] * matrix.shape[0] + [1] * matrix.shape[1]
    assert g.num_edges() == np.count_nonzero(matrix)
    frame = gb.incidence_frame(g)
    np.testing.assert_array_equal(frame.to_numpy(), matrix)
    np.testing.assert_array_equal(frame.sparse.to_coo().toarray(), matrix)
    if form is labelled:
        assert [list(axis) for axis in frame.axes] == [list(axis) for axis in labelled(matrix).axes]


@given(st.lists(st.tuples(st.sampled_from("dcba"), st.sampled_from("abxy")), min_size=1))
def test_pairs_keep_their_order_and_separate_ids(pairs):
    side_a, side_b = (list(dict.fromkeys(column)) for column in zip(*pairs, strict=True))
    for data in (pairs, iter(pairs), np.array(pairs), pd.DataFrame(pairs)):
        g = gb.bipartite_graph(data)
        assert list(g.vp.name) == side_a + side_b
        assert sorted((g.vp.name[u], g.vp.name[v]) for u, v in g.edges()) == sorted(set(pairs))


def test_crosstab_with_numeric_ids_is_a_matrix():
    table = pd.crosstab(pd.Series([5, 5, 5, 9], name="user"), pd.Series([1, 1, 2, 2], name="item"))
    frame = gb.incidence_frame(gb.bipartite_graph(table))
    assert (frame.index.name, frame.columns.name) == ("user", "item")
    assert frame.to_numpy().tolist() == [[2, 1], [0, 1]]


def test_stored_zeros_are_no_links_and_the_input_is_untouched():
    matrix = sp.csr_array(([0.0, 1.0], ([0, 1], [0, 2])), shape=(2, 3))
    assert gb.bipartite_graph(matrix).get_edges().tolist() == [[1, 4]]
    assert matrix.nnz == 2


def test_weights_of_repeated_links_add_up():
    g = gb.bipartite_graph([("a", "x", 2), ("b", "x", 1), ("a", "x", 3)])
    assert gb.incidence_frame(g)["x"].tolist() == [5, 1]


def test_incidence_frame_of_a_view_with_mixed_directions():
    g = gt.Graph([(0, 1), (1, 2), (1, 2), (3, 0), (3, 2)])
    g.ep["weight"] = g.new_ep("double", vals=[1, 2, 3, 4, 5])
    frame = gb.incidence_frame(gt.GraphView(g, vfilt=lambda v: v != 0), [False, True, False, True])
    assert (list(frame.index), list(frame.columns), frame.to_numpy().tolist()) == ([2], [1, 3], [[5, 5]])


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(2, 7)), min_size=3))
def test_one_mode_indices(pairs):
    edge_index = np.array(pairs).T
    adjacency = sp.coo_array((np.ones(len(pairs)), tuple(edge_index)), shape=(9, 9))
    for data in (pairs, edge_index, edge_index.T, pd.DataFrame(pairs), adjacency, adjacency + adjacency.T):
        g = gb.unipartite_graph(data, n=9)
        assert list(g.vp.name) == list("012345678")
        assert sorted(map(tuple, np.sort(g.get_edges()).tolist())) == sorted({tuple(sorted(p)) for p in pairs})
    assert gb.unipartite_graph(pairs).num_vertices() == edge_index.max() + 1


def test_a_two_mode_edge_index_keeps_unlinked_vertices():
    g = gb.bipartite_graph(np.array([[0, 2, 2], [1, 1, 3]]))
    assert gb.incidence_frame(g).to_numpy().tolist() == [[0, 1, 0, 0], [0, 0, 0, 0], [0, 1, 0, 1]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (labelled([[1, np.nan], [0, 1]]), r"NaN at \('r9', 'c8'\)"),
        (sp.csr_array([[np.nan, 1.0, 0]]), "NaN"),
        ([("a", "x"), ("b", None)], "row 1.*empty"),
        ([("a", "x", 0), ("b", "x", 1)], "weight="),
        ([[0, -1, 0]], "negative"),
        (["ab", "cd"], "pairs"),
        (np.array([[0.0, 2], [1, 3], [1, 2]]), "layout="),
        (pd.DataFrame({"user": [1, 2], "item": [3, 4], "other": [5, 1]}), "layout="),
        (pd.DataFrame({"site": ["n", "s"], "plant": ["a", "b"], "insect": ["x", "y"]}), "columns="),
        ([[1, 0], [0, 1], [1, 1]], "layout="),
        (np.array([[1, 0], [0, 1], [1, 1]]), "layout="),
        (pd.DataFrame({"plant": ["a", "b"], "bee": [3, 4], "fly": [5, 1]}), "index"),
        (sp.coo_array((10**9, 5)), "limit"),
    ],
)
def test_bad_two_mode_data(data, cause):
    with pytest.raises(ValueError, match=cause):
        gb.bipartite_graph(data)


@pytest.mark.parametrize(
    ("data", "n", "cause"),
    [
        (np.ones((3, 4)), None, "square"),
        ([(0, 5)], 3, "vertex 5"),
        ([(0, -1)], None, "negative"),
        ([("a", "b")], 3, "indices"),
        ([(0, 10**10)], None, "limit"),
    ],
)
def test_bad_one_mode_data(data, n, cause):
    with pytest.raises(ValueError, match=cause):
        gb.unipartite_graph(data, n=n)


def test_no_links():
    assert gb.bipartite_graph([]).num_vertices() == 0
    assert gb.unipartite_graph(np.empty((2, 0), int), n=3).num_vertices() == 3


def test_a_path_is_sent_to_the_loaders():
    with pytest.raises(TypeError, match="load_bipartite"):
        gb.bipartite_graph("links.csv")


def test_a_dok_array_with_named_sides():
    g = gb.bipartite_graph(sp.dok_array(np.eye(3)), side_names=("site", "species"))
    assert gb.incidence_frame(g).columns.name == "species" and g.num_edges() == 3


def test_a_converted_graph_keeps_its_edge_indices_and_shares_no_map():
    g = gt.Graph([(3, 1, 5), (0, 2, 6), (2, 1, 7)], eprops=[("year", "int")], directed=False)
    copy = gb.unipartite_graph(g)
    assert copy.ep.year.a.tolist() == [5, 6, 7]
    copy.ep.year.a = 0
    assert g.ep.year.a.tolist() == [5, 6, 7]
