"""The five steps of an embedding: hidden degrees, beta, a start, maximum likelihood, final hidden degrees."""

from functools import cache, partial
from typing import Any

from graph_tool import Graph

from gt_backbone.embedding.beta import FLOOR, fit_beta
from gt_backbone.embedding.features import Resemblance
from gt_backbone.embedding.given import fixed_vertices, given_positions
from gt_backbone.embedding.optimise import Layer
from gt_backbone.embedding.result import Embedding, hidden_degrees, model_of, new_embedding
from gt_backbone.embedding.schedule import Course, climb
from gt_backbone.embedding.settings import FitSettings
from gt_backbone.embedding.start import completed, structural_start
from gt_backbone.geometry.field import Field
from gt_backbone.graphs.align import align_features
from gt_backbone.graphs.clustering import mean_clustering
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.reading import Side, read_network, read_two_mode, require_links
from gt_backbone.runtime.seeds import Seed, separate_streams
from gt_backbone.runtime.workers import threads

# The graph of nearest neighbours in feature space is fitted at this beta / D.
_FEATURE_BETA = 1.5
# Features guide the coarse steps in proportion to their agreement with the links, up to this.
_FULL_AGREEMENT = 0.5


def embed_network(
    network: Network, settings: FitSettings, features: Any, rng: Seed, n_jobs: int | None, progress: bool | None
) -> Embedding:
    """`embed`, for a one-mode or two-mode snapshot."""
    require_links(network)
    dim, init = int(settings.dim), settings.init
    if settings.feature_pull and features is None:
        raise ValueError("feature_pull needs features")
    matrix = None if features is None else align_features(network, features)
    given, known = (None, None) if init is None else given_positions(network, init, dim)
    is_fixed = fixed_vertices(network, settings.fixed, known)
    # Separate streams, so that giving beta or a start leaves the rest as it was.
    beta_rng, feature_rng, start_rng, search_rng = separate_streams(rng, 4)

    resemblance = None if matrix is None else Resemblance.of(matrix, feature_rng)
    if given is not None and known is not None:
        start, origin = completed(given, known, network.adjacency, start_rng), "the given positions"
    elif resemblance is not None:
        start, origin = resemblance.start(network.adjacency, dim, start_rng), "the features"
    else:
        start, origin = structural_start(network.adjacency, dim, start_rng), "the links"

    clustering = cache(partial(mean_clustering, network.edges, network.n, network.side is not None))
    with threads(n_jobs) as run:
        if settings.beta is not None:
            beta, is_weak = float(settings.beta), False
        elif isinstance(init, Embedding) and is_fixed.any():
            beta, is_weak = init.beta, init.weak_geometry
        else:
            beta = fit_beta(network, clustering(), dim, beta_rng, run)
            is_weak = beta == dim * FLOOR
        layers = [Layer(Field(network.adjacency, network.side, beta, run), dim)]
        guiding_pull = 0.0
        if resemblance is not None and settings.max_steps != 0:
            guiding_pull = min(max(resemblance.agreement(network.edges) / _FULL_AGREEMENT, 0), 1)
            if (guiding_pull or settings.feature_pull) and (similar := resemblance.links(feature_rng)).nnz:
                layers.append(Layer(Field(similar, None, _FEATURE_BETA * dim, run), dim))
        course = Course(settings, guiding_pull, init is None and features is None, clustering)
        pos, reach, history = climb(network, layers, start, ~is_fixed, course, search_rng, progress)

    model = model_of(network, dim, beta)
    record = {"start": origin, "feature_pull": float(settings.feature_pull), "fixed": int(is_fixed.sum())}
    kappa = hidden_degrees(network, model, reach)
    return new_embedding(network, model, pos, kappa, record, history=history, weak_geometry=is_weak, n_jobs=n_jobs)


def _dim(dim: int | None, init: Any, default: int) -> int:
    return (init.dim if isinstance(init, Embedding) else default) if dim is None else dim


def embed(
    g: Graph,
    features: Any = None,
    *,
    dim: int | None = None,
    beta: float | None = None,
    init: Any = None,
    fixed: Any = None,
    feature_pull: float = 0,
    calibrate: bool = True,
    max_steps: int | None = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Embedding:
    r"""Map a network into hyperbolic space, as D-Mercator does, or FiD-Mercator if it has features.

    Parameters
    ----------
    g : Graph
        A graph or view, connected or not. Direction, weights, loops and parallel edges are ignored.
        With ``vp.side`` the model is two-mode, as in `embed_bipartite`.
    features : matrix, DataFrame or VertexPropertyMap, optional
        A row for each vertex, dense or sparse, binary or real; a DataFrame is matched by name. Their cosine
        similarity gives the start: UMAP on the sphere if ``dim`` is 2, otherwise the slow modes of their
        nearest-neighbour graph. A vertex with no features starts among its neighbours.
    dim : int, optional
        The sphere's dimension D, from 1 to 16; the hyperbolic space has one more. By default 2, or that of ``init``.
    beta : float, optional
        The inverse temperature, above ``dim``. By default `infer_beta` finds it.
    init : array_like, VertexPropertyMap or Embedding, optional
        Starting directions, or an earlier map. That is matched by name, and new vertices start among their
        neighbours.
    fixed : bool, VertexPropertyMap or array_like, optional
        The vertices that keep their ``init`` position; True means all that have one. An earlier map's beta is
        then kept too. Hidden degrees are always fitted.
    feature_pull : float
        Above 0, the graph of nearest neighbours in feature space is fitted jointly on the same positions; at 1
        it weighs as much as the links. At 0 the features only start the search: they give the start and guide
        the coarse steps, and the fine steps see the links alone.
    calibrate : bool
        End by adding just enough noise that the map's surrogates have the real clustering, within about 0.03.
        False stops at the likelihood's maximum, which ranks missing links better but has too many triangles.
    max_steps : int, optional
        Stop before the 40 to 50 steps of a whole fit. 0 returns the start untouched.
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
    `generate_sd`, with expected degrees equal to the real ones. For ``dim`` up to 3 the time is close to
    linear in the links.
    The model and the steps are those of "Feature-aware ultra-low dimensional reduction of real networks".

    Examples
    --------
    >>> g = gb.generate_sd(300, dim=2, beta=5, rng=1)
    >>> embedding = gb.embed(g, rng=1)
    >>> embedding.log_likelihood > gb.Embedding.from_coordinates(g).log_likelihood
    True
    """
    settings = FitSettings(_dim(dim, init, 2), beta, init, fixed, feature_pull, calibrate, max_steps)
    return embed_network(read_network(g), settings, features, rng, n_jobs, progress)


def embed_bipartite(
    g: Graph,
    side: Side = None,
    *,
    dim: int | None = None,
    beta: float | None = None,
    init: Any = None,
    fixed: Any = None,
    calibrate: bool = True,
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
    dim, beta, init, fixed, calibrate, max_steps, rng, n_jobs, progress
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
    settings = FitSettings(_dim(dim, init, 1), beta, init, fixed, 0, calibrate, max_steps)
    return embed_network(read_two_mode(g, side), settings, None, rng, n_jobs, progress)
