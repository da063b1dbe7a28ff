"""The tables of docs/pairs.md: the projection's p-values, power and speed. --rscript adds R's backbone 3."""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from common import BIPARTITE, DATA, bipartite, has_data, print_table, timed, two_mode_names
from memory import PeakMemory

import gt_backbone as gb
from gt_backbone.backbone.chains import NullModel
from gt_backbone.backbone.corrections import corrected_level
from gt_backbone.backbone.pairs.projection import PairTest
from gt_backbone.backbone.table import Table
from gt_backbone.graphs.reading import read_two_mode

LEVELS = 10.0 ** -np.arange(2, 7)
R_PROGRAM = """
suppressMessages(library(backbone)); a <- commandArgs(TRUE); B <- as.matrix(read.csv(a[1], header=FALSE))
dimnames(B) <- NULL; set.seed(1); trials <- if (a[2] == "fdsm") as.integer(a[3])
t <- system.time(x <- backbone_from_projection(B, model=a[2], trials=trials, backbone_only=FALSE))[["elapsed"]]
write.table(x$pvalues$upper, a[1], row.names=FALSE, col.names=FALSE); cat("\\n", t)
"""


def in_r(rscript, g, model, trials=1000):
    """The upper p-values of side B's pairs, as a matrix, and the seconds of the call."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        np.savetxt(path, gb.incidence_frame(g).to_numpy().T > 0, "%d", ",")
        words = [rscript, "-e", R_PROGRAM, str(path), model, str(trials)]
        done = subprocess.run(words, capture_output=True, text=True, check=True)
        return pd.read_csv(path, sep=" ", header=None).to_numpy(), float(done.stdout.split()[-1])


def women(_):
    if not has_data("Southern Women against R"):
        return
    theirs = pd.read_csv(DATA / "peers" / "southern_women_fdsm.csv")
    theirs = theirs[theirs.fdsm_upper.between(0.001, 0.5)]

    def row(seed):
        table = gb.projection_backbone(gb.datasets.southern_women(), test="A", rng=seed).at(0.9, None).to_frame()
        ours = {frozenset(pair): p for *pair, p in zip(table.source, table.target, table.pvalue, strict=True)}
        return [ours[frozenset(pair)] for pair in zip(theirs.u, theirs.v, strict=True)] / theirs.fdsm_upper

    ratios = np.array([row(seed) for seed in range(20)])
    print_table([{"pairs": len(theirs), "seeds": 20, "least ratio to R": ratios.min(), "greatest": ratios.max()}])


def shapes():
    rng = np.random.default_rng(0)
    rows, columns = np.linspace(0, 1, 150)[:, None], np.linspace(0, 1, 400)
    chances = {
        "dense": np.full((100, 400), 0.85),
        "nested": 1 / (1 + np.exp(25 * (rows + columns - 0.9))),
        "steeply nested": 1 / (1 + np.exp(60 * (rows[::3] + columns[::3] - 1))),
        "dense and uneven": rng.beta(3, 1, (300, 1)) * rng.beta(5, 1, 150),
        "hubs": np.r_[np.linspace(0.3, 0.99, 6), np.full(300, 0.01)][:, None] * np.ones(1000),
    }
    return {name: gb.bipartite_graph(rng.random(chance.shape) < chance) for name, chance in chances.items()}


def false_rates(name, g, signed):
    """On fresh surrogates, each tested against one of four nulls."""
    table, rng = Table.of(read_two_mode(g, strata=g.ep.get("stratum")), True), np.random.default_rng(1)
    n_runs = int(np.clip(1e7 // len(table.ends), 40, 400))
    tests = [PairTest(table, 1000, rng, None, False) for _ in range(4 if len(table.ends) < 200_000 else 1)]
    found, erred = np.zeros(len(LEVELS)), 0
    for run, links in enumerate(NullModel.burnt_in(table.ends, "numba", rng, table.stratum).chain(n_runs, 1)):
        census = tests[run % len(tests)].census(np.column_stack(links), signed)
        pvalues, repeats = census.table["pvalue"], census.table["repeats"]
        found += [repeats[pvalues <= level].sum() for level in LEVELS]
        erred += pvalues.min(initial=1) <= corrected_level(pvalues, 0.05, "fdr", census.n_tests, repeats)
    ratios = dict(zip((f"{level:.0e}" for level in LEVELS), found / (n_runs * census.n_tests * LEVELS), strict=True))
    return {"network": name, "runs": n_runs, **ratios, "FDR keeps any": f"{erred / n_runs:.1%}"}


def level(args):
    networks = {name: bipartite(name) for name in args.networks or two_mode_names(*BIPARTITE)} | shapes()
    for name in ("bartomeus", "petanidou") if DATA.is_dir() else ():
        path = DATA / "counts" / f"{name}_sites.csv"
        networks[f"{name}, by site"] = gb.load_bipartite(path, columns=("visitor", "plant"), strata="site")
    print_table(false_rates(name, g, args.signed) for name, g in networks.items())


def planted(args):
    """The share of pairs within blocks that is found when 1% of the pairs across blocks are."""

    def row(density, strength):
        rng = np.random.default_rng(1)
        size, block = (np.outer(*(rng.lognormal(0, 0.6, n) for n in (400, 200)))), np.arange(400) % 5
        chance = size * np.where(block[:, None] == block[:200], strength, 1)
        g = gb.bipartite_graph(sp.csr_array(rng.random(chance.shape) < density * chance / chance.mean()))
        table, ours = gb.projection_backbone(g, rng=1).at(0.999, None).to_frame(), np.ones((200, 200))
        ours[table.source.astype(int), table.target.astype(int)] = table.pvalue
        methods = {"ours": ours} | {m: in_r(args.rscript, g, m)[0] for m in ("fdsm", "sdsm") if args.rscript}
        first, second = np.triu_indices(200, 1)
        cells, is_within = {"density": density, "strength": strength}, block[first] == block[second]
        for name, pvalues in methods.items():
            order = np.lexsort((np.random.default_rng(2).random(len(first)), pvalues[first, second]))
            is_kept = np.cumsum(~is_within[order]) <= 0.01 * np.sum(~is_within)
            cells[name] = is_within[order][is_kept].sum() / is_within.sum()
        return cells

    print_table(row(density, strength) for density in (0.03, 0.1, 0.3) for strength in (3, 6))


def speed(args):
    def row(name):
        g = bipartite(name)
        result, seconds = timed(gb.projection_backbone, g, rng=1)
        cells = {"network": name, "pairs kept": result.summary().kept, "seconds": seconds}
        if args.rscript:
            theirs = in_r(args.rscript, g, "fdsm", args.trials)[1] * 1000 / args.trials
            cells |= {"R's fdsm": theirs, "ratio": theirs / seconds}
        return cells

    gb.projection_backbone(gb.datasets.languages(), rng=1)
    table = print_table(map(row, args.networks or two_mode_names("languages", "pollinators", "metabolic", "cora")))
    if args.rscript:
        print(f"geometric mean: {np.exp(np.log(table.ratio).mean()):.0f} times\n")


def with_hub(reach):
    columns = np.r_[np.arange(150_000) % 50_000, np.arange(reach)]
    rows = np.r_[np.random.default_rng(0).integers(1, 20_000, 150_000), np.zeros(reach, int)]
    return gb.bipartite_graph(np.c_[rows, columns])


def scale(_):
    def row(name, g):
        with PeakMemory() as peak:
            result, seconds = timed(gb.projection_backbone, g, rng=1)
        return {"network": name, "pairs kept": result.summary().kept, "seconds": seconds, "MB": peak.megabytes}

    inputs = {f"a hub with {reach:,} of 50,000": partial(with_hub, reach) for reach in (50_000, 45_000)}
    inputs |= {name: partial(bipartite, name) for name in ("youtube", "blogcatalog") if has_data(name)}
    print_table(row(name, load()) for name, load in inputs.items())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (women, level, planted, speed, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--networks", nargs="+")
    parser.add_argument("--signed", action="store_true", help="check the level of the two-sided test")
    parser.add_argument("--rscript", help="the path of an Rscript that has the package backbone")
    parser.add_argument("--trials", type=int, default=1000, help="R's, from which its time for 1000 is scaled")
    args = parser.parse_args()
    for part in args.parts:
        parts[part](args)
