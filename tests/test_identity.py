"""Who is who: numbers for names, names on both sides, and graphs edited after the result."""

import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from graph_tool import GraphView, collection
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from planted import small_maps

import gt_backbone as gb
from gt_backbone.cli import main
from gt_backbone.graphs.align import align_labels
from gt_backbone.graphs.arrays import build_graph
from gt_backbone.graphs.identity import locate_links


def with_names(g, names, kind="string"):
    g.vp.name = g.new_vp(kind, vals=names)
    return g


@pytest.fixture(params=["string", "int"])
def numbered(request):
    """Ids from 1, as in most files."""
    ids = np.arange(1, 201).astype(str if request.param == "string" else int)
    return gb.Embedding.from_coordinates(with_names(gb.generate_sd(200, beta=8, rng=1), ids, request.param))


@pytest.fixture
def ratings():
    """Users 1 to 40 and films 1 to 60."""
    g = with_names(gb.generate_bipartite_sd(40, 60, beta=3, rng=1), np.r_[1:41, 1:61].astype(str))
    g.gp.side_names = g.new_gp("vector<string>", ["user", "film"])
    return gb.Embedding.from_coordinates(g)


def test_a_bare_integer_is_refused_with_both_cures(numbered):
    for call in (
        lambda: numbered.predict_links(source=14),
        lambda: numbered.probability([14], "3"),
        lambda: numbered.distance("3", np.arange(5)),
        lambda: gb.evaluate.link_prediction(numbered, test_pairs=[(1, 2)]),
    ):
        with pytest.raises(ValueError, match="by='name' or by='index'"):
            call()
    expected = numbered.predict_links(source=13, by="index")
    assert set(expected.source.astype(str)) == {"14"}
    for source in ("14", pd.Series([14]), pd.Index([14.0]), [numbered.graph.vertex(13)]):
        assert numbered.predict_links(source=source).equals(expected)
    assert numbered.predict_links(source=14, by="name").equals(expected)


def test_an_integer_that_names_no_vertex_is_an_index():
    titles = with_names(gb.generate_sd(30, rng=1), ["7", *(f"film {i}" for i in range(1, 30))])
    embedding = gb.Embedding.from_coordinates(titles)
    assert embedding.angle(3, "film 3") == 0
    with pytest.raises(ValueError, match="could be a name or an index"):
        embedding.angle(7, "film 3")


def test_test_pairs_from_pandas_are_names(numbered):
    hidden = numbered.network.edges[::10]
    result = gb.evaluate.link_prediction(numbered, test_pairs=pd.DataFrame(hidden + 1), rng=1)
    assert result == gb.evaluate.link_prediction(numbered, test_pairs=hidden, by="index", rng=1)
    assert result.auc > 0.95


@pytest.mark.parametrize("ids", [np.arange(1, 51), np.arange(50)[::-1]])
def test_our_tables_feed_back_in(ids):
    embedding = gb.Embedding.from_coordinates(with_names(gb.generate_sd(50, rng=1), ids, "int"))
    links, frame = embedding.predict_links(5), embedding.to_frame()
    assert_array_equal(embedding.probability(links.source, links.target), links.probability)
    hubs = frame.nlargest(3, "kappa")
    for given_as in (hubs.index, hubs.name, hubs.reset_index().vertex):
        assert embedding.predict_links(1, source=given_as, per_source=True).source.tolist() == hubs.name.tolist()
    assert align_labels(embedding.network, frame.kappa[::-1]).tolist() == frame.kappa.tolist()
    assert_array_equal(
        gb.embed(embedding.graph, init=frame.filter(like="pos_")[::-1], max_steps=0).values["pos"],
        embedding.values["pos"],
    )


def test_in_a_pair_the_first_is_on_side_a(ratings):
    assert ratings.probability("3", "5") == ratings.probability(2, 44, by="index") > 0
    assert ratings.probability("5", "3", sides=("film", "user")) == ratings.probability("3", "5")
    assert ratings.angle("3", "5", sides=("B", "B")) == ratings.angle(42, 44, by="index")
    table = pd.DataFrame({"film": [5], "user": [3]})
    assert ratings.probability(table.film, table.user) == ratings.probability("3", "5")
    with pytest.raises(ValueError, match=r"side A \(user\) has no vertex '55'"):
        ratings.probability("55", "3")


@pytest.mark.parametrize(("side", "index"), [("A", 2), ("film", 42)])
def test_a_source_has_a_side_and_its_table_feeds_back_in(ratings, side, index):
    with pytest.raises(ValueError, match="side='A' or side='B'"):
        ratings.predict_links(source="3")
    links = ratings.predict_links(5, source="3", side=side)
    assert links.equals(ratings.predict_links(5, source=index, by="index"))
    assert_array_equal(ratings.probability(links.source, links.target), links.probability)
    from_file = pd.read_csv(io.StringIO(links.to_csv(index=False)))
    pairs, _ = locate_links(ratings.network, from_file, None, "pairs")
    assert_allclose(np.sort(ratings.bare.probability(*pairs.T)), np.sort(links.probability))


