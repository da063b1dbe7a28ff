"""Two implementations of one Markov chain: swaps that keep both degree sequences.

A sweep tries one swap for each link. A rejected swap counts as a step; otherwise the chain is not uniform.
"""

import numpy as np
from graph_tool.generation import random_rewire

from gt_backbone.backbone.bands import Bands
from gt_backbone.backbone.blocks import Block, Links
from gt_backbone.graphs.arrays import build_graph
from gt_backbone.runtime.kernels import kernel, subroutine
from gt_backbone.runtime.seeds import draw_seed, graph_tool_seeded
from gt_backbone.runtime.streams import GOLDEN, scramble, stream

# Ctrl-C arrives only between calls into compiled code.
_SWAPS_PER_CALL = 400_000
_BITSET_BYTES = 2**22


class Sampler:
    """The state of one chain on a block's marks. Swaps stay inside each of its parts."""

    prefers: str
    caution = 1  # times the spacing at which the links are forgotten

    def __init__(self, block: Block, links: Links, rng: np.random.Generator) -> None:
        self._size = len(links[0])
        self._rng = rng

    @classmethod
    def on(cls, block: Block, links: Links, rng: np.random.Generator) -> "Sampler":
        """The fastest chain of this kind for the block."""
        return cls(block, links, rng)

    def advance(self, sweeps: int) -> int:
        """Run sweeps, and return how many swaps were accepted."""
        per_call = max(1, _SWAPS_PER_CALL // self._size)
        return sum(
            self._sweep(min(per_call, sweeps - done), draw_seed(self._rng)) for done in range(0, sweeps, per_call)
        )

    def _sweep(self, sweeps: int, seed: int) -> int:
        raise NotImplementedError

    def links(self) -> Links:
        """The links now, valid until the next `advance`."""
        raise NotImplementedError


class GraphToolSampler(Sampler):
    """``random_rewire`` on a private copy whose edges all run from rows to columns, so the sides are kept."""

    prefers = "processes"  # random_rewire holds the GIL

    def __init__(self, block: Block, links: Links, rng: np.random.Generator) -> None:
        super().__init__(block, links, rng)
        self._n_rows = len(block.rows)
        self._graph = build_graph(sum(block.shape), np.c_[links[0], links[1] + self._n_rows], directed=True)
        self._graph.set_fast_edge_removal(True)
        self._options = {}
        if block.parts is not None:
            part = self._graph.new_vp("int32_t", vals=np.concatenate(block.parts))
            self._options = {"model": "constrained-configuration", "block_membership": part}

    @classmethod
    def on(cls, block: Block, links: Links, rng: np.random.Generator) -> Sampler:
        bands = Bands.plan(block, links)
        return cls(block, links, rng) if bands is None else BandedSampler(block, links, rng, bands)

    def _sweep(self, sweeps: int, seed: int) -> int:
        with graph_tool_seeded(seed):
            return self.rewire(sweeps)

    def rewire(self, sweeps: int) -> int:
        return sweeps * self._size - random_rewire(self._graph, n_iter=sweeps, **self._options)

    def links(self) -> Links:
        edges = self._graph.get_edges()
        return edges[:, 0], edges[:, 1] - self._n_rows


class BandedSampler(Sampler):
    """``random_rewire`` on bands of rows, which are cut anew for each round."""

    def __init__(self, block: Block, links: Links, rng: np.random.Generator, bands: Bands) -> None:
        super().__init__(block, links, rng)
        self._links, self._bands = bands.turned(links), bands
        # Narrow bands move the border's links fast, but C3 also follows the few that only wide ones move.
        self.caution = 3 if bands.is_nested else 1

    def advance(self, sweeps: int) -> int:
        accepted = 0
        for length in self._bands.rounds(sweeps):
            resting, pieces = self._bands.cut(self._links, self._rng)
            parts = [resting]
            with graph_tool_seeded(draw_seed(self._rng)):
                for block, marks in pieces:
                    chain = GraphToolSampler(block, marks, self._rng)
                    accepted += chain.rewire(length)
                    parts.append(block.links(chain.links()))
            column, row = map(np.concatenate, zip(*parts, strict=True))
            self._links = column, row
        return accepted

    def links(self) -> Links:
        return self._bands.turned(self._links)


@subroutine(inline="always")
def _is_linked(r: int, c: int, column: np.ndarray, start: np.ndarray, offset: np.ndarray, bits: np.ndarray) -> bool:
    if offset[r] >= 0:
        return (bits[np.uint64(offset[r] + (c >> 3))] >> (c & 7)) & 1 != 0
    found = False
    for slot in range(start[r], start[r + 1]):
        found |= column[slot] == c
    return found


@subroutine(inline="always")
def _toggle(r: int, c: int, offset: np.ndarray, bits: np.ndarray) -> None:
    if offset[r] >= 0:
        bits[np.uint64(offset[r] + (c >> 3))] ^= 1 << (c & 7)


@kernel
def _fill_bitsets(row: np.ndarray, column: np.ndarray, offset: np.ndarray, bits: np.ndarray) -> None:
    for link in range(len(row)):
        _toggle(row[link], column[link], offset, bits)


@kernel(_nrt=False)
def _swap(
    row: np.ndarray,
    column: np.ndarray,
    start: np.ndarray,
    offset: np.ndarray,
    bits: np.ndarray,
    bounds: np.ndarray,
    sweeps: int,
    seed: int,
) -> int:
    counter = stream(seed, 0)
    accepted = 0
    for turn in range((len(bounds) - 1) * sweeps):
        first, end = bounds[turn // sweeps], bounds[turn // sweeps + 1]
        for i in range(first, end):
            counter += GOLDEN
            # Rounding favours some partners slightly, but a swap undoes itself, so the chain stays uniform.
            j = first + ((scramble(counter) >> np.uint64(32)) * (end - first) >> np.uint64(32))
            r, c, s, d = row[i], column[i], row[j], column[j]
            if _is_linked(r, d, column, start, offset, bits) or _is_linked(s, c, column, start, offset, bits):
                continue
            column[i], column[j] = d, c
            _toggle(r, c, offset, bits)
            _toggle(r, d, offset, bits)
            _toggle(s, c, offset, bits)
            _toggle(s, d, offset, bits)
            accepted += 1
    return accepted


class NumbaSampler(Sampler):
    """Our own kernel. The longest rows get a bitset each, as far as memory linear in the links allows."""

    prefers = "threads"

    def __init__(self, block: Block, links: Links, rng: np.random.Generator) -> None:
        super().__init__(block, links, rng)
        shape = block.shape
        order = np.argsort(links[0], kind="stable")
        self._row, self._column = links[0][order].astype(np.uint32), links[1][order].astype(np.uint32)
        degree = np.bincount(links[0], minlength=shape[0])
        self._start = np.r_[0, np.cumsum(degree)].astype(np.uint32)
        sizes = [self._size] if block.parts is None else np.bincount(block.parts[0][self._row])
        self._bounds = np.r_[0, np.cumsum(sizes)].astype(np.uint64)
        width = shape[1] // 8 + 1
        longest = np.argsort(-degree, kind="stable")[: max(_BITSET_BYTES, 16 * self._size) // width]
        self._offset = np.full(shape[0], -1)
        self._offset[longest] = width * np.arange(len(longest))
        self._bits = np.zeros(width * len(longest), np.uint8)
        _fill_bitsets(self._row, self._column, self._offset, self._bits)

    def _sweep(self, sweeps: int, seed: int) -> int:
        return _swap(self._row, self._column, self._start, self._offset, self._bits, self._bounds, sweeps, seed)

    def links(self) -> Links:
        return self._row, self._column


SAMPLERS: dict[str, type[Sampler]] = {"graph-tool": GraphToolSampler, "numba": NumbaSampler}
