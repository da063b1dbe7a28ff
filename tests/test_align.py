"""Features and labels follow names, not row order."""

import graph_tool as gt
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from graph_tool import Graph
from hypothesis import given
from hypothesis import strategies as st

import gt_backbone as gb
from gt_backbone.graphs.align import align_features, align_labels
from gt_backbone.graphs.reading import read_network, read_one_mode

GRAPH = gb.unipartite_graph([("ann", "bob"), ("bob", "cy"), ("cy", "dee")])
NETWORK = read_one_mode(GRAPH)
VIEW = read_one_mode(gt.GraphView(GRAPH, vfilt=lambda v: v != 1))
TABLE = pd.DataFrame([[1.0, 0], [0, 2], [3, 0], [0, -4]], index=["ann", "bob", "cy", "dee"])


def dense(matrix):
    return matrix.toarray() if sp.issparse(matrix) else matrix


@given(st.permutations(list(TABLE.index)), st.integers(1, 4), st.booleans())
def test_rows_follow_names_and_missing_ones_are_zero(order, count, sparse):
    table = TABLE.loc[order[:count]]
    aligned = align_features(NETWORK, table.astype(pd.SparseDtype(float, 0)) if sparse else table)
    assert isinstance(aligned, sp.csr_array if sparse else np.ndarray)
    np.testing.assert_array_equal(dense(aligned), table.reindex(TABLE.index, fill_value=0))


@pytest.mark.filterwarnings("error")
def test_every_form_on_a_view():
    matrix, visible = TABLE.to_numpy(), TABLE.drop("bob").to_numpy()
    vectors = GRAPH.new_vp("vector<double>", vals=matrix.tolist())
    mixed = TABLE.astype({0: pd.SparseDtype(float, 3)})
    for features in (TABLE, mixed, matrix, visible, sp.csc_matrix(matrix), sp.dok_array(matrix), vectors):
        np.testing.assert_array_equal(dense(align_features(VIEW, features)), visible)


def test_numbers_match_names_that_are_numbers():
    network = read_one_mode(gb.unipartite_graph(pd.DataFrame([(3, 0), (3, 2)])))
    with pytest.warns(UserWarning, match="name no vertex.*'1'"):
        assert align_features(network, pd.DataFrame({"x": [10, 11, 12, 13]})).ravel().tolist() == [10, 12, 13]


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        (TABLE.rename(index={"bob": "Bob"}), "'Bob'.*'bob'"),
        (TABLE.rename(index={"bob": "ann"}), "more than one row for 'ann'"),
        (TABLE.replace(3, np.nan), "NaN.*'cy'"),
        (sp.csr_array(TABLE.replace(3, np.inf).to_numpy()), "infinity.*'cy'"),
        (TABLE.reset_index(), "numbers only"),
        (np.ones((3, 2)), "each of the 4 vertices"),
    ],
)
def test_a_mismatch_gives_examples(features, cause):
    with pytest.raises(ValueError, match=cause):
        align_features(NETWORK, features)


def test_labels_in_every_form():
    named = {"dee": "y", "ann": "x", "bob": "hidden"}
    for labels in (
        named,
        pd.Series(named),
        pd.Series(named | {"cy": np.nan}, dtype="category"),
        {GRAPH.vertex(3): "y", GRAPH.vertex(0): "x"},
        ["x", None, "y"],
        ["x", "hidden", np.nan, "y"],
        GRAPH.new_vp("string", vals=["x", "hidden", "", "y"]),
    ):
        assert align_labels(VIEW, labels).tolist() == ["x", None, "y"]
    assert align_labels(NETWORK, np.arange(4)).tolist() == [0, 1, 2, 3]


def test_a_name_on_both_sides_cannot_be_matched():
    network = read_one_mode(gb.bipartite_graph([("a", "a"), ("b", "a")]))
    assert align_labels(network, {"b": 1}).tolist() == [None, 1, None]
    with pytest.raises(ValueError, match="more than one vertex is named 'a'"):
        align_labels(network, {"a": 1})


def named(names):
    g = Graph([(i, i + 1) for i in range(len(names) - 1)])
    g.vp.name = g.new_vp("string", vals=names)
    return read_one_mode(g)


@pytest.mark.parametrize("names", ["abc", "123", "201"])
def test_a_default_index_on_a_named_graph_is_refused(names):
    with pytest.raises(ValueError, match="positions or names"):
        align_labels(named(names), pd.Series(["x", "y", "z"]))
    with pytest.raises(ValueError, match="positions or names"):
        align_features(named(names), pd.DataFrame(np.eye(3)))
    assert align_labels(named(names), pd.Series(["x", "y", "z"]).to_numpy()).tolist() == ["x", "y", "z"]


def test_a_default_index_with_one_reading():
    for network in (named("012"), read_one_mode(Graph([(0, 1), (1, 2)]))):
        assert align_labels(network, pd.Series(["x", "y", "z"])).tolist() == ["x", "y", "z"]


def test_the_vertex_index_is_a_labelling():
    assert align_labels(VIEW, GRAPH.vertex_index).tolist() == [0, 2, 3]


def test_a_map_of_another_graph_goes_by_name():
    other = gb.unipartite_graph([("dee", "cy"), ("bob", "ann")])
    assert align_labels(NETWORK, other.new_vp("int", vals=[4, 3, 2, 1])).tolist() == [1, 2, 3, 4]


def test_a_series_of_sides_goes_by_name():
    side = pd.Series([True, False, True, False], ["dee", "cy", "bob", "ann"])
    assert read_network(GRAPH, side).side.tolist() == [False, True, False, True]
