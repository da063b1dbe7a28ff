"""The stages of an embedding: beta, a start, maximum likelihood, final hidden degrees, and what further maps say."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gt_backbone.embedding.beta import Beta, fit_beta
from gt_backbone.embedding.ensemble import measured_uncertainty, most_typical, onto
from gt_backbone.embedding.features import Resemblance
from gt_backbone.embedding.given import Given, read_given
from gt_backbone.embedding.layer import Layer
from gt_backbone.embedding.newcomers import grown, hang_on
from gt_backbone.embedding.optimise import Links, Search, Witness
from gt_backbone.embedding.origin import GIVEN, STARTS, Origin
from gt_backbone.embedding.queries import model_of
from gt_backbone.embedding.result import Embedding, hidden_degrees, new_embedding
from gt_backbone.embedding.schedule import WIDEST, low_beta, steps, usual_steps
from gt_backbone.embedding.settings import FitSettings
from gt_backbone.embedding.spread import Scatter, finished
from gt_backbone.embedding.start import completed, structural_start
from gt_backbone.embedding.trend import Trend
from gt_backbone.embedding.weighting import Weighting
from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.geometry.field import Field
from gt_backbone.geometry.forest import build_forest
from gt_backbone.geometry.model import ends_of
from gt_backbone.geometry.orientation import off_the_seam
from gt_backbone.geometry.sphere import angle_between
from gt_backbone.graphs.align import align_features
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.reading import require_links
from gt_backbone.runtime.progress import progress_bar
from gt_backbone.runtime.seeds import Seed, draw_seed, separate_streams
from gt_backbone.runtime.workers import Mapper, run_tasks, threads

_FULL_AGREEMENT, _FULL_PULL = 0.25, 0.5
_ALIKE = 7  # neighbours in feature space that each vertex is drawn to


class Fit(NamedTuple):
    at: Coordinates
    history: list[tuple[float, float]]
    origin: Origin


def _plan(network: Network, settings: FitSettings, features: Resemblance | None) -> tuple[str, float | None]:
    """The start and the pull: those asked for, or else by how far the features agree with the links."""
    if features is None:
        return "links", None
    trust = float(np.clip(features.agreement(network.edges) / _FULL_AGREEMENT, 0, 1))
    can_start = trust == 1 and (features.measurements is None or features.measurements.shape[1] == settings.dim == 1)
    pull = _FULL_PULL * trust if isinstance(settings.feature_pull, str) else float(settings.feature_pull)
    return settings.start or ("features" if can_start else "links"), pull


def _pull_of(
    features: Resemblance, pull: float, links: Layer, order: np.ndarray, rng: np.random.Generator
) -> list[tuple[Any, float]]:
    """The features' term in the likelihood, and its weight."""
    if features.measurements is not None:
        weight = pull / _FULL_PULL
        return [(Trend(features.measurements[order], links.dim, weight, rng), weight)]
    alike = features.links(rng, _ALIKE)[order][:, order]
    layer = Layer(Field(alike, None, low_beta(np.inf, links.dim), links.field.run), links.dim)
    return [(Links(layer, rng), pull * links.field.links.nnz / alike.nnz)] if alike.nnz else []


def fit_positions(
    network: Network,
    beta: float,
    settings: FitSettings,
    features: Resemblance | None,
    seed: int,
    run: Mapper,
    given: Given | None = None,
    progress: bool | None = False,
    with_history: bool = False,
) -> Fit:
    """The likeliest positions at this beta, with reaches that nearly suit them."""
    dim, links, (kind, pull) = settings.dim, network.adjacency, _plan(network, settings, features)
    # Separate streams, so that giving features or a start leaves the rest as it was.
    feature_rng, start_rng, search_rng = separate_streams(seed, 3)
    is_free, widest = np.ones(network.n, bool), WIDEST
    if given is not None:
        is_free, start = ~given.is_fixed, completed(given.pos, given.is_known, links, start_rng)
        widest = min(WIDEST, angle_between(*start[network.edges.T]).mean())  # only as wide as it takes to mend them
    elif features is not None and kind != "links":
        start = (features.unweighted or features).start(links, dim, start_rng, with_umap=kind == "umap")
    else:
        start = structural_start(links, dim, start_rng, run)

    # Numbered by where they start, linked vertices are mostly near each other in memory too.
    order = build_forest(start, np.zeros(network.n), network.side, leaf_size=64).order
    layer, start = Layer(Field.of(network, beta, run, order), dim), start[order]
    own = Links(layer.at(low_beta(beta, dim)), search_rng, follows_steps=True)
    others = _pull_of(features, pull, layer, order, feature_rng) if features is not None and pull else []
    angle, count = layer.typical_angle(own.reach), settings.n_steps or usual_steps(len(network.edges), dim)
    course = list(steps(count, max(widest, angle), angle, beta, dim))[: settings.max_steps]
    search = Search(own, others, start, is_free[order], jumping=1 - pull / _FULL_PULL if pull else 1)
    witness = Witness(layer, start) if with_history else None
    with progress_bar(len(course), "embedding", "step", progress) as bar:
        for index, step in enumerate(course):
            search.begin(step)
            if witness is not None and index:  # of the step before, since new trees make its sums twice as fast
                witness.record(search.pos, own.layer.field, own.reach if course[index - 1].is_sharp else None)
            search.advance(step)
            bar.update()

    pos, reach, history = search.pos, own.reach, []
    if witness is not None:
        history, reach = witness.history, own.reach if course and course[-1].is_sharp else witness.reach
        history += [(np.nan, witness.drift(pos))] * bool(course)  # the finished map gives the last likelihood
    if given is not None and course and not others:  # the search may have left a good start worse
        maps = [(one, layer.settled(one, reach, tolerance=0.2, density=1, passes=15)) for one in (pos, start)]
        pos, reach = max(maps, key=lambda at: layer.field.log_likelihood(*at))
    back, origin = (
        np.argsort(order),
        Origin(STARTS[kind] if given is None else GIVEN, pull, int((~is_free).sum())),
    )
    return Fit(Coordinates(pos[back], reach[ends_of(back, layer.field.twin)], beta, network.side), history, origin)


