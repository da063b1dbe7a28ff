import pickle
import warnings

import graph_tool as gt
import numpy as np
import oracles
import pandas as pd
import pytest
import scipy.sparse as sp
from graph_tool.clustering import local_clustering as graph_tool_clustering
from graph_tool.generation import complete_graph, lattice, price_network
from graph_tool.topology import label_largest_component
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import orthogonal_procrustes

import gt_backbone as gb
from gt_backbone.embedding.schedule import steps, usual_steps
from gt_backbone.geometry.meanfield import reach_step
from gt_backbone.geometry.sphere import angle_between
from gt_backbone.graphs.arrays import build_graph
from gt_backbone.graphs.clustering import local_clustering, mean_clustering
from gt_backbone.graphs.reading import read_one_mode


def best_rotation(source, target):
    return orthogonal_procrustes(source, target)[0]


def median_error(pos, g):
    truth = g.vp.pos.get_2d_array(list(range(pos.shape[1]))).T
    return np.degrees(np.median(angle_between(pos @ best_rotation(pos, truth), truth)))


def probabilities(e):
    return oracles.probabilities(e.values["pos"], e.values["kappa"], e.beta, e.mu, e.network.side)


def assert_finite(e):
    assert all(np.isfinite(values).all() for values in e.values.values())
    assert np.isfinite([e.beta, e.mu, e.log_likelihood]).all() and np.isfinite(e.history.to_numpy()).all()
    assert_allclose(np.linalg.norm(e.values["pos"], axis=1), 1)


@pytest.fixture(scope="module")
def g():
    g = gb.generate_sd(600, beta=5, rng=0)
    g.vp.name = g.new_vp("string", vals=[f"v{i}" for i in range(600)])
    return g


@pytest.fixture(scope="module")
def embedding(g):
    return gb.embed(g, rng=0)


# The limits are the typical distance between nearest vertices, or the drift of their order on the circle.
@pytest.mark.parametrize(
    ("dim", "two_mode", "limit"), [(1, False, 4), (2, False, 4), (3, False, 6), (1, True, 4), (2, True, 4)]
)
def test_recovers_a_planted_map(dim, two_mode, limit):
    options = {"dim": dim, "beta": 2 * dim, "mean_degree": 12, "rng": 0}
    g = gb.generate_bipartite_sd(3000, 3000, **options) if two_mode else gb.generate_sd(3000, **options)
    e = (gb.embed_bipartite if two_mode else gb.embed)(g, dim=dim, rng=0)
    assert median_error(e.values["pos"], g) <= limit
    assert e.beta == pytest.approx(2 * dim, rel=0.1)
    assert e.log_likelihood > gb.Embedding.from_coordinates(g).log_likelihood


def test_beats_mercator_on_cora_without_overfitting(data_dir):
    cora = gb.load_unipartite(data_dir / "attributed" / "cora" / "edges.tsv.gz")
    e = gb.embed(gt.GraphView(cora, vfilt=label_largest_component(cora)), rng=0)
    assert oracles.log_likelihood(probabilities(e), e.network.edges) > 0.8 * -20_024
    clustering = [mean_clustering(read_one_mode(e.sample(seed)).edges, e.network.n, False) for seed in range(10)]
    assert np.mean(clustering) == pytest.approx(0.277, abs=0.04)


def test_parameters_belong_together(embedding):
    p, linked = probabilities(embedding), embedding.network.degree > 0
    assert embedding.log_likelihood == pytest.approx(oracles.log_likelihood(p, embedding.network.edges), rel=1e-4)
    assert_allclose(p.sum(axis=1)[linked], embedding.network.degree[linked], rtol=0.05)
    kappa, radius = embedding.values["kappa"], np.sqrt(600 / 4 / np.pi)
    expected = 2 * np.log(2 * radius / np.sqrt(embedding.mu * kappa.min() ** 2)) - np.log(kappa / kappa.min())
    assert_allclose(embedding.radius.a, expected)


