"""The tables of docs/uncertainty.md: what several maps tell, and what they cost."""

import argparse
import warnings

import numpy as np
from common import attributed, attributed_names, bipartite, one_mode_networks, print_table, timed, two_mode_names
from scipy.stats import spearmanr
from sklearn.svm import SVC

import gt_backbone as gb
from gt_backbone.geometry.sphere import angle_between

FURTHER_SEEDS = range(100, 108)


def against_seeds(name, g):
    result, seconds = timed(gb.embed, g, n_maps=8, rng=1)
    further, each = zip(*(timed(gb.embed, g, rng=seed) for seed in FURTHER_SEEDS), strict=True)
    moved = np.array([gb.evaluate.alignment(one, result).angles for one in further])
    as_fitted = [angle_between(one.values["pos"], result.values["pos"]) for one in further]
    uncertainty = result.values["uncertainty"]
    return {
        "network": name,
        "vertices": result.network.n,
        "median uncertainty, degrees": np.degrees(np.median(uncertainty)),
        "% beyond three times": 100 * np.mean(moved > 3 * uncertainty),
        "rank correlation": spearmanr(np.mean(moved**2, axis=0), uncertainty)[0],
        "angle between seeds, as fitted / aligned": np.median(as_fitted) / np.median(moved),
        "cost in single fits": seconds / np.median(each),
    }


def real():
    networks = ((name, load()) for name, load in one_mode_networks(10_000))
    table = print_table(against_seeds(name, g) for name, g in networks if g.num_edges() < 50_000)
    print_table([{"network": "median", **table.median(numeric_only=True)}])


def planted():
    def row(dim):
        ratios = []
        for seed, ratio in enumerate((0.6, 1, 1.5, 2, 3, 6)):
            g = gb.generate_sd(2000, dim=dim, beta=ratio * dim, rng=seed)
            result = gb.embed(g, dim=dim, n_maps=8, rng=1)
            error = gb.evaluate.alignment(result, gb.Embedding.from_coordinates(g)).angles
            ratios.extend((error / result.values["uncertainty"])[result.network.degree > 0])
        beyond = 100 * np.mean(np.array(ratios) > 3)
        return {"D": dim, "median error / uncertainty": np.median(ratios), "% beyond three times": beyond}

    print_table(map(row, (1, 2, 3)))


def rare_neighbours(name, g):
    result = gb.embed(g, rng=1)
    network, at = result.network, result.bare
    popular = np.argsort(-network.degree * network.side)[:100]
    spreads = {"by angle alone": np.zeros(network.n), "nearest": result.values["spread"]}
    lists = {title: at.nearest(popular, 10, spread)[:, 1] for title, spread in spreads.items()}
    return {"network": name} | {title: 100 * np.mean(network.degree[rows] < 10) for title, rows in lists.items()}


def nearest():
    print_table(rare_neighbours(name, bipartite(name)) for name in two_mode_names("pollinators", "cora", "citeseer"))


def few_labels(vectors, labels):
    """The accuracy from 20 labels a class, over ten splits."""
    scores = []
    for rng in map(np.random.default_rng, range(10)):
        is_known = np.zeros(len(labels), bool)
        for label in np.unique(labels):
            members = np.flatnonzero(labels == label)
            is_known[rng.permutation(members)[: min(20, len(members) // 2)]] = True
        scores.append(SVC().fit(vectors[is_known], labels[is_known]).score(vectors[~is_known], labels[~is_known]))
    return np.mean(scores)


def vectors():
    def row(name):
        g, words, labels = attributed(name)
        cells = {"network": name}
        for dim, n_maps in ((2, 1), (4, 1), (8, 1), (2, 8), (4, 8)):
            table = gb.embed(g, words, dim=dim, n_maps=n_maps, rng=1).vectors()
            cells[f"D = {dim}, {n_maps} map{'s' * (n_maps > 1)}"] = few_labels(
                table.to_numpy(), labels[g.get_vertices()]
            )
        return cells

    print_table(map(row, attributed_names("cora", "citeseer", "amazon_photo", "imdb")))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real, planted, nearest, vectors)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    gb.embed(gb.generate_sd(600, rng=1), n_maps=2, rng=1)
    for part in args.parts:
        parts[part]()
