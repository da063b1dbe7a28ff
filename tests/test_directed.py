"""Directed networks: the model against dense twins, the fit against planted truth, and what reads a map."""

import pickle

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
from scipy.special import expit

import gt_backbone as gb
from gt_backbone.cli import main
from gt_backbone.geometry.field import EXACT, Field
from gt_backbone.geometry.model import sphere_radius
from gt_backbone.geometry.probes import probe
from gt_backbone.graphs.arrays import returned_share
from gt_backbone.graphs.nonlinks import sample_non_links, split_links
from gt_backbone.graphs.reading import read_network
from gt_backbone.prediction.newcomer import NewcomerScores
from gt_backbone.prediction.scores import Scores


@st.composite
def directed_maps(draw):
    n, dim, rng = draw(st.integers(3, 30)), draw(st.integers(1, 3)), np.random.default_rng(draw(st.integers(0, 1000)))
    linked = (rng.random((n, n)) < draw(st.sampled_from([0.05, 0.4]))) & ~np.eye(n, dtype=bool)
    linked[0, 1], linked[1, 0] = True, False
    g = gt.Graph(n)
    g.add_edge_list(np.argwhere(linked))
    return gb.Embedding.from_coordinates(g, rng.normal(size=(n, dim + 1)), 1 + rng.pareto(1.5, (n, 2)), beta=1.5 * dim)


def dense(embedding, softening=0):
    """The links and their probabilities, from the formula."""
    values, n, dim = embedding.values, embedding.network.n, embedding.dim
    angle = np.hypot(oracles.angles(values["pos"], values["pos"]), softening)
    product = embedding.mu * np.outer(values["kappa_out"], values["kappa_in"])
    p = 1 / (1 + (sphere_radius(n, dim) * angle / product ** (1 / dim)) ** embedding.beta)
    links = np.zeros((n, n), bool)
    links[tuple(embedding.network.edges.T)] = True
    return links, p * (1 - np.eye(n))


@given(directed_maps(), st.sampled_from([0.01, 0.8]))
def test_the_sums_leave_out_a_vertexs_own_two_ends(embedding, softening):
    at, network, everyone = embedding.bare, embedding.network, np.arange(embedding.network.n)
    links, p = dense(embedding)
    assert_allclose(embedding.probability(everyone[:, None], everyone), p, atol=1e-9)
    apart = np.argwhere((p > 1e-6) & (p < 1 - 1e-6)).T
    assert_allclose(expit(at.beta * at.closeness(*apart)), p[tuple(apart)], rtol=1e-5)
    assert embedding.log_likelihood == pytest.approx(np.log(np.where(links, p, 1 - p)).sum(), rel=1e-3)

    p, field = dense(embedding, softening)[1], Field.of(network, at.beta, map).index(at.pos, at.reach)
    options = {"density": EXACT, "seed": 0, "softening": softening}
    sums = field.sums(at.pos, at.reach, with_loss=True, **options)
    assert_allclose(sums.expected, np.r_[p.sum(axis=1), p.sum(axis=0)], rtol=1e-3, atol=1e-5)
    there = probe(field.links, at, everyone, at.pos, run=map, **options)
    assert_allclose(np.c_[there.expected, there.loss], np.c_[sums.expected, sums.loss], rtol=2e-3, atol=1e-3)

    along = np.random.default_rng(0).normal(size=at.pos.shape)
    along -= at.pos * (along * at.pos).sum(axis=1, keepdims=True)
    moved = [
        gb.Embedding.from_coordinates(
            embedding.graph,
            at.pos + h * along,
            embedding.to_frame()[["kappa_out", "kappa_in"]].to_numpy(),
            beta=at.beta,
        )
        for h in (1e-6, -1e-6)
    ]
    losses = [-np.log(np.where(links, q, 1 - q)).sum() for q in (dense(one, softening)[1] for one in moved)]
    scale = np.abs(sums.gradient * along).sum()
    assert (sums.gradient * along).sum() == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=0.01 * scale)


