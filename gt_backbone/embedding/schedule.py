"""The course of a fit: anneal, then keep just enough noise that the map does not overfit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gt_backbone.embedding.beta import surrogate_clustering
from gt_backbone.embedding.optimise import Layer, Search
from gt_backbone.embedding.settings import FitSettings
from gt_backbone.geometry.sphere import angle_between
from gt_backbone.graphs.network import Network
from gt_backbone.runtime.progress import progress_bar
from gt_backbone.runtime.seeds import draw_seed

ANNEALING_STEPS = 40
_WARMING_STEPS = 10
N_STEPS = ANNEALING_STEPS + _WARMING_STEPS
_COLD_STEPS = 6  # the last of the annealing
# Features keep a say in the coarse layout for this long, even with no pull, or wide steps would erase them.
_GUIDED_STEPS = 22

_WIDEST_SOFTENING = 0.6
_REGIONAL_SOFTENING = 0.2
# These two are in units of the typical link's angle.
_UNFOLDING_SOFTENING = 25
_FINAL_SOFTENING = 0.08

_ANNEALING_TEMPERATURE = 0.3
_COLD_TEMPERATURE = 0.03
_WARMING_TEMPERATURE = 1.0
# At the optimum, small vertices sit on their neighbours, and the map's networks have too many triangles.
# The map is warmed, as in sampling the posterior, until their clustering exceeds the real one by only this.
_EXCESS_CLUSTERING = 0.03


class Course(NamedTuple):
    settings: FitSettings
    guiding_pull: float
    is_smooth: bool  # whether the start comes from the links' slow modes
    real_clustering: Callable[[], float]


def _first_softening(network: Network, layer: Layer, start: np.ndarray, is_smooth: bool) -> float:
    """Wide enough to mend the start: a smooth one has short links, however wrong it is at large scales."""
    if is_smooth:
        # Modes fold a hub's neighbourhood onto it. Above one dimension they also stretch whole regions.
        hub_scale = np.exp(layer.reach.max() - np.median(layer.reach))
        local = max(_UNFOLDING_SOFTENING, hub_scale / 2) * layer.link_angle
        return min(_WIDEST_SOFTENING, max(local, _REGIONAL_SOFTENING * (layer.dim > 1)))
    mean_link = angle_between(*start[network.edges.T]).mean()
    return min(_WIDEST_SOFTENING, max(mean_link, 2 * layer.link_angle))


def climb(
    network: Network,
    layers: list[Layer],
    start: np.ndarray,
    free: np.ndarray,
    course: Course,
    rng: np.random.Generator,
    progress: bool | None,
) -> tuple[np.ndarray, np.ndarray, list[tuple[float, float]]]:
    """The positions, the first layer's reaches, and the log-likelihood and drift at the start and each step."""
    settings, guiding_pull, is_smooth, real_clustering = course
    feature_pull, steps = settings.feature_pull, N_STEPS if settings.calibrate else ANNEALING_STEPS
    steps = steps if settings.max_steps is None else min(steps, settings.max_steps)
    links, search = layers[0], Search(layers, start, free, rng)
    field = links.field
    final = _FINAL_SOFTENING * links.link_angle
    softenings = np.geomspace(_first_softening(network, links, start, is_smooth), final, ANNEALING_STEPS)
    watched = network.degree > (2 if network.degree.max() > 2 else 0)

    # The search's hidden degrees belong to softened angles. These follow the model itself.
    reach = links.settled(start, links.reach, tolerance=0.3, density=1, passes=8)
    history: list[tuple[float, float]] = []
    with progress_bar(steps, "embedding", "step", progress) as bar:
        for step in range(steps + 1):
            sums = field.sums(search.pos, reach, density=1, seed=step, with_loss=True)
            drift = angle_between(search.pos[watched], start[watched]).mean()
            history.append((float(-sums.loss.sum() / 2), float(drift)))
            reach = links.corrected(reach, sums, 0.8)
            if step == steps:
                break
            if step < ANNEALING_STEPS:
                temperature = _ANNEALING_TEMPERATURE if step < ANNEALING_STEPS - _COLD_STEPS else _COLD_TEMPERATURE
                pull = max(feature_pull, guiding_pull * (step < _GUIDED_STEPS))
                search.step(softenings[step], temperature, pull)
            else:
                reach = links.settled(search.pos, reach, tolerance=0.1, density=1, passes=3)
                model = surrogate_clustering(network, search.pos, reach, field.beta, draw_seed(rng), field.run)
                if model.mean() - real_clustering() < _EXCESS_CLUSTERING:
                    break
                search.step(final, _WARMING_TEMPERATURE, feature_pull)
            bar.update()
    return search.pos, links.settled(search.pos, reach, tolerance=0.02, density=10, passes=100), history
