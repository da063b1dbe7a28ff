"""Files written in format 1 must reopen in every later version. Never rewrite a file in tests/stored/."""

import gzip
import io
import pickle
import re
from pathlib import Path

import graph_tool as gt
import pandas as pd
import pytest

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


def test_pickles():
    with gzip.open(STORED / "format1.pickle.gz") as file:
        stored = pickle.load(file)
    results = stored["results"]
    for name, result in results.items():
        assert set(re.findall(r"[\d.]*\d", stored["summaries"][name])) <= set(re.findall(r"[\d.]*\d", str(result))), (
            name
        )
    for name, text in stored["tables"].items():
        expected = pd.read_csv(io.StringIO(text), index_col=0)
        pd.testing.assert_frame_equal(results[name].to_frame()[expected.columns], expected, check_dtype=False)
    for name, expected in stored["links"].items():
        embedding = pickle.loads(pickle.dumps(results[name]))
        assert embedding.probability(*embedding.network.edges.T) == pytest.approx(expected)
        assert embedding.sample(1).num_edges() == pytest.approx(len(expected), rel=0.3)
        assert str(gb.Embedding.from_graph(embedding.store())) == str(embedding)
    assert results["backbone"].at(0.5).signal.fa.tolist() == results["backbone"].to_frame().signal.tolist()
    assert results["mixture"].view().num_vertices() == 65
    assert stored["selector"].get_feature_names_out().tolist() == stored["kept"]
