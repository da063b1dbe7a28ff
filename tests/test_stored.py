"""Files written in a released format must reopen in every later version. Never rewrite a file in tests/stored/."""

import gzip
import io
import json
import pickle
import re
from pathlib import Path

import graph_tool as gt
import pandas as pd
import pytest
import sklearn

import gt_backbone as gb

STORED = Path(__file__).parent / "stored"


@pytest.fixture(params=["format1.gt", "format1.graphml"])
def g(request):
    return gt.load_graph(str(STORED / request.param))


def assert_table(result, name):
    expected = pd.read_csv(STORED / name, index_col="vertex")
    pd.testing.assert_frame_equal(result.to_frame()[expected.columns], expected, check_dtype=False)


def test_backbone(g):
    backbone = gb.Backbone.from_graph(g)
    assert (backbone.alpha, backbone.n_surrogates, backbone.test) == (0.1, 20, "B")
    assert_table(backbone, "backbone.csv")
    assert_table(backbone.at(0.5).at(0.1), "backbone.csv")


def test_embedding(g):
    embedding = gb.Embedding.from_graph(g)
    assert_table(embedding, "embedding.csv")
    assert embedding.dim == 1
    assert embedding.probability("p0", "é 1") > embedding.probability("p0", "é 5")


@pytest.mark.parametrize("name", ["mixture1.gt.gz", "mixture1.graphml.gz"])
def test_mixture(name):
    mixture = gb.Mixture.from_graph(gt.load_graph(str(STORED / name)))
    assert_table(mixture, "mixture.csv")
    assert mixture.share == pytest.approx(0.5, abs=0.1)
    assert list(mixture.embedding.graph.get_vertices()) == list(mixture.view().get_vertices())


def unpickled(name):
    with gzip.open(STORED / name) as file:
        return pickle.load(file)


def assert_whole(result, name, record):
    """The result has every number that its summary, its table and its links had when it was stored."""
    # These two were computed for printing. The dimension's errors are in its table.
    summary = re.sub(r"the clustering cannot be matched.*|\+- [\d.]+", "", record["summaries"][name])
    assert set(re.findall(r"[\d.]*\d", summary)) <= set(re.findall(r"[\d.]*\d", str(result))), name
    if name in record["tables"]:
        expected = pd.read_csv(io.StringIO(record["tables"][name]), index_col=0)
        pd.testing.assert_frame_equal(result.to_frame()[expected.columns], expected, check_dtype=False)
    if name in record["links"]:
        assert result.probability(*result.network.edges.T) == pytest.approx(record["links"][name], abs=1e-8)


def test_pickles():
    stored = unpickled("format1.pickle.gz")
    results = stored["results"]
    for name, result in results.items():
        assert_whole(result, name, stored)
    for name, expected in stored["links"].items():
        embedding = pickle.loads(pickle.dumps(results[name]))
        assert embedding.sample(1).num_edges() == pytest.approx(len(expected), rel=0.3)
        assert str(gb.Embedding.from_graph(embedding.store())) == str(embedding)
    assert results["backbone"].at(0.5).signal.fa.tolist() == results["backbone"].to_frame().signal.tolist()
    assert results["mixture"].view().num_vertices() == 65
    assert stored["selector"].get_feature_names_out().tolist() == stored["kept"]


FORMAT_2 = json.loads(gzip.decompress((STORED / "format2.json.gz").read_bytes()))
SURVEY = {"c3": gb.Backbone, "counts": gb.Backbone, "presence": gb.Backbone, "two_mode": gb.Embedding}
MAPS = dict.fromkeys(["features", "drawn", "densified", "given", "hot", "chosen"], gb.Embedding)


@pytest.mark.parametrize("load", [gt.load_graph, gb.load_unipartite])
@pytest.mark.parametrize(
    ("file", "kinds"),
    [
        ("format2.gt.gz", SURVEY),
        ("format2.graphml.gz", SURVEY),
        ("format2_view.graphml.gz", SURVEY),
        ("format2_maps.graphml.gz", MAPS),
        ("format2_mixture.gt.gz", {"mixture": gb.Mixture}),
    ],
)
def test_format_2_graphs(file, kinds, load):
    g = load(str(STORED / file))
    for name, kind in kinds.items():
        result = kind.from_graph(g, prefix=name)
        assert_whole(result, name, FORMAT_2)
        assert_whole(kind.from_graph(result.store(prefix="again"), prefix="again"), name, FORMAT_2)
        if kind is gb.Backbone:
            assert_whole(result.at(0.5).at(result.alpha), name, FORMAT_2)


