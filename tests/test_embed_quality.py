"""The default map is the best that we can give: converged, at any beta and dimension, and honest about its errors."""

import pickle
from dataclasses import replace

import numpy as np
import oracles
import pytest
from graph_tool import Graph, GraphView, collection
from graph_tool.topology import label_largest_component
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from planted import small_maps

import gt_backbone as gb
from gt_backbone.embedding import pipeline
from gt_backbone.embedding.features import Resemblance
from gt_backbone.embedding.jumps import better_spots
from gt_backbone.embedding.layer import Layer
from gt_backbone.embedding.start import structural_start
from gt_backbone.embedding.weighting import Weighting
from gt_backbone.geometry.field import EXACT, Field
from gt_backbone.geometry.model import limiting_mu
from gt_backbone.geometry.probes import probe
from gt_backbone.geometry.sphere import angle_between, random_positions
from gt_backbone.graphs.clustering import mean_clustering
from gt_backbone.graphs.reading import read_network


def unit_rows(features):
    return Weighting.of(features).apply(features)[0]


def giant(name):
    g = collection.data[name]
    return GraphView(g, vfilt=label_largest_component(g, directed=False))


@pytest.mark.parametrize(("name", "least", "precision"), [("lesmis", -60, 0.985), ("netscience", -143, 0.99)])
def test_cliques_converge_at_the_ceiling_and_say_so(name, least, precision):
    embedding = gb.embed(giant(name), rng=1)
    assert embedding.log_likelihood > max(least, embedding.history.log_likelihood.max() - 5)
    assert gb.evaluate.reconstruction(embedding).mean_average_precision > precision
    assert "ceiling" in str(embedding)
    with pytest.warns(UserWarning, match="ceiling"):
        gb.infer_beta(giant(name), rng=1)


def test_sixteen_dimensions_beat_the_planted_map():
    g = gb.generate_sd(300, dim=16, rng=1)
    assert gb.embed(g, dim=16, rng=1).log_likelihood > gb.Embedding.from_coordinates(g).log_likelihood


@pytest.mark.parametrize("max_steps", [2, None])
def test_a_good_start_is_never_made_worse(max_steps):
    first = gb.embed(giant("polbooks"), dim=1, rng=1)
    again = gb.embed(first.graph, init=first, beta=first.beta, max_steps=max_steps, rng=2)
    assert again.log_likelihood > 1.005 * first.log_likelihood


def test_a_stranded_vertex_jumps_back():
    planted = gb.Embedding.from_coordinates(gb.generate_sd(500, dim=1, beta=3, rng=1))
    network, at = planted.network, planted.bare
    lost, pos = np.flatnonzero(network.degree == 5)[0], at.pos.copy()
    pos[lost] *= -1
    layer = Layer(Field(network.adjacency, None, 3), 1)
    movers, spots, _ = better_spots(layer, pos, at.reach, np.array([lost]), 1e-4, np.random.default_rng(0))
    assert movers.tolist() == [lost] and angle_between(spots[0], at.pos[lost]) < 0.1
    scrambled = random_positions(500, 1, np.random.default_rng(0))
    movers, *_ = better_spots(layer, scrambled, at.reach, np.arange(500), 1e-4, np.random.default_rng(0))
    assert len(movers) > 20 and not np.isin(network.edges, movers).all(axis=1).any()


def test_jumps_lower_the_loss_of_a_fit(monkeypatch):
    g = gb.generate_sd(1000, dim=1, beta=1.2, mean_degree=3, gamma=2.2, rng=1)
    with_jumps = gb.embed(g, dim=1, beta=1.2, rng=1).log_likelihood
    monkeypatch.setattr("gt_backbone.embedding.schedule._STEPS_PER_JUMP", 1000)
    assert with_jumps > gb.embed(g, dim=1, beta=1.2, rng=1).log_likelihood


