"""How well and how fast `embed` fits: against Mercator on real networks, and against the truth on planted ones."""

import argparse
import os
import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from common import attributed, has_data, print_table, timed
from memory import PeakMemory

import gt_backbone as gb
from gt_backbone.graphs.clustering import mean_clustering
from gt_backbone.graphs.reading import read_one_mode

# Recorded runs on one thread: D-Mercator's seconds, FiD-Mercator's with UMAP, and the better log-likelihood.
MERCATOR = {
    "cora": (939, 792 + 13, -20_024),
    "citeseer": (691, 643 + 13, -12_097),
    "twitch_ptbr": (1320, 1501 + 13, -99_453),
}
SEEDS = (1, 2, 3)


def surrogate_clustering(embedding):
    networks = [read_one_mode(embedding.sample(seed)) for seed in range(20)]
    return np.mean([mean_clustering(network.edges, network.n, False) for network in networks])


def real(_):
    if not has_data("the networks with times for Mercator"):
        return

    def row(name, with_features):
        g, features, _ = attributed(name)
        maps, seconds = zip(
            *(timed(gb.embed, g, features if with_features else None, rng=s) for s in SEEDS), strict=True
        )
        network, log_likelihood = maps[0].network, np.mean([e.log_likelihood for e in maps])
        clustering = [surrogate_clustering(e) for e in maps]
        return {
            "network": name + ", features" * with_features,
            "seconds": np.median(seconds),
            "times faster": MERCATOR[name][with_features] / np.median(seconds),
            "beta": np.mean([e.beta for e in maps]),
            "log-likelihood": log_likelihood,
            "loss below Mercator's": f"{1 - log_likelihood / MERCATOR[name][2]:.0%}",
            "surrogate clustering": f"{min(clustering):.3f} to {max(clustering):.3f}",
            "real": f"{mean_clustering(network.edges, network.n, False):.3f}",
        }

    gb.embed(*attributed("texas")[:2], rng=1)  # loads what features need
    print_table(row(name, with_features) for with_features in (False, True) for name in MERCATOR)


def planted_row(n, dim, mean_degree, two_mode=False):
    options = {"dim": dim, "beta": 2 * dim, "mean_degree": mean_degree, "rng": 1}
    g = gb.generate_bipartite_sd(n // 2, n // 2, **options) if two_mode else gb.generate_sd(n, **options)
    with PeakMemory() as memory:
        embedding, seconds = timed(gb.embed_bipartite if two_mode else gb.embed, g, dim=dim, rng=1)
    truth = gb.Embedding.from_coordinates(g)
    return {
        "vertices": f"{n:,}" + ", two-mode" * two_mode,
        "links": f"{g.num_edges():,}",
        "D": dim,
        "seconds": seconds,
        "MB": memory.megabytes,
        "median error, degrees": np.degrees(gb.evaluate.alignment(embedding, truth).median_angle),
        "beta / planted": embedding.beta / truth.beta,
        "loss / planted": embedding.log_likelihood / truth.log_likelihood,
    }


def planted(_):
    cases = [(3000, 2, 12), (3000, 1, 12), (3000, 3, 12), (3000, 8, 12), (3000, 1, 12, True), (3000, 2, 12, True)]
    print_table(planted_row(*case) for case in [*cases, (10_000, 2, 10), (100_000, 2, 10), (100_000, 1, 10)])


def beside_mercator(program):
    """D-Mercator on Cora, on one thread. Its kappa is refitted, because its own last step can diverge."""
    if program is None:
        return
    g = attributed("cora")[0]
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "cora.edge"), g.get_edges(), fmt="%d")
        command = [Path(program).resolve(), "-d", "2", "-s", "1", "-q", "cora.edge"]
        subprocess.run(command, cwd=folder, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
        theirs = gb.Embedding.from_mercator(Path(folder, "cora.inf_coord"), g)
    their_seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    theirs = gb.embed(g, init=theirs, beta=theirs.beta, max_steps=0, rng=1)
    ours, seconds = timed(gb.embed, g, rng=1)
    print_table(
        {
            "program": name,
            "seconds": time,
            "log-likelihood": e.log_likelihood,
            "surrogate clustering": surrogate_clustering(e),
        }
        for name, time, e in [("D-Mercator", their_seconds, theirs), ("embed", seconds, ours)]
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (planted, real, beside_mercator)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts), help="default: all")
    parser.add_argument("--mercator", metavar="PROGRAM", help="the path of D-Mercator's program, to run beside ours")
    args = parser.parse_args()
    gb.embed(gb.generate_sd(600, rng=1), rng=1)
    for part in args.parts:
        parts[part](args.mercator)
