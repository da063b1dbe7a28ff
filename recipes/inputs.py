"""The recipes' networks: the papers' where GT_BACKBONE_DATA has them, and otherwise bundled or generated ones."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from graph_tool import GraphView, collection
from graph_tool.topology import label_largest_component

import gt_backbone as gb

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
import common

QUICK = os.environ.get("GT_BACKBONE_QUICK") == "1"


def size(full, quick):
    """A setting, which GT_BACKBONE_QUICK=1 reduces."""
    return quick if QUICK else full


def _has(path):
    return not QUICK and (common.DATA / path).exists()


def two_mode_network():
    """A graph with ``vp.name`` and ``vp.side``."""
    return common.bipartite("metabolic") if _has(common.bipartite_path("metabolic")) else gb.datasets.languages()


def survey():
    """A row for each plant, visitor and site, with the number of visits."""
    if _has("counts/canary_sites.csv"):
        titles = {"node_from": "plant", "node_to": "visitor", "layer_from": "site", "weight": "visits"}
        return pd.read_csv(common.DATA / "counts/canary_sites.csv")[list(titles)].rename(columns=titles)
    # The species and their preferences are the same everywhere, and each site has some of the plants.
    rng, sites = np.random.default_rng(1), []
    rates = gb.incidence_frame(gb.generate_counts(30, 20, 20, visits=100_000, rng=1)).to_numpy()
    for site in range(1, 11):
        counts = rng.poisson(rates * (rng.random((30, 1)) < 0.5) * 0.002 * site)
        sites += [(f"plant {a}", f"insect {b}", f"site {site}", counts[a, b]) for a, b in np.argwhere(counts)]
    return pd.DataFrame(sites, columns=["plant", "visitor", "site", "visits"])


def memberships():
    """A row for each person and group that they belong to."""
    if _has(common.bipartite_path("youtube")):
        table = pd.read_csv(common.bipartite_path("youtube"), sep="\t", names=["person", "group"])
        return table[table.groupby("group").group.transform("size") >= 60]
    links = np.sort(gb.generate_bipartite_sd(1500, 150, dim=2, mean_degree=60, rng=1).get_edges(), axis=1)
    return pd.DataFrame(links, columns=["person", "group"])


def choices():
    """A row for each user and item that they chose. Both are numbered from 1."""
    if _has(common.bipartite_path("youtube")):
        log = pd.read_csv(common.bipartite_path("youtube"), sep="\t", names=["user", "item"])
        for column, least in (("item", 30), ("user", 8)):
            log = log[log.groupby(column)[column].transform("size") >= least]
        return log.apply(lambda names: names.str[1:].astype(int)).reset_index(drop=True)
    n = size(2000, 300)
    links = np.sort(gb.generate_bipartite_sd(n, n // 2, dim=2, mean_degree=20, rng=1).get_edges(), axis=1)
    return pd.DataFrame(links - [0, n] + 1, columns=["user", "item"])


def _planted_corpus(n):
    """Documents on a circle of five topics. They cite nearby ones; half of the words are local, half random."""
    corpus = gb.generate_mixture(n, n // 2, n // 2, beta=2, rng=1)
    pos = corpus.vp.pos.get_2d_array([0, 1]).T[:n]
    words = sp.csr_array(gb.incidence_frame(corpus).sparse.to_coo(), dtype=float)
    topics = np.digitize(np.arctan2(*pos.T), np.linspace(-np.pi, np.pi, 6)[1:-1])
    return gb.generate_sd(n, dim=1, beta=1.5, mean_degree=4, pos=pos, rng=2), words, topics


def documents():
    """A name, a citation graph, and a sparse row of words and a topic for each vertex."""
    if _has("attributed/cora"):
        return "Cora", *common.attributed("cora", largest_component=False)
    return "a generated corpus", *_planted_corpus(size(1500, 300))


def real_network():
    """A name, a connected network, and a class for each vertex."""
    if _has("attributed/cora"):
        g, _, topics = common.attributed("cora")
        return "Cora", g, g.new_vp("int", vals=topics[g.get_vertices()])
    name = size("polblogs", "polbooks")
    g = collection.data[name]
    g = GraphView(g, vfilt=label_largest_component(g, directed=False), directed=False)
    return name, g, g.vp.value