@given(small_maps())
def test_a_probe_sees_what_its_vertex_would(embedding):
    at, links = embedding.bare, embedding.network.adjacency
    spots = random_positions(2, embedding.dim, np.random.default_rng(0))
    sums = probe(links, at, np.arange(2), spots, density=EXACT, seed=0, softening=0, run=map)
    for vertex in range(2):
        moved = replace(at, pos=np.where(np.arange(len(at.pos))[:, None] == vertex, spots[vertex], at.pos))
        p = moved.probability(vertex, np.arange(len(at.pos)))
        loss = -np.log(np.where(links[[vertex]].toarray()[0], p, 1 - p)).sum()
        assert (sums.expected[vertex], sums.loss[vertex]) == pytest.approx((p.sum(), loss), rel=2e-3, abs=2e-3)


def test_probes_in_batches_see_the_same(monkeypatch):
    embedding = gb.embed(gb.generate_bipartite_sd(30, 30, rng=1), max_steps=0, rng=1)
    asked = (
        embedding.network.adjacency,
        embedding.bare,
        np.arange(60),
        random_positions(60, 2, np.random.default_rng(0)),
    )
    whole = probe(*asked, density=EXACT, seed=0, softening=0, run=map)
    monkeypatch.setattr("gt_backbone.geometry.probes._LEAST_BATCH", 7)
    assert_allclose(probe(*asked, density=EXACT, seed=0, softening=0, run=map).loss, whole.loss, rtol=1e-4)


def test_renumbering_a_large_network_leaves_its_start_as_it_is(monkeypatch):
    links = read_network(gb.generate_sd(800, rng=1)).adjacency
    before, plain = links.copy(), structural_start(links, 2, np.random.default_rng(0))
    monkeypatch.setattr("gt_backbone.embedding.start._FITS_THE_CACHE", 100)
    assert_allclose(structural_start(links, 2, np.random.default_rng(0)), plain, atol=1e-3)
    assert (links != before).nnz == 0


def test_isolated_vertices_do_not_move_beta():
    g = Graph(collection.data["karate"])
    alone = gb.embed(g, rng=1)
    g.add_vertex(466)
    crowded = gb.embed(g, rng=1)
    assert crowded.beta == pytest.approx(alone.beta) and crowded.log_likelihood > alone.log_likelihood - 20


@pytest.mark.parametrize(("dim", "ratio"), [(1, 0.6), (1, 1), (2, 0.6), (2, 1), (3, 0.8), (2, 6)])
def test_planted_beta_comes_back(dim, ratio):
    g = gb.generate_sd(3000, dim=dim, beta=ratio * dim, rng=1)
    assert 2 * g.num_edges() / 3000 == pytest.approx(10, rel=0.04)
    assert gb.infer_beta(g, dim=dim, rng=1) == pytest.approx(ratio * dim, rel=0.15)


@pytest.mark.parametrize("dim", [1, 2])
@pytest.mark.parametrize("ratio", [0.7, 1])
def test_a_map_at_or_below_the_dimension_follows_the_models_formula(dim, ratio, tmp_path):
    g = gb.generate_bipartite_sd(300, 200, dim=dim, beta=ratio * dim, rng=1)
    for embedding in (gb.Embedding.from_coordinates(g), gb.embed(g, dim=dim, beta=ratio * dim, rng=1)):
        values, side = embedding.values, embedding.network.side
        p = oracles.probabilities(values["pos"], values["kappa"], embedding.beta, embedding.mu, side)
        assert embedding.log_likelihood == pytest.approx(oracles.log_likelihood(p, embedding.network.edges), rel=1e-3)
        assert p.sum() / 2 == pytest.approx(g.num_edges(), rel=0.06)
    embedding.to_mercator(tmp_path / "a.inf_coord")
    assert gb.Embedding.from_mercator(tmp_path / "a.inf_coord", g).log_likelihood == pytest.approx(
        embedding.log_likelihood
    )


def test_mu_on_the_circle_is_mercators():
    assert limiting_mu(0.7, 1, 10, 5000) == pytest.approx(0.3 / (2**0.7 * 10 * 5000**0.3))
    assert limiting_mu(1, 1, 10, 5000) == pytest.approx(1 / (20 * np.log(5000)))


def test_a_low_beta_that_beats_rewired_copies_is_not_weak():
    embedding = gb.embed(gb.generate_sd(3000, beta=1.2, rng=1), max_steps=0, rng=1)
    assert embedding.beta < 1.5 and not embedding.weak_geometry


