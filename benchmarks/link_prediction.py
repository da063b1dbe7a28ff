"""`fit_link_predictor` against exact baselines, on the same hidden tenth of the links."""

import argparse

import numpy as np
import pandas as pd
import scipy.sparse as sp
from common import DATA, attributed, bipartite, has_data, largest_component, print_table, timed, two_mode_names
from graph_tool import collection
from memory import PeakMemory

import gt_backbone as gb
from gt_backbone.graphs.arrays import is_among
from gt_backbone.graphs.nonlinks import as_links, split_links
from gt_backbone.graphs.reading import read_network
from gt_backbone.prediction.scores import Scores

COLLECTION = "dolphins lesmis football polbooks adjnoun celegansneural netscience polblogs power hep-th".split()  # noqa: SIM905
ATTRIBUTED = ["cora", "citeseer", "twitch_ptbr", "imdb"] if DATA.is_dir() else []
TWO_MODE = ["pollinators", "metabolic", "cora words"] if DATA.is_dir() else ["languages"]


def load(name):
    if name in ATTRIBUTED:
        return attributed(name)[:2]
    if name in TWO_MODE:
        return bipartite(name.split()[0]), None
    return largest_component(collection.data[name]), None


def baselines(network):
    """Dense matrices of resource allocation, L3 and EASE, written apart from the package's own."""
    links, degree = network.adjacency.astype(np.float32), np.maximum(network.degree, 1).astype(np.float32)
    share, root = links * (1 / degree), links * degree**-0.5
    dense, penalty = links.toarray(), 10 * degree.mean()
    inverse = np.linalg.inv(links @ dense + penalty * np.eye(network.n, dtype=np.float32))
    ease = links @ (np.eye(network.n, dtype=np.float32) - inverse / inverse.diagonal())
    return {
        "allocation": share @ (dense if network.side is None else share @ dense),
        "L3": root @ (root @ dense),
        "EASE": (ease + ease.T) / 2 if network.side is None else ease,
    }


def splits(g, seeds):
    network = read_network(g)
    for seed in seeds:
        seen, hidden = split_links(network, 0.1, np.random.default_rng(seed))
        is_hidden = np.zeros((network.n, network.n), bool)
        is_hidden[tuple(hidden.T)] = True
        side = network.side
        may_link = np.tri(network.n, k=-1, dtype=bool).T if side is None else ~side[:, None] & side
        yield seed, seen, is_hidden, may_link & (seen.adjacency.toarray() == 0)


def precision(scores, is_hidden):
    """Ties are broken at random."""
    count = is_hidden.sum()
    least = np.partition(scores, -count)[-count]
    return (
        is_hidden[scores > least].sum() + is_hidden[scores == least].mean() * (count - (scores > least).sum())
    ) / count


def recall(top, is_hidden):
    hits, wanted = np.bincount(top[is_hidden[tuple(top.T)], 0], minlength=len(is_hidden)), is_hidden.sum(axis=1)
    return np.mean(hits[wanted > 0] / wanted[wanted > 0])


def predictor_precision(seen, features, seed, is_hidden):
    predictor = gb.fit_link_predictor(seen.with_edges(seen.edges), features, rng=seed)
    pairs, p = predictor.best_pairs(np.arange(seen.n), is_hidden.sum(), per_source=False)
    return predictor, is_hidden[tuple(as_links(seen, pairs).T)].mean(), p.mean()


def real(args):
    def row(name):
        (g, features), runs = load(name), []
        for seed, seen, is_hidden, is_open in splits(g, range(args.splits)):
            scores = baselines(seen)
            run = {title: precision(matrix[is_open], is_hidden[is_open]) for title, matrix in scores.items()}
            predictor, run["predictor"], run["its mean probability"] = predictor_precision(
                seen, features, seed, is_hidden
            )
            run["recall at 20: EASE"] = run["predictor's"] = np.nan
            if seen.side is not None:
                users = np.flatnonzero(~seen.side)
                top = np.argsort(-np.where(is_open, scores["EASE"], -np.inf)[users], axis=1)[:, :20]
                run["recall at 20: EASE"] = recall(np.c_[users.repeat(20), top.ravel()], is_hidden)
                run["predictor's"] = recall(predictor.best_pairs(users, 20, per_source=True)[0], is_hidden)
            runs.append(run)
        mean = pd.DataFrame(runs).mean()
        return {"network": name, "over the best": mean["predictor"] / mean.iloc[:3].max(), **mean}

    table = print_table(map(row, args.networks or COLLECTION + ATTRIBUTED + TWO_MODE))
    print(f"geometric mean: {np.exp(np.log(table['over the best']).mean()):.3f}\n")


