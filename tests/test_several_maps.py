"""Uncertainty, orientation, similar vertices and vectors."""

import pickle
from dataclasses import replace

import graph_tool as gt
import networkx as nx
import numpy as np
import oracles
import pandas as pd
import pytest
from graph_tool import collection
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from planted import small_maps
from scipy.stats import ortho_group, spearmanr

import gt_backbone as gb
from gt_backbone.cli import main
from gt_backbone.embedding import pipeline
from gt_backbone.geometry.orientation import best_turn
from gt_backbone.geometry.sphere import angle_between


def pos(embedding):
    return embedding.values["pos"]


@pytest.fixture(scope="module")
def several():
    g = gt.Graph(collection.data["lesmis"])
    g.vp.name = g.vp.label
    return gb.embed(g, n_maps=5, rng=1)


def test_the_result_is_the_most_typical_of_whole_aligned_maps(several):
    maps = several.maps
    assert len(maps) == 5 and maps[0] is several and "most typical of 5 maps" in str(several)
    apart = [sum(gb.evaluate.alignment(one, other).mean_angle for other in maps) for one in maps]
    assert np.argmin(apart) == 0
    for other in maps[1:]:
        assert_allclose(gb.evaluate.alignment(other, several).rotation, np.eye(3), atol=1e-9)
        everyone = np.arange(77)
        assert_allclose(other.probability(everyone[:, None], everyone).sum(axis=1), several.network.degree, rtol=0.1)
    differences = [np.diag(oracles.angles(pos(other), pos(several))) for other in maps[1:]]
    assert_allclose(
        several.uncertainty.a, np.sqrt(np.mean(np.square(differences), axis=0)) + several.spread.a, atol=1e-6
    )


def test_the_uncertainty_foretells_further_seeds_on_a_real_network():
    g = gt.topology.extract_largest_component(collection.data["netscience"])
    result = gb.embed(g, n_maps=8, rng=1)
    moved = np.array([gb.evaluate.alignment(gb.embed(g, rng=seed), result).angles for seed in range(2, 10)])
    assert np.mean(moved > 3 * result.uncertainty.fa) < 0.03
    assert spearmanr(np.mean(moved**2, axis=0), result.uncertainty.fa)[0] > 0.6


@pytest.mark.parametrize("dim", [2, 3])
def test_the_uncertainty_is_the_size_of_the_true_error(dim):
    g = gb.generate_sd(800, dim=dim, rng=2)
    result = gb.embed(g, dim=dim, n_maps=4, rng=1)
    ratio = angle_between(pos(result.aligned("pos")), pos(gb.Embedding.from_coordinates(g))) / result.uncertainty.a
    assert 0.4 < np.median(ratio) < 1.5 and np.mean(ratio > 3) < 0.1


def test_a_single_map_has_only_a_spread(several):
    single = gb.embed(several.graph, rng=1)
    with pytest.raises(AttributeError, match="n_maps="):
        single.uncertainty  # noqa: B018
    assert single.maps == (single,) and "uncertainty" not in single.to_frame()
    assert spearmanr(single.spread.a, single.network.degree)[0] < -0.8
    for count in (0, 2.5, 10**6):
        with pytest.raises(ValueError, match="n_maps must be"):
            gb.embed(several.graph, n_maps=count)


def test_fixed_vertices_stay_in_every_map(several):
    is_fixed = np.arange(77) % 8 > 0
    for one in (maps := gb.embed(several.graph, init=several, fixed=is_fixed, n_maps=3, rng=1).maps):
        assert_array_equal(pos(one)[is_fixed], pos(several)[is_fixed])
    assert len(maps) == 3


def test_maps_with_features_take_both_starts_unless_one_is_asked_for(monkeypatch):
    g, starts, fit = gb.generate_sd(200, rng=1), [], pipeline.fit_positions
    words = 1.0 * (oracles.angles(*[pos(gb.Embedding.from_coordinates(g))] * 2)[:, :80] < 0.6)
    monkeypatch.setattr(pipeline, "fit_positions", lambda *a, **k: starts.append(fit(*a, **k)) or starts[-1])
    for start in (None, "features"):
        gb.embed(g, words, start=start, n_maps=2, max_steps=1, rng=1, n_jobs=1)
    assert [one.origin.start for one in starts] == ["the features", "the links", "the features", "the features"]


