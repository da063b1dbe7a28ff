"""The projection and the disparity filter, against enumeration and obvious twins."""

import itertools
import pickle

import graph_tool as gt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graph_tool import collection
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import gt_backbone as gb
from gt_backbone.backbone.chains import NullModel
from gt_backbone.backbone.pairs import census, null
from gt_backbone.backbone.pairs.projection import PairTest
from gt_backbone.backbone.pairs.tails import fitted_tail
from gt_backbone.backbone.table import Table
from gt_backbone.cli import main
from gt_backbone.graphs.reading import read_two_mode

ALL = 1 - 1e-9


def by_pair(result):
    table = result.to_frame()
    return table.set_index(pd.MultiIndex.from_arrays([table.source.astype(int), table.target.astype(int)])).sort_index()


def project(matrix, **options):
    options = {"alpha": ALL, "correction": None, "rng": 1} | options
    return by_pair(gb.projection_backbone(gb.bipartite_graph(matrix, layout="matrix"), **options))


def all_tables(matrix):
    """Every 0/1 table with these totals."""
    n = matrix.shape[1]
    rows = [[np.isin(range(n), one) for one in itertools.combinations(range(n), k)] for k in matrix.sum(axis=1)]
    tables = np.array(list(itertools.product(*rows)), int)
    return tables[(tables.sum(axis=1) == matrix.sum(axis=0)).all(axis=1)]


def shares(tables):
    return np.einsum("...ai,...aj->...ij", tables, tables)


TINY = [
    np.array([[1, 1, 0, 0, 0], [1, 1, 0, 0, 0], [1, 1, 1, 0, 0], [0, 0, 1, 1, 0], [0, 0, 1, 1, 1]]),
    np.array([[1, 1, 1, 1], [1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, 1], [1, 0, 0, 0], [0, 1, 1, 1]]),
]


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("matrix", TINY)
def test_tiny_tables_against_enumeration(matrix, signed):
    drawn, real = shares(all_tables(matrix)), shares(matrix)
    upper, lower = (drawn >= real).mean(axis=0), (drawn <= real).mean(axis=0)
    exact = np.minimum(2 * np.minimum(upper, lower), 1) if signed else upper
    table = project(matrix, signed=signed, n_surrogates=10_000)
    pairs = tuple(np.array(table.index.tolist()).T)
    assert set(map(tuple, np.argwhere(np.triu(exact < 0.9, 1)))) <= set(table.index)
    assert_allclose(table.pvalue, exact[pairs], rtol=0.3)
    assert_allclose(table.expected, drawn.mean(axis=0)[pairs], atol=0.03)
    assert table.weight.tolist() == real[pairs].tolist()
    assert (table.sign == np.where(signed & (lower < upper), -1, 1)[pairs])[table.pvalue < 0.9].all()
    assert (table.sign < 0).any() == signed


def survey(layers):
    rows = [(a, b, f"site {s}") for s, layer in enumerate(layers) for a, b in np.argwhere(layer)]
    return gb.bipartite_graph(pd.DataFrame(rows, columns=["plant", "insect", "site"]), strata="site", weight=False)


def test_strata_against_enumeration():
    layers = [TINY[0], np.c_[TINY[1], np.zeros(7, int)], np.c_[np.zeros(5, int), TINY[0][:, :4]]]
    result = gb.projection_backbone(survey(layers), strata="stratum", alpha=0.5, correction=None, rng=1)
    table, drawn = by_pair(result), [shares(all_tables(layer)) for layer in layers]
    assert len(table) >= 3 and "within 3 strata" in str(result)
    for (i, j), row in table.iterrows():
        law = [1.0]
        for one in drawn:
            law = np.convolve(law, np.bincount(one[:, i, j]) / len(one))
        assert row.weight == sum(shares(layer)[i, j] for layer in layers)
        assert row.expected == pytest.approx(law @ np.arange(len(law)), abs=0.1)
        assert row.pvalue == pytest.approx(law[int(row.weight) :].sum(), rel=0.5)


