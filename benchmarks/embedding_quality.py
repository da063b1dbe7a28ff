"""The default map of every real network at hand, and what it recovers of planted ones."""

import argparse
import warnings

import numpy as np
from common import one_mode_networks, print_table, timed

import gt_backbone as gb
from gt_backbone.embedding.pipeline import embed_network
from gt_backbone.embedding.schedule import usual_steps
from gt_backbone.embedding.settings import FitSettings
from gt_backbone.graphs.reading import read_network


def precision(embedding):
    return gb.evaluate.reconstruction(embedding, n_sources=6000, rng=1).mean_average_precision


def real(names):
    def row(name, g):
        sphere, circle = gb.embed(g, rng=1), gb.embed(g, dim=1, rng=1)
        totals = gb.evaluate.validation(sphere, n_surrogates=10 if g.num_edges() < 20_000 else 2, rng=1).totals
        links, clustering, _ = totals["mean"] / totals.real
        routed = [gb.evaluate.greedy_routing(one, n_targets=100, rng=1).success_rate for one in (sphere, circle)]
        return {
            "network": name,
            "vertices": sphere.network.n,
            "beta": sphere.beta,
            "mAP, D = 2": precision(sphere),
            "mAP, D = 1": precision(circle),
            "routed, D = 2 / 1": "{:.2f} / {:.2f}".format(*routed),
            "samples / real: links": links,
            "clustering": clustering,
        }

    print_table(row(name, load()) for name, load in one_mode_networks() if not names or name in names)


def convergence(names):
    def row(name, g):
        network = read_network(g)
        counts = usual_steps(len(network.edges), 2) * np.array([1, 4])
        usual, long = (embed_network(network, FitSettings(2, n_steps=count), None, 1, None, False) for count in counts)
        gain = f"{1 - long.log_likelihood / usual.log_likelihood:.1%}"
        return {"network": name, "steps": len(usual.history) - 1, "loss": -usual.log_likelihood, "four times": gain}

    networks = ((name, load()) for name, load in one_mode_networks() if not names or name in names)
    print_table(row(name, g) for name, g in networks if names or g.num_edges() < 50_000)


def dimension(_):
    def row(dim):
        graphs = [gb.generate_sd(1500, dim=dim, rng=seed) for seed in range(10 if dim < 4 else 3)]
        found, seconds = zip(*(timed(gb.infer_dim, g, rng=1) for g in graphs), strict=True)
        cost = np.mean(seconds) / np.mean([timed(gb.embed, g, rng=1)[1] for g in graphs[:3]])
        return {"planted D": dim, "found": " ".join(str(one.dim) for one in found), "cost in default fits": cost}

    print_table(map(row, range(1, 7)))


def planted(_):
    def row(dim, ratio):
        graphs = [gb.generate_sd(3000, dim=dim, beta=ratio * dim, rng=seed) for seed in range(5)]
        betas = [gb.infer_beta(g, dim=dim, rng=1) / (ratio * dim) for g in graphs]
        return {"D": dim, "beta / D": ratio, "found / planted beta": f"{min(betas):.2f} to {max(betas):.2f}"}

    print_table(row(dim, ratio) for dim in (1, 2, 3) for ratio in (0.6, 1, 2, 6))


def circles(_):
    """The mean error of each map, in degrees, over networks of varied beta, degree and gamma."""

    def error(seed):
        rng = np.random.default_rng(seed)
        beta, degree, gamma = rng.uniform((1.2, 6, 2.2), (4, 20, 3.5))
        g = gb.generate_sd(3000, dim=1, beta=beta, mean_degree=degree, gamma=gamma, rng=rng)
        found = gb.embed(g, dim=1, rng=1)
        angles = gb.evaluate.alignment(found, gb.Embedding.from_coordinates(g)).angles
        return np.degrees(angles[found.network.degree > 0].mean())

    errors = np.array([error(seed) for seed in range(30)])
    print_table([{"networks": 30, "median error": np.median(errors), "over 10 degrees": (errors > 10).sum()}])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real, convergence, dimension, planted, circles)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--networks", nargs="+", help="default: all")
    args = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    gb.embed(gb.generate_sd(600, rng=1), rng=1)
    for part in args.parts:
        parts[part](args.networks)
