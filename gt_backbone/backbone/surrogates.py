"""`cm_surrogates`: the filter's surrogates as graphs."""

from collections.abc import Iterator

import numpy as np
from graph_tool import Graph

from gt_backbone.backbone.chains import NullModel, plan_chains
from gt_backbone.backbone.samplers import SAMPLERS
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.reading import Side, read_two_mode, require_links
from gt_backbone.runtime.checks import require_choice, require_count
from gt_backbone.runtime.seeds import Seed, as_generator, user_stream_kept


def cm_surrogates(
    g: Graph, n: int, side: Side = None, *, sampler: str = "graph-tool", rng: Seed = None
) -> Iterator[Graph]:
    """Uniformly random simple bipartite graphs with the degrees of ``g``.

    With the same seed, these are the surrogates that `geometric_backbone` tests against.

    Parameters
    ----------
    g : Graph
        A bipartite graph or view. It is not changed.
    n : int
        How many to make.
    side : VertexPropertyMap, optional
        True on side B. By default ``g.vp.side``, or the targets of a directed graph.
    sampler : {"graph-tool", "numba"}
        graph-tool's ``random_rewire``, or a faster kernel for the same distribution.
    rng : int or numpy.random.Generator, optional
        By default the seed is drawn from graph-tool's generator.

    Returns
    -------
    iterator of Graph
        New undirected graphs with the vertex indices, names and sides of ``g``.

    Examples
    --------
    >>> g = gb.datasets.southern_women()
    >>> [surrogate.num_edges() for surrogate in gb.cm_surrogates(g, 3, rng=1)]
    [89, 89, 89]
    """
    n = require_count("n", n, 0)
    require_choice("sampler", sampler, SAMPLERS)
    network = require_links(read_two_mode(g, side))
    rng = as_generator(rng)
    with user_stream_kept():
        model = NullModel.burnt_in(network.edges, sampler, rng)
    return _graphs(network, model, plan_chains(n, rng))


def _graphs(network: Network, model: NullModel, chains: list[tuple[int, int]]) -> Iterator[Graph]:
    for length, seed in chains:
        chain = model.chain(length, seed)
        for _ in range(length):
            with user_stream_kept():  # the user's code runs between surrogates
                links = next(chain)
            yield network.with_edges(np.column_stack(links))
