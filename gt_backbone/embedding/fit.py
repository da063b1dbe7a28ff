"""`embed` and `embed_bipartite`."""

from dataclasses import replace
from typing import Any

from graph_tool import Graph

from gt_backbone.embedding.dimension import choose_dim
from gt_backbone.embedding.pipeline import embed_network
from gt_backbone.embedding.result import Embedding
from gt_backbone.embedding.settings import FitSettings
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.reading import LINK_BACKBONE_RECORD, Side, read_network, read_two_mode, require_links
from gt_backbone.runtime.seeds import Seed, as_generator
from gt_backbone.runtime.workers import threads

_USE_WEIGHTS = (
    "to use the weights, first keep the links that they single out: disparity_backbone (gt-backbone disparity)"
)


def _embed(
    network: Network,
    default_dim: int,
    features: Any,
    rng: Seed,
    n_jobs: int | None,
    progress: bool | None,
    **options: Any,
) -> Embedding:
    dim, init, note, g = options.pop("dim"), options["init"], None, network.graph
    if network.side is None and ("weight" in g.ep or "value" in g.ep) and LINK_BACKBONE_RECORD not in g.gp:
        network = replace(network, notes=(*network.notes, _USE_WEIGHTS))
    if dim == "auto" and (init is not None or options["beta"] is not None):
        raise ValueError("dim='auto' cannot go with init= or beta=, which belong to one dimension")
    if dim == "auto":
        FitSettings(1, **options).require_features(features)  # a mistake in these should not wait for the search
        rng = as_generator(rng)
        with threads(n_jobs) as run:
            choice = choose_dim(require_links(network), None, rng, run, progress)
        dim, note = choice.dim, f"the dimension was chosen on {choice.n_hidden:,} held-out links"
    elif dim is None:
        dim = init.dim if isinstance(init, Embedding) else default_dim
    embedding = embed_network(network, FitSettings(dim, **options), features, rng, n_jobs, progress)
    return replace(embedding, origin=replace(embedding.origin, dim_note=note)) if note else embedding


def embed(
    g: Graph,
    features: Any = None,
    *,
    directed: bool = False,
    dim: int | str | None = None,
    beta: float | None = None,
    init: Any = None,
    fixed: Any = None,
    start: str | None = None,
    feature_pull: float | str = "auto",
    n_maps: int = 1,
    calibrate: bool = False,
    max_steps: int | None = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Embedding:
    r"""Map a network into hyperbolic space, in the model of D-Mercator. Features of its vertices can help.

    Parameters
    ----------
    g : Graph
        A graph or view, connected or not. Weights, loops and parallel edges are ignored.
        With ``vp.side`` the model is two-mode, as in `embed_bipartite`.
    features : matrix, DataFrame or VertexPropertyMap, optional
        A row for each vertex, dense or sparse, binary or real; a DataFrame is matched by name.
    directed : bool
        Fit the model of `generate_directed_sd`, with two hidden degrees for each vertex.
    dim : int or "auto", optional
        The sphere's dimension D, from 1 to 16; the hyperbolic space has one more. By default 2, or that of ``init``.
        "auto" takes that of `infer_dim`.
    beta : float, optional
        The inverse temperature. By default `infer_beta` finds it.
    init : array_like, VertexPropertyMap or Embedding, optional
        Starting directions, or an earlier map. That is matched by name, and new vertices start among their
        neighbours.
    fixed : bool, VertexPropertyMap or array_like, optional
        The vertices that keep their ``init`` position; True means all that have one. An earlier map's beta is
        then kept too, and so are the hidden degrees that still fit, if the new vertices link mostly to fixed ones.
    start : {"links", "features", "umap"}, optional
        The slow modes of the network, or of the features' nearest-neighbour graph, or those refined by UMAP. By default
        the features if they agree with the links. FiD-Mercator is ``start="umap", feature_pull=0``.
    feature_pull : float or "auto"
        The weight of the features in the fit; at 1, words weigh as much as the links. "auto" is 0.5 where linked
        vertices are clearly alike, and falls to 0 where they are not.
    n_maps : int
        Fit so many maps from other seeds, and return the most typical, with all in ``maps``. That measures
        ``uncertainty`` and improves ``vectors()``; 8 is enough. They are tasks for joblib, which a cluster can share.
    calibrate : bool
        Return one draw of the positions from their spread, as `Embedding.sample` makes it, in place of the
        optimum. It is for tools that generate networks from the coordinates themselves.
    max_steps : int, optional
        Cut the fit short. A whole one takes 20 to 90 steps. 0 returns the start.
    rng : int or numpy.random.Generator, optional
        By default the seed is drawn from graph-tool's generator. A seed gives one map for any ``n_jobs``.
    n_jobs : int, optional
        Threads; all cores by default.
    progress : bool, optional
        By default, long work shows a bar on a terminal or in a notebook.

    Returns
    -------
    Embedding

    Notes
    -----
    The map raises :math:`\sum_{i<j} a_{ij} \ln p_{ij} + (1 - a_{ij}) \ln (1 - p_{ij})` in the model of
    `generate_sd`, with expected degrees equal to the real ones. The time is close to linear in the links.
    The model and the steps are those of "Feature-aware ultra-low dimensional reduction of real networks".

    Examples
    --------
    >>> g = gb.generate_sd(300, dim=2, beta=5, rng=1)
    >>> embedding = gb.embed(g, rng=1)
    >>> embedding.log_likelihood > gb.Embedding.from_coordinates(g).log_likelihood
    True
    """
    options = {"dim": dim, "beta": beta, "init": init, "fixed": fixed, "calibrate": calibrate, "max_steps": max_steps}
    return _embed(
        read_network(g, directed=directed),
        2,
        features,
        rng,
        n_jobs,
        progress,
        n_maps=n_maps,
        start=start,
        feature_pull=feature_pull,
        **options,
    )


def embed_bipartite(
    g: Graph,
    side: Side = None,
    *,
    dim: int | str | None = None,
    beta: float | None = None,
    init: Any = None,
    fixed: Any = None,
    n_maps: int = 1,
    calibrate: bool = False,
    max_steps: int | None = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Embedding:
    """Map both sides of a two-mode network onto one sphere, as B-Mercator does.

    Parameters
    ----------
    g : Graph
        A bipartite graph or view, such as ``backbone.view()``.
    side : VertexPropertyMap, optional
        True on side B. By default ``g.vp.side``, or the targets of a directed graph.
    dim, beta, init, fixed, n_maps, calibrate, max_steps, rng, n_jobs, progress
        As in `embed`, but ``dim`` is 1 by default.

    Returns
    -------
    Embedding
        Only pairs across the sides can link, and the sphere's area is the size of side A.

    Examples
    --------
    >>> gb.embed_bipartite(gb.datasets.southern_women(), rng=1).dim
    1
    """
    options = {"dim": dim, "beta": beta, "init": init, "fixed": fixed, "calibrate": calibrate, "max_steps": max_steps}
    return _embed(read_two_mode(g, side), 1, None, rng, n_jobs, progress, n_maps=n_maps, **options)
