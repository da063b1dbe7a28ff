"""The measures other than link prediction, against brute force and planted truth."""

import pickle

import graph_tool
import networkx as nx
import numpy as np
import oracles
import pandas as pd
import pytest
import scipy.sparse as sp
from graph_tool import Graph, GraphView
from graph_tool.clustering import local_clustering
from graph_tool.spectral import adjacency
from hypothesis import given
from planted import small_maps
from sklearn import metrics

import gt_backbone as gb
from gt_backbone.evaluate import communities, model_check
from gt_backbone.runtime.seeds import as_generator

evaluate = gb.evaluate


@pytest.fixture(scope="module")
def planted():
    g = gb.generate_sd(400, rng=1)
    g.vp.name = g.new_vp("string", vals=[f"v{i}" for i in range(400)])
    return gb.Embedding.from_coordinates(g)


@pytest.fixture(scope="module")
def hemisphere(planted):
    return np.where(planted.values["pos"][:, 2] > 0, "north", "south")


def test_f_score_counts_noise_among_the_tested():
    g = gb.generate_mixture(150, 80, 80, mean_degree=5, rng=1)
    backbone = gb.geometric_backbone(g, n_surrogates=100, rng=1)
    tested = np.isfinite(backbone.pvalue.a)
    assert 0 < tested.sum() < 160
    curve = evaluate.f_score_curve(backbone, percentiles=[70, 95])
    for row, alpha in zip(curve.itertuples(), (0.3, 0.05), strict=True):
        truth, called = g.vp.geometric.a[tested] == 0, backbone.at(alpha).noise.a[tested] == 1
        assert row.f_score == pytest.approx(metrics.f1_score(truth, called))
        wrongly, missed, found = metrics.confusion_matrix(truth, called).ravel()[1:]
        assert (row.false_positives, row.false_negatives, row.true_positives) == (wrongly, missed, found)
    assert evaluate.f_score(backbone, g.vp.geometric) == curve.f_score[1]
    with pytest.raises(ValueError, match="truth must be true or 1"):
        evaluate.f_score(backbone, g.vp.kappa)
    with pytest.raises(ValueError, match="as in 95"):
        evaluate.f_score_curve(backbone, percentiles=[0.95])


def test_classification_finds_planted_labels_and_not_shuffled_ones(planted, hemisphere):
    result = evaluate.node_classification(planted, hemisphere, n_splits=20, rng=1)
    assert result.accuracy > 0.93
    assert result.baseline == pytest.approx(0.5, abs=0.06)
    assert pickle.loads(pickle.dumps(result)) == result


def test_classification_matches_by_name_and_skips_missing_labels(planted, hemisphere):
    by_name = pd.Series(hemisphere, [f"v{i}" for i in range(400)]).iloc[:99:-1]
    in_order = [None] * 50 + [""] * 50 + hemisphere[100:].tolist()
    result = evaluate.node_classification(planted, by_name, rng=1)
    assert result == evaluate.node_classification(planted, in_order, rng=1)
    assert result.n_labelled == 300
    with pytest.raises(ValueError, match="4 vertices have a label"):
        evaluate.node_classification(planted, by_name[:4])


def test_accuracy_table_uses_the_same_splits(planted, hemisphere):
    table = evaluate.accuracy_table({"a": planted, "b": planted}, {"x": hemisphere, "y": np.arange(400) % 4}, rng=1)
    assert table.loc["a"].equals(table.loc["b"])
    assert table.x["a"] > 0.9 > 0.4 > table.y["a"]


def test_concentration(planted, hemisphere, monkeypatch):
    pos = planted.values["pos"]
    nearest = np.argsort(oracles.angles(pos, pos), axis=1)[:, 1:41]
    by_chance = ((hemisphere[:, None] == hemisphere).sum(axis=1) - 1) / 399
    expected = np.mean((hemisphere[nearest] == hemisphere[:, None]).mean(axis=1) / by_chance)
    assert evaluate.community_concentration(planted, hemisphere) == pytest.approx(expected)
    assert evaluate.community_concentration(planted, np.arange(400) % 5) == pytest.approx(1, abs=0.1)
    monkeypatch.setattr(communities, "_SAMPLE", 200)
    assert evaluate.community_concentration(planted, hemisphere, rng=1) == pytest.approx(expected, abs=0.1)
    with pytest.raises(ValueError, match="no two vertices share"):
        evaluate.community_concentration(planted, np.arange(400))


