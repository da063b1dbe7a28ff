"""The tables of docs/direction.md: directed maps and predictions."""

import argparse
import warnings

import numpy as np
import pandas as pd
import scipy.sparse as sp
from common import directed_networks, dirlink, has_data, print_table, timed
from link_prediction import precision
from sklearn.metrics import roc_auc_score

import gt_backbone as gb
from gt_backbone.graphs.arrays import returned_share
from gt_backbone.graphs.nonlinks import sample_non_links, split_links
from gt_backbone.graphs.reading import read_network


def held_out_auc(network, directed):
    scores = []
    for rng in map(np.random.default_rng, range(3)):
        seen, hidden = split_links(network, 0.1, rng)
        pairs = np.r_[hidden, sample_non_links(network, 100_000, rng)]
        at = gb.embed(seen.with_edges(seen.edges), directed=directed, rng=rng).for_ranking
        scores.append(roc_auc_score(np.arange(len(pairs)) < len(hidden), at.closeness(*pairs.T)))
    return np.mean(scores)


def real_row(name, g):
    result = gb.embed(g, directed=True, rng=1)
    network, everyone = result.network, np.arange(result.network.n)
    p, degree = result.bare.probability(everyone[:, None], everyone), network.ends.degree
    error = np.abs(np.r_[p.sum(axis=1), p.sum(axis=0)][degree > 0] / degree[degree > 0] - 1)
    return {
        "network": name,
        "nu": result.reciprocity,
        "degrees' error, %: mean": 100 * error.mean(),
        "99th percentile": 100 * np.quantile(error, 0.99),
        "returned links": returned_share(network.edges, network.n),
        "in samples": np.mean([returned_share(result.sample(seed).get_edges(), network.n) for seed in range(10)]),
        "AUC": held_out_auc(network, True),
        "undirected map's": held_out_auc(network, False),
    }


def real():
    print_table(real_row(name, g) for name, g in directed_networks())


def planted():
    def fit(dim, ratio, alike, nu, seed):
        kappa = (1 + np.random.default_rng(seed).pareto(1.7, 2000)) * 4 if alike else None
        options = {"beta": ratio * dim, "reciprocity": nu, "kappa_out": kappa, "kappa_in": kappa}
        g = gb.generate_directed_sd(2000, dim=dim, rng=seed, **options)
        fits, seconds = zip(*(timed(gb.embed, g, dim=dim, directed=one, rng=1) for one in (True, False)), strict=True)
        errors = (gb.evaluate.alignment(one, gb.Embedding.from_coordinates(g)).median_angle for one in fits)
        return fits[0].reciprocity - nu, *map(np.degrees, errors), seconds[0] / seconds[1]

    def row(dim, ratio, alike):
        runs = [fit(dim, ratio, alike, nu, seed) for seed, nu in enumerate((-0.5, 0, 0.4, 0.9) * 2)]
        miss, ours, plain, cost = np.transpose(runs)
        return {
            "D": dim,
            "beta / D": ratio,
            "kappa in and out": "equal" if alike else "independent",
            "found less planted nu": f"{miss.min():.2f} to {miss.max():.2f}",
            "error, degrees": ours.mean(),
            "undirected fit's": plain.mean(),
            "time over its": np.median(cost),
        }

    shapes = [(1, 2, False), (2, 1.3, True), (2, 2, False), (2, 3, True), (3, 2, False)]
    print_table(row(*shape) for shape in shapes)


def dense_baselines(seen):
    """Written apart from the package's own."""
    links = seen.ends.adjacency[: seen.n, seen.n :].toarray()
    out, into, either = (np.maximum(one, 1) for one in (links.sum(axis=1), links.sum(axis=0), seen.undirected.degree))
    inverse, both = (
        np.linalg.inv(links.T @ links + 10 * links.sum() / seen.n * np.eye(seen.n)),
        np.maximum(links, links.T),
    )
    return {
        "resource allocation": both / either @ both,
        "along the links": links / either @ links,
        "L3": links / np.sqrt(into) @ links.T / np.sqrt(out) @ links,
        "EASE": links - links @ inverse / inverse.diagonal(),
        "the reverse link": links.T,
    }


def predictor_row(name, g):
    network, runs = read_network(g, directed=True), []
    for seed in range(5):
        seen, hidden = split_links(network, 0.1, np.random.default_rng(seed))
        pairs = sample_non_links(seen, network.n**2, np.random.default_rng(0))
        is_hidden = seen.is_among(pairs, hidden)
        run = {title: precision(one[tuple(pairs.T)], is_hidden) for title, one in dense_baselines(seen).items()}
        fitted = gb.fit_link_predictor(seen.with_edges(seen.edges), directed=True, rng=seed)
        top = fitted.best_pairs(np.arange(seen.n), len(hidden), per_source=False)[0]
        runs.append(run | {"predictor": seen.is_among(top, hidden).mean()})
    mean = pd.DataFrame(runs).mean()
    return {"network": name, **mean, "over the best": mean["predictor"] / mean.drop("predictor").max()}


def predictor():
    table = print_table(predictor_row(name, g) for name, g in directed_networks())
    print(f"geometric mean: {np.exp(np.log(table['over the best']).mean()):.2f}\n")


def hits():
    def row(name, split):
        words = dirlink(name, "features")
        features = sp.csr_array((np.ones(len(words)), words.T))
        g = gb.unipartite_graph(dirlink(name, f"train_{split}").T, n=features.shape[0], directed=True)
        fitted = gb.fit_link_predictor(g, features, directed=True, rng=1)
        links, others = (fitted.probability(*dirlink(name, f"{part}_{split}").T) for part in ("test", "test_negatives"))
        return {"network": name, "split": split, "Hits@100": f"{100 * np.mean(links > np.sort(others)[-100]):.1f}"}

    if has_data("DirLinkBench"):
        print_table(row(name, split) for name in ("cora_ml", "citeseer") for split in (0, 1))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real, planted, predictor, hits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    gb.embed(gb.generate_directed_sd(600, rng=1), directed=True, rng=1)
    for part in args.parts:
        parts[part]()