def test_samples_and_the_calibrated_map_have_the_real_clustering_and_degrees():
    g = gb.generate_sd(800, beta=2.6, mean_degree=4, rng=0)
    optimum, draw = gb.embed(g, rng=0), gb.embed(g, calibrate=True, rng=0)

    def ratios(embedding):
        totals = gb.evaluate.validation(embedding, n_surrogates=20, rng=1).totals
        return (totals["mean"] / totals.real).to_numpy()[:2]

    def given_as_is(one):
        return gb.Embedding.from_coordinates(g, one.pos, one.kappa, beta=one.beta, mu=one.mu)

    assert ratios(given_as_is(optimum))[1] > 1.2
    for embedding in (optimum, given_as_is(draw)):
        assert_allclose(ratios(embedding), 1, atol=0.1)
    assert optimum.log_likelihood > draw.log_likelihood
    samples = [read_network(optimum.sample(seed)) for seed in range(20)]
    clustering = [mean_clustering(one.edges, one.n, False) for one in (optimum.network, *samples)]
    assert np.mean(clustering[1:]) == pytest.approx(clustering[0], rel=0.1)
    assert_allclose(np.mean([one.degree for one in samples], axis=0), optimum.network.degree, rtol=0.25, atol=1.2)


def test_clustering_that_cannot_be_matched_is_reported():
    embedding = gb.embed(collection.data["adjnoun"], rng=1)
    assert "cannot be matched" in str(gb.embed(collection.data["adjnoun"], calibrate=True, rng=1))
    with pytest.warns(UserWarning, match="cannot be matched"):
        embedding.sample(1)


@pytest.mark.parametrize(("dim", "two_mode"), [(1, False), (3, False), (2, True)])
def test_the_planted_dimension_is_found(dim, two_mode):
    g = gb.generate_bipartite_sd(700, 700, dim=dim, rng=1) if two_mode else gb.generate_sd(1200, dim=dim, rng=1)
    choice = pickle.loads(pickle.dumps(gb.infer_dim(g, rng=1)))
    table = choice.to_frame().set_index("dim")
    assert choice.dim == table.score.idxmax() == dim and (table.error > 0).all()
    assert gb.plot.dimension(choice).get_title().endswith(str(dim))


def test_dim_auto_takes_that_dimension():
    g = gb.generate_sd(1200, dim=1, rng=1)
    assert gb.embed(g, dim="auto", max_steps=0, rng=1).dim == 1


def test_newcomers_are_placed_alone_and_rank_their_other_links_no_worse(monkeypatch):
    g, rng = gb.generate_bipartite_sd(600, 300, dim=2, mean_degree=25, rng=1), np.random.default_rng(0)
    old, network = gb.embed(GraphView(g, vfilt=np.arange(900) >= 100), rng=1), read_network(g)
    is_hidden = (network.edges[:, 0] < 100) & (rng.random(len(network.edges)) < 0.3)
    seen, hidden = network.with_edges(network.edges[~is_hidden]), set(map(tuple, network.edges[is_hidden].tolist()))

    def recall(embedding):
        table = embedding.predict_links(10, source=np.arange(100), per_source=True)
        return len(hidden & set(zip(table.source, table.target, strict=True))) / len(hidden)

    start = gb.embed(seen, init=old, fixed=True, max_steps=0, rng=1)
    monkeypatch.setattr(pipeline, "Search", None)  # no search over the whole map
    grown = gb.embed(seen, init=old, fixed=True, rng=1)
    assert recall(grown) >= recall(start) > 0.3 and grown.log_likelihood > 1.05 * start.log_likelihood
    assert_array_equal(grown.values["pos"][100:], old.values["pos"])
    is_kept = np.isclose(grown.values["kappa"][100:], old.values["kappa"])
    u, v = 100 + np.argmax(is_kept), 600 + np.argmax(is_kept[500:])
    assert is_kept.mean() > 0.4 and grown.probability(u, v) == pytest.approx(old.probability(u, v))