def without_map(args):
    """The map's scores are replaced by a constant. It still proposes candidates."""
    scored = Scores._table

    def row(name):
        (g, features), runs = load(name), []
        for seed, seen, is_hidden, _ in splits(g, range(args.splits)):
            for Scores._table in (lambda *given: scored(*given).assign(**{"map": 0.0, "map angle": 0.0}), scored):
                predictor, found, _ = predictor_precision(seen, features, seed, is_hidden)
                runs += [found, predictor.held_out.auc]
        titles = ["precision without", "AUC without", "precision with", "AUC with"]
        return {"network": name} | dict(zip(titles, np.reshape(runs, (-1, 4)).mean(axis=0), strict=True))

    print_table(map(row, args.networks or ["football", "celegansneural", "polblogs", *ATTRIBUTED[:1]]))


def newcomer_row(name, g):
    """A fifth of side A is left out of the fit. Each then shows four fifths of its links, and the rest are sought."""
    table, rng = sp.csr_array(gb.incidence_frame(g).sparse.to_coo(), dtype=np.float32).sign(), np.random.default_rng(0)
    is_new = rng.random(table.shape[0]) < 0.2
    seen, new = table[~is_new], table[is_new & (table.sum(axis=1) >= 5)][:500]
    predictor = gb.fit_link_predictor(gb.bipartite_graph(seen), rng=1)
    core = np.argsort(-seen.sum(axis=0), kind="stable")[:5000]
    gram = (seen[:, core].T @ seen[:, core]).toarray()
    inverse = np.linalg.inv(gram + 10 * predictor.network.degree.mean() * np.eye(len(core), dtype=np.float32))
    runs = []
    for items in map(rng.permutation, np.split(new.indices, new.indptr[1:-1])):
        hidden, known = np.split(items, [len(items) // 5])
        ours, seconds = timed(predictor.predict_newcomer, known, 20, side="B", by="name")
        is_known = np.isin(core, known)
        theirs = core[np.argsort(inverse[is_known].sum(axis=0) / inverse.diagonal() + 9 * is_known)[:20]]
        runs.append([np.isin(hidden, theirs).mean(), np.isin(hidden, ours.target.astype(int)).mean(), 1000 * seconds])
    means = dict(zip(("EASE, folded in", "predict_newcomer", "ms a call"), np.mean(runs, axis=0), strict=True))
    return {"network": name, "newcomers": len(runs), **means}


def newcomers(args):
    names = args.networks or two_mode_names("pollinators", "metabolic", "cora", "citeseer", "youtube")
    print_table(newcomer_row(name, bipartite(name)) for name in names)


def heart(args):
    if not has_data("HeaRT"):
        return

    def read(name):
        return np.loadtxt(DATA / "heart_citeseer" / f"{name}.tsv.gz", dtype=int)

    words, valid, negatives = read("features"), read("valid"), read("valid_negatives")
    features = sp.csr_array((np.ones(len(words)), words.T), shape=(3327, words[:, 1].max() + 1))

    def row(seed):
        predictor = gb.fit_link_predictor(gb.unipartite_graph(read("train").T, n=3327), features, rng=seed)
        own, others = (
            predictor.probability(*valid.T)[:, None],
            predictor.probability(*negatives.T).reshape(len(valid), -1),
        )
        return {
            "seed": seed,
            "score": 100 * np.mean(1 / (1 + (others > own).sum(axis=1) + (others == own).sum(axis=1) / 2)),
        }

    print_table(map(row, range(args.splits)))


def speed(args):
    cases = {
        "cora": lambda: (*attributed("cora")[:2], {"n": 500}),
        "github": lambda: (gb.load_unipartite(DATA / "unipartite" / "github_developers.tsv.gz"), None, {"n": 1000}),
        "planted": lambda: (gb.generate_sd(100_000, rng=1), None, {"n": 1000}),
        "youtube": lambda: (bipartite("youtube"), None, {"n": 20, "per_source": True, "side": "A"}),
    }

    def row(name):
        g, features, options = cases[name]()
        with PeakMemory() as memory:
            predictor, fitting = timed(gb.fit_link_predictor, g, features, rng=1)
            listing = timed(predictor.predict_links, **options)[1]
        # The exact top 20 of a few sources, scored one at a time against all others.
        sources = np.random.default_rng(0).choice(np.flatnonzero(predictor.network.degree), 30, replace=False)
        exact = np.concatenate([predictor.best_pairs(one, 20, per_source=True)[0] for one in sources[:, None]])
        found = predictor._scores.candidates(sources, 30, map)
        held = is_among(exact, found, predictor.network.n).mean()
        return {"network": name, "fit, s": fitting, "list, s": listing, "MB": memory.megabytes, "candidates hold": held}

    print_table(map(row, args.networks or (cases if has_data("all but the planted network") else ["planted"])))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real, without_map, newcomers, heart, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--networks", nargs="+")
    parser.add_argument("--splits", type=int, default=5)
    args = parser.parse_args()
    gb.fit_link_predictor(gb.generate_sd(1000, rng=1), np.eye(10).repeat(100, axis=0), rng=1).predict_links()
    for part in args.parts:
        parts[part](args)
