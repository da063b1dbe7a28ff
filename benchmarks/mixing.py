"""Do the chains mix? The thinning chosen, the memory of C3, and the trace of the input."""

import argparse

import numpy as np
from common import BIPARTITE, bipartite, print_table, two_mode_names

import gt_backbone as gb
from gt_backbone.backbone.chains import NullModel
from gt_backbone.graphs.arrays import pair_keys
from gt_backbone.graphs.c3 import ClusteringMeter
from gt_backbone.graphs.reading import read_two_mode

CHAIN_LENGTH = 200


def networks():
    for name in two_mode_names(*BIPARTITE):
        yield name, bipartite(name)
    rng = np.random.default_rng(0)
    rank = np.add.outer(np.linspace(0, 1, 80), np.linspace(0, 1, 100))
    odds = 40 * np.outer(np.arange(1, 1001) ** -0.3, np.arange(1, 501) ** -1.4)
    matrices = {
        "half full": rng.random(rank.shape) < 0.5,
        "90% full": rng.random(rank.shape) < 0.9,
        "nested, 5% of cells flipped": (rank < 1) ^ (rng.random(rank.shape) < 0.05),
        "nested, blurred border": rank + rng.normal(0, 0.05, rank.shape) < 1,
        "saturated hubs": rng.random(odds.shape) < odds / (1 + odds),
    }
    for name, matrix in matrices.items():
        yield name, gb.bipartite_graph(matrix)


def row(name, g, sampler):
    network = read_two_mode(g)
    model = NullModel.burnt_in(network.edges, sampler, np.random.default_rng(1))
    meter, original = ClusteringMeter(network.degree), pair_keys(network.edges, network.n)
    series, overlap = [], []
    for links in model.chain(CHAIN_LENGTH, seed=2):
        series.append(meter(*links))
        overlap.append(np.isin(pair_keys(np.column_stack(links), network.n), original).mean())
    x = series - np.mean(series, axis=0)
    varies = np.std(series, axis=0) > 1e-9
    # A sample autocorrelation is too low by 1 / length.
    lag_1 = (x[1:] * x[:-1]).sum(axis=0)[varies] / (x * x).sum(axis=0)[varies] + 1 / CHAIN_LENGTH
    late = overlap[CHAIN_LENGTH // 4 :]
    return {
        "network": name,
        "sweeps between surrogates": max(model.thinning),
        "lag-1, side A": f"{np.median(lag_1[~network.side[varies]]):.3f}",
        "lag-1, side B": f"{np.median(lag_1[network.side[varies]]):.3f}",
        "input's links in the first surrogate": f"{overlap[0]:.4f}",
        "in late ones": f"{np.mean(late):.4f} ± {np.std(late):.4f}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sampler", default="graph-tool")
    sampler = parser.parse_args().sampler
    print_table(row(name, g, sampler) for name, g in networks())
