"""The predictor at work: newcomers, saved files, its parts, and later links."""

import json
import pickle
import pickletools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from graph_tool import GraphView
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from planted import small_maps
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import gt_backbone as gb
from gt_backbone.cli import main
from gt_backbone.graphs.nonlinks import all_partners, sample_non_links, split_links
from gt_backbone.graphs.reading import read_network
from gt_backbone.prediction import ridge
from gt_backbone.prediction.combiner import calibration
from gt_backbone.prediction.measures import area_under_curve
from gt_backbone.prediction.newcomer import NewcomerScores
from gt_backbone.prediction.scores import Scores, thinned
from gt_backbone.prediction.trees import Trees


@pytest.fixture(scope="module")
def table():
    g = gb.generate_bipartite_sd(500, 300, dim=2, beta=5, mean_degree=25, rng=1)
    return gb.incidence_frame(g).to_numpy(float)


@pytest.fixture(scope="module")
def shop(table):
    """Fitted without the last hundred users. Users and items share their names."""
    return gb.fit_link_predictor(gb.bipartite_graph(table[:400], side_names=("user", "item")), rng=1)


@pytest.fixture(scope="module")
def papers():
    rng, topic = np.random.default_rng(0), np.arange(200) % 10
    linked = np.triu((topic[:, None] == topic) & (rng.random((200, 200)) < 0.15), 1)
    words = pd.DataFrame(np.eye(10)[topic], columns=list("abcdefghij"))
    return gb.fit_link_predictor(gb.unipartite_graph(np.argwhere(linked), n=200), words, rng=1)


def test_newcomers_get_what_folded_in_ease_finds(shop, table):
    inverse = np.linalg.inv(table[:400].T @ table[:400] + 10 * shop.network.degree.mean() * np.eye(300))
    hits = np.zeros(2)
    for row in table[400:][table[400:].sum(axis=1) > 5]:
        hidden, known = np.split(np.random.default_rng(0).permutation(np.flatnonzero(row)), [2])
        ours = shop.predict_newcomer(known, side="item", by="name")
        theirs = np.argsort(inverse[known].sum(axis=0) / inverse.diagonal() + np.isin(range(300), known))[:10]
        hits += np.isin(hidden, ours.target.astype(int)).sum(), np.isin(hidden, theirs).sum()
        assert ours.probability.is_monotonic_decreasing and not ours.target.astype(int).isin(known).any()
    assert hits[0] >= hits[1] > 50


@given(small_maps())
def test_a_newcomer_has_the_scores_that_it_would_have_in_the_network(embedding):
    whole = embedding.network
    for row in (0, 1):  # one of each side
        without = whole.restricted(np.arange(whole.n) != row)
        neighbours = whole.adjacency[[row]].indices
        known = Scores(
            without,
            None,
            replace(
                embedding.bare, pos=np.delete(embedding.bare.pos, row, 0), reach=np.delete(embedding.bare.reach, row)
            ),
            0,
        )
        scores = NewcomerScores.of_vertex(known, whole.vertices[neighbours], None, None, "index")
        ours, theirs = (
            one.of(all_partners(one.network, np.array([i])), map)
            for one, i in ((scores, without.n), (Scores(whole, None, None, 0), row))
        )
        assert_allclose(ours[theirs.columns.drop("EASE")], theirs.drop(columns="EASE"), rtol=1e-5)


@pytest.mark.parametrize("is_b", [False, True])
def test_folding_in_is_the_ridge_regression(table, is_b):
    network, new = read_network(gb.bipartite_graph(table[:60, :90])), table[[401, 402], :90].max(axis=0)
    links, penalty = table[:60, :90], 3 * network.degree.mean()
    inverse = np.linalg.inv(links.T @ links + penalty * np.eye(90))
    expected = new - new @ inverse / inverse.diagonal() if is_b else new @ inverse @ links.T @ links
    found = ridge.Ridge(network, 3, is_b).folded_in(60 + np.flatnonzero(new))
    assert_allclose(found[60:], expected, atol=1e-5)