@pytest.mark.parametrize("suffix", [".gt", ".graphml", "pickle"])
def test_all_maps_are_stored(several, suffix, tmp_path):
    if suffix == "pickle":
        reopened = pickle.loads(pickle.dumps(several))
    else:
        gb.save_graph(several.store(several.graph.copy()), tmp_path / f"map{suffix}")
        reopened = gb.Embedding.from_graph(gb.load_unipartite(tmp_path / f"map{suffix}"))
    pd.testing.assert_frame_equal(reopened.to_frame(), several.to_frame())
    assert_allclose([pos(one) for one in reopened.densified().maps], [pos(one) for one in several.maps])


def test_a_single_map_stored_over_several_leaves_none_of_them(several):
    g = several.maps[1].store(several.store(several.graph.copy()))
    assert not [name for name in g.vp if "uncertainty" in name or "others" in name]


@pytest.mark.parametrize("dim", [1, 2, 4])
def test_seeds_look_alike(dim):
    g = gb.generate_sd(400, dim=dim, rng=1)
    first, *others = (gb.embed(g, dim=dim, rng=seed) for seed in range(4))
    is_linked = first.network.degree > 0
    for other in others:
        as_fitted = np.median(angle_between(pos(first), pos(other))[is_linked])
        assert as_fitted < 1.3 * gb.evaluate.alignment(first, other).median_angle + 0.01


def test_seeds_look_alike_on_a_network_of_long_chains():
    first, second = (gb.embed(collection.data["power"], rng=seed) for seed in range(2))
    assert angle_between(pos(first), pos(second)).mean() < 1.3 * gb.evaluate.alignment(first, second).angles.mean()


@pytest.mark.parametrize("seed", range(4))
def test_crowded_regions_stay_off_the_seam(seed):
    shuffled = np.random.default_rng(seed).permutation(105)[collection.data["polbooks"].get_edges()]
    x, y, _ = pos(gb.embed(gb.unipartite_graph(shuffled), rng=1)).T
    assert np.mean(np.hypot(np.maximum(x, 0), y) < 0.2) < 0.08  # a random turn gives 0.11


def test_vertices_without_links_do_not_turn_a_map():
    g = gt.Graph(collection.data["football"])
    g.add_vertex(600)
    first, second = gb.embed(g, n_maps=2, max_steps=3, rng=1).maps
    assert_allclose(best_turn(pos(second)[:115], pos(first)[:115]), np.eye(3), atol=1e-9)


def test_a_flat_map_in_more_dimensions_is_drawn_as_it_lies():
    flat = gb.Embedding.from_coordinates(g := gb.generate_sd(100, rng=1))
    padded = gb.Embedding.from_coordinates(g, np.c_[pos(flat), np.zeros((100, 2))])
    assert_allclose(padded.layout().get_2d_array([0, 1]), flat.layout().get_2d_array([0, 1]), atol=1e-9)


def test_graph_draw_shows_the_map_the_way_up_that_we_do(tmp_path):
    from graph_tool.draw import graph_draw
    from matplotlib.pyplot import imread

    g = gt.Graph([(0, 1), (1, 2)], directed=False)
    embedding = gb.Embedding.from_coordinates(g, [[1, 1, 1], [1, 0, -1], [1, -1, 0]], np.ones(3), beta=3)
    ours = gb.plot.embedding(embedding).collections[-1].get_offsets()
    assert np.argmax(ours, axis=0).tolist() == [0, 0]  # up and to the right
    colour = g.new_vp("vector<double>", vals=[[1, 0, 0, 1], [0, 0, 1, 1], [0, 0, 1, 1]])
    graph_draw(g, pos=embedding.layout(), vertex_fill_color=colour, vertex_size=20, output=str(tmp_path / "drawn.png"))
    image = imread(tmp_path / "drawn.png")
    red, blue = (np.argwhere((image[..., c] > 0.9) & (image[..., 1] < 0.1)).mean(axis=0) for c in (0, 2))
    assert red[0] < blue[0] and red[1] > blue[1]


