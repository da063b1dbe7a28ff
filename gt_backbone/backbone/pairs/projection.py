"""`projection_backbone`."""

from typing import Any

import numpy as np
import pandas as pd
from graph_tool import Graph

from gt_backbone.backbone.corrections import require_level
from gt_backbone.backbone.pairs.census import Census, Columns
from gt_backbone.backbone.pairs.null import draw_null
from gt_backbone.backbone.pairs.result import LinkBackbone
from gt_backbone.backbone.table import Table
from gt_backbone.graphs.copies import vertices_alone
from gt_backbone.graphs.maps import set_side_names
from gt_backbone.graphs.reading import Side, read_two_mode, require_links
from gt_backbone.runtime.checks import require_count
from gt_backbone.runtime.seeds import Seed, as_generator
from gt_backbone.runtime.workers import require_jobs

_FEWEST_SURROGATES = 100  # with fewer, the tails of the largest vertices are too unsure to hold their level


class PairTest:
    """The null of a table, against which any table with its degrees can be tested."""

    def __init__(
        self, table: Table, n_surrogates: int, rng: np.random.Generator, n_jobs: int | None, progress: bool | None
    ) -> None:
        stratum, degree = np.unique(table.stratum, return_inverse=True)[1], np.bincount(table.ends.ravel())
        is_column = np.bincount(table.ends[:, 1], minlength=len(degree)) > 0
        # A row that has every column of its stratum adds 1 to each pair, in every surrogate too.
        self._is_full = ~is_column & (degree == np.bincount(stratum, is_column)[stratum])
        self._certain, self._place = np.bincount(stratum, self._is_full), table.place
        self._null = draw_null(self._open(table.ends), stratum, is_column, n_surrogates, rng, n_jobs, progress)
        self._units = pd.DataFrame({"vertex": table.place, "stratum": stratum, "group": self._null.group})[is_column]

    def _open(self, ends: np.ndarray) -> np.ndarray:
        return ends[~self._is_full[ends[:, 0]]]

    def census(self, ends: np.ndarray, signed: bool) -> Census:
        row, column = self._open(ends).T
        return Census.of(Columns.of(row, self._place[column], self._units), self._null, self._certain, signed)


def projection_backbone(
    g: Graph,
    side: Side = None,
    *,
    test: str = "B",
    strata: Any = None,
    signed: bool = False,
    alpha: float = 0.05,
    correction: str | None = "fdr",
    n_surrogates: int = 1000,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LinkBackbone:
    """The pairs on one side of a bipartite graph that share more neighbours than the degrees explain.

    Parameters
    ----------
    g : Graph
        A bipartite graph or view. Direction and weights are ignored.
    test : str
        The side whose pairs are tested: "A", "B" or its name.
    strata : EdgePropertyMap or str, optional
        Each edge's site or year, such as ``"stratum"``. Neighbours are then shared, and degrees kept, within each.
    signed : bool
        Also keep the pairs that share fewer. The p-values are then two-sided.
    correction : {"fdr", "bonferroni", None}
        Over all pairs of the side's linked vertices, whether or not they share anything.
    n_surrogates : int
        At least 100. More make the p-values a little sharper; a correction does not need more.
    side, alpha, rng, n_jobs, progress
        As in `geometric_backbone`.

    Returns
    -------
    LinkBackbone

    Notes
    -----
    The null is uniform over the networks with both degree sequences, the fixed degree sequence model. Pairs with the
    same two degrees have one null, whose tail is the shifted binomial's with three cumulants of the draws, or
    their own count where that differs. Memory follows the links and the pairs that are kept.

    Examples
    --------
    >>> women = gb.projection_backbone(gb.datasets.southern_women(), test="A", correction=None, rng=1)
    >>> women.to_frame().columns.tolist()
    ['source', 'target', 'weight', 'expected', 'pvalue', 'sign']
    """
    alpha, n_surrogates = (
        require_level(alpha, correction),
        require_count("n_surrogates", n_surrogates, _FEWEST_SURROGATES),
    )
    require_jobs(n_jobs)
    network = require_links(read_two_mode(g, side, strata=strata))
    is_b = network.require_side(test, "test")
    table = Table.of(network, is_b)
    census = PairTest(table, n_surrogates, as_generator(rng), n_jobs, progress).census(table.ends, bool(signed))

    title = f"Projection backbone of {network.describe_side(is_b)} in {network.describe()}"
    method = f"{n_surrogates:,} surrogates" + f" within {len(np.unique(table.stratum)):,} strata" * (strata is not None)
    vertices = vertices_alone(network, np.asarray(network.side == is_b))
    set_side_names(vertices, None)
    if "side" in vertices.vp:
        del vertices.vp["side"]
    return LinkBackbone.of(vertices, census, alpha, correction, "projection", title, (method, *network.notes), signed)
