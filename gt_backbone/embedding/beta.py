"""Beta, from the clustering: the value at which the model's networks have as much as the real one."""

import math

import numpy as np
from graph_tool import Graph

from gt_backbone.geometry.meanfield import fit_reach
from gt_backbone.geometry.model import require_dim
from gt_backbone.geometry.pairs import sample_links
from gt_backbone.geometry.sphere import random_positions
from gt_backbone.graphs.clustering import mean_clustering
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.reading import Side, read_network, read_two_mode, require_links
from gt_backbone.runtime.seeds import Seed, as_generator, draw_seed
from gt_backbone.runtime.workers import Mapper, threads

# The range of beta / D. Clustering hardly changes above it.
FLOOR, CEILING = 1.01, 12.0
_LINKS_TO_AVERAGE = 40_000
_MAX_SURROGATES = 24


def surrogate_clustering(
    network: Network, pos: np.ndarray | int, reach: np.ndarray, beta: float, seed: int, run: Mapper
) -> np.ndarray:
    """The mean clustering of a few networks from the model: at ``pos``, or on a sphere of that dimension."""
    repeats = min(_MAX_SURROGATES, math.ceil(_LINKS_TO_AVERAGE / len(network.edges)))

    def measure(index: int, inner: Mapper = map) -> float:
        rng = np.random.default_rng([seed, index])
        where = random_positions(network.n, pos, rng) if isinstance(pos, int) else pos
        links = sample_links(where, reach, beta, network.side, draw_seed(rng), inner)
        return mean_clustering(links, network.n, network.side is not None)

    return np.array([measure(0, run)] if repeats == 1 else list(run(measure, range(repeats))))


def fit_beta(network: Network, real: float, dim: int, rng: np.random.Generator, run: Mapper) -> float:
    """Match the ``real`` mean clustering by false position in D / beta, in which it is nearly linear."""
    seed = draw_seed(rng)

    def excess(temperature: float) -> float:
        beta = dim / temperature
        reach = fit_reach(network.degree, network.side, dim, beta)
        return surrogate_clustering(network, dim, reach, beta, seed, run).mean() - real

    hot, cold = 1 / FLOOR, 1 / CEILING
    if real == 0 or (below := excess(hot)) >= 0:
        return dim * FLOOR
    guess, above = 0.5, None
    for _ in range(5):
        value = excess(guess)
        if value < 0:
            hot, below = guess, value
        else:
            cold, above = guess, value
        if above is None:
            if guess == cold:
                return dim * CEILING
            guess = cold
            continue
        previous, guess = guess, hot + (cold - hot) * below / (below - above)
        if abs(guess / previous - 1) < 0.01:
            break
    return float(dim / guess)


def _infer(network: Network, dim: int, rng: Seed, n_jobs: int | None) -> float:
    real = mean_clustering(require_links(network).edges, network.n, network.side is not None)
    with threads(n_jobs) as run:
        return fit_beta(network, real, require_dim(dim), as_generator(rng), run)


def infer_beta(g: Graph, *, dim: int = 2, rng: Seed = None, n_jobs: int | None = None) -> float:
    """The inverse temperature at which the :math:`S^D` model has the degrees and mean clustering of ``g``.

    Parameters
    ----------
    g : Graph
        Direction, weights, loops and parallel edges are ignored. Two-mode if it has ``vp.side``.
    dim : int
    rng, n_jobs
        As in `embed`.

    Returns
    -------
    float
        From ``1.01 * dim``, for a network with no more clustering than chance, to ``12 * dim``.

    Examples
    --------
    >>> round(gb.infer_beta(gb.generate_sd(3000, dim=2, beta=4, rng=1), dim=2, rng=1))
    4
    """
    return _infer(read_network(g), dim, rng, n_jobs)


def infer_beta_bipartite(
    g: Graph, side: Side = None, *, dim: int = 1, rng: Seed = None, n_jobs: int | None = None
) -> float:
    """As `infer_beta` for a two-mode network, from the mean of C3 over both sides.

    Parameters
    ----------
    g : Graph
    side : VertexPropertyMap, optional
        True on side B. By default ``g.vp.side``, or the targets of a directed graph.
    dim, rng, n_jobs
        As in `embed`.

    Returns
    -------
    float

    Examples
    --------
    >>> round(gb.infer_beta_bipartite(gb.generate_bipartite_sd(1000, 1000, beta=2, rng=1), rng=1))
    2
    """
    return _infer(read_two_mode(g, side), dim, rng, n_jobs)
