"""Chains of degree-preserving surrogates: one burn-in, then short independent ones, each measured by a statistic.

Worker processes import this module, so it keeps clear of pandas, which would add a fifth to their memory.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import takewhile
from operator import iadd
from typing import Any

import numpy as np

from gt_backbone.backbone.blocks import Block, Links, split_into_blocks
from gt_backbone.backbone.mixing import burnt_in_chains
from gt_backbone.backbone.samplers import SAMPLERS, Sampler
from gt_backbone.runtime.progress import progress_bar
from gt_backbone.runtime.seeds import draw_seed
from gt_backbone.runtime.workers import run_tasks

# Enough to occupy a large node. It is not the number of cores, or results would depend on the machine.
N_CHAINS = 64
# Fewer swaps than this take less time than starting worker processes.
_SWAPS_WORTH_WORKERS = 8_000_000


@dataclass(frozen=True, eq=False)
class NullModel:
    """A burnt-in state to branch chains from: forced links, and each block's marks and thinning."""

    sampler: type[Sampler]
    forced: Links
    blocks: list[Block]
    marks: list[Links]
    thinning: list[int]

    @classmethod
    def burnt_in(
        cls, edges: np.ndarray, sampler: str, rng: np.random.Generator, stratum: np.ndarray | None = None
    ) -> "NullModel":
        """With a ``stratum`` for each vertex, links move only within theirs."""
        forced, parts = split_into_blocks(edges, stratum)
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


# It takes a chain's surrogates and its seed, and returns a tally. Tallies add up with ``+=``.
Statistic = Callable[[Iterator[Links], int], Any]


@dataclass(eq=False)
class Job:
    """All that a chain needs."""

    model: NullModel
    statistic: Statistic
    cancelled: bool = False  # threads cannot be killed, so they look here


def _tally_chain(job: Job, length: int, seed: int) -> Any:
    return job.statistic(takewhile(lambda _: not job.cancelled, job.model.chain(length, seed)), seed)


def over_surrogates(
    model: NullModel,
    statistic: Statistic,
    n_surrogates: int,
    rng: np.random.Generator,
    n_jobs: int | None,
    progress: bool | None,
    is_small: bool | None = None,
) -> Any:
    """The sum of the chains' tallies. Work that ``is_small`` stays in this thread; by default the swaps decide."""
    job, chains, total = Job(model, statistic), plan_chains(n_surrogates, rng), None
    if is_small is None:
        is_small = n_surrogates * (model.swaps_per_surrogate + len(model.forced[0])) < _SWAPS_WORTH_WORKERS
    tallies = run_tasks(_tally_chain, job, chains, n_jobs=n_jobs, prefer=model.sampler.prefers, is_small=is_small)
    try:
        with closing(tallies), progress_bar(n_surrogates, "surrogates", "graph", progress) as bar:
            for tally, (length, _) in zip(tallies, chains, strict=True):
                total = tally if total is None else iadd(total, tally)
                bar.update(length)
    finally:
        job.cancelled = True
    return total
