import gc
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import graph_tool as gt
import joblib
import numpy as np
import oracles
import pandas as pd
import psutil
import pytest
from graph_tool.generation import Sampler
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import false_discovery_control

import gt_backbone as gb


@pytest.fixture(scope="module")
def languages():
    return gb.datasets.languages()


@pytest.fixture(scope="module")
def backbone(languages):
    return gb.geometric_backbone(languages, test="both", n_surrogates=300, rng=1)


@pytest.mark.parametrize("sampler", ["graph-tool", "numba"])
def test_statistics_equal_those_of_the_stored_null(sampler):
    matrix = np.random.default_rng(0).random((14, 12)) < 0.25
    g = gb.bipartite_graph(matrix)
    result = gb.geometric_backbone(g, test="both", n_surrogates=90, sampler=sampler, rng=3)
    surrogates = gb.cm_surrogates(g, 90, sampler=sampler, rng=3)
    null = np.array([oracles.c3(oracles.incidence(s, matrix.shape) > 0) for s in surrogates])
    table, observed = result.to_frame(), oracles.c3(matrix)
    for _, members in table[table.degree > 1].groupby(["side", "degree"]):
        pool, own = null[:, members.index].ravel(), observed[members.index]
        assert_allclose(members.pvalue, (1 + (pool >= own[:, None] - 1e-12).sum(1)) / (1 + len(pool)))
        assert_allclose(members.zscore, (own - pool.mean()) / pool.std())
        assert_allclose(members.null_mean, pool.mean())
    means = np.nanmean(null[:, 14:], axis=1)
    assert_allclose(result.network_zscore["B"], (np.nanmean(observed[14:]) - means.mean()) / means.std())


def test_thresholds_follow_the_percentiles_and_agree_with_the_labels(languages, backbone):
    null = np.array([gb.bipartite_clustering(s).a.copy() for s in gb.cm_surrogates(languages, 300, rng=1)])
    table = backbone.to_frame().query("degree > 1")
    assert_array_equal(table.signal, table.clustering > table.threshold + 1e-9)
    for _, members in table.groupby(["side", "degree"]):
        low, high = np.percentile(null[:, members.index], [93, 97])
        assert 0.9 * low <= members.threshold.iloc[0] <= 1.1 * high


def test_pure_noise_is_calibrated():
    rng = np.random.default_rng(0)
    g = gb.bipartite_graph(rng.random((300, 400)) < np.outer(rng.random(300), rng.random(400)) * 0.2)
    results = [
        gb.geometric_backbone(s, n_surrogates=100, sampler="numba", rng=rng) for s in gb.cm_surrogates(g, 10, rng=1)
    ]
    pvalues = np.concatenate([result.pvalue.a[result.is_tested] for result in results])
    for level in (0.01, 0.05, 0.2, 0.5):
        assert 0.7 * level < (pvalues <= level).mean() < level + 3 * np.sqrt(level / len(pvalues))


def test_table_1_on_the_pollinators(data_dir):
    g = gb.drop_leaves(gb.load_bipartite(data_dir / "bipartite" / "pollinators_robertson.tsv.gz"))
    result = gb.geometric_backbone(g, sampler="numba", rng=1)
    assert_allclose([result.at(a).noise.fa.sum() for a in (0.15, 0.05, 0.01)], [109, 171, 264], atol=0.02 * 456)


@pytest.mark.parametrize("alpha", [0.01, 0.2])
def test_corrections_apply_within_each_side(backbone, alpha):
    for _, side in backbone.at(alpha, "fdr").to_frame().query("degree > 1").groupby("side"):
        assert_array_equal(side.signal, false_discovery_control(side.pvalue) <= alpha)
    for _, side in backbone.at(alpha, "bonferroni").to_frame().query("degree > 1").groupby("side"):
        assert_array_equal(side.signal, side.pvalue * len(side) <= alpha)


def test_unresolved_until_the_stated_number_of_surrogates(languages):
    def run(n):
        return gb.geometric_backbone(languages, alpha=0.01, n_surrogates=n, rng=0)

    few = run(10)
    table = few.to_frame()
    assert_array_equal(table[["signal", "noise", "unresolved"]].sum(axis=1), few.is_tested)
    assert "n_surrogates=99" in str(few)
    assert set(table.index[table.unresolved]) <= set(few.view().get_vertices())
    assert run(98).unresolved.a.any() and not run(99).unresolved.a.any()


def test_view_is_side_a_and_the_signal(languages):
    result = gb.geometric_backbone(languages, n_surrogates=50, rng=0)
    assert_array_equal(result.view().get_vertices(), np.flatnonzero((languages.vp.side.a == 0) | result.signal.a))


def test_a_side_is_chosen_by_name(languages):
    assert gb.geometric_backbone(languages, test=languages.gp.side_names[0], n_surrogates=1).test == "A"


@pytest.mark.parametrize("sampler", ["graph-tool", "numba"])
def test_a_seed_gives_one_result_however_it_is_run(languages, sampler, monkeypatch):
    monkeypatch.setattr("gt_backbone.backbone.chains._SWAPS_WORTH_WORKERS", 0)

    def run(n_jobs):
        result = gb.geometric_backbone(languages, n_surrogates=100, sampler=sampler, rng=0, n_jobs=n_jobs)
        return result.to_frame()

    serial = run(1)
    others = [run(2)]
    with joblib.parallel_config(backend="threading"):
        others.append(run(3))
    with ThreadPoolExecutor(2) as pool:
        others += pool.map(run, [1, 1])
    for other in others:
        pd.testing.assert_frame_equal(other, serial, check_exact=True)