def test_the_strata_add_up_in_the_lower_tail():
    layer = np.array([[1, 1, 0, 0], [0, 0, 1, 1]])
    table = by_pair(gb.projection_backbone(survey([layer] * 30), strata="stratum", signed=True, rng=1))
    never = (shares(all_tables(layer))[:, 0, 3] == 0).mean()
    assert table.sign[0, 3] == -1 and 1 < table.pvalue[0, 3] / (2 * never**30) < 10  # the skew errs on the safe side


def test_sites_alone_make_no_pairs_within_strata():
    rng = np.random.default_rng(0)
    layers = [(rng.random((60, 40)) < 0.7) * np.outer(np.arange(60) % 2 == s, np.arange(40) % 2 == s) for s in (0, 1)]
    pooled, within = (gb.projection_backbone(survey(layers), strata=s, signed=True, rng=1) for s in (None, "stratum"))
    assert pooled.summary().kept > 20 and within.summary().kept == 0


@given(st.integers(0, 1000), st.integers(1, 3), st.sampled_from([0.1, 0.5, 0.95]), st.booleans())
def test_each_pair_is_listed_once_with_what_it_shares(seed, n_layers, density, signed):
    rng = np.random.default_rng(seed)
    layers = 1 * (rng.random((n_layers, *rng.integers(2, 9, 2))) < density)
    layers[0, 0, 0] = 1
    options = {"strata": "stratum", "signed": signed, "n_surrogates": 100, "alpha": ALL, "correction": None}
    result = gb.projection_backbone(survey(layers), rng=seed, **options)
    table, real, n = by_pair(result), shares(layers).sum(axis=0), layers.any(axis=(0, 1)).sum()
    assert table.index.is_unique and result.summary().tested == n * (n - 1) // 2
    pd.testing.assert_frame_equal(by_pair(result.at(0.4)), table[table.pvalue <= 0.4], check_dtype=False)
    assert table.weight.tolist() == [real[pair] for pair in table.index] and (table.pvalue > 0).all()
    assert ((table.weight - table.expected) * table.sign > 0)[table.pvalue < 0.3].all()


@pytest.mark.parametrize(
    "law", [stats.binom(40, 0.1), stats.binom(30, 0.6, 7), stats.poisson(0.01, 1), stats.nbinom(20, 0.8)]
)
def test_the_fitted_tail_is_exact_for_its_own_laws(law):
    mean, variance, skew = law.stats("mvs")
    counts = np.arange(int(law.ppf(0.5)), int(law.isf(1e-7)) + 1)
    moments = np.array([mean, variance, skew * variance**1.5, 1e18])[:, None]
    assert_allclose(fitted_tail(counts, *moments), law.sf(counts - 1), rtol=0.01)
    moments[3] = 1000
    less_sure = fitted_tail(counts, *moments)[-1] / law.sf(counts[-1] - 1)
    assert less_sure > (1.1 if skew * variance**0.5 < 1 else 1)


def test_no_count_is_impossible():
    tail = fitted_tail(np.array([3, 4, 5, 4000]), *np.array([[3.0], [0.0], [0.0], [1000.0]]))
    assert tail[:2] == pytest.approx([1, 1e-3], rel=0.01) and tail[1] > tail[2] > tail[3] > 0
    # Six trials have these cumulants, and so have laws that reach further.
    assert fitted_tail(np.array([7]), *np.array([[3.0], [1.5], [0.0], [1e9]])) > 1e-4