def test_a_grown_map_fits_its_network():
    """An old isolate gains 100 links, a separate pair arrives, and in the last network the links double."""
    g, rng = gb.generate_sd(1000, rng=1), np.random.default_rng(0)
    g.clear_vertex(0)
    old = gb.embed(g, rng=1)
    gains = np.r_[np.c_[np.zeros(100, int), 1 + rng.choice(999, 100, replace=False)], [[1000, 1001]]]
    attached = np.r_[gains, [[1000, 5], [1001, 5]]]  # so that the newcomers are placed with no fit
    for more in (gains, attached, np.r_[gains, old.sample(1).get_edges()]):
        g = old.graph.copy()
        g.add_edge_list(more)
        grown = gb.embed(g, init=old, fixed=True, rng=1)
        expected = oracles.probabilities(grown.values["pos"], grown.values["kappa"], grown.beta, grown.mu).sum(axis=1)
        assert_allclose(expected, grown.network.degree, rtol=0.15, atol=0.2)
        # Each newcomer's spot is a noisy mean, so one seed says little. A pair at random has 0.001.
        pairs = [gb.embed(g, init=old, fixed=True, rng=seed).probability(1000, 1001) for seed in range(5)]
        assert np.mean(pairs) > 0.15
        assert_array_equal(grown.values["pos"][:1000], old.values["pos"])


def test_a_column_in_other_units_does_not_decide_who_is_alike():
    rng = np.random.default_rng(0)
    words = np.eye(3).repeat(2, axis=1)[np.arange(30) % 3]
    unit = unit_rows(np.c_[words, rng.lognormal(10, 0.3, 30)]).toarray()
    assert unit[0] @ unit[3] > 0.9 and unit[0] @ unit[1] < 0.5


def test_features_count_as_far_as_they_agree_with_the_links():
    g, rng = gb.generate_sd(600, mean_degree=4, rng=1), np.random.default_rng(0)
    truth = gb.Embedding.from_coordinates(g)
    words = rng.random((600, 200)) < 0.02 + 0.3 * (truth.values["pos"] @ random_positions(200, 2, rng).T > 0.7)
    plain, helped, misled = (gb.embed(g, one, rng=1) for one in (None, words, rng.permutation(words)))
    assert (helped.settings["feature_pull"], helped.settings["start"]) == (0.5, "the features")
    assert misled.settings["feature_pull"] < 0.1 and misled.settings["start"] == "the links"
    assert misled.log_likelihood > 1.05 * plain.log_likelihood
    unpulled = gb.embed(g, words, start="links", feature_pull=0, rng=1)
    assert_array_equal(unpulled.values["pos"], plain.values["pos"])
    pulled = gb.embed(g, words, start="links", rng=1)
    errors = [gb.evaluate.alignment(one, truth).median_angle for one in (plain, helped, pulled)]
    assert max(errors[1:]) < 0.85 * errors[0]


@pytest.mark.parametrize("dim", [1, 2])
def test_one_column_of_real_values_helps(dim):
    errors = []
    for seed in range(1, 13):
        truth = gb.Embedding.from_coordinates(gb.generate_sd(800, dim=dim, mean_degree=4, rng=seed))
        age = 40 + 10 * truth.coordinates()[:, 1:2]
        age[::20] = 0  # unknown
        maps = [gb.embed(truth.graph, one, dim=dim, beta=2 * dim, rng=1) for one in (None, age)]
        errors.append([gb.evaluate.alignment(one, truth).median_angle for one in maps])
    without, helped = np.transpose(errors)  # so sparse a map folds now and then, with the column or without
    assert np.median(helped / without) < 0.85 and helped.mean() < without.mean()


def test_near_measurements_and_rare_words_make_rows_alike():
    ages = unit_rows(np.array([[20.0], [21], [50], [0], [80]])).toarray()
    assert 1 > ages[0] @ ages[1] > ages[0] @ ages[2] > ages[0] @ ages[4] and not ages[3].any()
    words = unit_rows(np.array([[1, 1, 0], [0, 1, 0], [1, 0, 0], [1, 0, 1], [1, 0, 1], [1, 0, 1]])).toarray()
    assert words[0] @ words[1] > words[0] @ words[2] + 0.1


