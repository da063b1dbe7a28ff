"""The filter: test each vertex's C3 against degree-preserving surrogates."""

from dataclasses import replace
from functools import partial

import numpy as np
from graph_tool import Graph, GraphView

from gt_backbone.backbone.chains import NullModel, over_surrogates
from gt_backbone.backbone.corrections import require_level
from gt_backbone.backbone.labelling import for_all_vertices, side_mask, tested_sides
from gt_backbone.backbone.null import Classes, Tally, conclude
from gt_backbone.backbone.result import Backbone
from gt_backbone.backbone.samplers import SAMPLERS
from gt_backbone.graphs.c3 import ClusteringMeter, c3
from gt_backbone.graphs.reading import Side, has_counts_or_strata, read_two_mode, require_links
from gt_backbone.runtime.checks import require_choice, require_count
from gt_backbone.runtime.progress import announce
from gt_backbone.runtime.seeds import Seed, as_generator, user_stream_kept
from gt_backbone.runtime.workers import require_jobs

# A swap for each link of each surrogate, this many, take random_rewire about half a minute on two cores.
_SWAPS_WORTH_A_HINT = 100_000_000


def geometric_backbone(
    g: Graph,
    side: Side = None,
    *,
    test: str = "B",
    alpha: float = 0.05,
    correction: str | None = None,
    n_surrogates: int = 1000,
    sampler: str = "graph-tool",
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Backbone:
    r"""Label the vertices of a bipartite graph signal or noise.

    A vertex is signal when its clustering C3 is higher than its degree explains.

    Parameters
    ----------
    g : Graph
        A bipartite graph or view. Direction and weights are ignored, and parallel edges count once.
    side : VertexPropertyMap, optional
        True on side B. By default ``g.vp.side``, or the targets of a directed graph.
    test : str
        "A", "B", "both", or a side's name from the file's header.
    alpha : float
        The level; 0.05 is the 95th percentile of the null.
    correction : {None, "fdr", "bonferroni"}
        For multiple testing, within each side. "fdr" is Benjamini-Hochberg.
    n_surrogates : int
        How many degree-preserving random graphs make the null.
    sampler : {"graph-tool", "numba"}
        graph-tool's ``random_rewire``, or a faster kernel for the same distribution.
    rng : int or numpy.random.Generator, optional
        By default the seed is drawn from graph-tool's generator. A seed gives one result for any ``n_jobs``.
    n_jobs : int, optional
        Workers; all cores by default.
    progress : bool, optional
        By default, long work shows a bar on a terminal or in a notebook.

    Returns
    -------
    Backbone

    Notes
    -----
    The null of a vertex is C3 of all vertices of its side and degree in all surrogates, and

    .. math:: p = \frac{1 + \text{null values at or above the observed}}{1 + \text{null values}}.

    Time is linear in ``n_surrogates``, and memory does not depend on it. The method is that of
    "Extracting the geometric backbone of bipartite networks".

    Examples
    --------
    >>> backbone = gb.geometric_backbone(gb.datasets.languages(), rng=1)
    >>> print(backbone)
    Geometric backbone of ...
    >>> backbone.view().num_vertices() < backbone.graph.num_vertices()
    True
    """
    require_level(alpha, correction)
    require_choice("sampler", sampler, SAMPLERS)
    require_jobs(n_jobs)
    n_surrogates = require_count("n_surrogates", n_surrogates)
    network = require_links(read_two_mode(g, side))
    test = tested_sides(network, test)
    rng = as_generator(rng)

    if sampler == "graph-tool" and n_surrogates * len(network.edges) >= _SWAPS_WORTH_A_HINT:
        faster = 'sampler="numba" (--sampler numba) draws from the same distribution several times faster'
        announce(f"This is a long run: {faster}.", progress)

    wanted = side_mask(network.side, test)
    tested = np.flatnonzero(wanted & (network.degree > 1))
    meter = ClusteringMeter(network.degree, wanted)
    with user_stream_kept():
        model = NullModel.burnt_in(network.edges, sampler, rng)
        observed = c3(network.edges, network.n)
        pilot = meter(*model.links(model.marks))
        classes = Classes.around(tested, side_mask(network.side, "B"), network.degree, observed, pilot)
        if model.blocks and len(tested):
            tally = over_surrogates(model, partial(Tally.of, classes, meter), n_surrogates, rng, n_jobs, progress)
        else:  # every surrogate would count the same
            tally = Tally.of(classes, meter, model.chain(1, 0)) * n_surrogates

    null, statistics, side_zscore = conclude(classes, tally, observed, n_surrogates)
    values = {"clustering": observed} | for_all_vertices(statistics, tested, network.n)
    if has_counts_or_strata(g):
        note = "residual_backbone (--method residual) uses counts and strata, which this test cannot"
        network = replace(network, notes=(*network.notes, note))
    zscores = {name: float(z) for name, z in zip("AB", side_zscore, strict=True) if test in (name, "both")}
    unlabelled = Backbone(network, values, test, alpha, correction, n_surrogates, sampler, zscores, 0, null)
    return unlabelled.at(alpha)


def drop_leaves(g: Graph, side: Side = None, *, test: str = "B") -> GraphView:
    """Hide one side's vertices of degree 1, in one pass, as the backbone paper does before it filters.

    Parameters
    ----------
    g : Graph
    side : VertexPropertyMap, optional
        True on side B. By default ``g.vp.side``, or the targets of a directed graph.
    test : str
        The side to prune: "A", "B", "both", or a side's name.

    Returns
    -------
    GraphView

    Examples
    --------
    >>> g = gb.bipartite_graph([("x", 1), ("y", 1), ("y", 2)])
    >>> view = gb.drop_leaves(g)
    >>> list(view.vp.name)
    ['x', 'y', '1']
    """
    network = read_two_mode(g, side)
    return network.view(~(side_mask(network.side, tested_sides(network, test)) & (network.degree == 1)))