def test_a_densified_map(embedding):
    cold = embedding
    denser, linked = cold.densified(3), cold.network.degree > 0
    assert_array_equal(denser.values["pos"], cold.values["pos"])
    assert_allclose(probabilities(denser).sum(axis=1)[linked], 3 * cold.network.degree[linked], rtol=0.1)
    assert "3 times" in str(denser)


def test_history_and_early_stops(g, embedding):
    history = embedding.history
    assert (
        history.drift[0] == 0
        and history.log_likelihood.iloc[-1] == embedding.log_likelihood > history.log_likelihood[0]
    )
    start, early = (gb.embed(g, max_steps=count, rng=0) for count in (0, 3))
    assert len(start.history) == 1 and len(early.history) == 4
    early = gb.embed(g, init=start, max_steps=3, rng=0)  # which is not turned
    moved = angle_between(start.values["pos"], early.values["pos"])[start.network.degree > 2]
    assert moved.mean() == pytest.approx(early.history.drift[3]) and moved.mean() > 0
    assert_array_equal(gb.embed(g, init=g.vp.pos, max_steps=0, rng=0).values["pos"], g.vp.pos.get_2d_array([0, 1, 2]).T)


@pytest.mark.parametrize("with_features", [False, True])
def test_max_steps_only_cuts_short_and_the_history_is_the_true_likelihood(g, with_features):
    features = noisy_features(g, 2, np.random.default_rng(0)) if with_features else None
    whole = gb.embed(g, features, rng=0)
    assert gb.embed(g, features, max_steps=500, rng=0).to_frame().equals(whole.to_frame())
    for count in (0, 8, 30, len(whole.history) - 4):
        short = gb.embed(g, features, max_steps=count, rng=0)
        assert short.history[:count].equals(whole.history[:count])
        assert whole.history.log_likelihood[count] == pytest.approx(short.log_likelihood, rel=0.1)


def test_a_random_start_trails_in_the_history(g, embedding):
    random = gb.embed(g, init=np.random.default_rng(0).normal(size=(600, 3)), rng=0)
    assert random.history.log_likelihood[0] < 2 * embedding.history.log_likelihood[0]


@given(st.integers(2, 90), st.floats(1e-4, 1), st.floats(0.1, 30), st.integers(1, 4))
def test_the_course_narrows_and_ends_at_beta(count, link_angle, beta, dim):
    course = pd.DataFrame(steps(count, 1, link_angle, beta, dim))
    assert len(course) == count and (np.diff(course.softening) < 1e-12).all() and course.beta.is_monotonic_increasing
    assert course.beta[0] <= 1.5 * dim and course.beta.iloc[-1] == pytest.approx(beta)
    assert course.softening.iloc[-1] < link_angle / 10 and course.pace.iloc[-1] < 0.2 and not course.jumps.iloc[-1]


def test_a_large_circle_gets_more_steps_than_a_large_sphere():
    assert usual_steps(10**6, 2) < usual_steps(10**6, 1) < usual_steps(100, 1) == usual_steps(100, 2)


def test_a_seed_gives_one_map_for_any_n_jobs_and_edge_form(g, embedding):
    before = pickle.dumps(g)
    assert gb.embed(g, rng=0, n_jobs=1).to_frame().equals(embedding.to_frame())
    assert pickle.dumps(g) == before
    edges = g.get_edges() + 1
    messy = build_graph(601, np.r_[edges[::-1], edges[::3, ::-1], [[5, 5], [0, 7]]], directed=True)
    result = gb.embed(gt.GraphView(messy, vfilt=np.arange(601) > 0), rng=0)
    assert_array_equal(result.values["pos"], embedding.values["pos"])
    assert "direction" in str(result) and "self-loops" in str(result) and len(result.pos[0]) == 0


def test_new_vertices_join_a_fixed_map_by_name(g):
    old = gb.embed(gt.Graph(gt.GraphView(g, vfilt=np.arange(600) >= 30), prune=True), rng=0)
    new = gb.embed(g, init=old, fixed=True, rng=0)
    assert_array_equal(new.values["pos"][30:], old.values["pos"])
    assert new.beta == old.beta
    truth = g.vp.pos.get_2d_array([0, 1, 2]).T
    aligned = new.values["pos"] @ best_rotation(old.values["pos"], truth[30:])
    assert np.degrees(np.median(angle_between(aligned, truth)[:30])) < 10


