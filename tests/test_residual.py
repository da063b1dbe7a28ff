"""The residual test: its statistic against a dense twin, its error rates, and its result as a Backbone."""

import pickle

import graph_tool as gt
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from graph_tool import GraphView
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import random_table

import gt_backbone as gb
from gt_backbone.backbone.residual.cycles import Residuals
from gt_backbone.backbone.residual.redraw import Redrawer
from gt_backbone.backbone.residual.table import Table, expectation
from gt_backbone.cli import main


def table_of(counts, has_counts):
    cells = np.nonzero(counts)
    return Table(*cells, counts[cells].astype(float) if has_counts else None, counts.shape)


def dense_statistic(r, column, own):
    others = np.delete(r, column, axis=1)
    return ((own @ others) ** 2 - own**2 @ others**2).sum() / (own @ own) if own @ own > 1e-9 else 0


@given(st.integers(2, 30), st.integers(2, 9), st.integers(1, 3), st.booleans(), st.integers(0, 1000))
def test_the_statistic_equals_its_dense_twin(n_rows, n_columns, n_strata, has_counts, seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.gamma(0.3, 3, (n_rows, n_columns, n_strata)))
    counts[0, 0] += 1
    counts = counts if has_counts else np.sign(counts)
    table = table_of(counts, has_counts)
    residuals = Residuals(table)
    expected, scale = (
        residuals.fit.rows @ residuals.fit.columns.T,
        np.outer(residuals._row_scale, residuals._column_scale),
    )
    if has_counts:
        assert_allclose(expected, (counts.sum(1)[:, None] * counts.sum(0) / counts.sum((0, 1))).sum(axis=2))

    def standardised(observed):
        return np.minimum(observed * scale, np.maximum(expected * scale + 3, scale)) - expected * scale

    r, owners = standardised(counts.sum(axis=2)), np.arange(n_columns)
    assert_allclose(residuals.statistic(), [dense_statistic(r, i, r[:, i]) for i in owners], atol=1e-5, rtol=1e-6)
    probes = Redrawer(table, residuals.fit).columns_like(owners, rng)
    assert_array_equal(probes.totals(1), table.totals(1))
    other = standardised(sp.coo_array((probes.values, (probes.row, probes.column)), shape=r.shape).toarray())
    twin = [dense_statistic(r, i, other[:, i]) for i in owners]
    assert_allclose(residuals.statistic(probes, owners), twin, atol=1e-5, rtol=1e-6)


@pytest.mark.parametrize("has_counts", [False, True])
def test_redrawn_columns_give_the_rows_their_totals(has_counts):
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.05 * rng.lognormal(0, 1, (200, 1, 1)) * rng.lognormal(0, 1, (100, 1)))
    table = table_of(counts if has_counts else np.sign(counts), has_counts)
    drawn = Redrawer(table, expectation(table)).columns_like(np.tile(np.arange(100), 400), rng)
    assert_allclose(drawn.totals(0) / 400, table.totals(0), rtol=0.08, atol=0.2)


def shares(graphs, **options):
    """Of the random vertices and of the geometric ones, that are signal."""
    results = [gb.residual_backbone(g, rng=1, **options) for g in graphs]
    table = pd.concat(one.to_frame().assign(truth=one.graph.vp.geometric.a > 0) for one in results).dropna(
        subset="pvalue"
    )
    return table.signal[~table.truth].mean(), table.signal[table.truth].mean()


def test_planted_counts_are_found_where_presence_alone_misses_them():
    webs = [gb.generate_counts(noise=1, rng=seed) for seed in range(6)]
    false, found = shares(webs, weight="weight")
    assert false < 0.1 and found > 0.85 > shares(webs[:2])[1]