def test_a_newcomer_with_features_alone(papers):
    forms = (["c"], {"c": 1, "unheard of": 1}, np.eye(10)[2], sp.csr_array(np.eye(10)[[2]]))
    first, *others = (papers.predict_newcomer([], 8, features=one) for one in forms)
    assert (first.target.astype(int) % 10 == 2).all() and all(first.equals(one) for one in others)
    assert (papers.predict_newcomer(["3", "13"], 8).target.astype(int) % 10 == 3).all()


def test_a_newcomer_takes_on_its_neighbours_features(papers):
    scores = NewcomerScores.of_vertex(papers._scores, ["3", "13"], None, None, None)
    table = scores.of(np.array([[200, 23], [200, 24]]), map)
    assert_allclose(table[["features", "neighbours' features"]], [[0, 1], [0, 0]], atol=1e-6)


def test_bad_newcomers(shop, papers):
    for predictor, neighbours, options, message in (
        (shop, [], {}, "at least one neighbour"),
        (shop, ["1"], {}, "side="),
        (shop, [0, 450], {"by": "index"}, "one side"),
        (shop, ["1"], {"side": "B", "features": [1]}, "fitted with features"),
        (papers, ["nobody"], {}, "no vertex is named"),
        (papers, [], {"features": [1, 0]}, "10 values"),
        (papers, [], {"features": ["z"]}, "none of the features"),
    ):
        with pytest.raises(ValueError, match=message):
            predictor.predict_newcomer(neighbours, **options)


def test_every_source_gets_the_list_that_it_gets_alone(shop, monkeypatch):
    monkeypatch.setattr("gt_backbone.prediction.result.EXACT_UP_TO_PAIRS", 10)
    monkeypatch.setattr("gt_backbone.prediction.result._PAIRS_AT_ONCE", 30_000)
    lists = shop.predict_links(60, side="user", per_source=True)
    for user in map(str, range(0, 400, 13)):
        alone = shop.predict_links(60, source=user, side="user")
        pd.testing.assert_frame_equal(lists[lists.source == user].reset_index(drop=True), alone)


def modules_in(result):
    return {str(word).split(".")[0] for _, word, _ in pickletools.genops(pickle.dumps(result)) if isinstance(word, str)}


def test_pickles_hold_no_object_of_another_library(shop, papers):
    g = gb.generate_sd(80, rng=1)
    embedding, tiny = gb.embed(g, rng=1), gb.fit_link_predictor(gb.unipartite_graph([(0, 1), (1, 2)]), rng=1)
    measures = [gb.evaluate.alignment(embedding, embedding), gb.evaluate.validation(embedding, n_surrogates=2, rng=1)]
    for result in (shop, papers, tiny, embedding, gb.infer_dim(g, dims=[1], rng=1), *measures):
        assert not modules_in(result) & {"pandas", "sklearn", "lightgbm", "pyarrow"}
        reopened = pickle.loads(pickle.dumps(result))
        assert str(reopened) == str(result)
        for name, value in vars(result).items():
            if isinstance(value, pd.DataFrame | pd.Series):
                pd.testing.assert_frame_equal(pd.DataFrame(getattr(reopened, name)), pd.DataFrame(value))


@pytest.mark.parametrize("kind", ["shop", "papers", "tiny view"])
def test_a_saved_predictor_gives_the_same_answers(kind, request, tmp_path):
    if kind == "tiny view":
        view = GraphView(gb.generate_directed_sd(12, mean_degree=3, rng=1), vfilt=np.arange(12) != 2)
        predictor = gb.fit_link_predictor(view, directed=True, rng=1)
    else:
        predictor = request.getfixturevalue(kind)
    predictor.save(tmp_path / "model.npz")
    loaded = gb.LinkPredictor.load(tmp_path / "model.npz")
    assert str(loaded) == str(predictor) and loaded.graph.num_edges() == len(predictor.network.edges)
    pd.testing.assert_frame_equal(loaded.predict_links(9, side=None), predictor.predict_links(9), check_exact=True)
    options = {"by": "index", "features": ["b"] if kind == "papers" else None}
    assert loaded.predict_newcomer([3, 4], **options).equals(predictor.predict_newcomer([3, 4], **options))