@given(directed_maps())
def test_rankings_follow_the_direction(embedding):
    (links, _), network, everyone = dense(embedding), embedding.network, np.arange(embedding.network.n)
    is_open = ~links & ~np.eye(network.n, dtype=bool)
    assert set(map(tuple, sample_non_links(network, 10_000, np.random.default_rng(0)))) == set(
        map(tuple, np.argwhere(is_open))
    )
    score = np.where(is_open, embedding.for_ranking.probability(everyone[:, None], everyone), -1)
    assert_allclose(embedding.predict_links(2).score, np.sort(score.ravel())[::-1][: min(2, is_open.sum())])
    own = embedding.predict_links(100, source=1)
    assert set(own.source) == {1} and set(own.target) == set(np.flatnonzero(is_open[1]))

    p, precisions = dense(embedding)[1], []
    for source in np.flatnonzero(links.any(axis=1)):
        others = np.delete(everyone, source)
        hits = links[source, others][np.argsort(-p[source, others])]
        precisions.append((np.cumsum(hits) / np.arange(1, len(hits) + 1))[hits].mean())
    assert gb.evaluate.reconstruction(embedding).mean_average_precision == pytest.approx(np.mean(precisions))


@pytest.mark.parametrize("nu", [-1, -0.4, 0, 0.6, 1])
def test_both_directions_come_with_the_models_chances(nu):
    g = gb.generate_directed_sd(9, mean_degree=3.5, reciprocity=nu, rng=1)
    embedding, drawn = gb.Embedding.from_coordinates(g), np.zeros((1500, 9, 9))
    for seed, links in enumerate(drawn):
        np.add.at(links, tuple(embedding.bare.draw_links(seed).T), 1)
    p = dense(embedding)[1]
    both = (
        (1 - nu) * p * p.T + nu * np.minimum(p, p.T)
        if nu >= 0
        else (1 + nu) * p * p.T - nu * np.maximum(0, p + p.T - 1)
    )
    for found, chance in ((drawn, p), (drawn * drawn.swapaxes(1, 2), both)):
        assert (np.abs(found.mean(axis=0) - chance) <= 4.5 * np.sqrt(chance * (1 - chance) / 1500) + 1e-3).all()
    assert embedding.reciprocity == nu and g.is_directed() and drawn.max() == 1


@pytest.mark.parametrize("nu", [-0.5, 0.6])
def test_a_planted_network_comes_back(nu):
    g = gb.generate_directed_sd(1000, reciprocity=nu, rng=1)
    result = gb.embed(g, directed=True, rng=1)
    assert result.reciprocity == pytest.approx(nu, abs=0.1) and result.beta == pytest.approx(4, rel=0.1)
    assert gb.evaluate.alignment(result, gb.Embedding.from_coordinates(g)).median_angle < 0.08
    for end in ("kappa_out", "kappa_in"):
        assert np.corrcoef(np.log(g.vp[end].a), np.log(getattr(result, end).a))[0, 1] > 0.6


@pytest.fixture(scope="module")
def worm():
    return gb.embed(gt.Graph(collection.data["celegansneural"]), directed=True, n_maps=2, rng=1)


def test_a_real_map_has_the_degrees_and_its_samples_the_returned_links(worm):
    links, p = dense(worm)
    for axis in (0, 1):
        degree = links.sum(axis=axis)
        assert np.quantile(np.abs(p.sum(axis=axis) / np.maximum(degree, 1) - 1)[degree > 0], 0.98) < 0.02
    samples = [worm.sample(seed) for seed in range(5)]
    shares = [returned_share(one.get_edges(), 297) for one in samples]
    assert samples[0].is_directed() and np.mean(shares) == pytest.approx(
        (links & links.T).sum() / links.sum(), abs=0.02
    )
    assert np.corrcoef(samples[0].get_in_degrees(range(297)), links.sum(axis=0))[0, 1] > 0.9

    check = gb.evaluate.validation(worm, n_surrogates=20, rng=1)
    assert_allclose(check.totals["mean"], check.totals.real, rtol=0.15)
    assert check.totals.real["returned links"] == pytest.approx((links & links.T).sum() / links.sum())
    assert check.link_probability.pairs.sum() == pytest.approx(297 * 296)
    at_least_one = check.degree.query("degree == 1").set_index("side").real
    assert at_least_one.to_dict() == pytest.approx({"out": links.any(axis=1).mean(), "in": links.any(axis=0).mean()})
    gb.plot.validation(check)
    assert worm.maps[1].reciprocity == pytest.approx(worm.reciprocity, abs=0.2) and worm.uncertainty.a.all()


def test_samples_keep_the_returned_links_where_the_optimum_would_lose_them():
    g = gb.generate_directed_sd(600, mean_degree=4, reciprocity=0.4, rng=1)
    result = gb.embed(g, directed=True, rng=1)
    shares = [returned_share(result.sample(seed).get_edges(), 600) for seed in range(8)]
    assert np.mean(shares) == pytest.approx(returned_share(result.network.edges, 600), abs=0.02)


