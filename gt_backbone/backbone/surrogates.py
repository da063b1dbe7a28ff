"""Degree-preserving surrogates: one burn-in, then short independent chains."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from graph_tool import Graph

from gt_backbone.backbone.blocks import Block, Links, split_into_blocks
from gt_backbone.backbone.mixing import burnt_in_chains
from gt_backbone.backbone.samplers import SAMPLERS, Sampler
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.reading import Side, read_two_mode, require_links
from gt_backbone.runtime.checks import require_choice, require_count
from gt_backbone.runtime.seeds import Seed, as_generator, draw_seed, user_stream_kept

# Enough to occupy a large node. It is not the number of cores, or results would depend on the machine.
N_CHAINS = 64


@dataclass(frozen=True, eq=False)
class NullModel:
    """A burnt-in state to branch chains from: forced links, and each block's marks and thinning."""

    sampler: type[Sampler]
    forced: Links
    blocks: list[Block]
    marks: list[Links]
    thinning: list[int]

    @classmethod
    def burnt_in(cls, edges: np.ndarray, sampler: str, rng: np.random.Generator) -> "NullModel":
        forced, parts = split_into_blocks(edges)
        model = cls(SAMPLERS[sampler], forced, [], [], [])
        for block, chain, thinning in burnt_in_chains(model.sampler, parts, rng):
            row, column = chain.links()
            model.blocks.append(block)
            model.marks.append((row.astype(np.int32), column.astype(np.int32)))
            model.thinning.append(thinning)
        return model

    @property
    def swaps_per_surrogate(self) -> int:
        return sum(sweeps * len(marks[0]) for sweeps, marks in zip(self.thinning, self.marks, strict=True))

    def links(self, marks: list[Links]) -> Links:
        """The whole network's links, given each block's marks."""
        parts = [block.links(cells) for block, cells in zip(self.blocks, marks, strict=True)]
        a, b = zip(self.forced, *parts, strict=True)
        return np.concatenate(a), np.concatenate(b)

    def chain(self, length: int, seed: int) -> Iterator[Links]:
        rng = np.random.default_rng(seed)
        chains = [self.sampler.on(block, m, rng) for block, m in zip(self.blocks, self.marks, strict=True)]
        for _ in range(length):
            for chain, sweeps in zip(chains, self.thinning, strict=True):
                chain.advance(sweeps)
            yield self.links([chain.links() for chain in chains])


def plan_chains(n: int, rng: np.random.Generator) -> list[tuple[int, int]]:
    """The length and seed of each chain."""
    count = min(n, N_CHAINS)
    return [(n // count + (index < n % count), draw_seed(rng)) for index in range(count)]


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