@pytest.mark.parametrize("shape", ["dense", "nested", "hubs"])
def test_pvalues_hold_on_fresh_surrogates(shape):
    rng, rows, columns = np.random.default_rng(0), np.linspace(0, 1, 60)[:, None], np.linspace(0, 1, 120)
    chance = {"dense": 0.85, "nested": 1 / (1 + np.exp(12 * (rows + columns - 1))), "hubs": 0.03 + 0.95 * rows**20}
    table = Table.of(read_two_mode(gb.bipartite_graph(rng.random((60, 120)) < chance[shape])), True)
    test, levels = PairTest(table, 1000, rng, 1, False), np.array([1e-2, 1e-3, 1e-4, 1e-5])
    chain = NullModel.burnt_in(table.ends, "numba", rng).chain(150, 1)
    kinds = pd.concat(pd.DataFrame(test.census(np.column_stack(links), False).table) for links in chain)
    ratios = np.array([kinds.repeats[kinds.pvalue <= level].sum() for level in levels]) / (150 * 7140 * levels)
    assert (ratios < 1.3).all() and ratios[0] > 0.01


@pytest.fixture(scope="module")
def blocks():
    rng, block = np.random.default_rng(0), np.arange(300) % 3
    return 1 * (rng.random((300, 45)) < np.where(block[:, None] == block[:45], 0.6, 0.06))


def test_planted_blocks_and_their_signs(blocks):
    table = project(blocks, signed=True, alpha=0.05, correction="fdr")
    is_within = np.array([i % 3 == j % 3 for i, j in table.index])
    assert (table.sign == np.where(is_within, 1, -1)).all() and is_within.sum() > 310 and (~is_within).sum() > 500


def test_a_stricter_level_lists_the_same_pairs_again(blocks):
    uneven = gb.bipartite_graph(blocks * (np.random.default_rng(0).random(blocks.shape) < np.linspace(0.2, 1, 45)))
    result = gb.projection_backbone(uneven, signed=True, alpha=ALL, correction=None, rng=1)
    table = result.to_frame()
    for alpha in (0.5, 0.05):
        pd.testing.assert_frame_equal(result.at(alpha).to_frame(), table[table.pvalue <= alpha])


def test_any_kinds_list_only_their_own_pairs(blocks):
    network, rng = read_two_mode(gb.bipartite_graph(blocks)), np.random.default_rng(0)
    table = Table.of(network, True)
    counted = PairTest(table, 100, rng, 1, False).census(table.ends, True)
    everything = np.arange(len(counted.table["own"]))
    some = everything[rng.random(len(everything)) < 0.5]
    whole, part = (np.column_stack(counted.pairs(rows)) for rows in (everything, some))
    assert sorted(part.tolist()) == sorted(whole[np.isin(whole[:, 2], some)].tolist())


def test_sampled_columns_and_short_calls_give_the_same_pairs(blocks, monkeypatch):
    matrix = np.tile(blocks[:, :15], 8)
    whole = project(matrix, signed=True, alpha=0.01)
    monkeypatch.setattr(census, "_WEDGES_PER_CALL", 700)
    monkeypatch.setattr(census, "_KINDS_AT_ONCE", 5)
    pd.testing.assert_frame_equal(project(matrix, signed=True, alpha=0.01), whole)
    monkeypatch.setattr(null, "_WEDGES_PER_LINK", 1000)
    assert_allclose(project(matrix, signed=True).expected[whole.index], whole.expected, rtol=0.03)


@pytest.mark.parametrize("correction", ["fdr", "bonferroni"])
def test_a_correction_counts_all_pairs(blocks, correction):
    matrix = np.c_[blocks[:45], np.eye(45, dtype=int), np.zeros((45, 30), int)]
    result, n = gb.projection_backbone(gb.bipartite_graph(matrix), correction=correction, rng=1), 90 * 89 // 2
    pvalues = result.at(ALL, None).to_frame().pvalue
    padded = np.r_[pvalues, np.ones(n - len(pvalues))]
    adjusted = stats.false_discovery_control(padded) if correction == "fdr" else padded * n
    for alpha in (0.05, 0.5):
        assert len(result.at(alpha).to_frame()) == (adjusted <= alpha).sum() > 0


