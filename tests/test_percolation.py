import pickle
from itertools import combinations

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

import gt_backbone as gb
from gt_backbone.backbone.removal import GiantComponent
from gt_backbone.graphs.reading import read_two_mode


def giant_without(network, removed):
    keep = np.setdiff1d(np.arange(network.n), removed)
    return np.bincount(connected_components(network.adjacency[keep][:, keep])[1]).max() if len(keep) else 0


@given(oracles.matrices(), st.integers(0, 999))
def test_sizes_equal_brute_force(matrix, seed):
    network, rng = read_two_mode(gb.bipartite_graph(matrix)), np.random.default_rng(seed)
    pool = rng.random(network.n) < 0.7
    order = rng.permutation(np.flatnonzero(pool))
    expected = [giant_without(network, order[:k]) for k in range(len(order) + 1)]
    assert GiantComponent(network, pool).sizes(order).tolist() == expected


def test_curves_equal_the_average_over_all_subsets_and_noise_ends_early():
    matrix = np.kron(np.eye(2), np.ones((4, 2)))
    matrix = np.c_[matrix, np.isin(np.arange(8), [0, 7]), np.isin(np.arange(8), [1, 6])]
    backbone = gb.geometric_backbone(gb.bipartite_graph(matrix), alpha=0.2, rng=0)
    result = gb.percolation(backbone, n_runs=4000, rng=0)
    pools = {"signal": backbone.signal.a, "noise": backbone.noise.a, "random": backbone.is_tested}
    assert [len(result.mean[name]) for name in pools] == [5, 3, 5]
    for name, pool in pools.items():
        for k, (mean, std) in enumerate(zip(result.mean[name], result.std[name], strict=True)):
            sizes = [giant_without(backbone.network, gone) / 14 for gone in combinations(np.flatnonzero(pool), k)]
            assert (mean, std) == pytest.approx((np.mean(sizes), np.std(sizes)), abs=0.01)
    table = pickle.loads(pickle.dumps(result)).to_frame()
    assert table.noise.isna().tolist() == [False] * 3 + [True] * 2
    assert table.equals(gb.percolation(backbone, n_runs=4000, rng=0, n_jobs=1).to_frame())


def test_no_signal_means_no_removals():
    result = gb.percolation(gb.geometric_backbone(gb.bipartite_graph(np.ones((3, 3))), rng=0), rng=0)
    assert result.to_frame().signal.tolist() == [1]
