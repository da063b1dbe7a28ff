"""fit_mixture against the C3 filter and an oracle that knows side A's coordinates."""

import argparse

import numpy as np
from common import attributed, attributed_names, print_table, timed
from scipy.special import expit, logsumexp
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

import gt_backbone as gb
from gt_backbone.geometry.model import link_logit
from gt_backbone.geometry.sphere import random_positions

GRID = {
    f"beta {beta}, gammas {geometric} / {random}": {"beta": beta, "gamma_geometric": geometric, "gamma_random": random}
    for beta in (1.5, 3)
    for geometric, random in ((3, 2.5), (3, 2.2), (2.2, 3))
}
BEYOND = {
    "20% noise": {"n_geometric": 800, "n_random": 200},
    "80% noise": {"n_geometric": 200, "n_random": 800},
    "mean degree 8": {"mean_degree": 8},
    "D = 2, beta 3": {"dim": 2, "beta": 3},
    "pure noise": {"n_geometric": 0, "n_random": 1000},
    "pure geometry": {"n_geometric": 1000, "n_random": 0},
}
ORACLE_POINTS = 1000
ORACLE_KAPPAS = 24


def oracle(g, tested):
    """The likelihood-ratio test with the true parameters, integrated over random points on the sphere."""
    truth = g.vp.geometric.a[tested] > 0
    if truth.all() or not truth.any():
        return truth
    planted = gb.Embedding.from_coordinates(g)
    is_a, dim = ~planted.network.side, planted.dim
    points = random_positions(ORACLE_POINTS * dim**2, dim, np.random.default_rng(0))
    angle = np.arccos(np.clip(planted.values["pos"][is_a] @ points.T, -1, 1 - 1e-12))
    links, kappa, reach = planted.network.adjacency[tested][:, is_a], planted.values["kappa"], planted.bare.reach
    level = np.round((reach[tested] - reach[tested].min()) / np.ptp(reach[tested]) * ORACLE_KAPPAS)
    evidence = np.empty(len(truth))
    for members in (level == value for value in np.unique(level)):
        geometric = link_logit(angle, reach[is_a, None] + reach[tested][members].mean(), planted.beta)
        random = np.log(g.gp.mu_random * kappa[is_a, None]) + np.log(kappa[tested][members]).mean()
        scores = [links[members] @ logits - np.logaddexp(0, logits).sum(axis=0) for logits in (geometric, random)]
        evidence[members] = logsumexp(scores[0], axis=1) - np.log(len(points)) - scores[1][:, 0]
    return expit(evidence + np.log(truth.mean() / (1 - truth.mean()))) > 0.5


def filters(g, seed, n_jobs):
    backbone = gb.geometric_backbone(g, sampler="numba", rng=seed, n_jobs=n_jobs)
    return backbone, gb.fit_mixture(backbone, rng=seed, n_jobs=n_jobs)


def errors(result, g):
    return (result.values["signal"] != (g.vp.geometric.a > 0))[result.is_tested].sum()


def planted_row(name, options, seeds, n_jobs, calibration):
    runs = []
    for seed in seeds:
        g = gb.generate_mixture(**options, rng=seed)
        backbone, mixture = filters(g, seed, n_jobs)
        tested = backbone.is_tested
        truth = g.vp.geometric.a[tested] > 0
        calibration.append(np.c_[mixture.values["probability"][tested], truth])
        wrong = errors(backbone, g), errors(mixture, g), (oracle(g, tested) != truth).sum()
        runs.append((*wrong, mixture.values["signal"][tested].mean(), mixture.beta / g.gp.beta))
    c3, ours, best, signal, _ = np.mean(runs, axis=0)
    ratios = np.array(runs)[:, -1]
    return {
        "cell": name,
        "errors: C3": f"{c3:.1f}",
        "mixture": f"{ours:.1f}",
        "oracle": f"{best:.1f}",
        "mixture / C3": f"{ours / c3:.2f}",
        "called signal": f"{signal:.1%}",
        "fitted / planted beta": "none found"
        if np.isnan(ratios).all()
        else f"{np.nanmin(ratios):.2f} to {np.nanmax(ratios):.2f}",
    }


