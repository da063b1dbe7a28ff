"""`residual_backbone`: the two nulls, and the labels."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from graph_tool import Graph

from gt_backbone.backbone.blocks import Links
from gt_backbone.backbone.chains import NullModel, over_surrogates
from gt_backbone.backbone.corrections import require_level
from gt_backbone.backbone.labelling import for_all_vertices, side_mask, tested_sides
from gt_backbone.backbone.null import Null
from gt_backbone.backbone.residual.cycles import cheaper_form
from gt_backbone.backbone.residual.expectation import Expectation
from gt_backbone.backbone.residual.marks import Shuffler, marks_of
from gt_backbone.backbone.residual.tails import network_zscore, summarised
from gt_backbone.backbone.result import Backbone
from gt_backbone.backbone.table import Table
from gt_backbone.graphs.reading import Side, read_two_mode, require_links
from gt_backbone.runtime.seeds import Seed, as_generator
from gt_backbone.runtime.workers import one_blas_thread

# All surrogates serve the first null, and the fewest serve the second, which decides less often and costs more.
_LINKS_TO_DRAW, _FEWEST_SURROGATES, _MOST_SURROGATES = 3_000_000, 200, 1000
_CELLS_WORTH_THREADS = 5000


class Residuals:
    """A table's residuals, and those of its surrogates."""

    def __init__(self, table: Table) -> None:
        self.table, marks = table, marks_of(table)
        fit, (row, column) = Expectation.of(table, marks), table.place[table.ends].T
        self._shuffler = None if table.counts is None else Shuffler(table, marks)
        self._form = cheaper_form(fit, row)
        own = self._form.residuals(row, column, 1 + marks)
        self._background, self.size = self._form.background(own), len(table.ends) + fit.cells.nnz
        self.statistic = self._form.cycles(own, self._background)
        self.structure = self.statistic / fit.column_scale**2  # all that a column carries, not how sure that is

    def of_surrogate(self, links: Links, is_whole: bool, rng: np.random.Generator) -> list[np.ndarray]:
        """Each of its columns' statistic among the real columns, and if ``is_whole`` among its own too."""
        row, column, marks = (
            (*links, np.zeros(len(links[0]))) if self._shuffler is None else self._shuffler(*links, rng)
        )
        drawn = self._form.residuals(self.table.place[row], self.table.place[column], 1 + marks)
        backgrounds = [self._background, self._form.background(drawn)] if is_whole else [self._background]
        return [self._form.cycles(drawn, background) for background in backgrounds]


def _draw(residuals: Residuals, every: int, surrogates: Iterator[Links], seed: int) -> list[list[np.ndarray]]:
    rng = np.random.default_rng(seed + 1)
    return [residuals.of_surrogate(links, i % every == 0, rng) for i, links in enumerate(surrogates)]


def draw_nulls(
    residuals: Residuals, n: int, rng: np.random.Generator, n_jobs: int | None = None, progress: bool | None = None
) -> list[np.ndarray]:
    """The columns' statistics with each redrawn alone, and with the whole table redrawn; a row for each surrogate."""
    model = NullModel.burnt_in(residuals.table.ends, "numba", rng, residuals.table.stratum)
    statistic = partial(_draw, residuals, min(n, _MOST_SURROGATES) // _FEWEST_SURROGATES)
    drawn = over_surrogates(model, statistic, n, rng, n_jobs, progress, is_small=residuals.size < _CELLS_WORTH_THREADS)
    return [np.array([one[null] for one in drawn if null < len(one)]) for null in (0, 1)]


def residual_backbone(
    g: Graph,
    side: Side = None,
    *,
    weight: Any = None,
    strata: Any = None,
    test: str = "B",
    alpha: float = 0.05,
    correction: str | None = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Backbone:
    r"""Label the vertices of a bipartite graph by whether they share preferences with others, beyond the totals.

    Unlike `geometric_backbone` it uses counts and strata, and keeps its error rate where other vertices have structure.

    Parameters
    ----------
    g : Graph
        A bipartite graph or view. Direction is ignored.
    weight : EdgePropertyMap or str, optional
        Counts, such as ``"weight"``. By default only presence and absence count.
    strata : EdgePropertyMap or str, optional
        Each edge's site, year or layer, such as ``"stratum"``. A pair is expected only as far as both were seen in one.
    side, test, alpha, correction, rng, n_jobs, progress
        As in `geometric_backbone`.

    Returns
    -------
    Backbone
        With the map ``statistic`` in place of ``clustering``. No vertex is unresolved.

    Notes
    -----
    With :math:`r_{ai}` the standardised residual of a cell, a vertex's statistic is

    .. math:: T_i = \sum_{j \ne i} \Big[(r_i \cdot r_j)^2 - \sum_a r_{ai}^2 r_{aj}^2\Big].

    Surrogates keep all degrees within each stratum. The p-value is the larger of two: with that vertex's links from a
    surrogate, and with all links from it. The time is linear in the sum of the other side's squared degrees.

    Examples
    --------
    >>> web = gb.generate_counts(rng=1)
    >>> gb.evaluate.f_score(gb.residual_backbone(web, weight="weight", rng=1)) > 0.8
    True
    """
    require_level(alpha, correction)
    network, rng = require_links(read_two_mode(g, side, weight=weight, strata=strata)), as_generator(rng)
    test, tested, parts, zscores = tested_sides(network, test), [], [], {}
    for name in "AB" if test == "both" else test:
        table, members = Table.of(network, name == "B"), np.flatnonzero(side_mask(network.side, name))
        n = int(np.clip(_LINKS_TO_DRAW // len(table.ends), _FEWEST_SURROGATES, _MOST_SURROGATES))
        columns = np.flatnonzero(network.degree[members] > 1)
        with one_blas_thread():
            residuals = Residuals(table)
            observed, nulls = (
                residuals.statistic[columns],
                [null[:, columns] for null in draw_nulls(residuals, n, rng, n_jobs, progress)],
            )
        zscores[name] = network_zscore(observed, nulls[1])
        parts.append(summarised(table.classes(columns), observed, nulls))
        tested += members[columns].tolist()

    order = np.argsort(tested)
    statistics = {name: np.concatenate([own[name] for _, own in parts])[order] for name in parts[0][1]}
    values = for_all_vertices(statistics, np.array(tested, int)[order], network.n)
    data = "presence and absence" if table.counts is None else f"{table.counts.sum():,.0f} counted visits"
    data += "" if strata is None else f" in {table.stratum.max() + 1:,} strata"
    null = Null.joined([own for own, _ in parts], order)
    return Backbone(network, values, test, alpha, correction, n, "numba", zscores, 0, null, "residual", data).at(alpha)