@pytest.mark.parametrize("sample", [3000, 200])
def test_feature_labels_recover_clumps(planted, monkeypatch, sample):
    monkeypatch.setattr(communities, "_SAMPLE", sample)
    clump = np.arange(400) % 6
    pos = np.r_[np.eye(3), -np.eye(3)][clump] + 0.05 * np.random.default_rng(1).normal(size=(400, 3))
    labels = evaluate.feature_labels(gb.Embedding.from_coordinates(planted.graph, pos), rng=1)
    assert metrics.adjusted_rand_score(clump, labels.a) == 1


def test_feature_labels_need_features_or_a_map(planted):
    with pytest.raises(ValueError, match="either a graph and its features"):
        evaluate.feature_labels(planted.graph)


def test_topology_labels_recover_blocks_on_a_view():
    g = Graph(np.array(nx.planted_partition_graph(4, 30, 0.5, 0.01, seed=1).edges), directed=True)
    view = GraphView(g, vfilt=np.arange(120) >= 10)
    labels = evaluate.topology_labels(view, rng=1).fa
    assert metrics.adjusted_rand_score(np.arange(10, 120) // 30, labels) == 1
    assert np.bincount(labels).tolist() == [30, 30, 30, 20]


def test_topology_labels_ignore_threads_and_keep_the_users_stream(planted):
    def run(threads, seed):
        graph_tool.seed_rng(7)
        with graph_tool.openmp_context(nthreads=threads, thresh=0):
            labels = evaluate.topology_labels(planted.graph, rng=seed)
        return labels.a.tolist(), as_generator(None).random()

    assert run(1, 1)[0] == run(2, 1)[0]
    assert run(1, 1)[1] == run(1, 2)[1]


@given(small_maps())
def test_feature_correlation(embedding):
    linked = adjacency(embedding.graph).toarray() > 0
    features = np.random.default_rng(len(linked)).poisson(0.5, (len(linked), 5)) * 1.0
    features[:2, 0] = 1
    cosine, pairs = metrics.pairwise.cosine_similarity(features), ~np.eye(len(linked), dtype=bool)
    expected = 1 - cosine[pairs & ~linked].mean() / cosine[linked].mean()
    for form in (features, sp.csr_array(features)):
        assert evaluate.feature_correlation(embedding.graph, form) == pytest.approx(expected, abs=1e-9)


def test_nmi_zscore(planted, hemisphere):
    names = [f"v{i}" for i in range(400)]
    parity = planted.graph.new_vp("int", vals=np.arange(400) % 2)
    same = evaluate.nmi_zscore(pd.Series(hemisphere, names), pd.Series(hemisphere, names)[:99:-1], rng=1)
    assert (same.nmi, same.n_labelled) == (pytest.approx(1), 300)
    assert same.zscore > 50
    unrelated = evaluate.nmi_zscore(pd.Series(hemisphere, names)[::-1], parity, rng=1)
    assert unrelated.nmi == pytest.approx(metrics.normalized_mutual_info_score(hemisphere, parity.a))
    assert abs(unrelated.zscore) < 4
    assert np.isnan(evaluate.nmi_zscore(["a"] * 4, [1, 2, 1, 2]).zscore)
    with pytest.raises(ValueError, match="a row for each of the 3"):
        evaluate.nmi_zscore([1, 2, 3], [1, 2])


@given(small_maps())
def test_greedy_routing(embedding):
    g = nx.Graph(embedding.graph.get_edges().tolist())
    stretches, n_pairs = [], 0
    for target, lengths in nx.all_pairs_shortest_path_length(g):
        distance = dict(zip(g, embedding.distance(list(g), target), strict=True)) | {target: -1}
        for source in set(lengths) - {target}:
            path, n_pairs = [source], n_pairs + 1
            while path[-1] != target and path[-1] not in path[:-1]:
                path.append(min(sorted(g[path[-1]]), key=distance.get))
            stretches += [(len(path) - 1) / lengths[source]] * (path[-1] == target)
    result = evaluate.greedy_routing(embedding, rng=1)
    assert (result.n_pairs, result.is_sampled) == (n_pairs, False)
    assert (result.success_rate, result.stretch) == pytest.approx((len(stretches) / n_pairs, np.mean(stretches)))


def test_alignment_matches_names_and_undoes_a_reflection(planted):
    order = np.random.default_rng(1).permutation(400)[:300]
    g = Graph([(0, 299)], directed=False)
    g.vp.name = g.new_vp("string", vals=[f"v{i}" for i in order])
    mirror = np.eye(3) - 2 / 3
    other = gb.Embedding.from_coordinates(g, planted.values["pos"][order] @ mirror, np.ones(300), beta=3)
    result = evaluate.alignment(planted, other)
    np.testing.assert_allclose(result.rotation, mirror, atol=1e-12)
    assert set(result.angles.index) == set(g.vp.name)
    assert result.mean_angle < 1e-12
    unrelated = gb.Embedding.from_coordinates(planted.graph, planted.values["pos"][::-1])
    assert evaluate.alignment(planted, unrelated).median_angle > 1.3
    with pytest.raises(ValueError, match="same dimension"):
        evaluate.alignment(planted, gb.Embedding.from_coordinates(gb.generate_sd(50, dim=1, rng=2)))


def test_validation_measures_the_real_network(planted):
    g, result = planted.graph, evaluate.validation(planted, n_surrogates=10, rng=1)
    links = adjacency(g).toarray()
    degree, clustering = links.sum(axis=1), local_clustering(g).a
    np.testing.assert_allclose(result.degree.real, [(degree >= k).mean() for k in result.degree.degree])
    assert result.totals.real["mean clustering"] == pytest.approx(clustering[degree > 1].mean())
    assert result.clustering.set_index("degree").real[4] == pytest.approx(clustering[degree == 4].mean())
    assert result.neighbour_degree.set_index("degree").real[4] == pytest.approx(
        (links[degree == 4] @ degree).mean() / 4
    )
    assert (result.link_probability.pairs.sum(), result.link_probability.links.sum()) == (79_800, g.num_edges())


def test_validation_tells_the_planted_map_from_a_wrong_one(planted):
    right = evaluate.validation(planted, n_surrogates=30, rng=1)
    np.testing.assert_allclose(right.totals["mean"], right.totals.real, rtol=0.08)
    full = right.link_probability.query("links > 50")
    np.testing.assert_allclose(full.observed, full.model, rtol=0.3)
    shuffled = gb.Embedding.from_coordinates(planted.graph, planted.values["pos"][::-1])
    assert evaluate.validation(shuffled, n_surrogates=2, rng=1).link_probability.observed.iloc[-5:].mean() < 0.5


def test_sampled_pair_counts_agree_with_exact_ones_for_any_n_jobs(planted, monkeypatch):
    exact = evaluate.validation(planted, n_surrogates=1, rng=1).link_probability
    monkeypatch.setattr(model_check, "_UNIFORM_PAIRS", 10_000)
    one, two = (evaluate.validation(planted, n_surrogates=50, rng=1, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert one.link_probability.equals(two.link_probability)
    assert one.clustering.equals(two.clustering)
    np.testing.assert_allclose(one.link_probability.query("links > 0").pairs, exact.query("links > 0").pairs, rtol=0.15)


def test_two_mode_validation_uses_c3():
    g = gb.generate_bipartite_sd(150, 100, rng=1)
    result = evaluate.validation(gb.Embedding.from_coordinates(g), n_surrogates=20, rng=1)
    c3, degree = gb.bipartite_clustering(g).a, g.get_total_degrees(g.get_vertices())
    on_b = result.clustering.query("side == 'side B' and degree == 4").real.item()
    assert on_b == pytest.approx(c3[(degree == 4) & (g.vp.side.a == 1)].mean())
    assert result.totals["mean"]["mean C3"] == pytest.approx(np.nanmean(c3), rel=0.1)
    assert result.link_probability.pairs.sum() == 15_000


@pytest.mark.parametrize("measure", ["validation", "greedy_routing", "f_score"])
def test_a_graph_in_place_of_a_result_is_refused(planted, measure):
    with pytest.raises(TypeError, match="not Graph"):
        getattr(evaluate, measure)(planted.graph)


def test_feature_correlation_of_signed_features(planted):
    noise = [np.random.default_rng(seed).normal(size=(400, 20)) for seed in range(5)]
    assert max(abs(evaluate.feature_correlation(planted.graph, one)) for one in noise) < 0.1
    assert evaluate.feature_correlation(planted.graph, planted.values["pos"]) > 0.8


def test_the_band_holds_95_percent_of_the_surrogates(planted):
    links = evaluate.validation(planted, n_surrogates=400, rng=1).totals.loc["links"]
    p = planted.probability(np.arange(400)[:, None], np.arange(400))
    assert links.high - links.low == pytest.approx(2 * 1.96 * np.sqrt((p * (1 - p)).sum() / 2), rel=0.12)


def test_more_voters_outvote_wrong_labels(planted, hemisphere):
    noisy = (hemisphere == "north") ^ (np.random.default_rng(0).random(400) < 0.25)
    one, many = (evaluate.node_classification(planted, noisy, k=k, n_splits=20, rng=1).accuracy for k in (1, 15))
    assert many > one + 0.05