def test_patefield_tables_and_noisy_webs_hold_the_level():
    totals = gb.incidence_frame(gb.generate_counts(12, 50, 50, visits=3000, rng=1)).to_numpy().astype(int)
    tables = random_table(totals.sum(axis=1), totals.sum(axis=0)).rvs(5, random_state=0)
    for webs in (
        map(gb.bipartite_graph, tables),
        (gb.generate_counts(60, 0, 80, noise=1, rng=seed) for seed in range(5)),
    ):
        table = pd.DataFrame(gb.residual_backbone(g, weight="weight", test="both", rng=1).summary() for g in webs)
        assert 0.01 < table.signal.sum() / (table.signal + table.noise).sum() < 0.07


def test_the_level_holds_in_a_mixture_where_c3s_does_not():
    g = gb.generate_mixture(500, 1350, 150, beta=5, mean_degree=10, rng=1)
    false, found = shares([g])
    assert false < 0.08 and found > 0.95
    assert gb.geometric_backbone(g, sampler="numba", n_surrogates=200, rng=1).signal.a[-150:].mean() > 0.1


@pytest.fixture(scope="module")
def survey():
    """Six sites, each random, with its own species."""
    rng, visits = np.random.default_rng(0), []
    for site in "uvwxyz":
        rows, columns = (rng.lognormal(0, 1, n) * (rng.random(n) < 0.4) for n in (50, 120))
        visits += [
            (site, rng.choice(50, p=rows / rows.sum()), rng.choice(120, p=columns / columns.sum())) for _ in range(500)
        ]
    return pd.DataFrame(visits, columns=["site", "insect", "plant"])


def test_strata_explain_what_pooled_sites_show(survey):
    g = gb.bipartite_graph(survey, strata="site")
    pooled, apart = (gb.residual_backbone(g, weight="weight", strata=one, rng=1).summary() for one in (None, "stratum"))
    assert pooled.signal > 0.4 * 120 and pooled.pvalue < 0.001
    assert apart.signal < 0.09 * 120 and apart.pvalue > 0.01


def test_the_command_reads_counts_and_strata(survey, tmp_path, capsys):
    survey.to_csv(tmp_path / "a.csv", index=False)
    words = ["filter", str(tmp_path / "a.csv"), "--strata", "site", "--seed", "1"]
    assert main([*words, "--method", "residual", "--counts", "-o", str(tmp_path / "b.csv")]) == 0
    assert "3,000 counted visits in 6 strata" in capsys.readouterr().out
    expected = gb.residual_backbone(
        gb.load_bipartite(words[1], strata="site"), weight="weight", strata="stratum", rng=1
    )
    assert_allclose(pd.read_csv(tmp_path / "b.csv").pvalue, expected.pvalue.a)
    assert main([*words, "--method", "c3"]) == 1 and "--strata does not apply" in capsys.readouterr().err


def test_the_result_is_a_backbone(tmp_path):
    g = gb.generate_counts(rng=1)
    view = GraphView(g, vfilt=np.arange(140) % 9 > 0)
    result = gb.residual_backbone(view, weight=g.ep.weight, test="both", correction="fdr", rng=1)
    assert result.to_frame().equals(
        gb.residual_backbone(view, weight="weight", test="both", correction="fdr", n_jobs=1, rng=1).to_frame()
    )
    assert result.values["pvalue"].min() < 5e-6 and not result.unresolved.a.any() and "ignored" not in str(result)
    assert result.at(1e-4).signal.a.sum() < result.signal.a.sum() == result.view().num_vertices()
    result.store().save(str(tmp_path / "a.graphml"))
    for again in (
        gb.Backbone.from_graph(gt.load_graph(str(tmp_path / "a.graphml"))),
        pickle.loads(pickle.dumps(result)),
    ):
        assert str(again.at(0.01)) == str(result.at(0.01)) and again.to_frame().equals(result.to_frame())
    assert all("residuals" in panel.get_ylabel() for panel in gb.plot.backbone(result))
    assert len(gb.percolation(result, n_runs=2, rng=1).mean["signal"]) == result.signal.a.sum() + 1
    assert not hasattr(result, "clustering")


def test_a_false_discovery_rate_holds_among_thousands_of_small_vertices():
    g = next(gb.cm_surrogates(gb.generate_bipartite_scm(2000, 4000, mean_degree=4, rng=1), 1, sampler="numba", rng=1))
    assert gb.residual_backbone(g, correction="fdr", rng=1).signal.a.sum() == 0