def test_a_side_alone_makes_all_of_it_sources(ratings):
    assert ratings.predict_links(1, per_source=True, side="film").source.tolist() == [str(i) for i in range(1, 61)]


def test_labels_for_one_side(ratings):
    network, some = ratings.network, pd.Series(["x", "y"], [2, 1])
    for labels, side in ((some, "B"), (some.rename_axis("film"), None), ({2: "x", 1: "y", 55: None}, None)):
        assert align_labels(network, labels, side).tolist() == [None] * 40 + ["y", "x"] + [None] * 58
    for users in (np.arange(40), pd.Series(range(40), range(1, 41))):
        assert align_labels(network, users).tolist() == [*range(40)] + [None] * 60
    with pytest.raises(ValueError, match="side='A' or side='B'"):
        align_labels(network, some)
    assert gb.evaluate.node_classification(ratings, np.arange(100) % 2, side="film", rng=1).n_labelled == 60
    legend = gb.plot.embedding(ratings, color=some, side="A").get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["x", "y", "no value"]


def test_the_command_takes_names_and_sides(ratings, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    gb.save_graph(ratings.store(), "map.gt")
    gb.incidence_frame(ratings.graph).rename_axis(index=None, columns=None).to_csv("m.csv")
    Path("genres.csv").write_text("id,genre\n1,x\n2,y\n")
    assert main("predict-links map.gt --source 3 --side film -n 4".split()) == 0  # noqa: SIM905
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out), dtype=str)
    assert printed.target.tolist() == ratings.predict_links(4, source="3", side="B").target.tolist()
    line = "embed m.csv --side-names user film --max-steps 0 --labels genres.csv --plot a.png"
    assert main(line.split()) == 1
    assert "--labels-side" in capsys.readouterr().err
    assert main([*line.split(), "--labels-side", "film"]) == 0
    assert "(user x film)" in capsys.readouterr().out


def test_names_and_weights_of_a_collection_graph(tmp_path):
    source = collection.data["lesmis"]
    assert all(words in str(gb.embed(source, max_steps=0)) for words in ("names='label'", "ep.value"))
    source.save(str(tmp_path / "a.gt"))
    options = {"names": "label", "weight": "value", "min_weight": 2}
    for g in (gb.unipartite_graph(source, **options), gb.load_unipartite(tmp_path / "a.gt", **options)):
        assert list(g.vp.name) == list(source.vp.label)
        assert sorted(g.ep.weight.fa) == sorted(source.ep.value.a[source.ep.value.a >= 2])
        assert "names from vp.label, weights from ep.value" in str(gb.embed(g, max_steps=0))
    assert "name" not in source.vp and source.num_edges() == 254


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize("pickled", [False, True])
def test_a_result_outlives_the_removal_of_a_vertex(ratings, fast, pickled):
    frame, links, sample = ratings.to_frame(), ratings.predict_links(5), ratings.sample(1).get_edges()
    ratings.graph.remove_vertex(5, fast=fast)
    embedding = pickle.loads(pickle.dumps(ratings)) if pickled else ratings
    g, row = embedding.graph, frame.set_index(["side", "name"])
    assert embedding.to_frame().equals(frame) and embedding.predict_links(5).equals(links)
    assert_array_equal(embedding.sample(1).get_edges(), sample)
    now = [(("user", "film")[side], name) for side, name in zip(g.vp.side, g.vp.name, strict=True)]
    assert_array_equal(embedding.kappa.a, row.kappa[now])
    assert embedding.angle(g.vertex(20), g.vp.name[20], sides=("A", "A")) == 0
    kept = gb.embed(g, init=embedding, fixed=True, max_steps=2, rng=1)
    assert_array_equal(kept.values["pos"], row.loc[now, ["pos_0", "pos_1"]])
    for call in (embedding.store, lambda: align_labels(embedding.network, np.arange(99))):
        with pytest.raises(ValueError, match="remov"):
            call()


def test_without_names_an_edit_is_reported():
    g = gb.generate_sd(50, rng=1)
    embedding = gb.Embedding.from_coordinates(g)
    frame = embedding.to_frame()
    g.remove_vertex(5)
    g.add_vertex()
    assert embedding.to_frame().equals(frame)
    for call in (lambda: embedding.pos, lambda: gb.embed(g, init=embedding), lambda: embedding.angle(7, 8)):
        with pytest.raises(ValueError, match="vertices were removed"):
            call()


def test_a_result_keeps_its_names_and_links():
    g = gb.generate_mixture(90, 50, 40, beta=4, rng=1)
    backbone = gb.geometric_backbone(with_names(g, [f"v{i}" for i in range(180)]), n_surrogates=40, rng=1)
    expected = gb.fit_mixture(backbone, dim=1, rng=1).to_frame()
    with_names(g, [f"w{i}" for i in range(180)]).clear_edges()
    assert gb.fit_mixture(backbone, dim=1, rng=1).to_frame().equals(expected)
    assert backbone.signal.a.tolist() == backbone.to_frame().signal.tolist()


