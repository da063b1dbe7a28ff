"""The residual test: its error rates, its power beside C3's, real webs, feature selection and speed."""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from common import (
    BIPARTITE,
    DATA,
    attributed,
    attributed_names,
    bipartite,
    has_data,
    print_table,
    timed,
    two_mode_names,
)
from memory import PeakMemory
from scipy.stats import random_table
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

import gt_backbone as gb

WEBS = ["counts/M_PL_004", "counts/M_PL_051", "counts/M_PL_069_02", "as-published/M_PL_006"] if DATA.is_dir() else []


def web(name):
    return gb.load_bipartite(DATA / f"{name}.csv", totals=True)


def canary():
    return gb.load_bipartite(DATA / "counts/canary_sites.csv", columns=("node_from", "node_to"), strata="layer_from")


def patefield(g, seed):
    counts = gb.incidence_frame(g).to_numpy().astype(int)
    return gb.bipartite_graph(random_table(counts.sum(axis=1), counts.sum(axis=0)).rvs(random_state=seed))


def lognormal_web(seed):
    rng = np.random.default_rng(seed)
    mean = rng.lognormal(0, 1, (60, 1)) * rng.lognormal(0, 0.8, 80) * rng.lognormal(0, 0.83, (60, 80))  # variance 1
    return gb.bipartite_graph(rng.poisson(mean * 15_000 / mean.sum()))


def random_sites(seed):
    """Eight sites, each with its own third of the species and its own abundances."""
    rng, visits = np.random.default_rng(seed), []
    for site in range(8):
        rows, columns = (rng.lognormal(0, 1, n) * (rng.random(n) < 1 / 3) for n in (60, 80))
        visits += [
            (rng.choice(60, p=rows / rows.sum()), rng.choice(80, p=columns / columns.sum()), site) for _ in range(400)
        ]
    return gb.bipartite_graph(pd.DataFrame(visits, columns=["insect", "plant", "site"]), strata="site", layout="edges")


def random(args):
    counts, sites = {"weight": "weight"}, {"strata": "stratum"}
    cases = {
        f"Patefield, {name.split('/')[1]}": (partial(patefield, web(name)), counts | {"test": "both"}) for name in WEBS
    }
    cases |= {
        "gamma noise": (lambda seed: gb.generate_counts(60, 0, 80, noise=1, rng=seed), counts),
        "log-normal noise": (lognormal_web, counts),
        "random sites, counts": (random_sites, counts | sites),
        "random sites, presence": (random_sites, sites),
        "random sites, pooled": (random_sites, counts),
    }
    for name in two_mode_names("languages", "pollinators", "metabolic", "cora"):
        cases[f"surrogates of {name}"] = (
            lambda seed, name=name: next(gb.cm_surrogates(bipartite(name), 1, sampler="numba", rng=seed)),
            {},
        )

    def row(name):
        make, options = cases[name]
        results = [
            gb.residual_backbone(make(seed), rng=seed, **options)
            for seed in range(2 if "surrogates" in name else args.seeds)
        ]
        table = pd.DataFrame(result.summary() for result in results)
        false = table.signal.sum() / (table.signal + table.noise).sum()
        return {
            "data": name,
            "false signal": f"{false:.1%}",
            "whole network at 0.05": f"{(table.pvalue < 0.05).sum()} of {len(table)}",
        }

    print_table(map(row, cases))


def pvalues(results):
    table = pd.concat(result.to_frame().assign(truth=result.graph.vp.geometric.a > 0) for result in results).dropna(
        subset="pvalue"
    )
    return table.pvalue[~table.truth], table.pvalue[table.truth]


