"""Percolation: what removing signal, noise or random vertices does to the giant component."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gt_backbone.backbone.labelling import Labelling
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.result import Summarised
from gt_backbone.runtime.checks import require_count
from gt_backbone.runtime.kernels import kernel
from gt_backbone.runtime.progress import progress_bar
from gt_backbone.runtime.seeds import Seed, as_generator, draw_seed
from gt_backbone.runtime.workers import Mapper, threads

_LINKS_PER_TASK = 2_000_000


@kernel(_nrt=False)
def _add_vertices(
    vertices: np.ndarray, indptr: np.ndarray, indices: np.ndarray, parent: np.ndarray, giant: int, sizes: np.ndarray
) -> None:
    """Union-find. ``parent`` is 1 + the parent, minus the size at a root, or 0 while a vertex is absent."""
    for step, vertex in enumerate(vertices):
        root = vertex
        parent[root] = -1
        for slot in range(indptr[vertex], indptr[vertex + 1]):
            other = indices[slot]
            while parent[other] > 0:
                above = parent[other] - 1
                if parent[above] > 0:
                    parent[other] = parent[above]
                other = above
            if other != root and parent[other] < 0:
                if parent[other] < parent[root]:
                    root, other = other, root
                parent[root] += parent[other]
                parent[other] = root + 1
        giant = max(giant, -parent[root])
        sizes[step] = giant


class GiantComponent:
    """Removes the vertices of ``pool`` by adding them in reverse to the rest, which is joined only once."""

    def __init__(self, network: Network, pool: np.ndarray) -> None:
        self._links = network.adjacency.indptr, network.adjacency.indices
        self._parent = np.zeros(network.n, np.int32)
        rest = np.flatnonzero(~pool)
        sizes = np.zeros(len(rest), np.int64)
        _add_vertices(rest, *self._links, self._parent, 0, sizes)
        self._giant = int(sizes.max(initial=0))

    def sizes(self, order: np.ndarray) -> np.ndarray:
        """The largest component after each number of removals, from none to the whole pool in ``order``."""
        sizes = np.full(len(order) + 1, self._giant)
        _add_vertices(order[::-1].copy(), *self._links, self._parent.copy(), self._giant, sizes[1:])
        return sizes[::-1]


@dataclass(frozen=True, eq=False, repr=False)
class Percolation(Summarised):
    """The giant component under removals, as `percolation` returns it.

    Attributes
    ----------
    mean, std : dict of ndarray
        For "signal", "noise" and "random": the largest component's share of all ``n_vertices`` after
        0, 1, 2, ... removals, and its standard deviation over the runs.
    n_vertices, n_runs : int
    """

    mean: dict[str, np.ndarray]
    std: dict[str, np.ndarray]
    n_vertices: int
    n_runs: int

    def to_frame(self) -> pd.DataFrame:
        """A row for each number ``removed``, with ``signal``, ``signal_std`` and so on; NaN past a curve's end."""
        columns = {"removed": pd.Series(range(len(self.mean["signal"])))}
        for name in self.mean:
            columns |= {name: pd.Series(self.mean[name]), f"{name}_std": pd.Series(self.std[name])}
        return pd.DataFrame(columns)

    def __str__(self) -> str:
        lines = [
            f"Percolation, {self.n_runs:,} runs: the giant component starts with "
            f"{self.mean['signal'][0]:.1%} of {self.n_vertices:,} vertices"
        ]
        for name, mean in self.mean.items():
            lines.append(f"  {len(mean) - 1:,} {name} vertices removed: {mean[-1]:.1%} (sd {self.std[name][-1]:.1%})")
        return "\n".join(lines)


def _moments(
    network: Network, pool: np.ndarray, removals: int, batches: list[tuple[int, int]], run: Mapper
) -> Iterable[np.ndarray]:
    """For each batch of runs, the sums of the giant component sizes and of their squares."""
    giant, members = GiantComponent(network, pool), np.flatnonzero(pool)

    def batch(task: tuple[int, int]) -> np.ndarray:
        rng = np.random.default_rng(task[1])
        sizes = np.array([giant.sizes(rng.permutation(members))[: removals + 1] for _ in range(task[0])], float)
        return np.array([sizes.sum(axis=0), (sizes**2).sum(axis=0)])

    return run(batch, batches)


def percolation(
    backbone: Labelling,
    *,
    n_runs: int = 1000,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Percolation:
    """Remove signal, noise or random tested vertices in random order, and follow the giant component.

    Each curve removes as many vertices as there are signal vertices. If there are fewer noise vertices,
    their curve ends early. Random vertices are drawn from all that were tested.

    Parameters
    ----------
    backbone : Backbone or Mixture
    n_runs : int
        Random orders for each curve. A run takes time linear in the links.
    rng, n_jobs, progress
        As in `geometric_backbone`.

    Returns
    -------
    Percolation

    Examples
    --------
    >>> backbone = gb.geometric_backbone(gb.datasets.languages(), rng=1)
    >>> curves = gb.percolation(backbone, n_runs=100, rng=1).to_frame()
    >>> bool(curves.signal.is_monotonic_decreasing)
    True
    """
    if not isinstance(backbone, Labelling):
        raise TypeError(f"percolation takes a Backbone or a Mixture, not {type(backbone).__name__}")
    n_runs = require_count("n_runs", n_runs)
    rng = as_generator(rng)
    network = backbone.network
    pools = {"signal": backbone.values["signal"], "noise": backbone.values["noise"], "random": backbone.is_tested}
    per_task = min(100, 1 + _LINKS_PER_TASK // (len(network.edges) + network.n))
    mean, std = {}, {}
    with threads(n_jobs) as run, progress_bar(3 * n_runs, "percolation", "run", progress) as bar:
        for name, pool in pools.items():
            batches = [(min(per_task, n_runs - done), draw_seed(rng)) for done in range(0, n_runs, per_task)]
            moments = np.zeros(1)
            for (runs, _), sums in zip(
                batches, _moments(network, pool, pools["signal"].sum(), batches, run), strict=True
            ):
                moments = moments + sums
                bar.update(runs)
            first, second = moments / n_runs
            mean[name], std[name] = first / network.n, np.sqrt(np.maximum(second - first**2, 0)) / network.n
    return Percolation(mean, std, network.n, n_runs)