@given(small_maps(), st.integers(0, 100))
def test_aligning_undoes_any_turn(embedding, seed):
    wanted = pos(embedding) @ ortho_group.rvs(embedding.dim + 1, random_state=seed)
    if len(wanted) > embedding.dim:
        result = embedding.aligned(wanted)
        assert_allclose(pos(result), wanted, atol=1e-6)
        assert_allclose(result.pos.get_2d_array(range(embedding.dim + 1)).T, wanted, atol=1e-6)


def test_aligning_to_a_few_names_turns_every_map(several):
    turn = ortho_group.rvs(3, random_state=1)
    table = pd.DataFrame(7 * pos(several) @ turn, several.network.names).iloc[::-9]
    with pytest.warns(UserWarning, match="1 rows name no vertex"):
        several.aligned(table.rename({table.index[0]: "nobody"}))
    for to in (table, dict(table.iterrows()), several.aligned(table)):
        for before, after in zip(several.maps, several.aligned(to).maps, strict=True):
            assert_allclose(pos(after), pos(before) @ turn, atol=1e-9)
    with pytest.raises(ValueError, match="3 known directions or more, not 2"):
        several.aligned(table[:2])
    with pytest.raises(ValueError, match="same dimension"):
        several.aligned(gb.embed(several.graph, dim=1, rng=1))


@given(small_maps(), st.integers(0, 30), st.sampled_from([0, 0.3, 3]))
def test_nearest_weighs_the_angle_and_the_spread(embedding, n, widest):
    side, vertices = embedding.network.side, embedding.network.vertices
    spread = np.random.default_rng(n).uniform(0, widest, len(vertices))
    table = replace(embedding, values=embedding.values | {"spread": spread}).nearest(vertices[:3], n)
    scores = np.hypot(oracles.angles(pos(embedding), pos(embedding)), spread)
    for row in range(3):
        others = (np.arange(len(vertices)) != row) & (True if side is None else side == side[row])
        own = table[table.source == vertices[row]]
        assert_allclose(np.hypot(own.angle, own.spread), np.sort(scores[row, others])[:n], atol=1e-7)


def test_vectors_are_the_principal_components_of_the_smoothed_maps(several):
    from sklearn.decomposition import PCA

    walk = several.network.adjacency.toarray() + np.eye(77)
    walk /= walk.sum(axis=1, keepdims=True)
    expected = PCA().fit_transform(walk @ walk @ np.hstack([pos(one) for one in several.maps])) / np.sqrt(5)
    vectors = several.vectors()
    assert vectors.index.tolist() == list(several.graph.vp.name)
    assert_allclose(vectors.abs(), np.abs(expected), atol=1e-6)
    assert gb.embed(several.graph, dim=4, n_maps=4, max_steps=2, rng=1).vectors().shape == (77, 16)


def test_vectors_of_sides_that_share_names():
    result = gb.embed(gb.bipartite_graph(pd.DataFrame({"user": [1, 1, 2, 3], "film": [1, 2, 2, 1]})), rng=1)
    with pytest.raises(ValueError, match="side="):
        result.vectors()
    assert list(map(int, result.vectors("film").index)) == [1, 2]


def test_graphml_opens_as_drawn(tmp_path):
    g, paths = gb.datasets.southern_women().copy(), [str(tmp_path / name) for name in ("in.gt", "out.graphml")]
    g.vp.x = g.new_vp("int", vals=range(32))
    gb.save_graph(g, paths[0])
    assert main(["embed", paths[0], "--dim", "2", "--n-maps", "2", "--seed", "1", "-o", paths[1]]) == 0
    nodes = pd.DataFrame(dict(nx.read_graphml(paths[1]).nodes(data=True)).values())
    result = gb.Embedding.from_graph(gb.load_bipartite(paths[1]))
    drawn = result.layout().get_2d_array([0, 1]).T * [1, -1]
    assert_allclose(nodes[["x", "y"]], drawn * nodes.x[0] / drawn[0, 0])
    assert nodes.x[0] / drawn[0, 0] > 50 and len(result.maps) == 2
    assert nodes.side_name.tolist() == result.to_frame().side.tolist() and nodes.label.equals(nodes.name)
    assert nodes.input_x.tolist() == list(range(32))