def test_a_row_with_every_column_only_adds_one(blocks):
    plain, with_hub = project(blocks), project(np.r_[blocks, np.ones((1, 45), int)])
    pd.testing.assert_frame_equal(with_hub, plain.assign(weight=plain.weight + 1, expected=plain.expected + 1))


def test_southern_women_against_r(data_dir):
    theirs = pd.read_csv(data_dir / "peers" / "southern_women_fdsm.csv").query("0.001 < fdsm_upper < 0.5")
    table = gb.projection_backbone(gb.datasets.southern_women(), test="A", rng=1).at(0.9, None).to_frame()
    ours = dict(zip(map(frozenset, zip(table.source, table.target, strict=True)), table.pvalue, strict=True))
    ratios = [ours[frozenset(pair)] for pair in zip(theirs.u, theirs.v, strict=True)] / theirs.fdsm_upper
    assert ratios.between(1 / 1.5, 1.5).all()


def test_bad_arguments(blocks):
    g = gb.bipartite_graph(blocks)
    for options, message in (({"test": "both"}, "name a side"), ({"n_surrogates": 10}, "100 or more")):
        with pytest.raises(ValueError, match=message):
            gb.projection_backbone(g, **options)
    g.ep.weight = g.new_ep("double", vals=[np.nan, 1])
    with pytest.raises(ValueError, match="finite and not negative"):
        gb.disparity_backbone(g)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(0, 9)), max_size=25), st.booleans())
def test_disparity_against_its_formula(edges, directed):
    edges = [(0, 1, 3), *edges]
    g, weights = gt.Graph(edges, eprops=[("flow", "int")], directed=directed), np.zeros((6, 6))
    for u, v, w in edges:
        weights[u, v] += w * (u != v)
    weights = weights if directed else weights + weights.T
    expected = {}
    for u, v in np.argwhere(weights if directed else np.triu(weights)):
        ends = [
            ((1 - weights[u, v] / w.sum()) ** ((w > 0).sum() - 1), w[w > 0].mean()) for w in (weights[u], weights[:, v])
        ]
        if (best := min(ends, key=lambda end: end[0]))[0] <= 0.77:
            expected[u, v] = (weights[u, v], *best)
    result = gb.disparity_backbone(g, "flow", alpha=0.77)
    table = by_pair(result)[["weight", "pvalue", "expected"]]
    assert table.index.tolist() == list(expected) and result.to_graph().is_directed() == directed
    assert_allclose(table.to_numpy().ravel(), np.ravel(list(expected.values())))


@pytest.fixture(scope="module")
def signed(blocks):
    g = gb.bipartite_graph(blocks)
    g.vp.block = g.new_vp("int", vals=np.arange(345) % 3)
    return gb.projection_backbone(gt.GraphView(g, vfilt=np.arange(345) != 301), signed=True, rng=1)


@pytest.mark.parametrize("suffix", [".gt", ".graphml"])
@pytest.mark.parametrize("kind", ["signed", "directed", "empty"])
def test_the_graph_reopens_as_the_result(signed, kind, suffix, tmp_path):
    flows = gb.disparity_backbone(
        gb.unipartite_graph(collection.data["celegansneural"], directed=True, names="label"), "value", alpha=0.2
    )
    result = {"signed": signed, "directed": flows, "empty": signed.at(1e-200)}[kind]
    gb.save_graph(result.to_graph(), tmp_path / f"kept{suffix}")
    reopened = gb.LinkBackbone.from_graph(gb.load_unipartite(tmp_path / f"kept{suffix}"))
    assert str(reopened) == str(result) and reopened.summary().equals(result.summary())
    pd.testing.assert_frame_equal(reopened.to_frame(), result.to_frame())
    for stricter in ((result.alpha / 10,), (result.alpha, "bonferroni")):
        pd.testing.assert_frame_equal(reopened.at(*stricter).to_frame(), result.at(*stricter).to_frame())
    for looser in [(0.3,), (result.alpha, None)][: 1 + result.signed]:
        with pytest.raises(ValueError, match="only the links that were kept"):
            reopened.at(*looser)
    assert pickle.loads(pickle.dumps(result)).at(0.3).to_frame().equals(result.at(0.3).to_frame())