def test_loading_builds_only_our_own_kinds(shop, tmp_path):
    path = tmp_path / "model.npz"
    for record, message in (({"format": 3, "predictor": {"print": {}}}, "no saved link"), ({"format": 99}, "upgrade")):
        np.savez(path, record=np.frombuffer(json.dumps(record).encode(), np.uint8))
        with pytest.raises(ValueError, match=message):
            gb.LinkPredictor.load(path)
    np.savez(path, record=np.array([{}], dtype=object))
    with pytest.raises(ValueError, match="allow_pickle"):
        gb.LinkPredictor.load(path)
    path.write_bytes(pickle.dumps(shop))
    with pytest.raises(ValueError, match="no saved link"):
        gb.LinkPredictor.load(path)


def test_the_command_saves_a_predictor_and_uses_it_later(tmp_path, capsys):
    path, options = str(tmp_path / "model.npz"), ["--source", "Evelyn Jefferson", "-n", "3"]
    assert main(["predict-links", "--example", "southern-women", "--seed", "1", "--save", path, *options]) == 0
    first = capsys.readouterr().out
    assert main(["predict-links", path, *options]) == 0 and capsys.readouterr().out == first
    assert main(["predict-links", path, "--newcomer", "E1", "E2", "-n", "2"]) == 0
    assert capsys.readouterr().out.startswith("target,probability\nE")
    assert main(["predict-links", path, "--missing", "0.2"]) == 1 and "saved predictor" in capsys.readouterr().err


def test_the_trees_are_lightgbms(monkeypatch):
    import lightgbm

    rng, boosters, train = np.random.default_rng(0), [], lightgbm.train
    bins = rng.integers(100, size=(4, 3000), dtype=np.uint8)
    is_link = rng.random(3000) < expit((1.0 * bins[0] - bins[1]) / 20) * (bins[2] > 0)
    monkeypatch.setattr(lightgbm, "train", lambda *given: boosters.append(train(*given)) or boosters[0])
    trees = Trees.grown(bins, is_link, np.ones(3000), {"num_iterations": 9, "num_leaves": 31})
    assert_allclose(Trees.mean_of([trees, trees]).logit(bins), boosters[0].predict(bins.T, raw_score=True))


@given(st.integers(0, 100))
def test_the_area_under_the_curve(seed):
    scores, weight = np.random.default_rng(seed).integers(1, 5, (2, 30))
    is_link = np.arange(30) % 3 == 0
    assert area_under_curve(scores, is_link, weight) == pytest.approx(
        roc_auc_score(is_link, scores, sample_weight=weight)
    )


def test_calibration_mends_log_odds_that_are_too_sure(shop):
    rng = np.random.default_rng(0)
    true = rng.normal(-3, 1.5, 50_000)
    knots, logits = calibration(2 * true + 3, rng.random(50_000) < expit(true), np.ones(50_000))
    assert_allclose(logits, (knots - 3) / 2, atol=0.35)
    pairs, own = sample_non_links(shop.network, 500, rng), shop._combination
    assert not np.allclose(own.logits, own.knots)
    raised = replace(shop, _combination=own._replace(logits=own.logits - 1))
    assert_allclose(np.median(raised.probabilities_of(pairs) / shop.probabilities_of(pairs)), np.exp(-1), rtol=0.01)