@given(
    st.integers(2, 9).flatmap(lambda n: st.lists(st.tuples(*[st.integers(0, n - 1)] * 2), max_size=25)),
    st.integers(1, 8),
)
@settings(max_examples=15)
def test_tiny_graphs_give_finite_numbers(pairs, dim):
    assert_finite(gb.embed(gt.Graph([(0, 1), *pairs]), dim=dim, rng=0))


AWKWARD = {
    "clique": lambda: complete_graph(30),
    "star": lambda: gt.Graph([(0, i) for i in range(1, 200)]),
    "path": lambda: lattice([300]),
    "triangles": lambda: gb.unipartite_graph(sp.kron(sp.eye(60), 1 - np.eye(3))),
    "twins": lambda: gt.Graph([(a, b) for a in range(3) for b in range(3, 80)]),
    "mostly isolated": lambda: build_graph(200, np.array([[0, 1], [1, 2], [0, 2]])),
}


@pytest.mark.parametrize("dim", [1, 2])
@pytest.mark.parametrize("make", AWKWARD.values(), ids=AWKWARD)
def test_awkward_shapes_keep_their_degrees(make, dim):
    e = gb.embed(make(), dim=dim, rng=0)
    assert_finite(e)
    assert_allclose(probabilities(e).sum(axis=1), e.network.degree, rtol=0.1, atol=0.15)


def test_hidden_degrees_settle_across_plateaus():
    """Isolated vertices end in clumps, whose expected degrees hardly fall for many passes."""
    for seed in range(8):
        e = gb.embed(AWKWARD["mostly isolated"](), dim=1, rng=seed)
        assert_allclose(probabilities(e).sum(axis=1), e.network.degree, atol=0.15)


def test_vertices_far_off_their_degree_do_not_send_their_partners_the_wrong_way():
    target, expected = np.r_[2, np.full(20, 1e-4)], np.r_[3, np.full(20, 0.05)]
    assert (reach_step(target, expected, np.r_[1, expected[1:]], 1.0, limit=1) < 0).all()


def test_two_large_components_are_both_unfolded(g):
    edges = g.get_edges()
    e = gb.embed(build_graph(1200, np.r_[edges, edges + 600]), rng=0)
    assert probabilities(e)[:600, 600:].sum() < 0.03 * len(edges)
    assert e.log_likelihood > 2 * 1.2 * gb.Embedding.from_coordinates(g).log_likelihood


def test_a_tree_and_a_random_graph_have_weak_geometry():
    gt.seed_rng(1)
    for graph in (price_network(300), build_graph(500, np.random.default_rng(0).integers(500, size=(2500, 2)))):
        e = gb.embed(graph, rng=0)
        assert e.beta <= 2 and e.weak_geometry and "geometry is weak" in str(e)


def test_clustering_equals_graph_tools(g):
    network = read_one_mode(g)
    assert_allclose(np.nan_to_num(local_clustering(network.edges, 600, False)), graph_tool_clustering(g).a)


def test_filtering_brings_beta_nearer_the_planted_value():
    g = gb.generate_mixture(beta=3, rng=0)
    view = gb.geometric_backbone(g, sampler="numba", n_surrogates=100, rng=0).view()
    assert abs(gb.embed_bipartite(view, rng=0).beta - 3) < abs(gb.infer_beta_bipartite(g, rng=0) - 3) / 2


def noisy_features(g, dim, rng):
    """Binary words, each used around its own point of the sphere."""
    truth = g.vp.pos.get_2d_array(list(range(dim + 1))).T
    return (truth @ truth[:150].T + rng.normal(0, 0.1, (len(truth), 150)) > 0.8).astype(float)


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_features_give_the_start_and_an_empty_row_follows_its_neighbours(dim):
    g = gb.generate_sd(400, dim=dim, rng=0)
    features = noisy_features(g, dim, np.random.default_rng(0))
    features[::10] = 0
    start = gb.embed(g, features, dim=dim, max_steps=0, rng=0)
    angles = angle_between(*start.values["pos"][start.network.edges.T])
    assert angles.mean() < 0.9 and angles[(start.network.edges % 10 == 0).any(axis=1)].mean() < 0.9
    prop = g.new_vp("vector<double>", vals=features)
    for form in (sp.csr_array(features), pd.DataFrame(features), prop):
        assert_array_equal(gb.embed(g, form, dim=dim, max_steps=0, rng=0).values["pos"], start.values["pos"])


