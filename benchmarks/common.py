"""What the benchmarks share: the public networks, timing and tables."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from graph_tool import Graph, GraphView, collection
from graph_tool.spectral import adjacency
from graph_tool.topology import label_largest_component

import gt_backbone as gb

DATA = Path(os.environ.get("GT_BACKBONE_DATA", Path(__file__).parents[2] / "shared" / "data"))

BIPARTITE = {
    "languages": "languages_cldr46",
    "pollinators": "pollinators_robertson",
    "metabolic": "metabolic_recon1",
    "cora": "cora_features",
    "citeseer": "citeseer_features",
    "blogcatalog": "blogcatalog_features",
    "youtube": "youtube_groups",
}


def has_data(what):
    """Whether the public networks are there. If not, says that ``what`` is left out."""
    if not DATA.is_dir():
        print(f"{what}: left out, since GT_BACKBONE_DATA is no folder of the public networks", file=sys.stderr)
    return DATA.is_dir()


def two_mode_names(*public):
    """These public networks; without them, directed graphs of graph-tool's collection, as sources x targets."""
    return list(public) if DATA.is_dir() else ["serengeti-foodweb", "celegansneural", "polblogs"]


def attributed_names(*public):
    """These public networks; without them, labelled graphs of the collection, whose features are their links."""
    return list(public) if DATA.is_dir() else ["football", "polbooks", "polblogs"]


def bipartite_path(name):
    return DATA / "bipartite" / f"{BIPARTITE[name]}.tsv.gz"


def bipartite(name):
    if name in collection.descriptions:
        return gb.bipartite_graph(sp.csr_array(adjacency(collection.data[name]).T).sign())
    if name == "languages" and not DATA.is_dir():
        return gb.datasets.languages()
    return gb.load_bipartite(bipartite_path(name))


def attributed(name, *, largest_component=True):
    """The graph, and a sparse feature matrix and class labels with a row for every vertex, hidden or not."""
    if name in collection.descriptions:
        g = GraphView(collection.data[name], directed=False)
        words, labels = sp.csr_array(adjacency(g)).sign(), pd.factorize(pd.Series(list(g.vp.value)))[0]
        return GraphView(g, vfilt=label_largest_component(g)) if largest_component else g, words, labels
    edges, features, labels = (
        pd.read_csv(DATA / "attributed" / name / f"{part}.tsv.gz", sep="\t", header=None).to_numpy()
        for part in ("edges", "features", "labels")
    )
    n = len(labels)
    g = gb.unipartite_graph(edges.T, n=n)
    if largest_component:
        g = GraphView(g, vfilt=label_largest_component(g))
    words = sp.csr_array((np.ones(len(features)), features.T), shape=(n, features[:, 1].max() + 1))
    return g, words, labels[np.argsort(labels[:, 0]), 1]


def timed(function, *args, **kwargs):
    """The result of a call, and its seconds."""
    start = time.perf_counter()
    result = function(*args, **kwargs)
    return result, time.perf_counter() - start


def print_table(rows):
    """Print dicts as a Markdown table, each as soon as it is ready, and return them as a DataFrame."""
    done = []
    for row in rows:
        if not done:
            print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
        print("| " + " | ".join(map(_cell, row.values())) + " |", flush=True)
        done.append(row)
    print()
    return pd.DataFrame(done)


def _cell(value):
    if not isinstance(value, float | np.floating):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def largest_component(g):
    simple = GraphView(g, directed=False)
    return Graph(GraphView(simple, vfilt=label_largest_component(simple)), prune=True)


def one_mode_networks(most_vertices=40_000):
    """A name and a loader for each graph of graph-tool's collection, and each public network that is present."""
    for name in collection.descriptions:
        if collection.data[name].num_vertices() <= most_vertices:
            yield name, lambda name=name: largest_component(collection.data[name])
    paths = [*sorted(DATA.glob("attributed/*/edges.tsv.gz")), *sorted(DATA.glob("unipartite/*[as].tsv.gz"))]
    for path in paths:
        if "labels" not in path.name:
            name = path.parent.name if path.name.startswith("edges") else path.name.partition(".")[0]
            yield name, lambda path=path: largest_component(gb.load_unipartite(path))


def dirlink(name, part):
    return np.loadtxt(DATA / "dirlink" / name / f"{part}.tsv.gz", dtype=int)


def directed_networks():
    """A name and a graph for the largest weak component of each directed network at hand."""
    graphs = {name: collection.data[name] for name in ("celegansneural", "polblogs", "serengeti-foodweb")}
    for name in ("cora_ml", "citeseer") if DATA.is_dir() else ():
        graphs[name] = gb.unipartite_graph(np.r_[dirlink(name, "train_0"), dirlink(name, "test_0")].T, directed=True)
    for name, g in graphs.items():
        yield name, Graph(GraphView(g, vfilt=label_largest_component(g, directed=False)), prune=True)
