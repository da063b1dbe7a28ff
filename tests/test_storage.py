"""Results survive `store`, a file and `from_graph`, and pickling. test_stored.py pins the format itself."""

import json
import pickle

import graph_tool as gt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graph_tool.generation import random_rewire
from numpy.testing import assert_array_equal

import gt_backbone as gb

KINDS = {
    "backbone": lambda g: gb.geometric_backbone(g, test="both", correction="fdr", n_surrogates=30, rng=1),
    "embedding": lambda g: gb.embed(g, max_steps=3, rng=1),
    "two-mode embedding": lambda g: gb.embed_bipartite(g, max_steps=3, rng=1),
}


def whole():
    return gb.datasets.southern_women()


def view():
    g = whole()
    return gt.GraphView(g, vfilt=np.arange(32) % 7 > 0, efilt=np.arange(89) % 5 > 0)


def filtered_in_place():
    g = whole()
    g.set_vertex_filter(g.new_vp("bool", vals=np.arange(32) % 7 > 0))
    return g


def untidy():
    """Directed, with parallel edges, gaps in the edge indices and an isolated vertex."""
    g = whole()
    g.set_directed(True)
    g.add_edge_list(g.get_edges()[:5, ::-1])
    g.clear_vertex(3)
    return g


@pytest.fixture(params=[whole, view, filtered_in_place, untidy])
def g(request):
    return request.param()


def through_file(result, path):
    result.store().save(str(path))
    return type(result).from_graph(gt.load_graph(str(path)))


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.to_frame(), second.to_frame(), check_exact=True)
    assert_array_equal(first.network.edges, second.network.edges)
    assert str(first) == str(second)


@pytest.mark.parametrize("route", ["memory", "pickle", "result.gt", "result.graphml"])
@pytest.mark.parametrize("kind", KINDS)
def test_round_trip(g, kind, route, tmp_path):
    result = KINDS[kind](g)
    if route == "memory":
        reopened = type(result).from_graph(result.store())
    elif route == "pickle":
        reopened = pickle.loads(pickle.dumps(result))
    else:
        reopened = through_file(result, tmp_path / route)
    assert_same(reopened, result)
    assert_array_equal(reopened.graph.get_vertices(), g.get_vertices())
    if kind == "backbone":
        assert_same(reopened.at(0.3, "bonferroni"), result.at(0.3, "bonferroni"))
        assert_array_equal(reopened.pvalue.fa, result.pvalue.fa)
        assert_array_equal(reopened.view().get_vertices(), result.view().get_vertices())
        assert reopened.view().num_edges() == result.view().num_edges()
    else:
        pd.testing.assert_frame_equal(reopened.predict_links(5), result.predict_links(5), check_exact=True)
        pd.testing.assert_frame_equal(reopened.history, result.history, check_exact=True)
        assert_array_equal(reopened.sample(1).get_edges(), result.sample(1).get_edges())


def test_prefixes_keep_results_apart_and_the_users_maps_safe():
    g = whole()
    g.vp.pos = g.new_vp("vector<double>", val=[1, 2])
    loose, embedding = KINDS["backbone"](g), KINDS["embedding"](g)
    strict = loose.at(0.01)
    loose.store()
    strict.store(prefix="strict")
    embedding.store()
    assert_same(gb.Backbone.from_graph(g), loose)
    assert_same(gb.Backbone.from_graph(g, prefix="strict"), strict)
    assert_same(gb.Embedding.from_graph(g), embedding)
    assert list(g.vp.pos[0]) == [1, 2]
    with pytest.raises(ValueError, match="no stored embedding"):
        gb.Embedding.from_graph(g, prefix="strict")


def test_what_cannot_be_stored_or_reopened_says_why():
    result = KINDS["backbone"](whole())
    with pytest.raises(ValueError, match="lacks its vertices or links"):
        result.store(gt.Graph(32))
    newer, pruned = result.store(whole()), result.store(whole())
    newer.gp.backbone_settings = json.dumps(json.loads(newer.gp.backbone_settings) | {"format": 99})
    with pytest.raises(ValueError, match="upgrade"):
        gb.Backbone.from_graph(newer)
    pruned.remove_vertex(0)
    with pytest.raises(ValueError, match="were removed"):
        gb.Backbone.from_graph(pruned)


@pytest.mark.parametrize("kind", KINDS)
def test_a_rewired_graph_is_refused_and_added_links_are_counted(kind):
    result = KINDS[kind](whole())
    grown, rewired = result.store(whole()), result.store(whole())
    grown.add_edge_list([(17, 18), (17, 19)])
    reopened = type(result).from_graph(grown)
    assert "added since it was stored are left out (2)" in str(reopened)
    pd.testing.assert_frame_equal(reopened.to_frame(), result.to_frame())
    random_rewire(rewired, "constrained-configuration", block_membership=rewired.vp.side)
    with pytest.raises(ValueError, match="describes another network"):
        type(result).from_graph(rewired)


@pytest.mark.parametrize("save", [lambda g, path: g.save(str(path)), gb.save_graph])
def test_networkx_reads_every_value_of_a_stored_result(save, tmp_path):
    g = gb.bipartite_graph(gb.incidence_frame(whole()), side_names=("woman, (adult)", "event"))
    embedding, backbone = KINDS["embedding"](g), KINDS["backbone"](g)
    save(backbone.store(embedding.store()), tmp_path / "a.graphml")
    other = nx.read_graphml(tmp_path / "a.graphml")
    table = pd.DataFrame(dict(other.nodes(data=True)).values())
    assert_array_equal(table[["embedding_pos_0", "embedding_pos_1", "embedding_pos_2"]], embedding.values["pos"])
    assert_array_equal(table.backbone_pvalue, backbone.values["pvalue"])
    assert other.graph["side_names_0"] == "woman, (adult)"
    again = gb.load_bipartite(tmp_path / "a.graphml")
    assert list(again.gp.side_names) == ["woman, (adult)", "event"]
    assert_same(gb.Embedding.from_graph(again), embedding)


def test_save_graph_gives_networkx_any_map(tmp_path):
    g = gb.generate_sd(20, rng=1)
    g.vp.short = g.new_vp("int16_t", vals=range(20))
    g.vp.ragged = g.new_vp("vector<int>", vals=[[7] * (i % 3) for i in range(20)])
    g.ep.words = g.new_ep("vector<string>", val=["a, b", "c"])
    gb.save_graph(g, tmp_path / "a.graphml")
    other = nx.read_graphml(tmp_path / "a.graphml")
    assert [other.nodes["n2"][key] for key in ("short", "ragged", "pos_2")] == [2, "[7, 7]", g.vp.pos[2][2]]
    assert {data["words_0"] for *_, data in other.edges(data=True)} == {"a, b"}
    assert "pos" in g.vp and "pos_0" not in g.vp
