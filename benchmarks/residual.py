"""The residual test: its error rates, its power beside C3's, real webs, tails, feature selection and speed."""

import argparse
import tracemalloc
from functools import partial
from pathlib import Path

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
from scipy.special import expit
from scipy.stats import random_table
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit, cross_val_score

import gt_backbone as gb
from gt_backbone.backbone.residual.filter import Residuals, draw_nulls
from gt_backbone.backbone.residual.tails import tail_probability
from gt_backbone.backbone.table import Table
from gt_backbone.graphs.reading import read_two_mode

WEBS = ["counts/M_PL_004", "counts/M_PL_051", "counts/M_PL_069_02", "as-published/M_PL_006"] if DATA.is_dir() else []
SURVEYS = [DATA / f"counts/{name}_sites.csv" for name in ("bartomeus", "petanidou")] if DATA.is_dir() else []
ATTRIBUTED = "cora citeseer blogcatalog imdb amazon_photo facebook_pages twitch_ptbr cornell texas wisconsin"
COUNTS, SITES = {"weight": "weight"}, {"strata": "stratum"}


def web(name):
    return gb.load_bipartite(DATA / f"{name}.csv", totals=True)


def canary():
    return gb.load_bipartite(DATA / "counts/canary_sites.csv", columns=("node_from", "node_to"), strata="layer_from")


def patefield(g, seed):
    counts = gb.incidence_frame(g).to_numpy().astype(int)
    return gb.bipartite_graph(random_table(counts.sum(axis=1), counts.sum(axis=0)).rvs(random_state=seed))


def patefield_by_site(path, seed):
    rng, tables = np.random.default_rng(seed), {}
    for site, rows in pd.read_csv(path).groupby("site"):
        counts = rows.pivot_table("visits", "plant", "visitor", "sum", 0)
        counts[:] = random_table(counts.sum(axis=1), counts.sum(axis=0)).rvs(random_state=rng)
        tables[site] = counts.stack()
    return gb.bipartite_graph(pd.concat(tables, names=["site"]).rename("n"), weight="n", strata="site")


def nested_surrogate(steepness, seed):
    rng, x, y = np.random.default_rng(seed), np.linspace(-1, 1, 60)[:, None], np.linspace(-1, 1, 80)
    g = gb.bipartite_graph(rng.random((60, 80)) < expit(steepness * (x + y)))
    return next(gb.cm_surrogates(g, 1, sampler="numba", rng=rng))


def independent_billions(seed):
    rng = np.random.default_rng(seed)
    return gb.bipartite_graph(np.outer(rng.integers(10_000, 60_000, 30), rng.integers(10_000, 60_000, 40)))