@pytest.mark.parametrize("distinct", [40, 4200])
def test_duplicate_rows_give_one_map(distinct, monkeypatch):
    monkeypatch.setattr("gt_backbone.embedding.features._EPOCHS", 11)
    g, rng = gb.generate_sd(6500, mean_degree=3, rng=0), np.random.default_rng(0)
    features = rng.normal(size=(distinct, 8))[np.arange(6500) % distinct]
    first, second = (
        gb.embed(g, features, beta=4, start="umap", max_steps=1, rng=0, n_jobs=n).values["pos"] for n in (1, 2)
    )
    assert_array_equal(first, second)
    assert len(np.unique(first, axis=0)) == 6500


def test_approximate_neighbours_give_a_start_too(g, monkeypatch):
    monkeypatch.setattr("gt_backbone.embedding.features._EXACT_SEARCH_UP_TO", 100)
    start = gb.embed(g, noisy_features(g, 2, np.random.default_rng(0)), max_steps=0, rng=0)
    assert median_error(start.values["pos"], g) < 20


def test_feature_pull_trades_links_for_features():
    g = gb.generate_sd(300, dim=1, rng=0)
    group = np.arange(300) % 3
    features = np.eye(3)[group] + np.random.default_rng(0).normal(0, 0.1, (300, 3))
    free, pulled = (gb.embed(g, features, dim=1, feature_pull=pull, rng=0) for pull in (0, 5))
    accuracy = [gb.evaluate.node_classification(e, group, rng=0).accuracy for e in (free, pulled)]
    assert accuracy[0] < accuracy[1] > 0.9 and free.log_likelihood > pulled.log_likelihood


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dim": 0}, "dim must be"),
        ({"beta": 0}, "beta must be"),
        ({"dim": "auto", "beta": 3}, "one dimension"),
        ({"max_steps": -1}, "max_steps"),
        ({"feature_pull": 1}, "needs features"),
        ({"feature_pull": "much"}, "feature_pull must be"),
        ({"start": "umap"}, "needs features"),
        ({"start": "random"}, "start must be"),
        ({"start": "umap", "dim": 3}, "needs dim=2"),
        ({"start": "links", "init": np.ones((600, 3))}, "leave one out"),
        ({"fixed": True}, "needs init"),
        ({"init": np.ones((600, 2))}, "init must have shape"),
        ({"init": np.zeros((600, 3))}, "other than zero"),
        ({"features": np.ones((5, 2))}, "600 vertices"),
        ({"features": np.zeros((600, 2))}, "every feature is zero"),
    ],
)
def test_bad_options_name_their_cause(g, options, message):
    with pytest.raises(ValueError, match=message):
        gb.embed(g, **options)


def test_a_graph_without_links_is_refused():
    with pytest.raises(ValueError, match="no links"):
        gb.embed(gt.Graph(5))


def test_a_graph_with_sides_gets_a_two_mode_map():
    g = gb.datasets.southern_women()
    embedding = gb.embed(g, rng=1)
    assert embedding.to_frame().equals(gb.embed_bipartite(g, dim=2, rng=1).to_frame())
    assert gb.infer_beta(g, rng=1) == gb.infer_beta_bipartite(g, dim=2, rng=1)


def test_a_generators_state_decides_the_map(g):
    def start(rng):
        return gb.embed(g, beta=4, max_steps=0, rng=rng).values["pos"]

    used, restored = np.random.default_rng(1), np.random.default_rng(2)
    used.random()
    restored.bit_generator.state = used.bit_generator.state
    first = start(used)
    assert_array_equal(first, start(restored))
    assert not np.array_equal(first, start(1))