def test_a_format_2_residual_test_names_its_data():
    reopened = gb.Backbone.from_graph(gt.load_graph(str(STORED / "format2.gt.gz")), prefix="counts")
    for result in (reopened, unpickled("format2.pickle.gz")["counts"]):
        assert (result.data, result.sampler) == ("495 counted visits in 2 strata", "fitted model")


def test_a_format_2_map_keeps_its_uncertainty_and_has_the_spread_within_it():
    stored = gb.Embedding.from_graph(gt.load_graph(str(STORED / "format2_maps.graphml.gz")), prefix="hot")
    assert "stored from a formula" in str(stored) and stored.maps == (stored,)
    shared = stored.uncertainty.a**2 - stored.spread.a**2
    assert shared == pytest.approx((1.2 + 0.55 * stored.dim) ** 2 / (stored.network.degree > 0).sum())


def test_format_2_pickles():
    results = unpickled("format2.pickle.gz")
    assert results.pop("selector").get_feature_names_out().tolist() == FORMAT_2["kept"]
    for name, result in results.items():
        assert_whole(pickle.loads(pickle.dumps(result)), name, FORMAT_2)
    for name, kind in (SURVEY | MAPS).items():
        assert_whole(kind.from_graph(results[name].store()), name, FORMAT_2)


@pytest.mark.skipif(not sklearn.__version__.startswith("1.9."), reason="it holds models of scikit-learn 1.9")
def test_a_format_2_predictor(tmp_path):
    predictor = unpickled("format2_predictor.pickle.gz")
    assert_whole(predictor, "predictor", FORMAT_2)
    expected = pd.read_csv(io.StringIO(FORMAT_2["predicted"]), index_col=0)
    pd.testing.assert_frame_equal(predictor.predict_links(5), expected, check_dtype=False, atol=1e-5)
    predictor.save(tmp_path / "model.npz")
    assert gb.LinkPredictor.load(tmp_path / "model.npz").predict_links(5).equals(predictor.predict_links(5))


def test_a_format_2_map_for_mercator_with_beta_below_the_dimension():
    g = gb.load_unipartite(STORED / "format2_maps.graphml.gz")
    embedding = gb.Embedding.from_mercator(STORED / "format2_hot.inf_coord", g)
    assert embedding.probability(*embedding.network.edges.T) == pytest.approx(FORMAT_2["links"]["hot"], abs=1e-8)


FORMAT_3 = json.loads(gzip.decompress((STORED / "format3.json.gz").read_bytes()))


@pytest.mark.parametrize(
    ("name", "file", "reopen"),
    [
        ("counts", "format3_counts.gt.gz", lambda g: gb.Backbone.from_graph(g, prefix="counts")),
        ("directed", "format3_directed.graphml.gz", lambda g: gb.Embedding.from_graph(g, prefix="directed")),
        ("pairs", "format3_pairs.graphml.gz", gb.LinkBackbone.from_graph),
        ("strong", "format3_strong.gt.gz", gb.LinkBackbone.from_graph),
    ],
)
def test_format_3_results(name, file, reopen):
    assert_whole(reopen(gt.load_graph(str(STORED / file))), name, FORMAT_3)
    assert_whole(unpickled("format3.pickle.gz")[name], name, FORMAT_3)


def test_a_format_3_predictor():
    for predictor in (
        gb.LinkPredictor.load(STORED / "format3_predictor.npz"),
        unpickled("format3.pickle.gz")["predictor"],
    ):
        assert_whole(predictor, "predictor", FORMAT_3)
        lists = {"predicted": predictor.predict_links(5), "newcomer": predictor.predict_newcomer([0, 1, 2], 5)}
        for name, found in lists.items():
            expected = pd.read_csv(io.StringIO(FORMAT_3[name]), index_col=0)
            pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-5)
