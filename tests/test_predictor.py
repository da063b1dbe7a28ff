"""The link predictor: its scores against dense twins, what it may see, and how well it does."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from planted import small_maps
from sklearn.linear_model import LogisticRegression

import gt_backbone as gb
from gt_backbone.graphs.arrays import build_graph, is_among
from gt_backbone.graphs.nonlinks import sample_non_links, split_links
from gt_backbone.graphs.reading import read_network
from gt_backbone.prediction import fit
from gt_backbone.prediction.combiner import _regression
from gt_backbone.prediction.paths import Paths, _strongest
from gt_backbone.prediction.ridge import Ridge
from gt_backbone.prediction.scores import Scores


@given(small_maps())
def test_scores_equal_their_matrix_forms(embedding):
    network = embedding.network
    links, degree = network.adjacency.toarray().astype(float), network.degree
    share, root = links / np.maximum(degree, 1), links / np.sqrt(np.maximum(degree, 1))
    core = (degree > 0) & (True if network.side is None else network.side == (2 * network.side.sum() <= network.n))
    inverse = np.linalg.inv(links[:, core].T @ links[:, core] + 10 * degree.mean() * np.eye(core.sum()))
    ease = np.zeros_like(links)
    ease[:, core] = links[:, core] @ (np.eye(core.sum()) - inverse / inverse.diagonal())
    expected = {
        "L3": root @ root @ links,
        "paths of three": links @ links @ links,
        "allocation over three": share @ share @ links,
        "EASE": (ease + ease.T) / np.maximum(core[:, None] * 1 + core, 1),
    }
    if network.side is None:
        expected |= {"resource allocation": share @ links, "common neighbours": links @ links}
    pairs = sample_non_links(network, 1000, np.random.default_rng(0))
    table = Scores(network, None, None, 0).of(pairs, map)
    for name, matrix in expected.items():
        assert_allclose(table[name], matrix[tuple(pairs.T)], rtol=1e-4, atol=1e-5, err_msg=name)


@pytest.fixture(scope="module", params=["one-mode", "two-mode"])
def case(request):
    """A predictor, and the links that were kept from it."""
    is_one_mode = request.param == "one-mode"
    g = (
        gb.generate_sd(1500, beta=5, mean_degree=16, rng=1)
        if is_one_mode
        else gb.generate_bipartite_sd(700, 700, dim=2, beta=5, mean_degree=17, rng=1)
    )
    seen, hidden = split_links(read_network(g), 0.1, np.random.default_rng(0))
    return gb.fit_link_predictor(seen.with_edges(seen.edges), rng=1), hidden


def test_it_beats_resource_allocation_and_is_calibrated(case):
    predictor, hidden = case
    links = predictor.predict_links(3 * len(hidden))
    is_hidden = is_among(links[["source", "target"]].to_numpy(), hidden, predictor.network.n)
    assert is_hidden[: len(hidden)].mean() > 1.1 * predictor.held_out.baseline_precision
    # Later parts are longer, so that each holds about a hundred hidden links or more.
    for part in np.split(np.arange(len(links)), [len(hidden) // 2, len(hidden), 2 * len(hidden)]):
        assert links.probability[part].mean() == pytest.approx(is_hidden[part].mean(), rel=0.25, abs=0.03)
    assert all(words in str(predictor) for words in ("precision", "resource allocation", "what mattered"))


def test_lists_agree_with_probability_and_hold_the_exact_best(case):
    predictor, _ = case
    links, everyone = (
        predictor.predict_links(5, side=None if predictor.network.side is None else "A", per_source=True),
        np.arange(predictor.network.n),
    )
    assert_allclose(predictor.probability(links.target, links.source), links.probability)
    p = np.where(predictor.network.adjacency[:40].toarray(), 0, predictor.probability(everyone[:40, None], everyone))
    assert np.isclose(links.probability[:200], -np.sort(-p, axis=1)[:, :5].ravel()).mean() > 0.9
    assert predictor.probability(*predictor.network.edges[0]) == 1 and predictor.probability(3, 3) == 0


@given(st.lists(st.tuples(st.integers(-2, 6), st.integers(1, 5)), max_size=40), st.integers(0, 60))
def test_the_strongest_scores_are_those_that_a_sort_finds(entries, budget):
    scores, costs = np.array(entries, float).reshape(-1, 2).T.copy()
    order = np.argsort(-scores, kind="stable")
    expected = order[(np.cumsum(costs[order]) - costs[order] < budget) & (scores[order] > 0)]
    chosen = np.empty(len(scores), int)
    assert sorted(chosen[: _strongest.py_func(scores, costs, budget, chosen)]) == sorted(expected)


def test_the_partners_are_the_best_unlinked_pairs():
    network = read_network(gb.generate_sd(150, rng=1))
    paths, ridge, everyone = Paths(network), Ridge(network, 10), np.arange(150)
    for source in np.flatnonzero(network.degree > 2)[:20]:
        others = np.setdiff1d(everyone, [source, *network.adjacency[[source]].indices])
        pairs, asked = np.c_[np.full(len(others), source), others], (np.array([0, source]), np.array([1, 3]))
        by_path, by_ridge = (
            found[found[:, 0] == source][-6:] for found in (paths.partners(*asked), ridge.partners(*asked))
        )
        for found, column in (by_path[:3], 1), (by_path[3:], 3):
            assert_allclose(np.sort(paths.scores(found)[:, column]), np.sort(paths.scores(pairs)[:, column])[-3:])
        explained = ridge._weights[ridge._place[network.adjacency[[source]].indices]].sum(axis=0)
        assert set(by_ridge[-3:, 1]) == set(ridge._core[np.argsort(explained * np.isin(ridge._core, others))[-3:]])


def test_the_regression_is_scikit_learns():
    rng = np.random.default_rng(0)
    inputs, weight = rng.standard_normal((2000, 3)), rng.uniform(1, 5, 2000)
    is_link = rng.logistic(inputs @ [2, -1, 0]) > 0
    expected = LogisticRegression(C=1 / 30, fit_intercept=False, tol=1e-9).fit(inputs, is_link, weight).coef_[0]
    assert_allclose(_regression(inputs, 0, is_link, weight, np.full(3, 30.0)), expected, atol=1e-3)


def test_the_credit_goes_to_what_made_the_links():
    assert "what mattered: degrees" in str(gb.fit_link_predictor(gb.generate_bipartite_scm(400, 400, rng=1), rng=1))
    assert "what mattered: the map" in str(gb.fit_link_predictor(gb.generate_sd(1000, rng=1), rng=1))


def test_it_pickles(case):
    predictor, _ = case
    data = pickle.dumps(predictor)
    assert pickle.loads(data).predict_links(9, source=4).equals(predictor.predict_links(9, source=4))
    assert len(data) < 2_000_000


def test_no_hidden_link_reaches_a_score_a_start_or_a_map(monkeypatch):
    """Whatever was hidden, the same seen links and seed give the same scores. Only the labels differ."""
    g, calls, examples = gb.generate_sd(60, mean_degree=6, rng=1), [], fit._examples
    features = np.random.default_rng(0).random((60, 4))

    def recording(scores, whole, hidden, *rest):
        calls.append((scores, hidden))
        return examples(scores, whole, hidden, *rest)

    monkeypatch.setattr(fit, "_examples", recording)
    monkeypatch.setattr(fit, "_MOST_SPLITS", 2)
    gb.fit_link_predictor(g, features, rng=1, n_jobs=1)
    assert [len(hidden) > 0 for _, hidden in calls] == [False, True, True]
    for scores, hidden in calls[1:]:
        assert not is_among(hidden, scores.network.edges, 60).any()
        unaware = read_network(build_graph(60, scores.network.edges))
        again = Scores.with_map(unaware, scores.features, scores.seed, map)
        assert_array_equal(again.at.pos, scores.at.pos)
        assert again.of(hidden, map).equals(scores.of(hidden, map))


def test_on_a_random_graph_it_claims_no_skill():
    g = build_graph(400, np.random.default_rng(0).integers(400, size=(4000, 2)))
    assert gb.fit_link_predictor(g, rng=1).held_out.auc < 0.58


def test_a_vertex_with_features_and_no_links_gets_predictions():
    rng, group = np.random.default_rng(0), np.arange(300) % 10
    linked = np.triu((group[:, None] == group) & (rng.random((300, 300)) < 0.12), 1)
    linked[:10] = False
    predictor = gb.fit_link_predictor(build_graph(300, np.argwhere(linked)), np.eye(10)[group], rng=1)
    links = predictor.predict_links(5, source=range(10), per_source=True)
    assert (group[links.source] == group[links.target]).mean() > 0.9


@pytest.mark.parametrize("pairs", [[(0, 1)], [(0, 1), (1, 2)], [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4)]])
def test_a_tiny_graph_gets_a_fixed_combination(pairs):
    predictor = gb.fit_link_predictor(gb.unipartite_graph(pairs), rng=1)
    links = predictor.predict_links(1)
    assert "too small to learn from" in str(predictor) and links.probability.between(0, 1).all()
    assert links[["source", "target"]].to_numpy().tolist() == {1: [], 2: [["0", "2"]], 6: [["0", "3"]]}[len(pairs)]


@pytest.mark.parametrize("pairs", [[(0, leaf) for leaf in range(1, 80)], [(i, i + 1) for i in range(80)]])
def test_a_star_and_a_path_give_finite_probabilities(pairs):
    assert gb.fit_link_predictor(gb.unipartite_graph(pairs), rng=1).predict_links(5).probability.between(0, 1).all()


@pytest.mark.parametrize("shape", [(3, 600), (600, 3)])
def test_the_sample_of_a_large_network_does_not_hang_on_its_few_hubs(shape, monkeypatch):
    monkeypatch.setattr("gt_backbone.prediction.fit._MOST_SOURCES", 60)
    monkeypatch.setattr("gt_backbone.prediction.fit._MOST_SPLITS", 3)
    g = gb.bipartite_graph(np.random.default_rng(0).random(shape) < 0.5)
    for seed in (0, 1):
        assert len(gb.fit_link_predictor(g, missing=0.5, rng=seed).predict_links(3)) == 3
