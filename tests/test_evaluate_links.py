"""Link prediction, its baseline and its sampling."""

import numpy as np
import oracles
import pandas as pd
import pytest
from graph_tool import Graph, GraphView
from graph_tool.spectral import adjacency
from hypothesis import given
from hypothesis import strategies as st
from planted import small_maps
from scipy.stats import chisquare
from sklearn.metrics import ndcg_score, roc_auc_score

import gt_backbone as gb
from gt_backbone.evaluate import prediction
from gt_backbone.graphs.arrays import build_graph
from gt_backbone.graphs.nonlinks import sample_non_links
from gt_backbone.graphs.reading import read_one_mode

link_prediction = gb.evaluate.link_prediction


def may_link(network):
    side = network.side
    return np.triu(np.ones((network.n, network.n), bool), 1) if side is None else ~side[:, None] & side


def precision_range(scores, is_test):
    """With ties broken against the test links, at random, and for them."""
    count, scores = is_test.sum(), scores.round(9)
    last = np.sort(scores)[-count]
    above, tied = scores > last, scores == last
    sure, places, hits = is_test[above].sum(), count - above.sum(), is_test[tied].sum()
    return (
        sure + np.array([max(0, places - tied.sum() + hits), places * hits / tied.sum(), min(places, hits)])
    ) / count


@pytest.fixture(scope="module")
def g():
    return gb.generate_sd(200, beta=5, rng=1)


@pytest.fixture
def fitted(monkeypatch):
    """Records the graph and options of each embedding."""
    calls = []

    def recording(graph, features=None, **options):
        calls.append((graph, features, options))
        return gb.embed(graph, features, **options)

    monkeypatch.setattr(prediction, "embed", recording)
    return calls


@given(small_maps(), st.integers(1, 300))
def test_non_links_are_distinct_and_unlinked(embedding, count):
    network = embedding.network
    free = set(map(tuple, np.argwhere(may_link(network) & (network.adjacency.toarray() == 0))))
    drawn = list(map(tuple, sample_non_links(network, count, np.random.default_rng(1))))
    assert set(drawn) <= free
    assert len(set(drawn)) == len(drawn) == min(count, len(free))


def test_non_links_are_uniform():
    network, rng = read_one_mode(Graph([(0, 1), (0, 2), (0, 3), (4, 5)])), np.random.default_rng(1)
    counts = np.unique([sample_non_links(network, 1, rng)[0] for _ in range(1100)], axis=0, return_counts=True)[1]
    assert len(counts) == 11
    assert chisquare(counts).pvalue > 0.001


@given(small_maps(), st.data())
def test_scores_equal_brute_force(embedding, data):
    network, values = embedding.network, embedding.values
    rows = data.draw(st.sets(st.integers(0, len(network.edges) - 1), min_size=1, max_size=len(network.edges) - 1))
    test, links = network.edges[list(rows)], network.adjacency.toarray().astype(float)
    links[tuple(test.T)] = links[tuple(test.T[::-1])] = 0
    ranked = may_link(network) & (links == 0)
    is_test = network.adjacency.toarray()[ranked] > 0
    spread = links / np.maximum(links.sum(axis=0), 1)
    index = (spread @ links if network.side is None else spread @ spread @ links)[ranked]
    p = oracles.probabilities(values["pos"], values["kappa"], embedding.beta, embedding.mu, network.side)[ranked]

    result = link_prediction(embedding, scheme="complete", test_pairs=network.vertices[test[:, ::-1]], rng=1)
    low, _, high = precision_range(p, is_test)
    assert low - 1e-9 <= result.precision <= high + 1e-9
    assert result.auc == pytest.approx(roc_auc_score(is_test, p))
    assert result.baseline_precision == pytest.approx(precision_range(index, is_test)[1])
    assert result.baseline_auc == pytest.approx(roc_auc_score(is_test, index.round(9)))
    assert (result.n_test, result.auc_is_sampled, result.baseline_is_exact) == (len(test), False, True)


def test_held_out_links_are_never_seen(g, fitted):
    edges = g.get_edges()
    lonely = edges[(edges == edges[0, 0]).any(axis=1)]
    test = np.unique(np.r_[lonely, edges[::10]], axis=0)
    features = g.vp.pos.get_2d_array([0, 1]).T
    result = link_prediction(g, features, test_pairs=pd.DataFrame(test), dim=1, max_steps=5, rng=1)
    assert [options["max_steps"] for _, _, options in fitted] == [5]
    for graph, rows, _ in fitted:
        assert all(graph.edge(u, v) is None for u, v in test if {u, v} <= set(graph.get_vertices()))
        np.testing.assert_array_equal(rows, features[graph.get_vertices()])
    assert edges[0, 0] not in fitted[-1][0].get_vertices()
    assert result.n_dropped >= len(lonely)
    assert result.n_test + result.n_dropped == len(test)
    assert g.get_edges().tolist() == edges.tolist()