def test_the_selector_takes_the_method():
    g = gb.generate_mixture(300, 100, 100, beta=3, rng=1)
    selector = gb.BackboneSelector(method="residual", random_state=1).fit(gb.incidence_frame(g))
    assert_allclose(selector.pvalues_, gb.residual_backbone(gb.drop_leaves(g), rng=1).pvalue.a[300:])


@pytest.mark.parametrize("weight", [0.5, -1, np.nan])
def test_weights_that_are_no_counts_are_refused(weight):
    g = gb.generate_counts(rng=1)
    g.ep.weight.a[3] = weight
    with pytest.raises(ValueError, match="must be counts"):
        gb.residual_backbone(g, weight="weight")


@pytest.mark.parametrize("matrix", [np.ones((4, 4)), np.eye(3), np.tri(6), np.ones((1, 5)), 5 * np.ones((3, 3))])
def test_degenerate_tables_have_no_signal(matrix):
    g = gb.bipartite_graph(matrix, layout="matrix")
    result = gb.residual_backbone(g, weight=g.ep.get("weight"), test="both", rng=1)
    assert not result.signal.a.any() and np.isfinite(result.values["pvalue"][result.is_tested]).all()
    assert result.summary().pvalue > 0.05


def test_powerless_vertices_are_those_whose_best_c3_is_common():
    matrix = np.random.default_rng(3).random((6, 40)) < np.array([0.9, 0.5, 0.4, 0.3, 0.2, 0.1])[:, None]
    g = gb.bipartite_graph(matrix)
    result = gb.geometric_backbone(g, n_surrogates=200, alpha=0.01, rng=1)
    null = np.array([gb.bipartite_clustering(one).a.copy() for one in gb.cm_surrogates(g, 200, rng=1)])
    table = result.to_frame().query("noise")
    at_best = {degree: null[:, own.index].ravel() > 1 - 1e-9 for degree, own in table.groupby("degree")}
    expected = [(1 + at_best[degree].sum()) / (1 + len(at_best[degree])) > 0.01 for degree in table.degree]
    assert table.powerless.tolist() == expected and 0 < sum(expected) < len(expected)
    assert result.summary().powerless == result.powerless.a.sum() == sum(expected)


def test_the_c3_summary_points_counts_to_the_test_that_uses_them():
    assert "residual_backbone" in str(gb.geometric_backbone(gb.generate_counts(rng=1), n_surrogates=5, rng=1))


def test_powerless_vertices_of_a_real_web(data_dir):
    summary = gb.geometric_backbone(gb.load_bipartite(data_dir / "as-published" / "M_PL_006.csv"), rng=1).summary()
    assert (summary.powerless, summary.noise) == (14, 30)


def test_large_counts_are_redrawn_with_the_binomial_law():
    table = table_of(np.array([[[150], [150]], [[350], [350]]]), True)
    drawn = Redrawer(table, expectation(table)).columns_like(np.zeros(20_000, int), np.random.default_rng(0))
    first = drawn.values[drawn.row == 0]
    assert (first.mean(), first.var()) == (pytest.approx(150, abs=0.3), pytest.approx(105, rel=0.04))


def test_hubs_that_are_looked_up_give_the_same_statistic(monkeypatch):
    rng = np.random.default_rng(0)
    table = table_of(rng.poisson(np.r_[2, 1, 1, np.full(40, 0.02)][:, None, None], (43, 80, 1)), True)
    owners, looked_up = np.arange(80), Residuals(table)
    probes = Redrawer(table, looked_up.fit).columns_like(owners, rng)
    assert looked_up._table[-1].shape == (43, 3)
    monkeypatch.setattr("gt_backbone.backbone.residual.cycles._MOST_HUBS", 0)
    assert_allclose(looked_up.statistic(probes, owners), Residuals(table).statistic(probes, owners), atol=1e-8)