def test_many_vertices_without_in_links_leave_the_degrees_right():
    result = gb.embed(collection.data["serengeti-foodweb"], directed=True, rng=1)
    links, p = dense(result)
    assert np.abs(p.sum(axis=1) / np.maximum(links.sum(axis=1), 1) - 1)[links.any(axis=1)].mean() < 0.006
    assert np.abs(p.sum(axis=0) / np.maximum(links.sum(axis=0), 1) - 1)[links.any(axis=0)].mean() < 0.006


@pytest.mark.parametrize("suffix", [".gt", ".graphml", "pickle"])
def test_a_directed_map_is_stored(worm, suffix, tmp_path):
    if suffix == "pickle":
        reopened = pickle.loads(pickle.dumps(worm))
    else:
        gb.save_graph(worm.store(worm.graph.copy()), tmp_path / f"map{suffix}")
        reopened = gb.Embedding.from_graph(gt.load_graph(str(tmp_path / f"map{suffix}")))
    assert str(reopened) == str(worm) and "2,345 directed links" in str(worm)
    assert_array_equal(dense(reopened)[1], dense(worm)[1])


def test_a_stored_map_notices_a_link_turned_round():
    g = gb.generate_directed_sd(40, mean_degree=3, reciprocity=-1, rng=1)
    result = gb.Embedding.from_coordinates(g)
    with pytest.raises(ValueError, match="lacks its vertices or links"):
        result.store(gt.Graph(gt.GraphView(g, reversed=True), prune=True))
    links, _ = dense(result)
    g.add_edge(*np.argwhere(links.T & ~links)[0])
    assert len(gb.Embedding.from_graph(result.store()).network.edges) == links.sum()


def test_what_has_no_direction_says_so(worm, tmp_path):
    for call in (lambda: gb.evaluate.greedy_routing(worm), lambda: worm.to_mercator(tmp_path / "map.inf_coord")):
        with pytest.raises(ValueError, match="has no direction"):
            call()
    with pytest.raises(ValueError, match="needs a directed graph"):
        gb.embed(collection.data["karate"], directed=True)
    with pytest.raises(ValueError, match="one-mode"):
        gb.fit_link_predictor(gb.datasets.southern_women(), directed=True)
    for g, is_named in (
        (worm.graph, True),
        (gb.unipartite_graph([(0, 1), (1, 0), (1, 2)]), True),
        (gb.unipartite_graph([(0, 1), (1, 0)]), False),
    ):
        assert ("directed=True" in str(gb.embed(g, max_steps=0, beta=3, rng=1))) == is_named


ARCS = {("a", "b", 2), ("b", "a", 5), ("b", "c", 1)}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("links.csv", "source,target,weight\na,b,2\nb,a,5\nb,c,1\n"),
        ("matrix.csv", ",a,b,c\na,0,2,0\nb,5,0,1\nc,0,0,0\n"),
        ("arcs.net", '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Arcs\n2 1 3\n2 3 1\n*Edges\n1 2 2\n'),
    ],
)
def test_readers_keep_the_direction(save, name, content):
    graphs = [gb.load_unipartite(save(content, name), directed=True), gb.unipartite_graph(sorted(ARCS), directed=True)]
    graphs += [
        gb.unipartite_graph(one, directed=True)
        for one in (graphs[0], nx.DiGraph([(u, v, {"weight": w}) for u, v, w in ARCS]))
    ]
    for g in graphs:
        assert g.is_directed() and {(g.vp.name[u], g.vp.name[v], w) for u, v, w in g.iter_edges([g.ep.weight])} == ARCS


def test_undirected_sources_are_refused(save):
    with pytest.raises(ValueError, match="declared undirected"):
        gb.unipartite_graph(nx.path_graph(3), directed=True)
    with pytest.raises(ValueError, match="declared undirected"):
        gb.load_unipartite(save("% sym unweighted\n1 2\n2 3\n", "out.test"), directed=True)


