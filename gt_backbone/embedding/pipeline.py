"""The steps of an embedding: beta, a start, maximum likelihood, final hidden degrees, and the uncertainty."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gt_backbone.embedding.beta import Beta, fit_beta
from gt_backbone.embedding.features import Resemblance
from gt_backbone.embedding.given import fixed_vertices, given_positions
from gt_backbone.embedding.layer import Layer
from gt_backbone.embedding.newcomers import place_newcomers
from gt_backbone.embedding.result import Embedding, hidden_degrees, model_of, new_embedding
from gt_backbone.embedding.schedule import Climb
from gt_backbone.embedding.settings import FitSettings
from gt_backbone.embedding.spread import Scatter, local_spread, shared_spread, spread_softening, typical_link_length
from gt_backbone.embedding.start import completed, count_adrift, structural_start
from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.geometry.field import Field
from gt_backbone.geometry.forest import build_forest
from gt_backbone.geometry.sphere import angle_between
from gt_backbone.graphs.align import align_features
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.reading import require_links
from gt_backbone.runtime.progress import progress_bar
from gt_backbone.runtime.seeds import Seed, draw_seed, separate_streams
from gt_backbone.runtime.workers import Mapper, threads

# The graph of nearest neighbours in feature space is fitted at this beta / D.
_FEATURE_BETA = 1.5
# Features guide the coarse steps in proportion to their agreement with the links, up to this.
_FULL_AGREEMENT = 0.5
# A map that features have guided is kept unless its loss is above the plain map's by more than this share.
_HARM = 0.05
_USUAL_STEPS = 50


class Fit(NamedTuple):
    at: Coordinates
    history: list[tuple[float, float]]
    origin: str


def fit_positions(
    network: Network,
    beta: float,
    settings: FitSettings,
    resemblance: Resemblance | None,
    seed: int,
    run: Mapper,
    progress: bool | None = False,
) -> Fit:
    """The likeliest positions at this beta, with reaches that nearly suit them."""
    dim, links = settings.dim, network.adjacency
    # Separate streams, so that giving features or a start leaves the rest as it was.
    feature_rng, start_rng, search_rng = separate_streams(seed, 3)
    known = None
    if settings.init is not None:
        given, known = given_positions(network, settings.init, dim)
        start, origin = completed(given, known, links, start_rng), "the given positions"
    elif resemblance is not None:
        # UMAP takes ten seconds to load, and a whole fit ends as well without it.
        start = resemblance.start(links, dim, start_rng, with_umap=settings.max_steps is not None)
        origin = "the features"
    else:
        start, origin = structural_start(links, dim, start_rng, run), "the links"

    is_fixed = fixed_vertices(network, settings.fixed, known)
    # Numbered by where they start, linked vertices are mostly near each other in memory too.
    order = build_forest(start, np.zeros(network.n), network.side, leaf_size=64).order
    side = None if network.side is None else network.side[order]
    layers, guiding_pull = [Layer(Field(links[order][:, order], side, beta, run), dim)], 0.0
    if resemblance is not None and settings.max_steps != 0:
        guiding_pull = min(max(resemblance.agreement(network.edges) / _FULL_AGREEMENT, 0), 1)
        if (guiding_pull or settings.feature_pull) and (similar := resemblance.links(feature_rng)).nnz:
            layers.append(Layer(Field(similar[order][:, order], None, _FEATURE_BETA * dim, run), dim))
    with progress_bar(min(_USUAL_STEPS, settings.max_steps or _USUAL_STEPS), "embedding", "step", progress) as bar:
        climb = Climb(layers, start[order], ~is_fixed[order], settings, search_rng, bar)
        pos, reach = (values[np.argsort(order)] for values in climb.run(guiding_pull * (len(layers) > 1)))
    return Fit(Coordinates(pos, reach, beta, network.side), climb.history, origin)


def embed_network(
    network: Network, settings: FitSettings, features: Any, rng: Seed, n_jobs: int | None, progress: bool | None
) -> Embedding:
    """`embed`, for a one-mode or two-mode snapshot."""
    require_links(network)
    dim, init = settings.dim, settings.init
    if settings.feature_pull and features is None:
        raise ValueError("feature_pull needs features")
    matrix = None if features is None else align_features(network, features)
    is_fixed = fixed_vertices(network, settings.fixed, None if init is None else given_positions(network, init, dim)[1])
    beta_rng, feature_rng, fit_rng, draw_rng = separate_streams(rng, 4)
    is_growing = isinstance(init, Embedding) and is_fixed.any()

    with threads(n_jobs) as run:
        if settings.beta is not None:
            beta = Beta(float(settings.beta))
        elif is_growing:
            beta = Beta(init.beta, init.weak_geometry, init.settings.get("beta_note"))
        else:
            beta = fit_beta(network, dim, beta_rng, run)
        layer = Layer(Field(network.adjacency, network.side, beta.value, run), dim)
        if (
            is_growing
            and beta.value == init.beta
            and matrix is None
            and settings.max_steps != 0
            and _hang_on(network, is_fixed)
        ):
            fit, spread = _grown(network, layer, init, is_fixed, fit_rng)
        else:
            resemblance = None if matrix is None else Resemblance.of(matrix, feature_rng)
            fit = _harmless_fit(network, layer, settings, resemblance, draw_seed(fit_rng), progress)
            at, softening = fit.at, spread_softening(layer, fit.at.reach)
            curvature = layer.field.sums(at.pos, at.reach, density=1, seed=0, softening=softening).curvature
            spread = local_spread(curvature, network.degree, typical_link_length(network, at.pos), dim)

        at = fit.at
        record = {"start": fit.origin, "feature_pull": float(settings.feature_pull), "fixed": int(is_fixed.sum())}
        record["beta_note"] = beta.note
        if settings.calibrate:
            scatter, record["clustering_note"] = Scatter(network, at, spread, network.degree).matched(run)
            at = replace(scatter, spread=scatter.spread * ~is_fixed).draw(draw_rng, run)
            at, record["is_draw"] = _with_final_reach(layer, at), True

    model, uncertainty = model_of(network, dim, beta.value), np.hypot(spread, shared_spread(network, dim))
    kappa = hidden_degrees(network, model, at.reach)
    return new_embedding(network, model, at.pos, kappa, record, uncertainty, fit.history, beta.is_weak, n_jobs)


def _with_final_reach(layer: Layer, at: Coordinates) -> Coordinates:
    density = min(10, layer.field.fine_density)
    return replace(at, reach=layer.settled(at.pos, at.reach, tolerance=0.02, density=density, passes=100))


def _harmless_fit(
    network: Network,
    layer: Layer,
    settings: FitSettings,
    resemblance: Resemblance | None,
    seed: int,
    progress: bool | None,
) -> Fit:
    """Features that only guide the search are dropped if the links are fitted clearly better without them."""
    field = layer.field
    fit = fit_positions(network, field.beta, settings, resemblance, seed, field.run, progress)
    if resemblance is not None and not settings.feature_pull and settings.max_steps is None:
        plain = fit_positions(network, field.beta, settings, None, seed, field.run, progress)
        with_them, without = (-field.log_likelihood(one.at.pos, one.at.reach) for one in (fit, plain))
        # What features say about a vertex that is adrift is worth a unit of loss.
        if with_them > (1 + _HARM) * without + 1 + count_adrift(network.adjacency):
            fit = plain._replace(origin=f"{plain.origin}; the features led to a worse map, and were left out")
    return fit._replace(at=_with_final_reach(layer, fit.at))


def _hang_on(network: Network, is_fixed: np.ndarray) -> bool:
    """Whether the links of the free vertices mostly lead to fixed ones, so that each can be placed by itself."""
    free_ends = (~is_fixed)[network.edges].sum(axis=1)
    return bool(np.count_nonzero(free_ends == 1) >= 2 * np.count_nonzero(free_ends == 2))


def _grown(
    network: Network, layer: Layer, earlier: Embedding, is_fixed: np.ndarray, rng: np.random.Generator
) -> tuple[Fit, np.ndarray]:
    """The earlier map with the other vertices added, and each vertex's local spread."""
    rows, new = network.rows_in(earlier.network), np.flatnonzero(~is_fixed)
    start = completed(earlier.bare.pos[rows], rows >= 0, network.adjacency, rng)
    pos, reach, spread = start, earlier.bare.reach[rows], earlier.own_spread[rows]
    if len(new):
        reach[new] = np.median(reach[is_fixed])
        pos, reach, curvature = place_newcomers(layer, start, reach, new, rng)
        spread[new] = local_spread(curvature, network.degree[new], typical_link_length(network, pos), layer.dim)
    history = [(0.0, float(angle_between(pos, start).mean()))]
    return Fit(Coordinates(pos, reach, layer.field.beta, network.side), history, "the given positions"), spread