def planted(seeds, n_jobs):
    calibration = []
    print_table(planted_row(name, options, seeds, n_jobs, calibration) for name, options in (GRID | BEYOND).items())
    given, truth = np.concatenate(calibration).T
    bands = [(0, 0.1), (0.1, 0.3), (0.3, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1)]
    print_table(
        {
            "probability": f"{low} to {high}",
            "vertices": band.sum(),
            "mean given": f"{given[band].mean():.3f}",
            "geometric": f"{truth[band].mean():.3f}",
        }
        for low, high in bands
        for band in [(given >= low) & (given <= high)]
    )


def blocks(n_blocks, inside, seed):
    """Half of side B keeps a share of its 16 links inside one block of side A; the other half links anywhere."""
    rng = np.random.default_rng(seed)
    same = np.arange(1000)[:, None] % n_blocks == np.arange(500) % n_blocks
    p = 0.016 * np.c_[1 - inside + inside * n_blocks * same, np.ones((1000, 500))]
    g = gb.bipartite_graph(rng.random(p.shape) < p)
    g.vp.geometric = g.new_vp("bool", vals=np.arange(2000) // 500 == 2)
    return g


def wrong_model(seeds, n_jobs):
    makers = {
        "5 blocks, 80% inside": lambda seed: blocks(5, 0.8, seed),
        "20 blocks, 50% inside": lambda seed: blocks(20, 0.5, seed),
        "D = 2, beta 3": lambda seed: gb.generate_mixture(dim=2, beta=3, rng=seed),
        "D = 6, beta 12": lambda seed: gb.generate_mixture(dim=6, beta=12, rng=seed),
    }

    def row(name):
        counts = [[errors(r, g) for r in filters(g, s, n_jobs)] for s in seeds for g in [makers[name](s)]]
        return {"truth": name} | dict(zip(["errors: C3", "mixture"], np.mean(counts, axis=0), strict=True))

    print_table(map(row, makers))


def real(_, n_jobs):
    def row(name):
        _, words, labels = attributed(name)
        backbone = gb.geometric_backbone(gb.bipartite_graph(words), sampler="numba", rng=1, n_jobs=n_jobs)
        mixture = gb.fit_mixture(backbone, rng=1, n_jobs=n_jobs)
        table = backbone.to_frame().iloc[len(labels) :].reset_index()
        kept = np.flatnonzero(mixture.values["signal"][len(labels) :])
        by_c3 = table.sort_values(["pvalue", "zscore"], ascending=[True, False]).index[: len(kept)]
        cells = {"network": name, "features": words.shape[1], "kept": len(kept)}
        for title, columns in {"all": np.arange(words.shape[1]), "C3": by_c3, "mixture": kept}.items():
            splits = StratifiedShuffleSplit(10, test_size=0.2, random_state=0)
            scores = cross_val_score(LogisticRegression(C=0.1), words[:, columns], labels, cv=splits)
            cells[title] = f"{scores.mean():.3f} ± {scores.std():.3f}"
        return cells

    print_table(map(row, attributed_names("cora", "citeseer")))


def speed(_, n_jobs):
    graphs = {
        "warm-up": gb.generate_mixture(200, 100, 100, beta=3, rng=1),
        "1000 x 1000": gb.generate_mixture(rng=1),
        "10,000 x 10,000": gb.generate_mixture(10_000, 5000, 5000, rng=1),
    } | {f"features of {name}": gb.bipartite_graph(attributed(name)[1]) for name in attributed_names("cora")}

    def row(name):
        backbone = gb.geometric_backbone(graphs[name], sampler="numba", n_surrogates=200, rng=1)
        return {
            "network": name,
            "links": graphs[name].num_edges(),
            "seconds": timed(gb.fit_mixture, backbone, rng=1, n_jobs=n_jobs)[1],
        }

    print_table(map(row, graphs))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (planted, wrong_model, real, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--n-jobs", type=int)
    args = parser.parse_args()
    for part in args.parts:
        parts[part](range(1, 1 + args.seeds), args.n_jobs)