@given(small_maps(), st.integers(0, 99), st.sampled_from(["v{}", "{}"]))
def test_permuting_and_renaming_changes_no_answer_by_name(embedding, seed, pattern):
    network, rng = embedding.network, np.random.default_rng(seed)
    features, labels = 1 + rng.random((network.n, 3)), rng.integers(2, size=network.n)

    def answers(order, names):
        """Row i of the result is about the same vertex for any order and names."""
        g = with_names(build_graph(network.n, np.argsort(order)[network.edges]), names[order])
        if network.side is not None:
            g.vp.side = g.new_vp("bool", vals=network.side[order])
        pos, kappa = pd.DataFrame(embedding.values["pos"], names), pd.Series(embedding.values["kappa"], names)
        own = gb.Embedding.from_coordinates(g, pos, kappa, beta=embedding.beta)
        best = own.predict_links(1, source=names, per_source=True).set_index("source").probability
        found = [
            own.probability(names[:, None], names),
            own.distance(names[0], names),
            best.reindex(names),
            own.to_frame().set_index("name").loc[names, ["degree", "radius"]],
            gb.evaluate.feature_correlation(g, pd.DataFrame(features, names)),
            gb.evaluate.nmi_zscore(
                dict(zip(names, labels, strict=True)), pd.Series(network.degree, names), g=g, n_shuffles=2
            ).nmi,
        ]
        if network.side is not None:
            found.append(pd.Series(gb.bipartite_clustering(g).a, list(g.vp.name))[names])
        return found

    plain = answers(np.arange(network.n), np.array([f"x{i}" for i in range(network.n)]))
    shuffled = answers(rng.permutation(network.n), np.array([pattern.format(i) for i in rng.permutation(network.n)]))
    for first, second in zip(plain, shuffled, strict=True):
        assert_allclose(first, second, atol=1e-9)


def ratings_of(columns):
    rows = pd.DataFrame({"user": [1, 1, 2, 2, 3, 3, 4, 4], "film": [1, 2, 2, 3, 3, 4, 4, 1]})
    return gb.bipartite_graph(
        rows[["user", "film"] if columns[0] == "user" else ["film", "user"]].set_axis(columns, axis=1)
    )


@pytest.mark.parametrize("columns", [("film", "user"), ("Film", "viewer"), ("user", "film")])
def test_an_earlier_map_is_matched_by_the_sides_names(columns):
    earlier = gb.Embedding.from_coordinates(ratings_of(("user", "film")), np.arange(8) / 2, np.ones(8), beta=2)
    later = gb.embed_bipartite(ratings_of(columns), init=earlier, fixed=True, rng=1)
    expected = np.roll(earlier.values["pos"], 0 if columns[0] == "user" else 4, axis=0)
    np.testing.assert_allclose(later.values["pos"], expected)


def test_sides_that_differ_only_in_letter_case_are_not_turned():
    earlier = gb.Embedding.from_coordinates(ratings_of(("user", "USER")), np.arange(8) / 2, np.ones(8), beta=2)
    later = gb.embed_bipartite(ratings_of(("user", "USER")), init=earlier, fixed=True, rng=1)
    np.testing.assert_allclose(later.values["pos"], earlier.values["pos"])


def test_an_earlier_map_of_the_same_graph_with_its_sides_turned():
    g = ratings_of(("user", "film"))
    earlier = gb.Embedding.from_coordinates(g, np.arange(8) / 2, np.ones(8), beta=2)
    later = gb.embed_bipartite(g, 1 - g.vp.side.a, init=earlier, fixed=True, rng=1)
    np.testing.assert_allclose(later.values["pos"], earlier.values["pos"])


def test_a_mask_selects_vertices_and_is_never_indices():
    g = gb.generate_bipartite_sd(200, 100, rng=1)
    view = GraphView(g, vfilt=np.arange(300) != 5)
    embedding, side = gb.Embedding.from_coordinates(view), g.vp.side
    expected = embedding.predict_links(1, side="B", per_source=True)
    for mask in (side, side.a, view.vp.side.fa, side.a == 1, (side.a == 1).tolist()):
        pd.testing.assert_frame_equal(embedding.predict_links(1, source=mask, per_source=True), expected)
        assert embedding.probability(0, mask).tolist() == embedding.probability(0, np.arange(200, 300)).tolist()
    for unclear in (side.a.astype(int), side.a.tolist(), ~side.a):
        with pytest.raises(ValueError, match="could be a mask or indices"):
            embedding.nearest(unclear)
    assert set(embedding.nearest(side.a, 1, by="index").source) == {0, 1}
    assert len(embedding.probability(side.a.astype(int), 250)) == 300
