"""`embed` beside the fast hyperbolic embedders, each on one thread, in one run.

WEmbed runs if `wembed` can be imported, CLOVE if `hypCLOVE` can, and BFKL if --bfkl gives its `embedder` program.
"""

import argparse
import os
import subprocess
import tempfile
import warnings
from importlib.util import find_spec
from pathlib import Path

import networkx as nx
import numpy as np
from common import largest_component, one_mode_networks, print_table, timed

import gt_backbone as gb
from gt_backbone.graphs.reading import read_network

N_SOURCES = 2000
NETWORKS = "football celegansneural polblogs power hep-th as-22july06 planted email-Enron"


def mean_average_precision(network, remoteness):
    """``remoteness(vertex)`` orders all vertices from it. Ties count against the map."""
    precisions, links = [], network.adjacency
    for vertex in np.random.default_rng(0).permutation(network.n)[:N_SOURCES]:
        far = remoteness(vertex)
        far[vertex] = np.inf
        own = np.sort(far[links.indices[links.indptr[vertex] : links.indptr[vertex + 1]]])
        precisions.append(np.mean(np.arange(1, len(own) + 1) / np.searchsorted(np.sort(far), own, side="right")))
    return np.mean(precisions)


def ours(g, dim):
    embedding, seconds = timed(gb.embed, g, dim=dim, rng=1, n_jobs=1)
    everyone = np.arange(embedding.network.n)
    return seconds, lambda vertex: -embedding.bare.closeness(np.full_like(everyone, vertex), everyone)


def wembed_map(path):
    import wembed

    options = wembed.Options()
    options.embeddingDimension, options.layeredEmbedding = 2, True
    wembed.setSeed(1)
    embedder = wembed.createEmbedder(wembed.graphFromEdgeListFile(str(path)), options)
    seconds = timed(embedder.calculateEmbedding)[1]
    pos, weight = np.array(embedder.getCoordinates()), np.array(embedder.getWeights())
    return seconds, lambda vertex: np.linalg.norm(pos - pos[vertex], axis=1) / np.sqrt(weight)


def disc_remoteness(radius, angle):
    """The hyperbolic cosine of the distance."""

    def remoteness(vertex):
        turn = np.sin((angle - angle[vertex]) / 2) ** 2
        return np.cosh(radius - radius[vertex]) + 2 * np.sinh(radius) * np.sinh(radius[vertex]) * turn

    return remoteness


def clove_map(path):
    from hypCLOVE import hypCLOVE

    found, seconds = timed(hypCLOVE.embed, nx.read_edgelist(path, nodetype=int), return_cartesian=False, seed=1)
    return seconds, disc_remoteness(*np.array([place for _, place in sorted(found["coords"].items())]).T)


def bfkl_map(path, program):
    command = [Path(program).resolve(), f"--input={path}", f"--embed={path.parent / 'map'}", "--seed=1"]
    seconds = timed(subprocess.run, command, check=True, capture_output=True, cwd=path.parent)[1]
    rows = np.loadtxt(path.parent / "map-coordinates.txt", skiprows=2)
    _, radius, angle = rows[np.argsort(rows[:, 0])].T
    return seconds, disc_remoteness(radius, np.radians(angle))


def row(name, g, rivals):
    network = read_network(g)
    cells = {"network": name, "vertices": f"{network.n:,}"}
    for rival, (dim, run) in rivals.items():
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(Path(folder, "links.txt"), network.edges, fmt="%d")
            their_seconds, theirs = run(Path(folder, "links.txt"))
        seconds, own = ours(g, dim)
        gain = mean_average_precision(network, own) - mean_average_precision(network, theirs)
        cells |= {f"{rival}, s": their_seconds, f"{rival}: times faster": their_seconds / seconds}
        cells[f"{rival}: mAP gained"] = f"{gain:+.2f}"
    return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bfkl", metavar="PROGRAM")
    parser.add_argument("--networks", nargs="+", default=NETWORKS.split())
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    warnings.simplefilter("ignore", UserWarning)
    rivals = {"WEmbed": (2, wembed_map)} if find_spec("wembed") else {}
    rivals |= {"BFKL": (1, lambda path: bfkl_map(path, args.bfkl))} if args.bfkl else {}
    rivals |= {"CLOVE": (1, clove_map)} if find_spec("hypCLOVE") else {}
    if not rivals:
        parser.error("there is no rival to run: install wembed or hypCLOVE, or give --bfkl")
    loaders = dict(one_mode_networks())
    loaders["planted"] = lambda: largest_component(gb.generate_sd(30_000, dim=1, beta=2, mean_degree=10, rng=1))
    gb.embed(gb.generate_sd(600, rng=1), rng=1)
    print_table(row(name, loaders[name](), rivals) for name in args.networks)