def test_init_gives_the_dimension():
    planted = gb.Embedding.from_coordinates(gb.generate_sd(50, dim=3, rng=1))
    assert gb.embed(planted.graph, init=planted, max_steps=0).dim == 3


def test_features_alone_place_what_the_links_cannot():
    g = build_graph(300, np.arange(300).reshape(-1, 2))
    group = np.arange(300) // 100
    features = np.eye(3)[group] + np.random.default_rng(0).normal(0, 0.1, (300, 3))
    start = gb.embed(g, features, dim=1, init=np.random.default_rng(0).random(300) * 7, rng=0)
    for embedding in (start, gb.embed(g, features, dim=1, rng=0)):
        assert gb.evaluate.node_classification(embedding, group, rng=0).accuracy > 0.8


def test_both_sides_have_the_same_ratio_of_kappa_to_degree():
    e = gb.embed_bipartite(gb.generate_bipartite_sd(100, 400, mean_degree=4, rng=1), max_steps=5, rng=1)
    first, second = np.log(e.values["kappa"] / np.maximum(e.network.degree, 1))[e.network.edges].mean(axis=0)
    assert first == pytest.approx(second)


def test_the_start_on_the_two_sphere_is_umaps(g, monkeypatch):
    def northern(self, data):
        return np.c_[np.full(len(data), 0.5), np.linspace(0, 6, len(data))]

    monkeypatch.setattr("umap.UMAP.fit_transform", northern)
    features = np.random.default_rng(0).random((600, 5))
    start = gb.embed(g, features, start="umap", max_steps=0, rng=0)
    pole = np.linalg.lstsq(start.values["pos"], np.ones(600), rcond=None)[0]
    assert_allclose(start.values["pos"] @ pole / np.linalg.norm(pole), np.cos(0.5))
    whole = gb.embed(g, features, start="umap", feature_pull=0, rng=0)
    assert whole.history.log_likelihood[0] < 2 * whole.log_likelihood and "from UMAP" in str(whole)
    assert gb.embed(g, features, start="features", max_steps=0, rng=0).values["pos"][:, 2].std() > 0.3


def test_a_fitted_map_predicts_from_its_densified_twin(embedding):
    denser = embedding.densified()
    own, twins = embedding.predict_links(20), denser.predict_links(20)
    pd.testing.assert_frame_equal(own.drop(columns="probability"), twins.drop(columns="probability"))
    assert_allclose(denser.probability(own.source, own.target), own.score)
    assert_allclose(embedding.probability(own.source, own.target), own.probability)


def test_the_same_coordinates_rank_alike_however_they_were_read(g, embedding, tmp_path):
    for one in (embedding, embedding.densified(3), gb.Embedding.from_coordinates(g)):
        one.to_mercator(tmp_path / "a.inf_coord")
        given = gb.Embedding.from_coordinates(g, one.pos, one.kappa, beta=one.beta, mu=one.mu)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the densified one expects many links
            read = gb.Embedding.from_mercator(tmp_path / "a.inf_coord", g)
        for other in (given, read):
            pd.testing.assert_frame_equal(other.predict_links(30), one.predict_links(30))
        assert one.predict_links(30).eval("score == probability").all() == (one is not embedding)


def test_printing_computes_nothing_and_completion_shows_no_internals(g, monkeypatch):
    embedding = gb.embed(g, max_steps=1, rng=0)
    monkeypatch.delattr("gt_backbone.geometry.field.Field.sums")
    assert "1 steps from the links" in str(embedding) and embedding.settings["start"] == "the links"
    assert {"pos", "predict_links", "history", "beta"} <= set(dir(embedding))
    assert not {"bare", "scatter", "for_ranking", "others", "model", "values", "origin"} & set(dir(embedding))


def test_the_start_is_the_same_where_a_large_network_is_renumbered(g, monkeypatch):
    plain = gb.embed(g, beta=4, max_steps=0, rng=0)
    monkeypatch.setattr("gt_backbone.embedding.start._FITS_THE_CACHE", 100)
    assert gb.evaluate.alignment(plain, gb.embed(g, beta=4, max_steps=0, rng=0)).mean_angle < 0.02
