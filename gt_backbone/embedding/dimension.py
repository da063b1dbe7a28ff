"""The dimension, from held-out links. The likelihood of the links that a map has seen only ever rises with it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from graph_tool import Graph

from gt_backbone.embedding.beta import fit_beta
from gt_backbone.embedding.pipeline import fit_positions
from gt_backbone.embedding.settings import FitSettings
from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.geometry.model import require_dim
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.nonlinks import split_links
from gt_backbone.graphs.reading import Side, read_network, require_links
from gt_backbone.graphs.result import Summarised
from gt_backbone.runtime.progress import progress_bar
from gt_backbone.runtime.seeds import Seed, as_generator, draw_seed
from gt_backbone.runtime.workers import Mapper, threads

DIMS = (1, 2, 3, 4, 5, 6, 8)
_HIDDEN_SHARE = 0.1
_HIDDEN_LINKS_TO_AVERAGE, _MOST_SPLITS = 700, 4
_QUICK_STEPS = 14
_RIVALS_PER_LINK = 10


@dataclass(frozen=True, eq=False, repr=False)
class Dimension(Summarised):
    """What `infer_dim` returns.

    Attributes
    ----------
    dim : int
        The smallest dimension that is as good as the best.
    n_hidden : int
        The held-out links, over all splits.
    """

    dim: int
    n_hidden: int
    _table: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """A row for each ``dim`` that was tried: its ``beta``, held-out ``score`` and the score's standard ``error``.

        ``gap_error`` is the standard error of its distance from the best score, which the choice uses. It is smaller,
        since all dimensions are scored on the same links. A hidden link scores 1 if no unlinked pair outranks it, and a
        half if four times as many do as there are hidden links.
        """
        return self._table.copy()

    def __str__(self) -> str:
        lines = [f"Dimension {self.dim}, the smallest within one error of the best on {self.n_hidden:,} held-out links"]
        best = self._table.score.max()
        for row in self._table.itertuples():
            gap = f"{best - row.score:.3f} +- {row.gap_error:.3f} below the best" if row.score < best else "the best"
            lines.append(f"  D = {row.dim}: score {row.score:.3f}, {gap}")
        return "\n".join(lines)


def _scores(at: Coordinates, network: Network, hidden: np.ndarray, seed: int, run: Mapper) -> np.ndarray:
    """For each hidden link, 1 if no unlinked pair outranks it, and a half if four for every hidden link do.

    Those pairs are counted from a sample that favours the likely ones.
    """
    wider = at.widened(_RIVALS_PER_LINK)
    rivals = wider.draw_links(seed, run)
    rivals = rivals[~network.is_among(rivals, network.edges)]
    own, theirs = (-at.closeness(*pairs.T) for pairs in (hidden, rivals))
    ahead = np.r_[0, np.cumsum(1 / wider.probability(*rivals[np.argsort(theirs)].T))][
        np.searchsorted(np.sort(theirs), own)
    ]
    return 1 / (1 + ahead / (4 * len(hidden)))


def choose_dim(
    network: Network, dims: Sequence[int] | None, rng: np.random.Generator, run: Mapper, progress: bool | None
) -> Dimension:
    candidates = DIMS if dims is None else sorted({require_dim(dim) for dim in dims})
    if not candidates:
        raise ValueError("dims must hold at least one dimension")
    if len(network.edges) < 10:
        raise ValueError(f"choosing the dimension takes at least 10 links, not {len(network.edges)}")
    n_splits = min(_MOST_SPLITS, max(1, round(_HIDDEN_LINKS_TO_AVERAGE / (_HIDDEN_SHARE * len(network.edges)))))
    splits = [split_links(network, _HIDDEN_SHARE, rng) for _ in range(n_splits)]
    seed, scores, betas = draw_seed(rng), {}, {}
    with progress_bar(len(candidates), "dimensions", "map", progress) as bar:
        for dim in candidates:
            betas[dim] = fit_beta(network, dim, np.random.default_rng(seed), run).value
            # A short search leaves twists in the lowest dimensions, and higher ones have room to undo them.
            parts, settings = [], FitSettings(dim, n_steps=None if dim < 3 else _QUICK_STEPS)
            for train, hidden in splits:
                at = fit_positions(train, betas[dim], settings, None, seed, run).at
                parts.append(_scores(at, network, hidden, seed, run))
            scores[dim] = np.concatenate(parts)
            bar.update()
            best = max(scores, key=lambda one: scores[one].mean())
            gap = scores[best] - scores[dim]
            is_past_peak = gap.mean() > 2 * gap.std() / math.sqrt(len(gap)) or best not in list(scores)[-2:]
            if dims is None and is_past_peak:  # higher ones cost more
                break
    n_hidden = len(scores[best])
    table = pd.DataFrame(
        {
            "dim": dim,
            "beta": betas[dim],
            "score": own.mean(),
            "error": own.std() / math.sqrt(n_hidden),
            "gap_error": (scores[best] - own).std() / math.sqrt(n_hidden),
        }
        for dim, own in scores.items()
    )
    return Dimension(int(table.dim[table.score >= table.score.max() - table.gap_error].min()), n_hidden, table)


def infer_dim(
    g: Graph,
    side: Side = None,
    *,
    dims: Sequence[int] | None = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Dimension:
    """Hide a tenth of the links, map the rest in each dimension, and see which map ranks the hidden links best.

    Parameters
    ----------
    g : Graph
        Two-mode if it has ``vp.side`` or ``side`` is given.
    side : VertexPropertyMap, optional
    dims : sequence of int, optional
        By default 1 to 6 and 8, until the score has clearly passed its peak.
    rng, n_jobs, progress
        As in `embed`.

    Returns
    -------
    Dimension

    Examples
    --------
    >>> gb.infer_dim(gb.generate_sd(1000, dim=2, rng=1), dims=(1, 2, 4), rng=1).dim
    2
    """
    with threads(n_jobs) as run:
        return choose_dim(require_links(read_network(g, side)), dims, as_generator(rng), run, progress)