def planted(args):
    def count_row(visits, noise):
        webs = [gb.generate_counts(visits=visits, noise=noise, rng=seed) for seed in range(args.seeds)]
        false, found = pvalues(gb.residual_backbone(g, weight="weight", rng=1) for g in webs)
        return {
            "visits": visits,
            "noise": noise,
            "false signal": f"{(false <= 0.05).mean():.1%}",
            "found": f"{(found <= 0.05).mean():.1%}",
        }

    def mixture_row(share, beta, degree):
        graphs = [
            gb.generate_mixture(
                1000,
                round(1000 * share),
                1000 - round(1000 * share),
                beta=beta,
                mean_degree=degree,
                gamma_a=2.5 if beta < 2 else 5,
                rng=seed,
            )
            for seed in range(max(1, args.seeds // 4))
        ]
        false, found = pvalues(gb.residual_backbone(g, rng=1) for g in graphs)
        c3_false, c3_found = pvalues(gb.geometric_backbone(g, sampler="numba", rng=1) for g in graphs)
        level = np.quantile(c3_false, (false <= 0.05).mean())  # at which C3 has the same false rate
        shares = (false <= 0.05, found <= 0.05, c3_false <= 0.05, c3_found <= level)
        titles = ("false signal", "found", "C3's false signal", "C3 finds, at our false rate")
        return {"geometric": share, "beta": beta} | {
            title: f"{one.mean():.1%}" for title, one in zip(titles, shares, strict=True)
        }

    print_table(count_row(visits, noise) for visits in (15_000, 1500) for noise in (0, 1))
    print_table(mixture_row(share, *cell) for share in (0.1, 0.5, 0.9) for cell in ((1.2, 8), (2.5, 10), (8, 10)))


def real(_):
    if not has_data("real webs"):
        return
    cases = {name.split("/")[1]: (web(name), {}) for name in WEBS}
    cases |= {"Canary Islands, pooled": (canary(), {}), "Canary Islands, by site": (canary(), {"strata": "stratum"})}
    columns = ["n_a", "n_b", "links", "signal", "noise", "powerless", "pvalue"]
    print_table(
        {"web": name, **gb.residual_backbone(g, weight="weight", test="both", rng=1, **options).summary()[columns]}
        for name, (g, options) in cases.items()
    )


def selector(_):
    def row(name):
        _, words, labels = attributed(name)
        kept = gb.BackboneSelector(method="residual", random_state=1).fit(words).get_support()
        by_c3 = (
            gb.BackboneSelector(None, max_features=kept.sum(), sampler="numba", n_surrogates=200, random_state=1)
            .fit(words)
            .get_support()
        )
        cells = {"network": name, "kept": f"{kept.sum()} of {len(kept)}"}
        frequent = np.argsort(-words.sum(axis=0))[: kept.sum()]
        for title, columns in {"all": slice(None), "most frequent": frequent, "C3": by_c3, "residual": kept}.items():
            splits = StratifiedShuffleSplit(5, test_size=0.2, random_state=0)
            cells[title] = cross_val_score(LogisticRegression(C=0.1), words[:, columns], labels, cv=splits).mean()
        return cells

    print_table(map(row, attributed_names("cora", "citeseer", "blogcatalog")))


def speed(_):
    def row(name, g, **options):
        with PeakMemory() as memory:
            seconds = timed(gb.residual_backbone, g, rng=1, **options)[1]
        c3 = timed(gb.geometric_backbone, g, sampler="numba", rng=1)[1]
        return {"network": name, "seconds": seconds, "MB": memory.megabytes, "times C3 with numba": seconds / c3}

    small = gb.generate_counts(100, 50, 50, rng=1)
    (
        gb.residual_backbone(small, weight="weight"),
        gb.residual_backbone(small),
        gb.geometric_backbone(small, sampler="numba"),
    )
    print_table(
        [
            row("100 x 100 counts", small, weight="weight"),
            *(row(name, bipartite(name)) for name in two_mode_names(*BIPARTITE)),
        ]
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (random, planted, real, selector, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seeds", type=int, default=20)
    args = parser.parse_args()
    for part in args.parts:
        parts[part](args)