def test_thinned_scores_are_those_of_a_thinner_network(shop):
    rng = np.random.default_rng(0)
    for network in (shop.network, read_network(gb.generate_directed_sd(300, mean_degree=25, rng=1), directed=True)):
        pairs, thinner = sample_non_links(network, 20_000, rng), split_links(network, 0.4, rng)[0]
        whole, part = (Scores(one, None, None, 0).of(pairs, map) for one in (network, thinner))
        names = [name for name in whole if "three" in name or "L3" in name or "degree" in name]
        assert_allclose(thinned(whole, 0.6)[names].mean(), part[names].mean(), rtol=0.25)
    table = shop._scores.of(pairs := sample_non_links(shop.network, 50, rng), map)
    assert_allclose(shop.probabilities_of(pairs), replace(shop, _hidden_share=0)._probabilities(thinned(table, 0.9)))


@pytest.mark.parametrize("missing", [0.02, 0.3])
def test_the_probabilities_add_up_to_what_is_missing(missing):
    predictor = gb.fit_link_predictor(gb.generate_sd(150, rng=1), missing=missing, rng=1)
    total = predictor.predict_links(20_000).probability.sum()
    assert total == pytest.approx(len(predictor.network.edges) * missing / (1 - missing), rel=0.1)


def test_ease_explains_the_vertices_of_highest_degree(monkeypatch):
    monkeypatch.setattr(ridge, "LARGEST_CORE", 30)
    network = read_network(gb.generate_sd(200, rng=1))
    pairs = sample_non_links(network, 5000, np.random.default_rng(0))
    is_scored = ridge.Ridge(network, 10).scores(pairs) != 0
    assert is_scored.any() and network.degree[pairs[is_scored]].max(axis=1).min() >= np.sort(network.degree)[-30]


def test_a_rare_word_makes_two_vertices_more_alike_than_a_common_one():
    words = np.zeros((12, 3))
    words[0, :2] = words[1, 0] = words[2:, 1] = 1  # vertex 0 has the rare word of 1, and the common one of 2
    scores = gb.fit_link_predictor(gb.unipartite_graph([(5, 6), (6, 7)], n=12), words, rng=1)._scores
    rare, common = scores.of(np.array([[0, 1], [0, 2]]), map)["features"]
    assert rare > 2 * common


def test_later_links_with_unseen_vertices_are_dropped_and_counted(table):
    g = gb.bipartite_graph(table[:100, :150], side_names=("user", "item"))
    later = pd.DataFrame(np.argwhere(table[:100, :150])[::20], columns=["user", "item"])
    unseen = pd.DataFrame({"user": [120, 120, 3, 700], "item": [5, 5, 900, 900]})  # 120 is the name of an item
    plain, more = (gb.evaluate.link_prediction(g, test_pairs=one, rng=1) for one in (later, pd.concat([unseen, later])))
    assert replace(plain, n_dropped=plain.n_dropped + 3) == more and "unseen" in str(more)
    with pytest.raises(ValueError, match="no row of test_pairs"):
        gb.evaluate.link_prediction(g, test_pairs=unseen)


@pytest.mark.parametrize("kind", ["one-mode", "two-mode", "directed"])
def test_the_popularity_baseline(kind):
    from gt_backbone.evaluate.contest import Contest

    g = {
        "one-mode": gb.generate_sd,
        "two-mode": lambda n, rng: gb.generate_bipartite_sd(n, n, rng=rng),
        "directed": gb.generate_directed_sd,
    }[kind](300, rng=1)
    seen, hidden = split_links(read_network(g, directed=kind == "directed"), 0.1, rng := np.random.default_rng(0))
    contest, pairs = Contest(seen, hidden, 20, rng), sample_non_links(seen, 10**6, rng)
    degree = [
        np.bincount(seen.edges[:, end] if kind == "directed" else seen.edges.ravel(), minlength=seen.n)
        for end in (0, 1)
    ]
    scores = [degree[0][one[:, 0]] * degree[1][one[:, 1]] for one in (pairs, contest._compared)]
    ours, exact = contest.baselines(map)[-1], contest._measure("popularity", pairs, *scores, 0)
    assert ours[:3] == pytest.approx(exact[:3]) and ours.recall == pytest.approx(exact.recall, abs=0.02)