def test_the_complete_scheme_embeds_once_with_links_new_to_the_graph(g, fitted):
    pair = np.argwhere(np.triu(adjacency(g).toarray() == 0, 1))[:1]
    assert "measures fit" in str(link_prediction(g, scheme="complete", test_pairs=pair, max_steps=3, rng=1))
    curve = gb.evaluate.link_prediction_curve(g, scheme="complete", fractions=[0.1, 0.5], max_steps=3, rng=1)
    assert [graph.num_edges() for graph, _, _ in fitted] == [g.num_edges() + 1, g.num_edges()]
    assert curve.n_test.tolist() == [round(0.1 * g.num_edges()), round(0.5 * g.num_edges())]


@pytest.mark.parametrize("two_mode", [False, True])
def test_planted_links_are_predicted_on_a_view(g, two_mode):
    graph = gb.generate_bipartite_sd(100, 100, beta=3, rng=1) if two_mode else g
    result = link_prediction(GraphView(graph, vfilt=np.arange(200) % 20 > 0), rng=1)
    assert result.auc > 0.88
    assert min(result.precision, result.baseline_precision) > 0.1


def test_any_n_jobs_gives_the_same_result(g):
    view, options = GraphView(g, vfilt=np.arange(200) > 4), {"max_steps": 20, "rng": 1}
    alone = link_prediction(view, n_jobs=1, **options)
    assert link_prediction(view, n_jobs=2, **options) == alone


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fraction": 1}, "strictly between"),
        ({"fraction": 1e-6}, "hide at least one"),
        ({"scheme": "second"}, "scheme must be one of"),
        ({"k": 0}, "k must"),
        ({"test_pairs": [(1, 1)]}, "one vertex twice"),
        ({"test_pairs": [(1, 2, 3)]}, "two vertices in each"),
        ({"test_pairs": [1, 2]}, "two vertices in each"),
        ({"test_pairs": []}, "two vertices in each"),
        ({"test_pairs": [(1, 900)]}, "no row of test_pairs"),
    ],
)
def test_bad_arguments(g, options, message):
    with pytest.raises(ValueError, match=message):
        link_prediction(g, **options)


def test_nothing_to_predict(g):
    with pytest.raises(ValueError, match="as happens in a tree"):
        link_prediction(Graph([(i, i + 1) for i in range(30)]), rng=1)
    with pytest.raises(ValueError, match="scheme='complete'"):
        link_prediction(gb.Embedding.from_coordinates(g), scheme="held-out")


def test_recall_and_ndcg_follow_each_sources_list(g):
    planted, test = gb.Embedding.from_coordinates(g), g.get_edges()[::7]
    row = link_prediction(planted, test_pairs=test, k=5, rng=1).to_frame().loc["map"]
    is_test = adjacency(build_graph(200, test)).toarray() > 0
    p = np.where(
        (adjacency(g).toarray() > 0) & ~is_test, -1, planted.probability(np.arange(200)[:, None], np.arange(200))
    )
    is_test, p = is_test[is_test.any(axis=1)], p[is_test.any(axis=1)]
    hits = np.take_along_axis(is_test, np.argsort(-p, axis=1)[:, :5], axis=1).sum(axis=1)
    assert (row.recall, row.ndcg) == pytest.approx((np.mean(hits / is_test.sum(axis=1)), ndcg_score(is_test, p, k=5)))


def test_candidates_give_the_baselines_their_exact_precision(g, monkeypatch):
    planted = gb.Embedding.from_coordinates(g)
    exact = link_prediction(planted, rng=1).to_frame()
    monkeypatch.setattr("gt_backbone.evaluate.contest._ALL_PAIRS_UP_TO", 0)
    np.testing.assert_allclose(link_prediction(planted, rng=1).to_frame().precision, exact.precision)
    assert list(exact.index) == ["map", "resource allocation", "L3", "EASE", "popularity"]


def test_the_dimension_can_be_chosen_with_features():
    g = gb.generate_sd(80, rng=1)
    features = g.vp.pos.get_2d_array([0, 1, 2]).T
    assert gb.evaluate.link_prediction(g, features, dim="auto", scheme="complete", rng=1).auc > 0.9