@pytest.mark.parametrize(("start", "cosine"), [("features", 0.85), ("umap", 0.5**0.5)])
def test_only_fid_mercators_start_weighs_all_words_alike(start, cosine, monkeypatch):
    words, seen = np.array([[1, 1, 0], [0, 1, 0], [1, 0, 0], [1, 0, 1], [1, 0, 1], [1, 0, 1]]), []

    def watch(name):
        real = getattr(Resemblance, name)
        monkeypatch.setattr(Resemblance, name, lambda one, *a, **k: seen.append(one) or real(one, *a, **k))

    watch("start")
    watch("links")
    g = gb.unipartite_graph([(i, i + 1) for i in range(5)])
    gb.embed(g, words, start=start, feature_pull=1, beta=3, max_steps=0, rng=1)
    assert [(one.unit @ one.unit.T)[tuple(one.row[:2])] for one in seen] == pytest.approx([cosine, 0.85], abs=0.01)


def test_on_the_circle_no_arc_bunches_up(monkeypatch):
    planted = [
        gb.Embedding.from_coordinates(gb.generate_sd(3000, dim=1, beta=3, gamma=3.5, rng=seed)) for seed in range(4)
    ]

    def error():
        fits = [(gb.embed(one.graph, dim=1, beta=3, rng=seed), one) for one in planted for seed in range(2)]
        return np.mean([gb.evaluate.alignment(*pair).median_angle for pair in fits])

    evened = error()
    monkeypatch.setattr("gt_backbone.embedding.schedule._EVEN_ABOVE", np.inf)
    assert evened < 0.9 * error()


def test_the_smallest_dimension_within_one_error_of_the_best_is_chosen(monkeypatch):
    noise = np.resize([0.1, -0.1], 100)  # a standard error of 0.01
    scores = {1: 0.48 + noise, 2: 0.495 + noise, 3: np.full(100, 0.5)}
    monkeypatch.setattr("gt_backbone.embedding.dimension._MOST_SPLITS", 1)
    monkeypatch.setattr("gt_backbone.embedding.dimension._scores", lambda at, *_: scores[at.pos.shape[1] - 1])
    choice = gb.infer_dim(collection.data["karate"], dims=(1, 2, 3), rng=1)
    assert choice.dim == 2 and "0.005 +- 0.010 below the best" in str(choice)
    bars = gb.plot.dimension(choice).containers[0][2][0].get_segments()
    assert [bar[1, 1] >= 0.5 for bar in bars] == [False, True, True] and np.ptp(bars[2][:, 1]) == 0


@given(small_maps())
def test_reconstruction(embedding):
    at, linked = embedding.bare, embedding.network.adjacency.toarray() > 0
    everyone, precisions, ranks = np.arange(len(linked)), [], []
    for i in np.flatnonzero(linked.any(axis=1)):
        score, may_link = oracles.angles(at.pos, at.pos)[i] * np.exp(-at.reach), at.probability(i, everyone) > 0
        ahead = np.array([(score[may_link & ~linked[i]] <= own).sum() for own in np.sort(score[linked[i]])])
        found = 1 + np.arange(len(ahead))
        precisions.append(np.mean(found / (found + ahead)))
        ranks += list(1 + ahead)
    result = gb.evaluate.reconstruction(embedding)
    assert (result.mean_average_precision, result.mean_rank) == pytest.approx((np.mean(precisions), np.mean(ranks)))


def test_map_labels_find_the_conferences():
    g = collection.data["football"]
    labels = gb.evaluate.map_labels(gb.embed(g, rng=1), rng=1)
    assert gb.evaluate.nmi_zscore(labels, g.vp.value, n_shuffles=2).nmi > 0.75


def test_features_are_kept_where_links_are_scarce():
    g = gb.generate_sd(600, dim=1, mean_degree=1.5, rng=1)
    truth = gb.Embedding.from_coordinates(g)
    maps = [gb.embed(g, truth.values["pos"], dim=1, rng=seed) for seed in range(1, 6)]
    assert np.median([gb.evaluate.alignment(one, truth).median_angle for one in maps]) < 0.25


def test_a_hub_that_is_linked_to_everybody_leaves_the_map_of_the_rest_as_good():
    pairs = np.random.default_rng(1).integers(1, 3001, (3000, 2))
    star = np.c_[np.zeros(3000, int), np.arange(1, 3001)]
    alone, with_hub = (gb.embed(gb.unipartite_graph(edges.T), beta=2.4, rng=1) for edges in (pairs, np.r_[pairs, star]))
    assert with_hub.log_likelihood > 1.1 * alone.log_likelihood
