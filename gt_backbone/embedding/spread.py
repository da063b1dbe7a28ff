"""How far each vertex could be from where the map has it, and draws of positions from that."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from gt_backbone.embedding.beta import model_clustering
from gt_backbone.embedding.layer import Layer
from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.geometry.field import Field
from gt_backbone.geometry.sphere import angle_between, normalised
from gt_backbone.graphs.clustering import clustering_of
from gt_backbone.graphs.network import Network
from gt_backbone.runtime.workers import Mapper

_WIDEST = 1.5  # radians; a vertex that could be anywhere
_LEAST_SCALE, _MOST_SCALE = 0.1, 50
_CLOSE, _ENOUGH = 0.04, 0.1  # relative errors in the clustering: sought, and accepted


def local_spread(curvature: np.ndarray, degree: np.ndarray, link_length: float, dim: int) -> np.ndarray:
    """The root mean square angle by which a vertex can move among its neighbours.

    At a low beta most links are long, and a vertex is known no better than their mean place, however sharp its optimum.
    """
    by_curvature, by_links = np.sqrt(dim / np.maximum(curvature, 1e-9)), 1.5 * link_length / np.sqrt(degree + 1e-9)
    return np.minimum(np.maximum(by_curvature, by_links), _WIDEST)


def typical_link_length(network: Network, pos: np.ndarray) -> float:
    return float(np.median(angle_between(*pos[network.edges[:: 1 + len(network.edges) // 10_000].T])))


def spread_softening(layer: Layer, reach: np.ndarray) -> float:
    """Curvature is measured at the scale of a link, since at the optimum vertices sit in their neighbours' cusps."""
    return float(np.median(layer.link_angles(reach)))


def finished(network: Network, layer: Layer, at: Coordinates) -> tuple[Coordinates, np.ndarray]:
    """With its final hidden degrees, and each vertex's spread."""
    at = replace(at, reach=layer.finished(at.pos, at.reach))
    sums = layer.field.sums(at.pos, at.reach, density=1, seed=0, softening=spread_softening(layer, at.reach))
    return at, local_spread(sums.curvature, network.undirected.degree, typical_link_length(network, at.pos), layer.dim)


def scattered(pos: np.ndarray, spread: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each direction turned by a Gaussian angle with this root mean square."""
    step = rng.standard_normal(pos.shape)
    step = (step - pos * np.einsum("ij,ij->i", step, pos)[:, None]) * (spread / np.sqrt(pos.shape[1] - 1))[:, None]
    angle = np.linalg.norm(step, axis=1, keepdims=True)
    return normalised(np.cos(angle) * pos + np.sinc(angle / np.pi) * step)


@dataclass(frozen=True, eq=False)
class Scatter:
    """Draws of a map's positions, with the reaches that keep each end's expected ``degree``, and the returned links."""

    network: Network
    optimum: Coordinates
    spread: np.ndarray
    degree: np.ndarray

    def draw(self, rng: np.random.Generator, run: Mapper = map) -> Coordinates:
        at = self.optimum
        if not self.spread.any():
            return at
        layer = Layer(Field.of(self.network, at.beta, run), at.pos.shape[1] - 1, self.degree)
        pos = scattered(at.pos, self.spread, rng)
        at = replace(at, pos=pos, reach=layer.settled(pos, at.reach, tolerance=0.15, density=1, passes=15))
        return at.returning(self.network, 0, run)

    def matched(self, run: Mapper) -> tuple["Scatter", str | None]:
        """With the spread scaled until the draws' networks have the real clustering, and a note if they cannot.

        At the optimum, small vertices sit on their neighbours, which makes too many triangles.
        """
        network = self.network
        real = clustering_of(network, network.edges)

        @cache
        def clustering(scale: float) -> np.ndarray:
            return model_clustering(network, replace(self, spread=scale * self.spread).draw, 0, run)

        def is_matched(scale: float, within: float) -> bool:
            drawn = clustering(scale)
            return bool(abs(drawn.mean() - real) <= within * real + drawn.std() / math.sqrt(len(drawn)))

        scales = [1.0]
        while not is_matched(scales[-1], _CLOSE) and _LEAST_SCALE < scales[-1] < _MOST_SCALE and real > 0:
            above, below = (
                [one for one in scales if (clustering(one).mean() > real) == side] for side in (True, False)
            )
            scales.append(
                max(above) * 2 if not below else min(below) / 3 if not above else math.sqrt(max(above) * min(below))
            )
            if len(scales) > 9:
                break
        best = min(scales, key=lambda one: abs(clustering(one).mean() - real))
        if is_matched(best, _ENOUGH):
            return replace(self, spread=best * self.spread), None
        best = min(best, 1)  # wider draws would lose the map, and still miss
        note = f"the clustering cannot be matched: samples have {clustering(best).mean():.3g}, the network {real:.3g}"
        return replace(self, spread=best * self.spread), note
