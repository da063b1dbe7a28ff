"""Beta, from the clustering: the value at which the model's networks have as much as the real one."""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from graph_tool import Graph
from scipy.special import softmax

from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.geometry.meanfield import ISOLATED_DEGREE, fit_reach
from gt_backbone.geometry.model import require_dim
from gt_backbone.geometry.roots import falling_root
from gt_backbone.geometry.sphere import random_positions
from gt_backbone.graphs.clustering import beats_rewired_copies, clustering_of
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.reading import Side, read_network, read_two_mode, require_links
from gt_backbone.runtime.seeds import Seed, as_generator, draw_seed
from gt_backbone.runtime.workers import Mapper, threads

# The range of beta / D. Clustering hardly changes outside it.
FLOOR, CEILING = 0.4, 10.0
_LINKS_TO_AVERAGE = 60_000
_MAX_SURROGATES = 24


class Beta(NamedTuple):
    value: float
    is_weak: bool = False  # the network has no more clustering than rewired copies
    note: str | None = None  # where the clustering could not be matched


_AT_CEILING = "beta is at its ceiling: no beta gives random positions as much clustering as the network has"
_AT_FLOOR = "beta is at its floor: even there, the model has as much clustering as the network"
_UNDECIDED = "even at beta's floor the model has far more clustering than the network, so beta is set to the dimension"


def model_clustering(
    network: Network, draw: Callable[[np.random.Generator], Coordinates], seed: int, run: Mapper
) -> np.ndarray:
    """The mean clustering of a few networks, each from the coordinates that ``draw`` gives."""
    repeats = min(_MAX_SURROGATES, math.ceil(_LINKS_TO_AVERAGE / len(network.edges)))

    def measure(index: int, inner: Mapper = map) -> float:
        rng = np.random.default_rng([seed, index])
        return clustering_of(network, draw(rng).draw_links(draw_seed(rng), inner))

    return np.array([measure(0, run)] if repeats == 1 else list(run(measure, range(repeats))))


def fit_beta(network: Network, dim: int, rng: np.random.Generator, run: Mapper) -> Beta:
    """Match the mean clustering. Isolated vertices say nothing about it, and are left out."""
    real = clustering_of(network, network.edges)
    if real == 0:
        return Beta(float(dim), True, _UNDECIDED)
    seed = draw_seed(rng)
    network = network.restricted(network.degree > 0) if not network.degree.all() else network
    degree = _expected_degrees(network.ends)

    somewhere = random_positions(network.n, dim, np.random.default_rng(seed))

    @cache
    def clustering(temperature: float) -> np.ndarray:
        beta = dim / temperature
        at = Coordinates(somewhere, fit_reach(degree, network.ends.side, dim, beta), beta, network.side)
        at = at.returning(network, seed, run)
        return model_clustering(network, lambda own: replace(at, pos=random_positions(network.n, dim, own)), seed, run)

    def excess(temperature: float) -> float:  # nearly linear in D / beta, with a slope of about -2
        return np.log(clustering(temperature).mean() / real + 1e-3)

    temperature = falling_root(excess, 0.6, -2, 1 / CEILING, 1 / FLOOR, 0.01)
    bounds = {1 / CEILING: (CEILING, _AT_CEILING), 1 / FLOOR: (FLOOR, _AT_FLOOR)}
    ratio, note = bounds.get(temperature, (1 / float(temperature), None))
    if ratio > 1.5 or real > 1.3 * clustering(1 / FLOOR).mean() + 3 * clustering(1 / FLOOR).std():
        return Beta(dim * ratio, False, note)
    is_weak = not beats_rewired_copies(network.undirected, real, rng)
    if is_weak and clustering(1 / FLOOR).mean() > 1.1 * real:  # the links themselves are fitted better higher up
        return Beta(float(dim), True, _UNDECIDED)
    return Beta(dim * ratio, is_weak, note)


def _expected_degrees(network: Network) -> np.ndarray:
    """Degrees without their Poisson scatter, which the model's networks add again.

    Left in, it makes them too uneven and so too clustered, and beta comes out up to a fifth too low.
    """
    expected = np.empty(network.n)
    for members in [np.ones(network.n, bool)] if network.side is None else [network.side, ~network.side]:
        degree = network.degree[members]
        values, counts = np.unique(degree, return_counts=True)
        grid = np.geomspace(max(values[0], ISOLATED_DEGREE), values[-1], 200)
        likelihood, mass = softmax(values[:, None] * np.log(grid) - grid, axis=1), np.ones(len(grid))
        for _ in range(40):  # expectation-maximisation of a mixture of Poisson laws
            mass = mass * (likelihood * (counts / (likelihood * mass).sum(axis=1))[:, None]).sum(axis=0)
        quantiles = grid[np.searchsorted(np.cumsum(mass), np.arange(len(degree)) + 0.5)]
        rising = np.flatnonzero(members)[np.argsort(degree, kind="stable")]  # which keeps a vertex's two ends together
        expected[rising] = quantiles * (degree.sum() / quantiles.sum())
    return expected


def _infer(network: Network, dim: int, rng: Seed, n_jobs: int | None) -> float:
    with threads(n_jobs) as run:
        beta = fit_beta(require_links(network), require_dim(dim), as_generator(rng), run)
    if beta.note:
        warnings.warn(beta.note, stacklevel=3)
    return beta.value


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
        From ``0.4 * dim`` to ``10 * dim``. Where none of these matches the clustering, a warning says so.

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