@given(directed_maps())
def test_directed_scores_equal_their_matrix_forms(embedding):
    network, links = embedding.network, dense(embedding)[0].astype(float)
    out, into, either = links.sum(axis=1), links.sum(axis=0), np.maximum(np.maximum(links, links.T).sum(axis=0), 1)

    def ease(matrix):
        inverse = np.linalg.inv(matrix.T @ matrix + 10 * out.mean() * np.eye(network.n))
        return matrix - matrix @ inverse / inverse.diagonal()

    expected = {
        "onward": links / either @ links,
        "backward": (links / either @ links).T,
        "shared targets": links / either @ links.T,
        "shared sources": links.T / either @ links,
        "directed L3": links / np.sqrt(np.maximum(into, 1)) @ links.T / np.sqrt(np.maximum(out, 1)) @ links,
        "directed EASE": ease(links),
        "directed EASE of sources": ease(links.T).T,
        "reverse link": links.T,
        "target's in-degree": np.tile(into, (network.n, 1)),
        "source's returned": np.tile((links * links.T).sum(axis=0) / (into + 1), (network.n, 1)).T,
    }
    pairs = sample_non_links(network, 1000, np.random.default_rng(0))
    table = Scores(network, None, None, 0).of(pairs, map)
    for name, matrix in expected.items():
        assert_allclose(table[name], matrix[tuple(pairs.T)], rtol=1e-4, atol=1e-5, err_msg=name)


@given(directed_maps())
def test_a_directed_newcomer_is_folded_in_as_a_source(embedding):
    network, links, new = embedding.network, dense(embedding)[0].astype(float), np.eye(embedding.network.n)[1]
    scores = NewcomerScores.of_vertex(Scores(network, None, embedding.bare, 0), [1], None, None, None)
    targets, penalty = np.flatnonzero(new == 0), 10 * links.sum() / network.n * np.eye(network.n)
    table, inverse = scores.of(np.c_[0 * targets + network.n, targets], map), np.linalg.inv(links.T @ links + penalty)
    assert_allclose(table["directed EASE"], (-new @ inverse / inverse.diagonal())[targets], atol=1e-5)
    assert_allclose(table["directed EASE of sources"], (new @ inverse @ links.T @ links)[targets], atol=1e-5)

    links = np.maximum(links, links.T)
    inverse = np.linalg.inv(links @ links + 10 * links.sum() / network.n * np.eye(network.n))
    both_ways = (new @ inverse @ links @ links - new @ inverse / inverse.diagonal()) / 2
    assert_allclose(table["EASE"], both_ways[targets], atol=1e-5)


def test_every_missing_reverse_link_is_a_candidate():
    network = read_network(gb.generate_directed_sd(300, rng=1), directed=True)
    reverse = network.edges[~network.is_among(network.edges[:, ::-1], network.edges), ::-1]
    assert network.is_among(reverse, Scores(network, None, None, 0).candidates(np.arange(300), 1, map)).all()


def test_the_predictor_finds_missing_reverse_links():
    network = read_network(gb.generate_directed_sd(900, mean_degree=6, reciprocity=0.9, rng=1), directed=True)
    seen, hidden = split_links(network, 0.1, np.random.default_rng(0))
    predictor = gb.fit_link_predictor(seen.with_edges(seen.edges), directed=True, rng=1)
    top = predictor.predict_links(len(hidden))[["source", "target"]].to_numpy()
    assert network.is_among(top, hidden).mean() > 0.3 and network.is_among(top[:, ::-1], seen.edges).mean() > 0.3
    one_way = seen.edges[~network.is_among(seen.edges[:, ::-1], seen.edges)][0]
    assert predictor.probability(*one_way) == 1 > predictor.probability(*one_way[::-1])
    assert set(predictor.predict_links(5, source=3).source) == {3}
    assert len(predictor.predict_newcomer([3, 4], 5)) == 5


def test_link_prediction_scores_ordered_pairs():
    result = gb.evaluate.link_prediction(collection.data["celegansneural"], directed=True, rng=1)
    table = result.to_frame()
    assert result.n_test + result.n_dropped == 234 and table.auc.idxmax() == "predictor" and (table.auc > 0.7).all()


def test_the_commands(tmp_path, capsys):
    edges, table = str(tmp_path / "edges.csv"), str(tmp_path / "map.csv")
    words = ["generate", "directed-sd", "-n", "60", "--beta", "4", "--mean-degree", "5", "--reciprocity", "0.5"]
    assert main([*words, "--seed", "1", "-o", edges]) == 0
    count = len(pd.read_csv(edges))
    assert main(["embed", edges]) == 0 and "--directed keeps" in capsys.readouterr().out
    assert main(["embed", edges, "--directed", "-o", table]) == 0 and "kappa_in" in pd.read_csv(table)
    assert main(["predict-links", edges, "--directed"]) == 0
    printed = capsys.readouterr()
    assert f"{count} directed links" in printed.out and f"{count} directed links" in printed.err
