"""Burn-in and thinning, measured on the chain itself."""

import math
from collections.abc import Iterator

import numpy as np

from gt_backbone.backbone.blocks import Block, Links, joined
from gt_backbone.backbone.samplers import Sampler

# The share of movable links that a surrogate may keep from the one before, beyond chance. The lag-1
# correlation of C3 is up to twice this (benchmarks/mixing.py), and must stay under 0.1.
_MEMORY = 0.05
_BURN_IN_THINNINGS = 10
# Small blocks are cheap, and their measurements noisy.
_MIN_SWAPS = 600
_MOVES_TO_AVERAGE = 6000
_MAX_REPEATS = 12
# Among several blocks, those with fewer marks than this share chains: a call costs as much as hundreds of swaps.
_FEW_MARKS = 300


class _Gauge:
    """Counts the links that a run leaves elsewhere: plainly, and weighted by the degree of the larger end.

    Links to hubs are the slowest to move, and C3 depends on them most.
    """

    def __init__(self, sampler: Sampler) -> None:
        self._sampler = sampler
        row, column = sampler.links()
        self._degrees = np.bincount(row), np.bincount(column)
        self._state = self._keys()
        self._mean_weight = self._weight(self._state).mean()

    def _keys(self) -> np.ndarray:
        row, column = self._sampler.links()
        return np.sort(row.astype(np.int64) << 32 | column.astype(np.int64))

    def _weight(self, keys: np.ndarray) -> np.ndarray:
        return np.maximum(self._degrees[0][keys >> 32], self._degrees[1][keys & 0xFFFFFFFF])

    def run(self, sweeps: int, repeats: int = 1) -> tuple[np.ndarray, int]:
        """Both counts, averaged over the repeats, and the swaps accepted in all."""
        moved, accepted = np.zeros(2), 0
        for _ in range(repeats):
            accepted += self._sampler.advance(sweeps)
            before, self._state = self._state, self._keys()
            gone = before[self._state.take(np.searchsorted(self._state, before), mode="clip") != before]
            moved += len(gone), self._weight(gone).sum() / self._mean_weight
        return moved / repeats, accepted


def burn_in(sampler: Sampler) -> int:
    """Run the chain until it has forgotten its start, and return the sweeps needed between surrogates.

    The number of links that differ between two states grows with the sweeps between them, up to a plateau
    where the states are independent. The lag doubles until it finds that plateau.
    """
    gauge = _Gauge(sampler)
    shortest = math.ceil(_MIN_SWAPS / len(sampler.links()[0]))
    lag, previous, total = shortest, np.full(2, -np.inf), 0
    while True:
        plateau, accepted = gauge.run(lag)
        total += lag
        # Without the first test, a chain that has barely moved would pass the second by chance.
        if accepted >= 2 * plateau[0] + 50 and all(plateau <= 1.03 * previous + 0.5 * np.sqrt(plateau)):
            break
        lag, previous = 2 * lag, plateau

    repeats = min(_MAX_REPEATS, math.ceil(_MOVES_TO_AVERAGE / max(plateau[0], 1)))
    if repeats > 1:
        plateau = gauge.run(lag, repeats)[0]
    thinning = max(shortest, lag // 16)
    while thinning < lag and any(gauge.run(thinning, repeats)[0] < (1 - _MEMORY) * plateau):
        total += thinning * repeats
        thinning = math.ceil(1.3 * thinning)
    thinning *= sampler.caution
    sampler.advance(max(0, _BURN_IN_THINNINGS * thinning - total))
    return thinning


def _thinning_of_copies(sampler: type[Sampler], block: Block, marks: Links, rng: np.random.Generator) -> int:
    """Enough copies of a small block are measured as exactly as a large one.

    The result is doubled: with few states, C3 follows the links more closely than in a large block.
    """
    return 2 * burn_in(sampler(*joined([(block, marks)] * math.ceil(_MIN_SWAPS / len(marks[0]))), rng))


def _groups(small: list[tuple[int, Block, Links]]) -> list[tuple[int, list[tuple[Block, Links]]]]:
    """Blocks share the thinning of a slower one until the needless swaps cost as much as another call."""
    groups: list[tuple[int, list[tuple[Block, Links]]]] = []
    for marks_gaps in (False, True):
        spare = -math.inf
        for thinning, block, marks in sorted(small, key=lambda entry: -entry[0]):
            if block.marks_gaps != marks_gaps:
                continue
            if spare >= 0:
                spare -= (groups[-1][0] - thinning) * len(marks[0])
            if spare < 0:
                groups.append((thinning, []))
                spare = _MIN_SWAPS
            groups[-1][1].append((block, marks))
    return groups


def burnt_in_chains(
    sampler: type[Sampler], blocks: list[tuple[Block, Links]], rng: np.random.Generator
) -> Iterator[tuple[Block, Sampler, int]]:
    """Chains that cover the blocks, each with its own block and its thinning."""
    thinning_by_degrees: dict[tuple[bytes, ...], int] = {}
    small = []
    for block, marks in blocks:
        if len(blocks) == 1 or len(marks[0]) >= _FEW_MARKS:
            chain = sampler.on(block, marks, rng)
            yield block, chain, burn_in(chain)
            continue
        degrees = tuple(np.sort(np.bincount(ends)).tobytes() for ends in marks)
        if degrees not in thinning_by_degrees:
            thinning_by_degrees[degrees] = _thinning_of_copies(sampler, block, marks, rng)
        small.append((thinning_by_degrees[degrees], block, marks))
    for thinning, members in _groups(small):
        block, marks = joined(members)
        chain = sampler(block, marks, rng)
        chain.advance(_BURN_IN_THINNINGS * thinning)
        yield block, chain, thinning
