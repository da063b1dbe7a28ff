"""Reconstruction: how high a map ranks each vertex's own neighbours."""

import math
from dataclasses import dataclass

import numpy as np

from gt_backbone.embedding.result import Embedding
from gt_backbone.evaluate.inputs import require_result
from gt_backbone.graphs.result import Summarised
from gt_backbone.runtime.checks import require_count
from gt_backbone.runtime.kernels import kernel, subroutine
from gt_backbone.runtime.seeds import Seed, as_generator
from gt_backbone.runtime.workers import threads

_SOURCES_PER_TASK = 256


@dataclass(frozen=True, repr=False)
class Reconstruction(Summarised):
    """What `reconstruction` returns.

    Attributes
    ----------
    mean_average_precision : float
        1 if every vertex ranks all of its neighbours first.
    mean_rank : float
        Over the links, from both ends: one more than the number of non-neighbours that rank ahead.
    n_sources : int
    is_sampled : bool
        Whether only some vertices were sources.
    """

    mean_average_precision: float
    mean_rank: float
    n_sources: int
    is_sampled: bool

    def __str__(self) -> str:
        return (
            f"Reconstruction from {'a sample of' if self.is_sampled else 'all'} {self.n_sources:,} vertices: "
            f"mean average precision {self.mean_average_precision:.3f}, mean rank {self.mean_rank:.1f}"
        )


@subroutine(inline="always")
def _chord(pos: np.ndarray, i: int, j: int) -> float:
    total = 0.0
    for d in range(pos.shape[1]):
        total += (pos[i, d] - pos[j, d]) ** 2
    return math.sqrt(total)


@kernel
def _rank_neighbours(
    sources: np.ndarray,
    pos: np.ndarray,
    scale: np.ndarray,
    kind: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    twin: int,
) -> np.ndarray:
    """Each source's average precision and sum of ranks. Others rank by angle times ``scale``; ties go against it."""
    scores, marked_by = np.zeros((len(sources), 2)), np.full(len(pos), -1)
    for row, i in enumerate(sources):
        neighbours = indices[indptr[i] : indptr[i + 1]]
        own, ahead = np.empty(len(neighbours)), np.zeros(len(neighbours))
        marked_by[i] = marked_by[i + twin] = i
        for k, j in enumerate(neighbours):
            own[k], marked_by[j] = math.asin(min(1.0, _chord(pos, i, j) / 2)) * scale[j], i
        own.sort()
        for j in range(len(pos)):
            half = _chord(pos, i, j) / 2
            if half * scale[j] <= own[-1] and marked_by[j] != i and kind[j] == kind[neighbours[0]]:
                place = np.searchsorted(own, math.asin(min(1.0, half)) * scale[j])
                if place < len(own):
                    ahead[place] += 1
        strangers = 0.0
        for k in range(len(own)):
            strangers += ahead[k]
            scores[row, 0] += (k + 1) / (k + 1 + strangers) / len(own)
            scores[row, 1] += 1 + strangers
    return scores


def reconstruction(
    embedding: Embedding, *, n_sources: int = 10_000, rng: Seed = None, n_jobs: int | None = None
) -> Reconstruction:
    """From each vertex, rank all that it could link to by the map's probability, and see where its neighbours come.

    This measures fit, not prediction: the map has seen these links. A directed map ranks each vertex's targets.

    Parameters
    ----------
    embedding : Embedding
    n_sources : int
        If more vertices than this have links, a random sample stands for them. Each takes time linear in the vertices.
    rng, n_jobs
        As in `embed`.

    Examples
    --------
    >>> gb.evaluate.reconstruction(gb.embed(gb.generate_sd(200, beta=8, rng=1), rng=1)).mean_average_precision > 0.9
    True
    """
    require_result(embedding, Embedding)
    network, bare = embedding.network.ends, embedding.bare.as_ends()
    sources = linked = np.flatnonzero(network.degree[: embedding.network.n])
    if len(linked) > require_count("n_sources", n_sources):
        sources = np.sort(as_generator(rng).choice(linked, n_sources, replace=False))
    kind = np.zeros(network.n, bool) if network.side is None else network.side
    shared = (
        bare.pos,
        np.exp(-bare.reach),
        kind,
        network.adjacency.indptr,
        network.adjacency.indices,
        embedding.bare.twin,
    )
    with threads(n_jobs) as run:
        tasks = np.array_split(sources, 1 + len(sources) // _SOURCES_PER_TASK)
        precision, ranks = np.concatenate(list(run(lambda task: _rank_neighbours(task, *shared), tasks))).T
    mean_rank = ranks.sum() / network.degree[sources].sum()
    return Reconstruction(float(precision.mean()), float(mean_rank), len(sources), len(sources) < len(linked))
