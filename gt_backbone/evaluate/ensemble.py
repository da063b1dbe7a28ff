"""Several maps of one network, which predict links by their mean probability."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from graph_tool import Graph

from gt_backbone.embedding.fit import embed
from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.graphs.arrays import pair_keys
from gt_backbone.graphs.network import Network
from gt_backbone.runtime.progress import progress_bar
from gt_backbone.runtime.seeds import draw_seed
from gt_backbone.runtime.workers import run_tasks


def _fit(job: tuple[Graph, dict[str, Any], bool], seed: int) -> Coordinates:
    g, options, lacks_links = job
    embedding = embed(g, rng=seed, **options)
    return (embedding.densified(n_jobs=options["n_jobs"]) if lacks_links else embedding).bare


@dataclass(frozen=True)
class Fitter:
    """Makes ``count`` maps of a network, with these options of `embed`."""

    count: int
    options: dict[str, Any]
    n_jobs: int | None
    progress: bool | None

    def fit(
        self, network: Network, per_vertex: dict[str, Any], rng: np.random.Generator, *, lacks_links: bool
    ) -> list[Coordinates]:
        g, options = network.with_edges(network.edges), self.options | per_vertex
        seeds = [(draw_seed(rng),) for _ in range(self.count)]
        if self.count == 1:
            return [_fit((g, options | {"n_jobs": self.n_jobs, "progress": self.progress}, lacks_links), *seeds[0])]
        job, maps = (g, options | {"n_jobs": 1, "progress": False}, lacks_links), []
        with progress_bar(self.count, "embeddings", "map", self.progress) as bar:
            for one in run_tasks(_fit, job, seeds, n_jobs=self.n_jobs, prefer="threads"):
                maps.append(one)
                bar.update()
        return maps


def mean_probability(maps: Sequence[Coordinates], pairs: np.ndarray) -> np.ndarray:
    return np.mean([one.probability(*pairs.T) for one in maps], axis=0)


def likeliest(maps: Sequence[Coordinates], network: Network, count: int) -> np.ndarray:
    """Exactly the ``count`` unlinked pairs of highest mean probability.

    A pair that is on no map's own list has at most the mean of the lists' last probabilities. The lists grow
    until enough pairs on them reach that bound.
    """
    length = count
    while True:
        lists = [one.ranking(network.adjacency).overall(length) for one in maps]
        pairs = np.concatenate(lists)
        pairs = pairs[np.unique(pair_keys(pairs, network.n), return_index=True)[1]]
        mean = mean_probability(maps, pairs)
        best = np.argsort(-mean, kind="stable")[:count]
        bound = np.mean([one.probability(*own.T).min() for one, own in zip(maps, lists, strict=True)])
        if len(lists[0]) < length or mean[best[-1]] >= bound:
            return pairs[best]
        length *= 4