def test_the_graph_has_the_maps_and_only_positive_links_are_mapped(signed):
    g = signed.to_graph()
    assert set(g.vp) == {"name", "block"} and list(g.vp.block) == [int(name) % 3 for name in g.vp.name]
    assert "1" not in list(g.vp.name) and g.num_vertices() == 44
    embedding = gb.embed(g, rng=1)
    assert len(embedding.network.edges) == signed.summary().positive and "disparity" not in str(embedding)
    assert gb.Embedding.from_graph(embedding.store()).log_likelihood == embedding.log_likelihood
    assert str(gb.LinkBackbone.from_graph(g)) == str(signed)
    g.remove_edge(next(g.edges()))
    with pytest.raises(ValueError, match="changed"):
        gb.LinkBackbone.from_graph(g)


def test_unnamed_vertices_go_by_their_index(blocks):
    g = gb.bipartite_graph(blocks)
    named = gb.projection_backbone(g, rng=1).to_frame()
    del g.vp["name"]
    assert gb.projection_backbone(g, rng=1).to_frame().source.equals(named.source.astype(int) + 300)


def test_embed_names_the_disparity_filter_where_it_ignores_weights():
    g = gb.unipartite_graph([("a", "b", 3), ("b", "c", 1), ("a", "c", 1)])
    assert all("disparity_backbone" in str(gb.embed(one, rng=1)) for one in (g, collection.data["lesmis"]))


def test_the_disparity_filter_keeps_the_sides():
    g = gb.bipartite_graph([("bee", "rose", 90), ("bee", "lily", 1)], side_names=("insect", "plant"))
    assert "(insect x plant) and 1 links" in str(gb.embed(gb.disparity_backbone(g).to_graph(), rng=1))


def test_the_figure(signed):
    ax = gb.plot.link_backbone(signed, color="block", annotate=["0"])
    negative, positive, points = ax.collections
    assert [len(one.get_segments()) for one in (negative, positive)] == [
        signed.summary().negative,
        signed.summary().positive,
    ]
    lengths = [np.linalg.norm(np.diff(one.get_segments(), axis=1), axis=2).mean() for one in (negative, positive)]
    assert lengths[0] > 2 * lengths[1] and len(points.get_offsets()) == 44
    assert len(ax.get_legend().get_texts()) == 5
    assert "0 links kept" in gb.plot.link_backbone(signed.at(1e-200)).texts[-1].get_text()


def test_the_commands(save, tmp_path, capsys):
    table, graph, figure = (str(tmp_path / name) for name in ("kept.csv", "kept.graphml", "kept.png"))
    words = ["project", "--example", "southern-women", "--test", "A", "--signed", "--correction", "none", "--seed", "1"]
    assert main([*words, "--alpha", "0.1", "-o", table, "-o", graph, "--plot", figure, "--annotate", "3"]) == 0
    options = {"test": "A", "signed": True, "correction": None, "alpha": 0.1, "rng": 1}
    expected = gb.projection_backbone(gb.datasets.southern_women(), **options).to_frame()
    pd.testing.assert_frame_equal(pd.read_csv(table), expected, check_dtype=False)
    assert nx.read_graphml(graph).number_of_edges() == len(expected) > 5
    assert main(["embed", graph, "--seed", "1"]) == 0

    flows = str(save("source,target,weight\na,b,98\na,c,1\na,d,1\nb,a,1\nb,c,1\n"))
    assert main(["disparity", flows, "--directed", "-o", table]) == 0
    assert "kept 1 of 5 links" in capsys.readouterr().out and pd.read_csv(table).pvalue[0] == pytest.approx(4e-4)
    assert main(["disparity", str(save("source,target\na,b\nb,c\n"))]) == 1
    assert "needs weights" in capsys.readouterr().err