def _resemblance(matrix: Any, settings: FitSettings, rng: np.random.Generator) -> Resemblance:
    def weighted(by_rarity: bool) -> Resemblance:
        return Resemblance.of(*Weighting.of(matrix, by_rarity).apply(matrix), rng)

    return replace(weighted(True), unweighted=weighted(False) if settings.start == "umap" else None)


def _one_of_several(
    shared: tuple[Network, float, FitSettings, Resemblance | None, Given | None], index: int, seed: int
) -> Fit:
    network, beta, settings, features, given = shared
    if index % 2 and settings.start is None:  # maps from the features' start would all share its errors
        settings = replace(settings, start="links")
    return fit_positions(network, beta, settings, features, seed, map, given, with_history=True)


def _oriented(fits: list[Fit], network: Network, run: Mapper, may_turn: bool) -> tuple[Fit, list[np.ndarray]]:
    """The most typical fit, and the others' positions turned onto it.

    It is itself turned onto a start with a fixed seed, which all good maps of this network resemble.
    """
    is_linked, maps = network.degree > 0, [fit.at.pos for fit in fits]
    index = most_typical(maps, is_linked)
    fit, pos = fits[index], maps.pop(index)
    if may_turn:
        frame = structural_start(network.adjacency, pos.shape[1] - 1, np.random.default_rng(0), run)
        frame[is_linked] = off_the_seam(frame[is_linked])
        pos = onto(pos, frame, is_linked)
        maps = [onto(other, pos, is_linked) for other in maps]
    return fit._replace(at=replace(fit.at, pos=pos)), maps


def embed_network(
    network: Network, settings: FitSettings, features: Any, rng: Seed, n_jobs: int | None, progress: bool | None
) -> Embedding:
    """`embed`, for a one-mode or two-mode snapshot."""
    dim, given = settings.dim, read_given(require_links(network), settings)
    settings.require_features(features)
    matrix = None if features is None else align_features(network, features)
    is_fixed = np.zeros(network.n, bool) if given is None else given.is_fixed
    earlier = settings.init if isinstance(settings.init, Embedding) and is_fixed.any() else None
    beta_rng, feature_rng, fit_rng, draw_rng = separate_streams(rng, 4)

    with threads(n_jobs) as run:
        if settings.beta is not None:
            beta = Beta(float(settings.beta))
        elif earlier is not None:
            beta = Beta(earlier.beta, earlier.weak_geometry, earlier.origin.beta_note)
        else:
            beta = fit_beta(network, dim, beta_rng, run)
        layer = Layer(Field.of(network, beta.value, run), dim)
        kept = earlier if earlier is not None and beta.value == earlier.beta else None
        others: list[np.ndarray] = []
        is_plain = not network.is_directed and matrix is None and settings.max_steps != 0 and settings.n_maps == 1
        if kept is not None and is_plain and hang_on(network, is_fixed):
            at, spread = grown(network, layer, kept, is_fixed, fit_rng)
            history: list[tuple[float, float]] = []
            origin = Origin(GIVEN, fixed=int(is_fixed.sum()))
        else:
            resemblance = None if matrix is None else _resemblance(matrix, settings, feature_rng)
            seeds = [draw_seed(fit_rng) for _ in range(settings.n_maps)]
            if len(seeds) == 1:
                fits = [fit_positions(network, beta.value, settings, resemblance, seeds[0], run, given, progress, True)]
            else:
                shared = (
                    network.without_graph(),
                    beta.value,
                    replace(settings, init=None, fixed=None),
                    resemblance,
                    given,
                )
                tasks = run_tasks(_one_of_several, shared, list(enumerate(seeds)), n_jobs=n_jobs, prefer="threads")
                fits = list(progress_bar(len(seeds), "embedding", "map", progress, tasks))
            (at, history, origin), others = _oriented(fits, network, run, may_turn=given is None)
            at, spread = finished(network, layer, at)

        errors = {"spread": spread}
        if others:
            errors["uncertainty"] = measured_uncertainty(at.pos, np.array(others), spread)
        origin = replace(origin, beta_note=beta.note)
        nu = at.reciprocity_of(network, network.edges)
        if settings.calibrate:
            scatter, note = Scatter(network, at, spread, network.ends.degree).matched(run)
            at = replace(scatter, spread=scatter.spread * ~is_fixed).draw(draw_rng, run)
            at = replace(at, reach=layer.finished(at.pos, at.reach))
            origin = replace(origin, is_draw=True, clustering_note=note)

    model = model_of(network, dim, beta.value)
    if kept is not None:  # so that an unchanged reach is an unchanged kappa
        model = kept.model.on_area(model.area)
    kappa = hidden_degrees(network, model, at.reach) if kept is None else model.kappa(at.reach)
    embedding = new_embedding(network, model, at.pos, kappa, origin, errors, history, beta.is_weak, n_jobs, nu)
    return replace(embedding, others=np.array(others)) if others else embedding