def one_clump(seed):
    g = gb.generate_counts(60, 0, 80, rng=seed)
    g.ep.weight.a[np.random.default_rng(seed).integers(g.num_edges())] = 1e9
    return g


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
    counts, sites = COUNTS, SITES
    cases = {
        f"Patefield, {name.split('/')[1]}": (partial(patefield, web(name)), counts | {"test": "both"}) for name in WEBS
    }
    cases |= {f"Patefield by site, {path.stem}": (partial(patefield_by_site, path), counts | sites) for path in SURVEYS}
    cases |= {f"nested, k = {k}": (partial(nested_surrogate, k), {"test": "both"}) for k in (5, 10, 30)}
    cases |= {
        "a staircase": (lambda _: gb.bipartite_graph(np.tri(30)), {"test": "both"}),
        "independent counts near 1e9": (independent_billions, counts),
        "one cell of 1e9": (one_clump, counts),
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
            for seed in range(args.seeds // 5 if "surrogates" in name else args.seeds)
        ]
        table = pd.DataFrame(result.summary() for result in results)
        false = table.signal.sum() / (table.signal + table.noise).sum()
        return {
            "data": name,
            "false signal": f"{false:.1%}",
            "FDR flags any": f"{sum(result.at(0.05, 'fdr').signal.a.any() for result in results)} of {len(table)}",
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


def real(args):
    if not has_data("real webs"):
        return
    cases = {name.split("/")[1]: (web(name), {"test": "both"}) for name in WEBS}
    cases |= {
        "Canary Islands, pooled": (canary(), {"test": "both"}),
        "Canary Islands": (canary(), SITES | {"test": "both"}),
    }
    cases |= {path.stem: (gb.load_bipartite(path, strata="site"), SITES) for path in SURVEYS + args.surveys}

    def row(name):
        g, options = cases[name]
        cells = {"web": name}
        for title, weight in {"presence": None, "counts": "weight"}.items():
            result = gb.residual_backbone(g, weight=weight if "weight" in g.ep else None, rng=1, **options)
            found = result.summary()
            cells |= {
                "tested": found.signal + found.noise,
                title: f"{found.signal} ({result.at(0.05, 'fdr').summary().signal})",
            }
        return cells | {"p of the whole web": found.pvalue}

    print_table(map(row, cases))


def tails(args):
    """How often a long run's draws get a p-value under a level, from a usual run's tail, over what the level claims."""
    cases = {path.stem: (gb.load_bipartite(path, strata="site"), COUNTS | SITES) for path in SURVEYS}
    cases |= {name.split("/")[1]: (web(name), COUNTS) for name in WEBS[:2]}
    cases |= {
        "planted counts": (gb.generate_counts(noise=1, rng=1), COUNTS),
        "languages": (gb.datasets.languages(), {}),
    }

    def row(name):
        network = read_two_mode(cases[name][0], **cases[name][1])
        drawn = draw_nulls(Residuals(Table.of(network, True)), args.long_run, np.random.default_rng(1))
        cells, tested = {"web": name}, network.degree[network.side] > 1
        for title, null, size in zip(("alone", "together"), drawn, (1000, 200), strict=True):
            usual, long = null[: 5 * size, tested].T, np.ascontiguousarray(null[5 * size :, tested].T)
            pvalues = np.array([tail_probability(np.sort(part), long) for part in np.split(usual, 5, axis=1)])
            cells |= {f"{title}, {level:g}": (pvalues <= level).mean() / level for level in (1e-3, 1e-4, 1e-5)}
        return cells

    print_table(map(row, cases))


def strata(_):
    def cost(shape, n_strata):
        rng = np.random.default_rng(0)
        table = pd.DataFrame(rng.integers((*shape, n_strata), size=(2000, 3)), columns=["plant", "insect", "site"])
        g = gb.bipartite_graph(table.assign(n=rng.geometric(0.3, 2000)), columns=(0, 1), strata="site")
        run = partial(gb.residual_backbone, g, rng=1, **COUNTS | SITES)
        seconds = min(timed(run)[1] for _ in range(3))
        tracemalloc.start()
        run()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([seconds, peak / 1e6])

    def row(shape):
        one = cost(shape, 1)
        ratios = {
            f"{n} strata": "{:.1f} x the time, {:.1f} x the memory".format(*cost(shape, n) / one) for n in (300, 1000)
        }
        return {"table": "{} x {}".format(*shape), "one stratum": "{:.2f} s, {:.0f} MB".format(*one)} | ratios

    print_table(map(row, [(60, 80), (200, 300), (1000, 1000)]))


def selector(_):
    """Accuracy on the selector's words, and the points that it gains over as many of the commonest."""

    def row(name):
        _, words, labels = attributed(name)
        splits, cells = ShuffleSplit(5 if len(labels) > 1000 else 50, test_size=0.2, random_state=0), {"network": name}
        for share in (0.02, 0.05, 0.1):
            k = round(share * words.shape[1])
            choices = (
                gb.BackboneSelector(None, max_features=k).fit(words).get_support(),
                np.argsort(-words.sum(axis=0))[:k],
            )
            ours, common = (
                cross_val_score(LogisticRegression(max_iter=300), words[:, c], labels, cv=splits).mean()
                for c in choices
            )
            cells |= {f"{share:.0%}": ours, f"gain at {share:.0%}": round(100 * (ours - common), 1)}
        return cells

    print(print_table(map(row, attributed_names(*ATTRIBUTED.split()))).filter(like="gain").mean().round(1).to_string())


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
    parts = {part.__name__: part for part in (random, planted, real, tails, strata, selector, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--long-run", type=int, default=50_000, help="surrogates that the tails are checked against")
    parser.add_argument(
        "--surveys", nargs="*", type=Path, default=[], help="more tables of plant, visitor, site, visits"
    )
    args = parser.parse_args()
    for part in args.parts:
        parts[part](args)