def test_the_users_stream_follows_their_seed_not_ours(languages):
    def draws_after(theirs, ours):
        gt.seed_rng(theirs)
        gb.geometric_backbone(languages, n_surrogates=3, rng=ours)
        return [Sampler(list(range(1000)), [1.0] * 1000).sample() for _ in range(3)]

    assert draws_after(1, 5) == draws_after(1, 6) != draws_after(2, 5)


def test_the_graph_is_unchanged_and_maps_outlive_it():
    g = gb.datasets.southern_women()
    before = pickle.dumps(g)
    labels = gb.geometric_backbone(g, n_surrogates=20, rng=0).signal
    assert pickle.dumps(g) == before
    del g
    gc.collect()
    assert len(labels.fa) == 32


@pytest.mark.parametrize("sampler", ["graph-tool", "numba"])
@pytest.mark.parametrize("matrix", [np.ones((5, 6)), np.tri(30), np.ones((9, 1)), np.ones((1, 9))])
def test_a_network_that_its_degrees_fix_has_no_signal(matrix, sampler):
    result = gb.geometric_backbone(gb.bipartite_graph(matrix), test="both", sampler=sampler, rng=0)
    table = result.to_frame().query("degree > 1")
    assert table.noise.all() and (table.pvalue == 1).all() and (table.zscore == 0).all()
    assert "0 signal" in str(result)


def test_many_components_are_signal_and_isolated_vertices_untested():
    matrix = np.pad(np.kron(np.eye(40), np.ones((3, 3))), (0, 2))
    table = gb.geometric_backbone(gb.bipartite_graph(matrix), n_surrogates=50, rng=0).to_frame()
    assert_array_equal(table.signal, (table.side == "B") & (table.degree == 3))
    assert not table.noise.any()


def test_nothing_to_test():
    result = gb.geometric_backbone(gb.bipartite_graph(np.eye(4)), rng=0)
    assert "0 signal, 0 noise, 4 untested" in str(result)


def test_sides_of_a_directed_graph_are_its_sources_and_targets():
    assert gb.geometric_backbone(gt.Graph([(1, 0), (2, 0), (1, 3)]), rng=0).to_frame().side.tolist() == list("BAAB")


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (gt.Graph(), {}, "empty"),
        (gt.Graph([(0, 1)], directed=False), {}, "sides are unknown"),
        (gt.Graph([(0, 1), (1, 2)]), {}, "sides are unknown"),
        (gt.Graph([(0, 1), (1, 2)]), {"side": [0, 1, 1]}, r"edge \(1, 2\) lies inside side B"),
        (gt.Graph([(0, 1)]), {"side": [0, 2]}, "side must be"),
        (gt.Graph([(0, 1)]), {"alpha": 1}, "alpha"),
        (gt.Graph([(0, 1)]), {"alpha": float("nan")}, "alpha"),
        (gt.Graph([(0, 1)]), {"test": "C"}, "test must name a side"),
        (gt.Graph([(0, 1)]), {"n_surrogates": 0}, "n_surrogates"),
        (gt.Graph([(0, 1)]), {"rng": -1}, "rng"),
    ],
)
def test_bad_input_names_its_cause(graph, options, message):
    with pytest.raises(ValueError, match=message):
        gb.geometric_backbone(graph, **options)


UNGUARDED_SCRIPT = """
import sys, numpy as np, gt_backbone as gb
g = gb.bipartite_graph(np.random.default_rng(0).random((200, 200)) < 0.1)
gb.geometric_backbone(g, sampler=sys.argv[1], n_surrogates=10**8, n_jobs=2, progress=True)
"""


@pytest.mark.parametrize("sampler", ["graph-tool", "numba"])
def test_ctrl_c_ends_a_script_and_its_workers(tmp_path, sampler):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    with psutil.Popen(
        [sys.executable, tmp_path / "script.py", sampler],
        stderr=subprocess.PIPE,
        # A shell starts background jobs with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as script:
        try:
            while script.poll() is None and len(script.threads()) + len(script.children()) < 6:
                psutil.wait_procs([script], timeout=0.2)
            psutil.wait_procs([script], timeout=3)
            family = [script, *script.children(recursive=True)]
            script.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in script.communicate(timeout=60)[1]
            alive = psutil.wait_procs(family, timeout=5)[1]
            assert [p for p in alive if p.status() != psutil.STATUS_ZOMBIE] == []
        finally:
            if script.poll() is None:
                script.kill()


def test_at_keeps_the_correction_unless_told():
    strict = gb.geometric_backbone(gb.datasets.languages(), correction="bonferroni", n_surrogates=100, rng=1)
    assert strict.at(0.01).correction == "bonferroni"
    assert strict.at(0.01).signal.a.sum() <= strict.signal.a.sum() < strict.at(0.01, None).signal.a.sum()


@pytest.mark.parametrize("config", [{"backend": "multiprocessing"}, {"require": "sharedmem"}, {"prefer": "threads"}])
def test_any_joblib_configuration_gives_the_same_result(config):
    def table():
        return gb.geometric_backbone(gb.datasets.southern_women(), n_surrogates=20, n_jobs=2, rng=1).to_frame()

    with joblib.parallel_config(**config):
        configured = table()
    assert configured.equals(table())


def test_a_worker_does_without_pandas():
    code = "import sys, gt_backbone.backbone.chains; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
